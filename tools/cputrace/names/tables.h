/* SPDX-License-Identifier: GPL-2.0 */
/* The __print_symbolic() and __print_flags() tables in the format of a tracepoint. */
#ifndef CPUTRACE_NAMES_TABLES_H
#define CPUTRACE_NAMES_TABLES_H

#include <stdbool.h>
#include <stdint.h>

struct kernel_types;
struct tep_format_field;

/*
 * The kernel leaves the name of an enum's constant in a format unless that
 * system of events has declared it. Gives @format with their values, to be freed.
 */
char *format_resolve_enums(const char *format, struct kernel_types *types);

bool field_has_table(const struct tep_format_field *field);
/* What the kernel would print for @value, to be freed; or NULL if its tables do not say. */
char *field_value_name(const struct tep_format_field *field, uint64_t value);
bool field_value_by_name(const struct tep_format_field *field, const char *name, int64_t *value);

#endif
