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
	CPT_BASE_PARAMETER,	/* $NAME, which only type information can find */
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

/**
 * struct cpt_spec - a parsed operand; its spans last as long as the line
 * @text: all of it
 * @name: of the base, without "$", "end." or "task."
 * @steps: the members and indexes after a $variable, as in "->f_path.dentry"; or empty
 * @base: what the dereferences start from
 * @cast: the type after the colon
 * @suffix: the word after the dot
 * @at_end: it starts with "end."
 * @of_entry: it starts with "entry."
 * @arg: of $argN, counted from 0
 * @size: of a numeric cast, in bytes
 * @nr_derefs: how many @offsets there are
 * @user_derefs: a bit for each offset that is marked with a u
 * @offsets: outermost first
 * @bucket_size: of .buckets
 */
struct cpt_spec {
	struct cpt_span text, name, steps;
	enum cpt_base base;
	enum cpt_cast cast;
	enum cpt_suffix suffix;
	bool at_end;
	bool of_entry;
	u8 arg, size, nr_derefs, user_derefs;
	s32 offsets[CPT_DEREFS_MAX];
	u64 bucket_size;
};

int cpt_spec_parse(struct cpt_spec *spec, struct cpt_span *rest, bool in_choice,
		   struct cpt_error *error);
int cpt_spec_parse_ending(struct cpt_spec *spec, struct cpt_span *rest, bool in_choice,
			  struct cpt_error *error);
int cpt_spec_expect_plain(const struct cpt_spec *spec, struct cpt_error *error);
bool cpt_step_take(struct cpt_span *rest, struct cpt_span *word, bool *is_index);
bool cpt_event_has_request(const char *name);

#endif
