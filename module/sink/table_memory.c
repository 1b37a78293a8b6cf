// SPDX-License-Identifier: GPL-2.0
/* The stores of a table. Each has a scale: how many times the room of the first. */
#include <linux/sizes.h>

#include "../lib/cpus.h"
#include "../lib/memory.h"
#include "table_memory.h"

/* Older stores stay, and get each key that recurs once more. Large steps keep both small. */
#define GROWTH_FACTOR 4

DEFINE_MUTEX(cpt_tables_lock);	/* covers the members and stores of all tables */

/* Gives an empty store, or NULL. */
struct cpt_store *cpt_store_new(struct cpt_table *table, unsigned int cpu, unsigned int max_rows,
				size_t rows_size)
{
	size_t size = cpt_store_size(&table->layout, max_rows, rows_size);
	struct cpt_store *store;

	/* Chunks are found by 32-bit offsets. */
	store = size <= U32_MAX ? cpt_alloc_buffer(CPT_FOR_ROWS, size, cpu_to_node(cpu)) : NULL;
	if (store) {
		cpt_store_clear(store, &table->layout, max_rows, size);
		atomic_long_add(size, &table->size);
	}
	return store;
}

/* Frees the older stores too. */
void cpt_stores_free(struct cpt_table *table, struct cpt_store *store)
{
	while (store && store->size) {
		struct cpt_store *older = store->older;

		atomic_long_sub(store->size, &table->size);
		cpt_free_buffer(CPT_FOR_ROWS, store, store->size);
		store = older;
	}
}

static struct cpt_store *new_at_scale(struct cpt_table *table, unsigned int cpu, unsigned int scale)
{
	return cpt_store_new(table, cpu, scale * table->layout.max_rows,
			     scale * table->layout.rows_size);
}

static unsigned int scale_of(const struct cpt_table *table, const struct cpt_store *store)
{
	return table->layout.growth ? store->max_rows / table->layout.max_rows : 1;
}

/* Gives empty buffers that share the table's stores, or NULL. */
struct cpt_buffer __percpu *cpt_bank_new(const struct cpt_table *table,
					 const struct cpt_member *member, enum cpt_bank bank)
{
	struct cpt_buffer __percpu *buffers = cpt_alloc_percpu(struct cpt_buffer);
	unsigned int cpu;

	if (!buffers)
		return NULL;
	for_each_possible_cpu(cpu) {
		per_cpu_ptr(buffers, cpu)->store = cpt_store_of(table, bank, cpu);
		per_cpu_ptr(buffers, cpu)->member = member;
	}
	return buffers;
}

static void publish(struct cpt_table *table, enum cpt_bank bank, unsigned int cpu,
		    struct cpt_store *store, bool restarts)
{
	const struct cpt_member *member;

	lockdep_assert_held(&cpt_tables_lock);
	cpt_for_each_member(member, table) {
		struct cpt_buffer *buffer;

		if (!member->banks[bank])
			continue;
		buffer = per_cpu_ptr(member->banks[bank], cpu);
		if (restarts)
			buffer->other = NULL;
		/* Pairs with cpt_newest_store(), and with a hit's address dependency. */
		smp_store_release(&buffer->store, store);
	}
}

/* Make @store, which is empty, the only one of buffers that no hit can reach. Frees nothing. */
void cpt_bank_restart(struct cpt_table *table, enum cpt_bank bank, unsigned int cpu,
		      struct cpt_store *store)
{
	publish(table, bank, cpu, store, true);
	if (!table->layout.is_shared)
		cpt_buffer_other(per_cpu_ptr(table->own.banks[bank], cpu), store, &table->layout);
}

/* Give a first store to buffers that no hit can reach. Says whether they have what they need. */
bool cpt_bank_equip(struct cpt_table *table, enum cpt_bank bank, unsigned int cpu)
{
	struct cpt_store *store;

	if (cpt_store_of(table, bank, cpu)->size || !cpumask_test_cpu(cpu, table->cpus))
		return true;
	store = new_at_scale(table, cpu, 1);
	if (store)
		cpt_bank_restart(table, bank, cpu, store);
	return store;
}

