/* SPDX-License-Identifier: GPL-2.0 */
/* The times at the start of a log's lines. */
#ifndef CPUTRACE_FORMAT_CLOCK_H
#define CPUTRACE_FORMAT_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* Room for whatever log_clock_put() or log_clock_put_date() writes. */
#define LOG_CLOCK_SIZE 48

/**
 * struct log_clock - turns timestamps into text; all zeros counts from the first that it is given
 * @is_wall: shows the time of day
 * @has_origin: @origin_ns is set
 * @origin_ns: the timestamp that shows as 0
 *
 * It belongs to its output's thread.
 */
struct log_clock {
	bool is_wall, has_origin;
	uint64_t origin_ns;

	/* private: */
	int64_t wall_offset_ns, second;
	char date[sizeof("2026-01-31T23:59:59")], zone[sizeof("+01:00")];
};

/* Call it before each batch of lines: a suspend or an administrator moves the time of day. */
void log_clock_update(struct log_clock *clock);
int log_clock_width(const struct log_clock *clock);
/* Both return the end of what they wrote, without a NUL. The second is ISO 8601, in local time. */
char *log_clock_put(struct log_clock *clock, char *to, uint64_t timestamp);
char *log_clock_put_date(struct log_clock *clock, char *to, uint64_t timestamp);

#endif
