/* SPDX-License-Identifier: GPL-2.0 */
/* Merging the buffers of all CPUs into the rows of one result. */
#ifndef CPT_COLLATE_H
#define CPT_COLLATE_H

#include "table.h"

struct cpt_collator;

/* @result has its measures. Holds cpt_symbols_lock() until the end. NULL without memory. */
struct cpt_collator *cpt_collate_begin(struct cpt_snapshot *snapshot, struct cpt_result *result,
				       const struct cpt_table *table);
int cpt_collate_table(struct cpt_collator *collator, bool with_active, bool with_rows);
int cpt_collate_entry(struct cpt_collator *collator, const struct cpt_entry *entry);
void cpt_collate_end(struct cpt_collator *collator);

#endif
