/* SPDX-License-Identifier: GPL-2.0 */
/* What text and JSON print alike. None of it needs escaping. */
#ifndef CPT_FIGURES_H
#define CPT_FIGURES_H

#include "../lib/strbuf.h"
#include "../sink/snapshot.h"

void cpt_put_number(struct cpt_strbuf *out, u64 number, bool is_signed);
void cpt_put_average(struct cpt_strbuf *out, u64 sum, u64 count, bool is_signed);
bool cpt_put_room_notes(struct cpt_strbuf *out, const struct cpt_result *result,
			const char *before);

#endif
