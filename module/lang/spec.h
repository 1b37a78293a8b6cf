/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One operand of an expression as it was typed, such as +8($arg1):u32.hex, before
 * any source gives it a meaning. Builds in user space too.
 */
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
	CPT_BASE_INSIDE,	/* inside(NAME) */
	CPT_BASE_COMPUTED,	/* an expression in a dereference or a cast, as in +8(a + b) */
	CPT_BASE_PARAMETER,	/* $NAME, which only type information can find */
	CPT_BASE_VARIABLE,	/* @NAME, which only the kernel's symbols can find */
	CPT_BASE_ADDRESS,	/* @NUMBER: the memory there */
	CPT_BASE_PER_CPU,	/* @+NUMBER: this CPU's copy of that memory */
};

enum cpt_cast {
	CPT_CAST_NONE,
	CPT_CAST_UNSIGNED,
	CPT_CAST_SIGNED,
	CPT_CAST_HEX,
	CPT_CAST_BIG_ENDIAN,
	CPT_CAST_SYMBOL,
	/* The rest take the value as an address, so its outermost offset is only added. */
	CPT_CAST_STRING,
	CPT_CAST_USTRING,
	CPT_CAST_STRINGS,
	CPT_CAST_BYTES,		/* the parenthesis with its count is no part of the operand */
	CPT_CAST_SOCKADDR,
	CPT_CAST_IN6_ADDR,
	CPT_CAST_LOCAL,
	CPT_CAST_REMOTE,
	CPT_CAST_FILE,
	CPT_CAST_PATH,
	CPT_CAST_DENTRY,
	CPT_NR_CASTS,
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
	/* A member or a field wins over any of the rest; see cpt_suffix_yields(). */
	CPT_SUFFIX_PORT,
	CPT_SUFFIX_PATH,
	CPT_SUFFIX_USYM,
	CPT_SUFFIX_TEXT,
	CPT_SUFFIX_CAP,
	CPT_SUFFIX_STATUS,
	CPT_SUFFIX_ENUM,
	CPT_SUFFIX_DEPTH,
	CPT_NR_SUFFIXES,
};

/**
 * struct cpt_spec - a parsed operand; its spans last as long as the line
 * @text: all of it
 * @name: of the base, without "$", "@", "end." or "task."; all of a computed one
 * @c_casts: those before the base, outermost first, as in "((struct tcp_sock *)"; or empty
 * @steps: the members and indexes after the base, and a ")" where each of @c_casts applies
 * @enumeration: what follows .enum=
 * @base: what the dereferences start from
 * @cast: the type after the colon
 * @suffix: the word after the dot
 * @at_end: it starts with "end."
 * @of_entry: it starts with "entry."
 * @is_matched: the operator ~ follows. The parser of expressions sets it
 * @arg: of $argN, counted from 0
 * @size: of a numeric cast, in bytes
 * @bits: the width of a bit field within those bytes, or 0
 * @first_bit: its lowest bit
 * @nr_derefs: how many @offsets there are
 * @user_derefs: a bit for each offset that is marked with a u
 * @offsets: outermost first
 * @bucket_size: of .buckets
 * @depth: of .depth
 * @address: what follows an @
 */
struct cpt_spec {
	struct cpt_span text, name, c_casts, steps, enumeration;
	enum cpt_base base;
	enum cpt_cast cast;
	enum cpt_suffix suffix;
	bool at_end, of_entry, is_matched;
	u8 arg, size, bits, first_bit, nr_derefs, user_derefs;
	s32 offsets[CPT_DEREFS_MAX];
	u64 bucket_size, depth, address;
};

enum cpt_step { CPT_STEP_NONE, CPT_STEP_MEMBER, CPT_STEP_INDEX, CPT_STEP_CAST };

int cpt_spec_parse(struct cpt_spec *spec, struct cpt_span *rest, bool in_choice,
		   struct cpt_error *error);
int cpt_spec_parse_ending(struct cpt_spec *spec, struct cpt_span *rest, bool in_choice,
			  struct cpt_error *error);
int cpt_spec_expect_plain(const struct cpt_spec *spec, struct cpt_error *error);
enum cpt_step cpt_step_take(struct cpt_span *rest, struct cpt_span *word);
bool cpt_c_cast_take(struct cpt_span *rest, struct cpt_span *type);
const char *cpt_cast_name(enum cpt_cast cast);
const char *cpt_suffix_name(enum cpt_suffix suffix);
bool cpt_event_has_request(const char *name);

/* Structures and records have members called "path" or "status", and those keep their meaning. */
static inline bool cpt_suffix_yields(enum cpt_suffix suffix)
{
	return suffix >= CPT_SUFFIX_PORT;
}

/* Whether, after a pointer to a structure, it stands for part of that structure. */
static inline bool cpt_suffix_reads_object(enum cpt_suffix suffix)
{
	return suffix == CPT_SUFFIX_IP || suffix == CPT_SUFFIX_PORT || suffix == CPT_SUFFIX_PATH;
}

/* Whether the base is a kernel variable, by its name or its address. */
static inline bool cpt_is_variable(const struct cpt_spec *spec)
{
	return spec->base >= CPT_BASE_VARIABLE;
}

#endif
