/* SPDX-License-Identifier: GPL-2.0 */
/* A VALUE as it was typed, before any source gives it a meaning. Builds in user space too. */
#ifndef CPT_SPEC_H
#define CPT_SPEC_H

#include "bounds.h"
#include "lex.h"

enum cpt_base {
	CPT_BASE_NAME,		/* a record field or a built-in */
	CPT_BASE_TASK,		/* task.NAME: always the built-in */
	CPT_BASE_ARG,
	CPT_BASE_RETVAL,
	CPT_BASE_CURRENT,
};

enum cpt_cast {
	CPT_CAST_NONE,
	CPT_CAST_UNSIGNED,
	CPT_CAST_SIGNED,
	CPT_CAST_HEX,
	CPT_CAST_BIG_ENDIAN,
	CPT_CAST_SYMBOL,
	CPT_CAST_STRING,
	CPT_CAST_USTRING,
};

enum cpt_suffix {
	CPT_SUFFIX_NONE,
	CPT_SUFFIX_HEX,
	CPT_SUFFIX_SYM,
	CPT_SUFFIX_SYM_OFFSET,
	CPT_SUFFIX_LOG2,
	CPT_SUFFIX_BUCKETS,
	CPT_SUFFIX_IP,
	CPT_SUFFIX_USTRING,
	CPT_SUFFIX_FUNCTION,
};

struct cpt_spec {
	struct cpt_span text;		/* all of it, which names it in output */
	struct cpt_span name;		/* for CPT_BASE_NAME and CPT_BASE_TASK */
	enum cpt_base base;
	enum cpt_cast cast;
	enum cpt_suffix suffix;
	bool at_end;			/* end.NAME */
	u8 arg;				/* counted from 0 */
	u8 size;			/* of a numeric cast, in bytes */
	u8 nr_derefs;
	u8 user_derefs;			/* a bit for each offset that is marked with a u */
	s32 offsets[CPT_DEREFS_MAX];	/* outermost first */
	u64 bucket_size;
};

int cpt_spec_parse(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error);

/* Cut a number to @size bytes, then widen it again by its sign. */
static inline u64 cpt_narrow(u64 value, unsigned int size, bool is_signed)
{
	unsigned int shift = 64 - 8 * size;

	return is_signed ? (u64)((s64)(value << shift) >> shift) : value << shift >> shift;
}

/* Reverse the lowest @size bytes of a number, and clear the others. */
static inline u64 cpt_swap_bytes(u64 value, unsigned int size)
{
	return __builtin_bswap64(value) >> (64 - 8 * size);
}

bool cpt_type_is_big_endian(const char *type);
bool cpt_event_has_request(const char *name);
u64 cpt_key_group(enum cpt_suffix suffix, u64 bucket_size, u64 value, bool is_signed);

#endif
