/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program's arguments as one string. Any context, with preemption off. Both functions
 * write at most @max bytes to @out, and give false if there is nothing to be read.
 */
#ifndef CPT_ARGV_H
#define CPT_ARGV_H

#include "../lang/lex.h"

bool cpt_read_argv(char *out, size_t max, struct cpt_span *string);
bool cpt_read_strings(char *out, size_t max, unsigned long array, bool user_only,
		      struct cpt_span *string);

#endif
