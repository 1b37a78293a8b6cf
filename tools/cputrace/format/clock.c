// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <time.h>

#include "clock.h"
#include "label.h"

#define DAY_LENGTH (sizeof("2026-01-31T") - 1)
#define FRACTION_LENGTH (sizeof(".000000") - 1)
#define SECONDS_WIDTH 12
/* Following smaller differences between two readings would put lines out of order. */
#define STEP_NS (20 * NS_PER_MS)

static int64_t read_wall_offset(void)
{
	uint64_t before, after;
	struct timespec wall;
	int tries = 0;

	do {
		before = monotonic_ns();
		clock_gettime(CLOCK_REALTIME, &wall);
		after = monotonic_ns();
	} while (after - before > NS_PER_MS / 10 && ++tries < 10);
	return wall.tv_sec * NS_PER_SECOND + wall.tv_nsec - before - (after - before) / 2;
}

void log_clock_update(struct log_clock *clock)
{
	int64_t offset = clock->is_wall ? read_wall_offset() : 0;

	if ((uint64_t)llabs(offset - clock->wall_offset_ns) > STEP_NS)
		clock->wall_offset_ns = offset;
}

int log_clock_width(const struct log_clock *clock)
{
	return clock->is_wall ? sizeof(clock->date) - 1 - DAY_LENGTH + FRACTION_LENGTH :
				SECONDS_WIDTH;
}

static char *put_fraction(char *to, uint64_t ns)
{
	*to++ = '.';
	return put_digits(to, ns / 1000, FRACTION_LENGTH - 1);
}

/* Writes the date and time from its character number @first on. */
static char *put_wall(struct log_clock *clock, char *to, uint64_t timestamp, size_t first)
{
	uint64_t ns = timestamp + clock->wall_offset_ns;
	time_t second = ns / NS_PER_SECOND;

	if (second != clock->second || !*clock->date) {
		struct tm parts = {};

		localtime_r(&second, &parts);
		strftime(clock->date, sizeof(clock->date), "%FT%T", &parts);
		strftime(clock->zone, sizeof(clock->zone), "%z", &parts);
		memmove(clock->zone + 4, clock->zone + 3, 2);
		clock->zone[3] = ':';
		clock->second = second;
	}
	return put_fraction(mempcpy(to, clock->date + first, sizeof(clock->date) - 1 - first), ns);
}

char *log_clock_put_date(struct log_clock *clock, char *to, uint64_t timestamp)
{
	return stpcpy(put_wall(clock, to, timestamp, 0), clock->zone);
}

char *log_clock_put(struct log_clock *clock, char *to, uint64_t timestamp)
{
	uint64_t ns, seconds;
	bool is_early;
	int blanks;

	if (clock->is_wall)
		return put_wall(clock, to, timestamp, DAY_LENGTH);
	if (!clock->has_origin)
		clock->origin_ns = timestamp;
	clock->has_origin = true;
	is_early = timestamp < clock->origin_ns;
	ns = is_early ? clock->origin_ns - timestamp : timestamp - clock->origin_ns;
	seconds = ns / NS_PER_SECOND;
	blanks = SECONDS_WIDTH - FRACTION_LENGTH - decimal_length(seconds) - is_early;
	memset(to, ' ', SECONDS_WIDTH);
	to += MAX(blanks, 0);
	if (is_early)
		*to++ = '-';
	return put_fraction(put_decimal(to, seconds), ns);
}
