/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a value from a hit. Any context, with preemption off; nothing here faults. */
#ifndef CPT_FETCH_H
#define CPT_FETCH_H

#include <linux/pid.h>
#include <linux/sched.h>

#include "../dispatch/hit.h"
#include "scratch.h"
#include "value.h"

/*
 * Where to go on reading a string that a scope's begin found paged out. The traced
 * code has often brought the page in by the end. All zeros if there is no hope.
 */
struct cpt_reread {
	unsigned long address;		/* of the read that failed */
	const struct mm_struct *mm;	/* only compared, like the next two */
	pid_t tgid;
	u16 exec_id;
	u16 nth;			/* that read's dereference, counted from the outermost */
};

static_assert(sizeof(struct cpt_reread) == CPT_REREAD_WORDS * sizeof(u64));

/* Reads a number of one size, widened with zeros. Gives 0 if there is no such memory. */
typedef long cpt_loader(unsigned long address, u64 *number);

cpt_loader *cpt_loader_for(const struct cpt_value *value, unsigned int nth);
u64 cpt_fetch_base(const struct cpt_value *value, const struct cpt_hit *hit,
		   struct cpt_scratch *scratch);
bool cpt_fetch_number(const struct cpt_value *value, const struct cpt_hit *hit,
		      struct cpt_scratch *scratch, u64 *number);
long cpt_fetch_port(const struct cpt_value *value, const struct cpt_hit *hit,
		    struct cpt_scratch *scratch);
bool cpt_fetch_bytes(const struct cpt_value *value, const struct cpt_hit *hit,
		     struct cpt_scratch *scratch, size_t max, struct cpt_span *bytes);
bool cpt_reread_prepare(struct cpt_reread *reread, const struct cpt_value *value,
			const struct cpt_hit *hit, struct cpt_scratch *scratch);
bool cpt_reread_string(const struct cpt_reread *reread, const struct cpt_value *value,
		       struct cpt_scratch *scratch, size_t max, struct cpt_span *string);

static __always_inline struct task_struct *cpt_task_of(const struct cpt_value *value,
						       const struct cpt_hit *hit)
{
	return value->of_subject ? hit->subject : current;
}

static inline pid_t cpt_task_id(const struct cpt_value *value, struct task_struct *task,
				enum pid_type type)
{
	if (value->pid_ns)
		return __task_pid_nr_ns(task, type, value->pid_ns);
	return type == PIDTYPE_PID ? task->pid : task->tgid;
}

/* Whether it is a string that an address leads to. */
static inline bool cpt_is_pointed_string(const struct cpt_value *value)
{
	const struct cpt_type *type = &value->type;

	return type->shape == CPT_STRING && !type->object && !type->is_descriptor &&
	       !type->is_cgroup && value->op != CPT_OP_COMM && value->op != CPT_OP_ARGV &&
	       value->op != CPT_OP_RECORD_ARRAY && value->op != CPT_OP_RECORD_DATA_LOC &&
	       value->op != CPT_OP_RECORD_REL_LOC && value->op != CPT_OP_ENTRY;
}

#endif
