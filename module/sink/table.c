// SPDX-License-Identifier: GPL-2.0
/*
 * An event's buffers on all CPUs. A reset swaps in the spare set; a grace
 * period later the old one is still, so it can be read exactly and cleared.
 */
#include "../lib/cpus.h"
#include "../lib/memory.h"
#include "table.h"

struct unread_set {
	struct list_head node;
	struct cpt_buffer __percpu *buffers;
};

/* Taken under the hotplug lock, so never attach a probe under it. */
static DEFINE_MUTEX(tables_lock);
static LIST_HEAD(tables);

/* No hit may be able to reach @buffer. */
static bool provide_memory(const struct cpt_table *table, struct cpt_buffer *buffer,
			   unsigned int cpu)
{
	lockdep_assert_held(&tables_lock);
	if (!buffer->memory && cpumask_test_cpu(cpu, &cpt_seen_cpus) &&
	    cpumask_test_cpu(cpu, table->cpus)) {
		buffer->memory = cpt_alloc_buffer(table->layout.memory_size, cpu_to_node(cpu));
		if (!buffer->memory)
			return false;
	}
	return true;
}

/* Also retries the CPUs that came online when memory was short. Says whether all have some. */
static bool clear_set(const struct cpt_table *table, struct cpt_buffer __percpu *buffers)
{
	bool complete = true;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct cpt_buffer *buffer = per_cpu_ptr(buffers, cpu);

		complete &= provide_memory(table, buffer, cpu);
		memset(&buffer->stats, 0, sizeof(buffer->stats));
		cpt_buffer_clear(buffer, &table->layout);
		cond_resched();
	}
	return complete;
}

static void free_set(const struct cpt_table *table, struct cpt_buffer __percpu *buffers)
{
	unsigned int cpu;

	if (!buffers)
		return;
	for_each_possible_cpu(cpu)
		cpt_free_buffer(per_cpu_ptr(buffers, cpu)->memory, table->layout.memory_size);
	cpt_free_percpu(buffers);
}

static struct cpt_buffer __percpu *new_set(const struct cpt_table *table)
{
	struct cpt_buffer __percpu *buffers = cpt_alloc_percpu(struct cpt_buffer);

	if (buffers && !clear_set(table, buffers)) {
		free_set(table, buffers);
		return NULL;
	}
	return buffers;
}

static void free_unread(struct cpt_table *table)
{
	struct unread_set *set, *next;

	list_for_each_entry_safe(set, next, &table->unread, node) {
		list_del(&set->node);
		free_set(table, set->buffers);
		cpt_free(set);
	}
}

static int visit_set(struct cpt_buffer __percpu *buffers,
		     int (*visit)(struct cpt_buffer *buffer, unsigned int cpu, void *data),
		     void *data)
{
	unsigned int cpu;
	int err = 0;

	for_each_cpu(cpu, &cpt_seen_cpus) {
		err = visit(per_cpu_ptr(buffers, cpu), cpu, data);
		if (err)
			break;
	}
	return err;
}

/* Visit the buffers that were swapped out and not yet committed, until one call fails. */
int cpt_table_visit(const struct cpt_table *table, bool with_active,
		    int (*visit)(struct cpt_buffer *buffer, unsigned int cpu, void *data),
		    void *data)
{
	const struct unread_set *set;
	int err = 0;

	list_for_each_entry(set, &table->unread, node)
		err = err ?: visit_set(set->buffers, visit, data);
	if (!err && table->spare_is_unread)
		err = visit_set(table->spare, visit, data);
	if (!err && with_active)
		err = visit_set(table->active, visit, data);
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

	for (struct cpt_row *row = cpt_buffer_first_row(buffer); row;
	     row = cpt_buffer_next_row(buffer, &table->layout, row)) {
		cpt_key_forget(table->keys, row->key, row->key_words, forgetting->leaving);
		cond_resched();
	}
	return 0;
}

