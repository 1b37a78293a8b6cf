/* SPDX-License-Identifier: GPL-2.0 */
/* The two formats of a snapshot. */
#ifndef CPT_PRINT_H
#define CPT_PRINT_H

#include "../lib/strbuf.h"
#include "../sink/snapshot.h"

void cpt_print_text(struct cpt_strbuf *out, const struct cpt_snapshot *snapshot);
void cpt_print_json(struct cpt_strbuf *out, const struct cpt_snapshot *snapshot);

#endif
