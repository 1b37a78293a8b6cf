/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One value of a log's record as text, JSON or CSV. These run for every value of every line, so
 * they write straight into the caller's memory and return the end, without a NUL. That memory
 * needs FIELD_EXPANSION bytes for each byte of the field, and FIELD_EXTRA more.
 */
#ifndef CPUTRACE_FORMAT_FIELD_H
#define CPUTRACE_FORMAT_FIELD_H

#include "lang/lex.h"
#include "model/record.h"
#include "output.h"

#define FIELD_EXPANSION 16
#define FIELD_EXTRA 64

static inline bool field_is_number(const struct cpt_record_field *field)
{
	return (field->type == CPT_FIELD_UNSIGNED || field->type == CPT_FIELD_SIGNED) &&
	       field->size == sizeof(*field->data);
}

static inline bool field_is_stack(const struct cpt_record_field *field)
{
	return field->type == CPT_FIELD_STACK || field->type == CPT_FIELD_USTACK;
}

static inline struct cpt_span field_text(const struct cpt_record_field *field)
{
	return (struct cpt_span){ (const char *)field->data, field->size };
}

/* Escaped, and quoted in JSON and CSV. Clears *@is_ascii if bytes and columns may differ. */
char *put_string(char *to, struct cpt_span raw, enum output_format format, bool *is_ascii);
/* In text, a stack is an indented line for each frame. */
char *put_field(char *to, const struct cpt_record_field *field, enum output_format format,
		bool *is_ascii);

#endif
