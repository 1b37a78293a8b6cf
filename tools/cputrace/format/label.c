// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/escape.h"
#include "base/util.h"
#include "label.h"

/* The largest power of ten that 64 bits hold. */
#define TEN_TO_19 10000000000000000000ULL

int decimal_length(uint64_t number)
{
	static const uint64_t powers[] = {
		1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9,
		1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
	};
	/* 1233 / 4096 is just under the logarithm of 2, so this is right or one too low. */
	int length = (64 - __builtin_clzll(number | 1)) * 1233 >> 12;

	return length + ((number | 1) >= powers[length]);
}

char *put_digits(char *to, uint64_t number, int length)
{
	static const char pairs[][4] = {
		"00", "01", "02", "03", "04", "05", "06", "07", "08", "09",
		"10", "11", "12", "13", "14", "15", "16", "17", "18", "19",
		"20", "21", "22", "23", "24", "25", "26", "27", "28", "29",
		"30", "31", "32", "33", "34", "35", "36", "37", "38", "39",
		"40", "41", "42", "43", "44", "45", "46", "47", "48", "49",
		"50", "51", "52", "53", "54", "55", "56", "57", "58", "59",
		"60", "61", "62", "63", "64", "65", "66", "67", "68", "69",
		"70", "71", "72", "73", "74", "75", "76", "77", "78", "79",
		"80", "81", "82", "83", "84", "85", "86", "87", "88", "89",
		"90", "91", "92", "93", "94", "95", "96", "97", "98", "99",
	};
	char *at = to + length;

	for (; at - to >= 2; number /= 100) {
		at -= 2;
		memcpy(at, pairs[number % 100], 2);
	}
	if (at > to)
		*to = '0' + number % 10;
	return to + length;
}

char *put_decimal(char *to, uint64_t number)
{
	return put_digits(to, number, decimal_length(number));
}

struct figure decimal(__int128 number)
{
	__uint128_t size = number < 0 ? -(__uint128_t)number : (__uint128_t)number;
	struct figure figure = { "-" };
	char *to = figure.text + (number < 0);

	if (size <= UINT64_MAX)
		put_decimal(to, size);
	else
		put_digits(put_decimal(to, size / TEN_TO_19), size % TEN_TO_19, 19);
	return figure;
}

struct figure quotient(__int128 dividend, uint64_t divisor, int places)
{
	__int128 size = dividend < 0 ? -dividend : dividend, whole = 0;
	unsigned int scale = 1, fraction = 0;
	struct figure figure;
	int length;

	for (int i = 0; i < places; i++)
		scale *= 10;
	if (divisor) {
		fraction = (size % divisor * scale + divisor / 2) / divisor;
		whole = size / divisor + fraction / scale;
		fraction %= scale;
	}
	length = snprintf(figure.text, sizeof(figure.text), "%s%.40s.%0*u",
			  dividend < 0 && (whole || fraction) ? "-" : "", decimal(whole).text,
			  places, fraction);
	while (figure.text[length - 1] == '0' && figure.text[length - 2] != '.')
		figure.text[--length] = '\0';
	return figure;
}

char *put_duration(char *to, uint64_t ns)
{
	static const char units[][3] = { "us", "ms", "s" };
	uint64_t step = 10, steps;	/* the last digit's worth, and how many of those */
	int rank = 0, places;

	if (ns < 1000)
		return mempcpy(put_decimal(to, ns), "ns", 2);
	for (; rank < 8 && ns >= 1000 * step - step / 2; rank++)
		step *= 10;
	/* A tie goes down, which keeps 4095, the end of a bucket, apart from 4096. */
	steps = ns / step + (ns % step > step / 2);
	places = 2 - rank % 3;
	to = put_decimal(to, steps / (places == 2 ? 100 : places ? 10 : 1));
	if (places) {
		*to++ = '.';
		to = put_digits(to, steps, places);
	}
	return mempcpy(to, units[rank / 3], 2) - (rank / 3 == 2);
}

struct figure duration(__int128 ns)
{
	__int128 size = ns < 0 ? -ns : ns;
	struct figure figure = { "-" };

	if (size <= UINT64_MAX) {
		put_duration(figure.text + (ns < 0), size);
	} else {
		figure = decimal(ns / (__int128)NS_PER_SECOND);
		figure.text[strlen(figure.text)] = 's';
	}
	return figure;
}

bool is_time(const char *value_name)
{
	return *value_name && ends_with(value_name + 1, "_ns");
}

struct figure amount(const char *value_name, __int128 number)
{
	return is_time(value_name) ? duration(number) : decimal(number);
}

struct figure statistic(const struct snap_event *event, const struct snap_row *row, size_t column,
			enum snap_measure measure)
{
	const struct snap_value *value = &row->values[column];
	const char *name = event->value_names[column];

	if (!snap_value_has(value, measure))
		return (struct figure){ "-" };
	if (measure == SNAP_BY_AVG && !is_time(name))
		return quotient(value->sum, value->measured, 2);
	return amount(name, snap_row_measure(row, &(struct snap_order){ measure, column }));
}

char *key_label(const struct snap_key *key)
{
	struct buffer joined = {};

	if (key->type == SNAP_KEY_NUMBER)
		return xstrdup(decimal(key->number).text);
	if (key->type == SNAP_KEY_TEXT)
		return escape_text(key->text, strcmp(key->text, OTHER_LABEL) ? NULL : "(");
	buffer_add(&joined, "", 0);
	for (unsigned int i = key->nr_frames; i--;) {
		auto_string frame = escape_text(key->frames[i], ";");

		buffer_add(&joined, frame, strlen(frame));
		buffer_add(&joined, ";", i ? 1 : 0);
	}
	return joined.data;
}

char *row_label(const struct snap_event *event, const struct snap_row *row)
{
	struct buffer joined = {};

	buffer_printf(&joined, "%s", row->other ? OTHER_LABEL : "");
	for (size_t i = 0; !row->other && i < event->nr_keys; i++) {
		struct snap_key key = row->keys[i];
		bool shortened = key.type == SNAP_KEY_STACK && key.nr_frames > 1;
		auto_string label = NULL;

		if (shortened)
			key.nr_frames = 1;
		label = key_label(&key);
		buffer_printf(&joined, "%s%s%s", i ? ", " : "", shortened ? "...;" : "", label);
	}
	return joined.data;
}
