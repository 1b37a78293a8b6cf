/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot as text or JSON. The caller checks the stream afterwards. */
#ifndef LIBCPUTRACE_PRINT_H
#define LIBCPUTRACE_PRINT_H

#include "session.h"

/* Besides the counters' flags. */
#define FLAG_TIME FLAG(VALUE_TIME)
#define ALL_VALUES (ALL_FLAGS | FLAG_TIME)

/* The value that is printed as number @n. Time comes first, and then the counters. */
#define VALUE_IN_COLUMN(n) (((n) + VALUE_TIME) % NR_VALUES)

#define NR_PERCENTILES 3
#define NOTE_SIZE 1024

struct report {
	FILE *stream;
	const struct session_snapshot *snapshot;
	unsigned int values;	/* flags of those to show */
};

extern const char *const loss_names[NR_LOSSES];
extern const unsigned int percents[NR_PERCENTILES];

void print_text(const struct report *report);
void print_json(const struct report *report);

const char *value_name(int which);
/* The flag of the value that @name same_name, or 0. */
unsigned int value_flag(const char *name);
/* The flags of the values that @totals has to show. */
unsigned int shown_values(const struct report *report, const struct totals *totals);
/* CPUs that the process can run on, or did. */
bool cpu_shown(const struct report *report, unsigned int cpu, uint64_t count);
uint64_t time_percentile(const struct totals *totals, unsigned int percent);
/* With one decimal, and a point in any locale. Returns @text. */
char *format_average(char text[32], const struct value *value);
/* Why figures are missing, partial or doubtful, in plain ASCII. Returns false if none is. */
bool format_note(char *note, size_t size, const struct scope_snapshot *scope, unsigned int values);
/* One line of valid UTF-8 that differs for each name. Returns its width; @stream may be NULL. */
int print_name(FILE *stream, const char *name, bool json);

#endif
