/* SPDX-License-Identifier: GPL-2.0 */
/* A VALUE bound to a source: where to find it in a hit, and what it is. */
#ifndef CPT_VALUE_H
#define CPT_VALUE_H

#include "../lang/spec.h"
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
	CPT_OP_PID,
	CPT_OP_TID,
	CPT_OP_PPID,
	CPT_OP_COMM,
	CPT_OP_UID,
	CPT_OP_CGROUP,
	CPT_OP_CPU,
	CPT_OP_TIMESTAMP,
	CPT_OP_PC,
	CPT_OP_FUNC,
	CPT_OP_PERIOD,
	CPT_OP_TIME,
	CPT_OP_STACK,
	CPT_OP_USTACK,
};

/* How a number is read. It follows from the rest of a value, and saves the hit path some tests. */
enum cpt_access {
	CPT_ACCESS_FIELD,
	CPT_ACCESS_ARG,
	CPT_ACCESS_BASE,	/* any other op, without a dereference */
	CPT_ACCESS_MEMORY,
	CPT_ACCESS_SWAPPED,	/* any of those, and then its bytes are reversed */
};

enum cpt_shape {
	CPT_NUMBER,
	CPT_STRING,
	CPT_BYTES,
	CPT_STACK,
	CPT_USTACK,
};

/* How a key is shown. */
enum cpt_style {
	CPT_STYLE_PLAIN,
	CPT_STYLE_HEX,
	CPT_STYLE_SYMBOL,
	CPT_STYLE_SYMBOL_OFFSET,
	CPT_STYLE_IP,
};

/* What the value is for, which settles whether a char pointer is a string. */
enum cpt_use {
	CPT_USE_KEY,
	CPT_USE_MATCH,
	CPT_USE_NUMBER,
	CPT_USE_STRING,
};

/* Constant once compiled. */
struct cpt_value {
	enum cpt_op op;
	enum cpt_access access;
	enum cpt_shape shape;
	enum cpt_style style;
	unsigned int position;		/* offset, index or constant, as op has it */
	unsigned int field_size;	/* in the record */
	u8 size;			/* of the number, in the end */
	u8 nr_derefs;
	u8 user_reads;			/* a bit for each offset that must not lead to the kernel */
	bool is_signed;
	bool at_end;
	bool at_entry;
	bool of_subject;
	bool names_task;		/* a thread id, for match= */
	bool is_padded_comm;		/* stored as its two words are */
	bool has_header;		/* in a key, even if it needs none */
	bool may_reread;		/* a string at an address, taken at a scope's begin */
	enum cpt_suffix grouping;	/* none, .log2 or .buckets */
	u64 bucket_size;
	u64 mask, sign_bit;		/* size and is_signed, as the hit path wants them */
	struct pid_namespace *pid_ns;	/* pinned; NULL for the initial one */
	s32 offsets[CPT_DEREFS_MAX];	/* outermost first */
	const char *name;
};

/* The sources that a command's values may name. */
struct cpt_scope_caps {
	struct cpt_source_caps *begin;
	struct cpt_source_caps *end;	/* NULL unless it is a scope */
};

int cpt_value_compile(struct cpt_value *value, const struct cpt_spec *spec,
		      const struct cpt_scope_caps *both_caps, enum cpt_use use,
		      struct cpt_error *error);
void cpt_value_free(struct cpt_value *value);
const char *cpt_shape_name(enum cpt_shape shape);

static inline bool cpt_is_stack(const struct cpt_value *value)
{
	return value->shape == CPT_STACK || value->shape == CPT_USTACK;
}

static inline bool cpt_value_is_symbol(const struct cpt_value *value)
{
	return value->style == CPT_STYLE_SYMBOL || value->style == CPT_STYLE_SYMBOL_OFFSET;
}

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
