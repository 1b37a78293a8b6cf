// SPDX-License-Identifier: GPL-2.0
/* The life of tables and their members, and what concerns all tables. */
#include "../lib/cpus.h"
#include "../lib/memory.h"
#include "table_memory.h"

static LIST_HEAD(tables);	/* under cpt_tables_lock */

/* Visit the member's buffers in the banks from @first on, until one call fails. */
int cpt_member_visit(const struct cpt_member *member, enum cpt_bank first,
		     cpt_buffer_visitor *visit, void *data)
{
	unsigned int cpu;
	int err = 0;

	for (int bank = first; bank < CPT_NR_BANKS && member->banks[bank]; bank++)
		for_each_cpu(cpu, &cpt_seen_cpus)
			err = err ?: visit(per_cpu_ptr(member->banks[bank], cpu), cpu, data);
	return err;
}

struct forgetting {
	const struct cpt_table *table;
	const struct cpt_leaving *leaving;
};

static int forget_in_buffer(struct cpt_buffer *buffer, unsigned int cpu, void *data)
{
	const struct forgetting *forgetting = data;
	const struct cpt_table *table = forgetting->table;

	cpt_for_each_row(row, store, buffer, &table->layout) {
		cpt_key_forget(table->keys, row->key, row->key_words, forgetting->leaving);
		cond_resched();
	}
	return 0;
}

void cpt_table_forget(struct cpt_table *table, const struct cpt_leaving *leaving)
{
	struct forgetting forgetting = { table, leaving };

	mutex_lock(&cpt_tables_lock);
	cpt_member_visit(&table->own, CPT_ACTIVE, forget_in_buffer, &forgetting);
	mutex_unlock(&cpt_tables_lock);
}

void cpt_table_add_measure(struct cpt_table *table, struct cpt_measure measure)
{
	table->measures[table->layout.nr_stats] = measure;
	cpt_layout_add_stat(&table->layout, measure.is_signed, measure.has_hist);
}

bool cpt_table_has_measure(const struct cpt_table *table, struct cpt_span name)
{
	for (unsigned int i = 0; i < table->layout.nr_stats; i++)
		if (cpt_span_is(name, table->measures[i].name))
			return true;
	return false;
}

static bool init_member(struct cpt_table *table, struct cpt_member *member)
{
	member->banks[CPT_ACTIVE] = cpt_bank_new(table, member, CPT_ACTIVE);
	member->banks[CPT_SPARE] = cpt_bank_new(table, member, CPT_SPARE);
	return member->banks[CPT_ACTIVE] && member->banks[CPT_SPARE];
}

static void free_member(const struct cpt_table *table, struct cpt_member *member)
{
	for (int bank = 0; bank < CPT_NR_BANKS; bank++)
		cpt_free_percpu(member->banks[bank]);
	if (member != &table->own)
		cpt_free(member);
}

/* For a table with layout.is_shared. Gives NULL without memory. */
struct cpt_member *cpt_table_add_member(struct cpt_table *table)
{
	struct cpt_member *member = cpt_alloc(sizeof(*member));

	if (!member)
		return NULL;
	mutex_lock(&cpt_tables_lock);
	if (init_member(table, member)) {
		member->id = list_last_entry(&table->members, struct cpt_member, node)->id + 1;
		list_add_tail(&member->node, &table->members);
	} else {
		free_member(table, member);
		member = NULL;
	}
	mutex_unlock(&cpt_tables_lock);
	return member;
}

/* Finish table->layout first. Free the table even after a failure. */
int cpt_table_init(struct cpt_table *table, const struct cpt_exprs *keys,
		   const struct cpumask *cpus, struct cpt_span name, bool grows)
{
	struct cpt_layout *layout = &table->layout;
	size_t size = cpt_store_size(layout, layout->max_rows, layout->rows_size);
	unsigned int cpu;
	bool is_whole;

	table->keys = keys;
	table->name = cpt_copy_span(name);
	table->cpus = cpt_alloc(cpumask_size());
	if (!table->name || !table->cpus ||
	    !cpt_memory_has_room(2 * size * cpumask_weight_and(cpus, &cpt_seen_cpus)))
		return -ENOMEM;
	cpumask_copy(table->cpus, cpus);
	if (grows && layout->max_rows) {
		cpt_hit_work_init(&table->growth, cpt_table_grow, 0);
		layout->growth = &table->growth;
	}
	INIT_LIST_HEAD(&table->members);
	INIT_LIST_HEAD(&table->node);
	list_add(&table->own.node, &table->members);

	mutex_lock(&cpt_tables_lock);
	is_whole = init_member(table, &table->own);
	for_each_cpu(cpu, &cpt_seen_cpus)
		is_whole = is_whole && cpt_bank_equip(table, CPT_ACTIVE, cpu) &&
			   cpt_bank_equip(table, CPT_SPARE, cpu);
	if (is_whole)
		list_add(&table->node, &tables);
	mutex_unlock(&cpt_tables_lock);
	return is_whole ? 0 : -ENOMEM;
}

static void free_members(struct cpt_table *table)
{
	struct cpt_member *member, *next;
	unsigned int cpu;

	cpt_hit_work_cancel(&table->growth);
	mutex_lock(&cpt_tables_lock);
	list_del(&table->node);
	mutex_unlock(&cpt_tables_lock);
	for (int bank = 0; bank < CPT_NR_BANKS; bank++)
		for_each_cpu(cpu, &cpt_seen_cpus)
			cpt_stores_free(table, cpt_store_of(table, bank, cpu));
	list_for_each_entry_safe(member, next, &table->members, node) {
		free_member(table, member);
		cond_resched();
	}
}

void cpt_table_free(struct cpt_table *table)
{
	if (table->members.next)
		free_members(table);
	cpt_free(table->cpus);
	cpt_free(table->name);
}

/* Leaves @name as it is if there is no table. */
void cpt_tables_name_largest(char *name, size_t size)
{
	const struct cpt_table *table;
	long largest = 0;

	mutex_lock(&cpt_tables_lock);
	list_for_each_entry(table, &tables, node) {
		if (atomic_long_read(&table->size) > largest) {
			largest = atomic_long_read(&table->size);
			strscpy(name, table->name, size);
		}
	}
	mutex_unlock(&cpt_tables_lock);
}

/* The CPU is not running yet, so even its active buffers are out of reach. */
static int on_new_cpu(struct notifier_block *block, unsigned long cpu, void *unused)
{
	struct cpt_table *table;

	mutex_lock(&cpt_tables_lock);
	list_for_each_entry(table, &tables, node) {
		cpt_bank_equip(table, CPT_ACTIVE, cpu);
		cpt_bank_equip(table, CPT_SPARE, cpu);
		cond_resched();
	}
	mutex_unlock(&cpt_tables_lock);
	return NOTIFY_OK;
}

static struct notifier_block cpu_subscriber = { .notifier_call = on_new_cpu };

int cpt_tables_init(void)
{
	cpt_cpus_subscribe(&cpu_subscriber);
	return 0;
}

void cpt_tables_exit(void)
{
	cpt_cpus_unsubscribe(&cpu_subscriber);
}
