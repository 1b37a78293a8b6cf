/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of one event, as text. */
#ifndef CPT_TEXT_ROWS_H
#define CPT_TEXT_ROWS_H

#include "../lib/strbuf.h"
#include "../sink/snapshot.h"

void cpt_put_rows(struct cpt_strbuf *out, const struct cpt_result *result);
void cpt_put_duration(struct cpt_strbuf *out, u64 ns);

static inline int cpt_digits_of(u64 number)
{
	return snprintf(NULL, 0, "%llu", number);
}

#endif