/* The scale at which the rows of @store and the older ones would fill a quarter. */
static unsigned int ample_scale(const struct cpt_layout *layout, const struct cpt_store *store)
{
	size_t rows = 0, used = 0;

	for (; store; store = store->older) {
		rows += store->nr_rows;
		used += cpt_store_used(store);
	}
	return roundup_pow_of_two(1 + max(4 * rows / layout->max_rows,
					  4 * used / layout->rows_size));
}

/*
 * Drop the rows of buffers that no hit can reach. With @keep_room, they stay large enough
 * for as many again. Also retries a CPU that came online when memory was short.
 */
void cpt_bank_empty(struct cpt_table *table, enum cpt_bank bank, unsigned int cpu, bool keep_room)
{
	struct cpt_store *store = cpt_store_of(table, bank, cpu), *smaller = NULL;
	unsigned int scale = scale_of(table, store), wanted = 1;

	if (!store->size) {
		cpt_bank_equip(table, bank, cpu);
		return;
	}
	if (keep_room && scale > 1)
		wanted = ample_scale(&table->layout, store);
	cpt_stores_free(table, store->older);
	store->older = NULL;
	if (wanted < scale)
		smaller = new_at_scale(table, cpu, wanted);
	if (smaller)
		cpt_stores_free(table, store);
	else
		cpt_store_clear(store, &table->layout, store->max_rows, store->size);
	cpt_bank_restart(table, bank, cpu, smaller ?: store);
}

/* The scale of this CPU's active store if it has asked to grow, and may; else 0. */
static unsigned int filling_scale(const struct cpt_table *table, unsigned int cpu)
{
	const struct cpt_store *store = cpt_store_of(table, CPT_ACTIVE, cpu);

	lockdep_assert_held(&cpt_tables_lock);
	return READ_ONCE(store->is_filling) && store->max_rows < CPT_ROWS_MAX ?
	       scale_of(table, store) : 0;
}

/* Large stores take long to make, so that is done without the lock. Gives false without memory. */
static bool grow_on_cpu(struct cpt_table *table, unsigned int cpu)
{
	const struct cpt_layout *layout = &table->layout;
	struct cpt_store *store = NULL;
	unsigned int scale, wanted;

	mutex_lock(&cpt_tables_lock);
	scale = filling_scale(table, cpu);
	mutex_unlock(&cpt_tables_lock);
	if (!scale)
		return true;
	wanted = min(GROWTH_FACTOR * scale, DIV_ROUND_UP(CPT_ROWS_MAX, layout->max_rows));
	for (; !store && wanted > scale; wanted /= 2)
		if (cpt_memory_may_grow(cpt_store_size(layout, wanted * layout->max_rows,
						       wanted * layout->rows_size)))
			store = new_at_scale(table, cpu, wanted);
	if (!store)
		return false;

	mutex_lock(&cpt_tables_lock);
	/* After a reset, the bank that is active now is likely to need it just as much. */
	if (cpt_store_of(table, CPT_ACTIVE, cpu)->size &&
	    cpt_store_of(table, CPT_ACTIVE, cpu)->max_rows < store->max_rows) {
		store->older = cpt_store_of(table, CPT_ACTIVE, cpu);
		publish(table, CPT_ACTIVE, cpu, store, false);
		store = NULL;
	}
	mutex_unlock(&cpt_tables_lock);
	cpt_stores_free(table, store);
	return true;
}

/* The work of table->growth. */
void cpt_table_grow(struct work_struct *work)
{
	struct cpt_table *table = container_of(work, struct cpt_table, growth.work.work);
	bool is_at_cap = false;
	unsigned int cpu;

	for_each_cpu(cpu, &cpt_seen_cpus)
		is_at_cap |= !grow_on_cpu(table, cpu);
	if (is_at_cap) {
		WRITE_ONCE(table->is_at_cap, true);
		cpt_hit_work_queue(&table->growth, HZ);
	}
}
