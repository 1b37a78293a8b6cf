/* SPDX-License-Identifier: GPL-2.0 */
/* One operand of an expression, bound to a source: where a hit has it, and what it is. */
#ifndef CPT_VALUE_H
#define CPT_VALUE_H

#include "../lang/expr.h"
#include "path.h"
#include "source_caps.h"

enum cpt_op {
	CPT_OP_CONSTANT,
	CPT_OP_RECORD,
	CPT_OP_RECORD_ARRAY,
	CPT_OP_RECORD_DATA_LOC,
	CPT_OP_RECORD_REL_LOC,
	CPT_OP_ARG,
	CPT_OP_REGS_ARG,
	CPT_OP_REGS_RETVAL,
	CPT_OP_SYSCALL_NUMBER,
	CPT_OP_SYSCALL_RESULT,
	CPT_OP_REQUEST_DISK,
	CPT_OP_CURRENT,
	CPT_OP_PER_CPU,
	CPT_OP_PID,
	CPT_OP_TID,
	CPT_OP_PPID,
	CPT_OP_COMM,
	CPT_OP_ARGV,
	CPT_OP_UID,
	CPT_OP_CGROUP,
	CPT_OP_CGROUP_ANCESTOR,
	CPT_OP_CPU,
	CPT_OP_TIMESTAMP,
	CPT_OP_PC,
	CPT_OP_FUNC,
	CPT_OP_PERIOD,
	CPT_OP_TIME,
	CPT_OP_ENTRY,
	CPT_OP_INSIDE,
	CPT_OP_MEMBER,
	CPT_OP_COMPUTED,
	CPT_OP_STACK,
	CPT_OP_USTACK,
};

struct cpt_bound_expr;
struct cpt_compare;
struct cpt_hit;
struct cpt_scratch;
struct task_struct;

/**
 * struct cpt_value - a leaf of an expression; its expression owns it, and it is constant once bound
 * @type: after its dereferences, cast and suffix
 * @op: where its base comes from
 * @position: an offset, an index, a level or a constant, as @op has it
 * @field_size: of the base, in the record
 * @nr_derefs: how many @offsets there are
 * @user_reads: a bit for each offset that must not lead to the kernel
 * @at_entry: hits are at the start of a function
 * @of_subject: the task is hit->subject
 * @may_reread: a string at an address, which a scope's end tries again if its begin fails
 * @is_result: a function returned it, so as a descriptor it is never AT_FDCWD
 * @may_be_unread: an argument that hit->unread_args can name
 * @saved_at: where a scope's begin saves it for the end; see plan.h
 * @reread_at: likewise for the struct cpt_reread of a test with @may_reread
 * @pid_ns: pinned; NULL for the initial one
 * @entry: for CPT_OP_ENTRY; see entry.h
 * @computed: for CPT_OP_COMPUTED; set before the value is bound
 * @view: for a path
 * @test: if set, the leaf stands for the 0 or 1 of this comparison
 * @offsets: outermost first
 */
struct cpt_value {
	struct cpt_type type;
	enum cpt_op op;
	unsigned long position;
	unsigned int field_size;
	u8 nr_derefs, user_reads;
	bool at_entry, of_subject, may_reread, is_result;
	bool may_be_unread;
	u16 saved_at, reread_at;
	struct pid_namespace *pid_ns;
	struct cpt_entry_value *entry;
	struct cpt_computed *computed;
	struct cpt_path_view view;
	struct cpt_compare *test;
	s32 offsets[CPT_DEREFS_MAX];
};

/**
 * struct cpt_inside - a scope, as inside() sees it; outlives the hits of the events that name it
 * @test: whether it is open in @task. Any context, with preemption off
 */
struct cpt_inside {
	bool (*test)(const struct cpt_inside *inside, const struct task_struct *task);
};

static inline bool cpt_is_inside(const struct cpt_inside *inside, const struct task_struct *task)
{
	return inside->test(inside, task);
}

/* No machine maps this, nor anything within an offset's reach of it. */
#define CPT_NO_ADDRESS 0xdead800000000000

/**
 * struct cpt_computed - the expression that gives a value's address; that value owns it
 * @expr: for the code generator
 * @evaluate: any context, with preemption off. Without a result, it gives CPT_NO_ADDRESS
 * @is_in_kernel: its first value is one of the kernel's own, such as $current
 */
struct cpt_computed {
	const struct cpt_bound_expr *expr;
	u64 (*evaluate)(const struct cpt_computed *computed, const struct cpt_hit *hit,
			struct cpt_scratch *scratch);
	bool is_in_kernel;
};

/**
 * struct cpt_scope_finder - lasts while its command runs
 * @find: gives the scope that inside(@name) means, or an ERR_PTR. May sleep
 */
struct cpt_scope_finder {
	const struct cpt_inside *(*find)(struct cpt_scope_finder *finder, struct cpt_span name,
					 struct cpt_error *error);
};

/**
 * struct cpt_scope_caps - the sources that a command's values may name; lasts while it runs
 * @begin: of a count, or of a scope's begin
 * @end: NULL unless it is a scope
 * @finder: NULL where inside() makes no sense
 */
struct cpt_scope_caps {
	struct cpt_source_caps *begin, *end;
	struct cpt_scope_finder *finder;
};

int cpt_value_bind(struct cpt_value *value, const struct cpt_spec *spec,
		   const struct cpt_scope_caps *both_caps, enum cpt_use use,
		   struct cpt_error *error);
void cpt_value_free(struct cpt_value *value);

/* A field of 1, 2, 4 or 8 bytes, widened with zeros. Those of probe events can be unaligned. */
static __always_inline u64 cpt_load_field(const void *field, unsigned int size)
{
	const struct __packed { u64 value; } *quad = field;
	const struct __packed { u32 value; } *word = field;
	const struct __packed { u16 value; } *half = field;

	if (size == 4)
		return word->value;
	if (size == 8)
		return quad->value;
	return size == 2 ? half->value : *(const u8 *)field;
}

#endif
