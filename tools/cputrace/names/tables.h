/* SPDX-License-Identifier: GPL-2.0 */
/* The __print_symbolic() and __print_flags() tables in the format of a tracepoint. */
#ifndef CPUTRACE_NAMES_TABLES_H
#define CPUTRACE_NAMES_TABLES_H

#include <stdbool.h>
#include <stdint.h>

struct tep_format_field;

bool field_has_table(const struct tep_format_field *field);
/* What the kernel would print for @value, to be freed; or NULL if its tables do not say. */
char *field_value_name(const struct tep_format_field *field, uint64_t value);
bool field_value_by_name(const struct tep_format_field *field, const char *name, int64_t *value);

#endif