void cpt_table_forget(struct cpt_table *table, const struct cpt_leaving *leaving)
{
	struct forgetting forgetting = { table, leaving };

	mutex_lock(&tables_lock);
	cpt_table_visit(table, true, forget_in_buffer, &forgetting);
	mutex_unlock(&tables_lock);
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

/* Finish table->layout first. Free the table even after a failure. */
int cpt_table_init(struct cpt_table *table, const struct cpt_exprs *keys,
		   const struct cpumask *cpus)
{
	size_t size = table->layout.memory_size;

	table->keys = keys;
	table->cpus = cpus;
	INIT_LIST_HEAD(&table->unread);
	/* Chunks are found by 32-bit offsets. */
	if (size > U32_MAX ||
	    !cpt_memory_has_room(2 * size * cpumask_weight_and(cpus, &cpt_seen_cpus)))
		return -ENOMEM;

	mutex_lock(&tables_lock);
	table->spare = new_set(table);
	if (table->spare)
		table->active = new_set(table);
	if (table->active)
		list_add(&table->node, &tables);
	mutex_unlock(&tables_lock);
	return table->active ? 0 : -ENOMEM;
}

void cpt_table_free(struct cpt_table *table)
{
	if (table->active) {
		mutex_lock(&tables_lock);
		list_del(&table->node);
		mutex_unlock(&tables_lock);
		free_unread(table);
	}
	free_set(table, table->active);
	free_set(table, table->spare);
}

/*
 * Have an empty spare. Only after a "dump reset" that failed is there work to
 * do, and only keeping its numbers for the next one can fail.
 */
int cpt_table_prepare_swap(struct cpt_table *table, bool keep_unread)
{
	struct cpt_buffer __percpu *spare;
	struct unread_set *set;

	if (!table->spare_is_unread)
		return 0;
	if (!keep_unread) {
		cpt_table_commit_swap(table);
		return 0;
	}
	set = cpt_alloc(sizeof(*set));
	if (!set)
		return -ENOMEM;

	mutex_lock(&tables_lock);
	spare = new_set(table);
	if (spare) {
		set->buffers = table->spare;
		list_add(&set->node, &table->unread);
		table->spare = spare;
		table->spare_is_unread = false;
	}
	mutex_unlock(&tables_lock);
	if (!spare)
		cpt_free(set);
	return spare ? 0 : -ENOMEM;
}

/* Wait for a grace period before reading the old set or committing. */
void cpt_table_swap(struct cpt_table *table)
{
	struct cpt_buffer __percpu *old = table->active;

	if (table->before_swap)
		table->before_swap(table);
	mutex_lock(&tables_lock);
	/* Hits must find the spare cleared. Pairs with the dependency in cpt_table_buffer(). */
	smp_store_release(&table->active, table->spare);
	table->spare = old;
	table->spare_is_unread = true;
	mutex_unlock(&tables_lock);
}

static int carry_open(struct cpt_buffer *buffer, unsigned int cpu, void *carried)
{
	*(u64 *)carried += local64_read(&buffer->stats.opened) -
			   local64_read(&buffer->stats.closed);
	return 0;
}

/* Drop the numbers from before the swap. */
void cpt_table_commit_swap(struct cpt_table *table)
{
	mutex_lock(&tables_lock);
	cpt_table_visit(table, false, carry_open, &table->carried);
	free_unread(table);
	clear_set(table, table->spare);
	table->spare_is_unread = false;
	mutex_unlock(&tables_lock);
}

static void equip(const struct cpt_table *table, struct cpt_buffer *buffer, unsigned int cpu)
{
	if (!buffer->memory && provide_memory(table, buffer, cpu))
		cpt_buffer_clear(buffer, &table->layout);
}

/* The CPU is not running yet, so even its active buffers are out of reach. */
static int on_new_cpu(struct notifier_block *block, unsigned long cpu, void *unused)
{
	const struct cpt_table *table;

	mutex_lock(&tables_lock);
	list_for_each_entry(table, &tables, node) {
		equip(table, per_cpu_ptr(table->active, cpu), cpu);
		equip(table, per_cpu_ptr(table->spare, cpu), cpu);
		cond_resched();
	}
	mutex_unlock(&tables_lock);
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
