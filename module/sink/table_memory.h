/* SPDX-License-Identifier: GPL-2.0 */
/* The stores of a table: making, growing and freeing them. For table_setup.c and table_reset.c. */
#ifndef CPT_TABLE_MEMORY_H
#define CPT_TABLE_MEMORY_H

#include <linux/mutex.h>

#include "table.h"

/* Taken under the hotplug lock, so never attach a probe under it. */
extern struct mutex cpt_tables_lock;

struct cpt_store *cpt_store_new(struct cpt_table *table, unsigned int cpu, unsigned int max_rows,
				size_t rows_size);
void cpt_stores_free(struct cpt_table *table, struct cpt_store *store);
void cpt_table_grow(struct work_struct *work);

/* These need the lock. */
struct cpt_buffer __percpu *cpt_bank_new(const struct cpt_table *table,
					 const struct cpt_member *member, enum cpt_bank bank);
void cpt_bank_restart(struct cpt_table *table, enum cpt_bank bank, unsigned int cpu,
		      struct cpt_store *store);
bool cpt_bank_equip(struct cpt_table *table, enum cpt_bank bank, unsigned int cpu);
void cpt_bank_empty(struct cpt_table *table, enum cpt_bank bank, unsigned int cpu, bool keep_room);

static inline struct cpt_store *cpt_store_of(const struct cpt_table *table, enum cpt_bank bank,
					     unsigned int cpu)
{
	return table->own.banks[bank] ? per_cpu_ptr(table->own.banks[bank], cpu)->store :
					&cpt_no_store;
}

#endif
