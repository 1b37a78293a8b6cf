/* SPDX-License-Identifier: GPL-2.0 */
/* Merging the buffers of all CPUs into the results of a table's members. */
#ifndef CPT_COLLATE_H
#define CPT_COLLATE_H

#include "table.h"

struct cpt_collator;

/* Holds cpt_symbols_lock() until the end. NULL without memory. */
struct cpt_collator *cpt_collate_begin(struct cpt_snapshot *snapshot,
				       const struct cpt_table *table);
struct cpt_result *cpt_collator_result(const struct cpt_collator *collator,
				       const struct cpt_member *member);
int cpt_collate_table(struct cpt_collator *collator, enum cpt_bank first, bool with_rows);
int cpt_collate_entry(struct cpt_collator *collator, struct cpt_result *result,
		      const struct cpt_entry *entry);
void cpt_collate_end(struct cpt_collator *collator);

#endif
