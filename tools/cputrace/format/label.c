// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/escape.h"
#include "base/util.h"
#include "label.h"

struct figure decimal(__int128 number)
{
	__uint128_t rest = number < 0 ? -number : number;
	struct figure figure;
	char digits[sizeof(figure.text)], *end = digits + sizeof(digits), *first = end;

	*--first = '\0';
	do {
		*--first = '0' + rest % 10;
		rest /= 10;
	} while (rest);
	if (number < 0)
		*--first = '-';
	memcpy(figure.text, first, end - first);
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

struct figure duration(__int128 ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double size = ns < 0 ? -(double)ns : (double)ns;
	struct figure figure;
	size_t unit = 0;

	for (; size >= 999.5 && unit < ARRAY_SIZE(units) - 1; unit++)
		size /= 1000;
	snprintf(figure.text, sizeof(figure.text), "%s%.*f%s", ns < 0 ? "-" : "",
		 !unit || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2, size, units[unit]);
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
