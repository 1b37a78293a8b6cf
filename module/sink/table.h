/* SPDX-License-Identifier: GPL-2.0 */
/* An event's buffers on all CPUs, and the second set that makes reset exact. */
#ifndef CPT_TABLE_H
#define CPT_TABLE_H

#include "buffer.h"

/**
 * struct cpt_table - part of a sink, whose event serialises the calls below
 * @active: what hits write to; RCU, with preemption off
 * @layout: of each buffer
 * @keys: what the words of a row's key mean
 * @cpus: those that get memory
 * @before_swap: or NULL; may sleep
 * @spare: empty, unless @spare_is_unread
 * @spare_is_unread: between a swap and its commit
 * @unread: older sets whose dump failed
 * @carried: scopes that were open at the last reset
 * @node: in the list of all tables
 * @measures: one for each stat
 *
 * Which buffers there are changes under the lock in table.c, as CPUs and modules
 * come and go on their own.
 */
struct cpt_table {
	struct cpt_buffer __percpu *active;
	struct cpt_layout layout;
	const struct cpt_exprs *keys;
	const struct cpumask *cpus;
	void (*before_swap)(struct cpt_table *table);

	struct cpt_buffer __percpu *spare;
	bool spare_is_unread;
	struct list_head unread;
	u64 carried;

	struct list_head node;
	struct cpt_measure measures[CPT_STATS_MAX];
};

int cpt_tables_init(void);
void cpt_tables_exit(void);

void cpt_table_add_measure(struct cpt_table *table, struct cpt_measure measure);
bool cpt_table_has_measure(const struct cpt_table *table, struct cpt_span name);
int cpt_table_init(struct cpt_table *table, const struct cpt_exprs *keys,
		   const struct cpumask *cpus);
void cpt_table_free(struct cpt_table *table);
void cpt_table_forget(struct cpt_table *table, const struct cpt_leaving *leaving);

int cpt_table_prepare_swap(struct cpt_table *table, bool keep_unread);
void cpt_table_swap(struct cpt_table *table);
void cpt_table_commit_swap(struct cpt_table *table);

int cpt_table_visit(const struct cpt_table *table, bool with_active,
		    int (*visit)(struct cpt_buffer *buffer, unsigned int cpu, void *data),
		    void *data);

static __always_inline struct cpt_buffer *cpt_table_buffer(const struct cpt_table *table)
{
	return raw_cpu_ptr(READ_ONCE(table->active));
}

#endif
