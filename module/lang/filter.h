/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracefs filter language. A filter becomes an array of predicates, each
 * of which says where to go next. Builds in user space too.
 *
 *	for (i = 0; i < CPT_FILTER_REJECT; i = predicates[i].next[holds(i)])
 *		;
 *	accepted = i == CPT_FILTER_ACCEPT;
 */
#ifndef CPT_FILTER_H
#define CPT_FILTER_H

#include "spec.h"

#define CPT_FILTER_REJECT 0xfffe
#define CPT_FILTER_ACCEPT 0xffff

enum cpt_relation {
	CPT_EQUAL,
	CPT_UNEQUAL,
	CPT_LESS,
	CPT_LESS_EQUAL,
	CPT_GREATER,
	CPT_GREATER_EQUAL,
	CPT_SHARES_BITS,
	CPT_MATCHES,
};

enum cpt_operand {
	CPT_OPERAND_WORD,	/* a number or a string, as the value's type decides */
	CPT_OPERAND_QUOTED,
	CPT_OPERAND_CPUS,	/* the list inside CPUS{} */
};

struct cpt_predicate {
	struct cpt_spec value;
	enum cpt_relation relation;
	const char *relation_at;
	enum cpt_operand kind;
	struct cpt_span operand;	/* without quotes or braces */
	u16 next[2];			/* if false, if true; always further on */
};

size_t cpt_filter_capacity(struct cpt_span text);
int cpt_filter_parse(struct cpt_span text, struct cpt_predicate *predicates,
		     struct cpt_error *error);

bool cpt_predicate_is_numeral(const struct cpt_predicate *predicate);
int cpt_predicate_expect_number(const struct cpt_predicate *predicate, unsigned int size,
				bool is_signed, u64 *constant, struct cpt_error *error);
int cpt_predicate_expect_string(const struct cpt_predicate *predicate, struct cpt_error *error);
bool cpt_predicate_has_warning(const struct cpt_predicate *predicate, struct cpt_span name,
			       size_t array_size, struct cpt_error *warning);
bool cpt_string_relates(struct cpt_span value, enum cpt_relation relation, struct cpt_span operand);

static inline bool cpt_number_relates(u64 value, enum cpt_relation relation, u64 constant,
				      bool is_signed)
{
	bool less = is_signed ? (s64)value < (s64)constant : value < constant;

	switch (relation) {
	case CPT_EQUAL:
		return value == constant;
	case CPT_UNEQUAL:
		return value != constant;
	case CPT_LESS:
		return less;
	case CPT_LESS_EQUAL:
		return less || value == constant;
	case CPT_GREATER:
		return !less && value != constant;
	case CPT_GREATER_EQUAL:
		return !less;
	default:
		return (value & constant) != 0;
	}
}

#endif
