// SPDX-License-Identifier: GPL-2.0
/* What text and JSON print alike. */
#include <linux/math64.h>

#include "figures.h"

void cpt_put_number(struct cpt_strbuf *out, u64 number, bool is_signed)
{
	bool is_negative = is_signed && (s64)number < 0;
	char digits[sizeof("-18446744073709551615")], *at = digits + sizeof(digits);

	/* Every row has several, and vsnprintf() takes several times as long. */
	number = is_negative ? -number : number;
	do {
		*--at = '0' + number % 10;
		number /= 10;
	} while (number);
	if (is_negative)
		*--at = '-';
	cpt_put(out, at, digits + sizeof(digits) - at);
}

/* With one to three decimals. */
void cpt_put_average(struct cpt_strbuf *out, u64 sum, u64 count, bool is_signed)
{
	bool negative = is_signed && (s64)sum < 0;
	u64 size = negative ? -sum : sum;
	u64 fraction = mul_u64_u64_div_u64(size % count, 1000, count);
	int digits = 3;

	for (; digits > 1 && fraction % 10 == 0; digits--)
		fraction /= 10;
	cpt_putf(out, "%s%llu.%0*llu", negative ? "-" : "", size / count, digits, fraction);
}

#define RAISE_MAX_MB "max_mb is used up; raise it, or remove events"

static void put_rows_note(struct cpt_strbuf *out, const struct cpt_result *result)
{
	static const char *const cures[] = {
		[CPT_ROOM_FIXED] = "raise rows=",
		[CPT_ROOM_GROWS] = "they came faster than the table grew, which rows= avoids",
		[CPT_ROOM_AT_CAP] = "the table cannot grow, since " RAISE_MAX_MB,
		[CPT_ROOM_LARGEST] = "no table grows further, so dump reset more often",
	};

	cpt_puts(out, "some keys found no room in ");
	cpt_putf(out, result->rows_room ? "%llu rows" : "rows=%llu", result->max_rows);
	cpt_putf(out, " and are %s, so the other rows are lower bounds; %s",
		 result->other ? "in (other)" : "lost.memory", cures[result->rows_room]);
}

/* Says what ran out of room and what helps, after @before; or gives false. */
bool cpt_put_room_notes(struct cpt_strbuf *out, const struct cpt_result *result, const char *before)
{
	bool lacks_rows = result->other ||
			  (result->set && !result->is_log && result->lost[CPT_LOST_MEMORY]);
	bool lacks_slots = result->lost[CPT_LOST_FULL] && result->open_room && !result->is_log;

	if (lacks_rows) {
		cpt_puts(out, before);
		put_rows_note(out, result);
	}
	if (lacks_slots)
		cpt_putf(out, "%ssome scopes found no room; %s", lacks_rows ? "; " : before,
			 result->open_room == CPT_ROOM_AT_CAP ?
			 "the pool of open ones cannot grow, since " RAISE_MAX_MB :
			 "they came faster than their pool grew, which max_open= avoids");
	return lacks_rows || lacks_slots;
}
