/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and keys as text. None of it depends on the locale. */
#ifndef CPUTRACE_FORMAT_LABEL_H
#define CPUTRACE_FORMAT_LABEL_H

#include "model/snapshot.h"

#define OTHER_LABEL "(other)"

/**
 * struct figure - a number as text, returned by value so that decimal(x).text can be an argument
 * @text: NUL-terminated
 */
struct figure {
	char text[64];
};

/* These three are for the lines of logs. They write no NUL, and return the end. */
char *put_decimal(char *to, uint64_t number);
/* Exactly @length digits: the last ones, with leading zeros. */
char *put_digits(char *to, uint64_t number, int length);
char *put_duration(char *to, uint64_t ns);
int decimal_length(uint64_t number);

struct figure decimal(__int128 number);
/* Rounded to @places decimals, at most 9; zeros at the end are dropped, but for one. */
struct figure quotient(__int128 dividend, uint64_t divisor, int places);
/* Three digits and a unit: 950ns, 12.4us, 1.50s. */
struct figure duration(__int128 ns);
/* Whether a value of this name is in nanoseconds. */
bool is_time(const char *value_name);
/* As a duration if @value_name is a time. */
struct figure amount(const char *value_name, __int128 number);
/* One of SNAP_BY_SUM to SNAP_BY_P99, for people to read; "-" if there is none. */
struct figure statistic(const struct snap_event *event, const struct snap_row *row, size_t column,
			enum snap_measure measure);

/*
 * Escaped, and to be freed. A stack is joined by ';', root first. A text that
 * could pass for the (other) row is told apart from it.
 */
char *key_label(const struct snap_key *key);
/* All keys, with a stack shortened to its leaf; escaped, and to be freed. */
char *row_label(const struct snap_event *event, const struct snap_row *row);

#endif
