// SPDX-License-Identifier: GPL-2.0
/*
 * Resetting a table. A swap makes the spare bank active; a grace period later the old one
 * is still, so it can be read exactly and cleared. If the dump fails, or is for only some
 * events of a set, numbers stay in it. The next swap first moves those to the kept bank.
 */
#include "../lib/cpus.h"
#include "../lib/memory.h"
#include "table_memory.h"

static int add_open(struct cpt_buffer *buffer, unsigned int cpu, void *open)
{
	*(s64 *)open += local64_read(&buffer->stats.opened) - local64_read(&buffer->stats.closed);
	return 0;
}

/* The scopes that were open at the last reset, or have opened in the banks from @first on. */
s64 cpt_member_open(const struct cpt_member *member, enum cpt_bank first)
{
	s64 open = member->carried;

	cpt_member_visit(member, first, add_open, &open);
	return open;
}

static int clear_stats(struct cpt_buffer *buffer, unsigned int cpu, void *unused)
{
	memset(&buffer->stats, 0, sizeof(buffer->stats));
	return 0;
}

static bool is_dropped(const struct cpt_member *member)
{
	return member->is_reset || member->is_removed;
}

/* A row without a count is passed over by all. */
static int drop_rows(struct cpt_buffer *buffer, unsigned int cpu, void *data)
{
	const struct cpt_table *table = data;

	cpt_for_each_row(row, store, buffer, &table->layout) {
		if (is_dropped(cpt_member_of(table, row->key)))
			local64_set(&row->count, 0);
		cond_resched();
	}
	return 0;
}

static void empty_spare(struct cpt_table *table, bool keep_room)
{
	unsigned int cpu;

	for_each_cpu(cpu, &cpt_seen_cpus) {
		cpt_bank_empty(table, CPT_SPARE, cpu, keep_room);
		cond_resched();
	}
	table->spare_is_unread = false;
}

static void free_kept(struct cpt_table *table)
{
	struct cpt_member *member;
	unsigned int cpu;

	for_each_cpu(cpu, &cpt_seen_cpus)
		cpt_stores_free(table, cpt_store_of(table, CPT_KEPT, cpu));
	cpt_for_each_member(member, table) {
		cpt_free_percpu(member->banks[CPT_KEPT]);
		member->banks[CPT_KEPT] = NULL;
	}
}

/*
 * Drop the numbers from before the swap, of the members that are marked. With @keep_room,
 * stores that have grown stay large enough for another such interval.
 */
void cpt_table_commit_swap(struct cpt_table *table, bool keep_room)
{
	struct cpt_member *member;
	bool is_whole = true;

	if (!table->has_resets)
		return;
	mutex_lock(&cpt_tables_lock);
	cpt_for_each_member(member, table)
		is_whole &= is_dropped(member) || (table->layout.is_shared && !member->id);
	if (!is_whole)
		cpt_member_visit(&table->own, CPT_SPARE, drop_rows, table);
	cpt_for_each_member(member, table) {
		if (is_dropped(member)) {
			member->carried = cpt_member_open(member, CPT_SPARE);
			cpt_member_visit(member, CPT_SPARE, clear_stats, NULL);
		}
		member->is_reset = false;
		cond_resched();
	}
	if (is_whole) {
		free_kept(table);
		empty_spare(table, keep_room);
		WRITE_ONCE(table->is_at_cap, false);
	}
	table->has_resets = false;
	mutex_unlock(&cpt_tables_lock);
}

/* Gives a store that is sure to hold this CPU's spare and kept rows, or NULL. */
static struct cpt_store *new_kept_store(struct cpt_table *table, unsigned int cpu)
{
	size_t rows = 0, size = table->layout.nr_hists * CPT_CHUNK_SIZE;

	for (int bank = CPT_SPARE; bank <= CPT_KEPT; bank++) {
		for (const struct cpt_store *store = cpt_store_of(table, bank, cpu); store;
		     store = store->older) {
			rows += store->nr_rows;
			size += cpt_store_used(store);
		}
	}
	return cpt_store_new(table, cpu, rows, size);
}

static void merge_rows(struct cpt_table *table, unsigned int cpu, struct cpt_store *newest)
{
	const struct cpt_buffer from = { .store = newest };

	cpt_for_each_row(row, store, &from, &table->layout) {
		const struct cpt_member *member = cpt_member_of(table, row->key);

		if (local64_read(&row->count))
			cpt_buffer_merge(per_cpu_ptr(member->banks[CPT_KEPT], cpu), &table->layout,
					 row);
		cond_resched();
	}
}

static void keep_stats(const struct cpt_member *member, unsigned int cpu)
{
	local64_t *from = &per_cpu_ptr(member->banks[CPT_SPARE], cpu)->stats.hits;
	local64_t *to = &per_cpu_ptr(member->banks[CPT_KEPT], cpu)->stats.hits;

	for (size_t i = 0; i < sizeof(struct cpt_stats) / sizeof(*from); i++) {
		local64_add(local64_read(&from[i]), &to[i]);
		local64_set(&from[i], 0);
	}
}

/* Readers add up the banks, so they see the same numbers wherever this stops. */
static int keep_spare(struct cpt_table *table)
{
	struct cpt_member *member;
	unsigned int cpu;

	cpt_for_each_member(member, table) {
		if (!member->banks[CPT_KEPT])
			member->banks[CPT_KEPT] = cpt_bank_new(table, member, CPT_KEPT);
		if (!member->banks[CPT_KEPT])
			return -ENOMEM;
	}
	for_each_cpu(cpu, &cpt_seen_cpus) {
		struct cpt_store *old = cpt_store_of(table, CPT_KEPT, cpu);
		struct cpt_store *store = new_kept_store(table, cpu);

		if (!store)
			return -ENOMEM;
		cpt_bank_restart(table, CPT_KEPT, cpu, store);
		merge_rows(table, cpu, old);
		merge_rows(table, cpu, cpt_store_of(table, CPT_SPARE, cpu));
		cpt_stores_free(table, old);
		cpt_bank_empty(table, CPT_SPARE, cpu, true);
		cpt_for_each_member(member, table)
			keep_stats(member, cpu);
	}
	table->spare_is_unread = false;
	return 0;
}

/* Have an empty spare. Only keeping what an earlier swap has left in it can fail. */
int cpt_table_prepare_swap(struct cpt_table *table, bool keep_unread)
{
	struct cpt_member *member;
	int err;

	if (!table->spare_is_unread)
		return 0;
	if (!keep_unread) {
		cpt_for_each_member(member, table)
			member->is_reset = true;
		table->has_resets = true;
		cpt_table_commit_swap(table, false);
		return 0;
	}
	mutex_lock(&cpt_tables_lock);
	err = keep_spare(table);
	mutex_unlock(&cpt_tables_lock);
	return err;
}

/* Acts once after each cpt_table_prepare_swap(). Then wait for a grace period. */
void cpt_table_swap(struct cpt_table *table)
{
	struct cpt_member *member;

	if (table->spare_is_unread)
		return;
	if (table->before_swap)
		table->before_swap(table);
	mutex_lock(&cpt_tables_lock);
	cpt_for_each_member(member, table) {
		struct cpt_buffer __percpu *old = member->banks[CPT_ACTIVE];

		/* Hits must find the spare cleared. Pairs with cpt_member_buffer(). */
		smp_store_release(&member->banks[CPT_ACTIVE], member->banks[CPT_SPARE]);
		member->banks[CPT_SPARE] = old;
	}
	table->spare_is_unread = true;
	mutex_unlock(&cpt_tables_lock);
}
