/* SPDX-License-Identifier: GPL-2.0 */
/* The buffers of an event on all CPUs, or of all events of a set, and the spares for reset. */
#ifndef CPT_TABLE_H
#define CPT_TABLE_H

#include "buffer.h"

struct cpt_fanout;

/* A reset swaps the first two. The third has what was swapped out earlier, and not reset. */
enum cpt_bank { CPT_ACTIVE, CPT_SPARE, CPT_KEPT, CPT_NR_BANKS };

/**
 * struct cpt_member - one event's part of a table; lives as long as the table
 * @banks: its buffers. The active ones are RCU, with preemption off; the kept may be NULL
 * @node: in the table's members
 * @id: unique in the table; 0 for its own member
 * @log_id: of the event, if it is a log
 * @carried: scopes that were open at the last reset
 * @is_reset: the next commit drops its numbers
 * @is_removed: every commit does
 * @begins: of a scope, while it has joined that fanout; under the scope's growth_lock
 * @joined_node: in that scope's list, likewise
 * @reader: the id of the snapshot that last asked for its numbers
 * @result: where that snapshot wants them, until it has them
 * @is_still: no hit changes what that snapshot reads
 * @activity: the hits and ends that it had before that snapshot's rows were read
 *
 * All that changes is under its session's lock, unless stated.
 */
struct cpt_member {
	struct cpt_buffer __percpu *banks[CPT_NR_BANKS];
	struct list_head node;
	u32 id, log_id;
	u64 carried;
	bool is_reset, is_removed;
	struct cpt_fanout *begins;
	struct list_head joined_node;

	u64 reader;
	struct cpt_result *result;
	bool is_still;
	u64 activity;
};

/**
 * struct cpt_table - part of a sink, whose session serialises the calls below
 * @own: the member of a single event. In a set it gets no hits, and only holds the stores
 * @layout: of each store
 * @keys: what the words of a row's key mean
 * @cpus: those that get stores; owned
 * @name: for messages; owned
 * @before_swap: or NULL; may sleep
 * @members: starting with @own
 * @spare_is_unread: between a swap and a commit for all members
 * @has_resets: a member is marked for the next commit
 * @growth: the worker that adds stores
 * @is_at_cap: since the last commit, it has found no memory for one. Not locked
 * @size: of all stores, in bytes
 * @node: in the list of all tables
 * @measures: one for each stat
 *
 * Which stores and members there are changes under cpt_tables_lock, as CPUs and modules
 * come and go, and stores grow, on their own. Only the session's calls free a store.
 */
struct cpt_table {
	struct cpt_member own;
	struct cpt_layout layout;
	const struct cpt_exprs *keys;
	struct cpumask *cpus;
	const char *name;
	void (*before_swap)(struct cpt_table *table);

	struct list_head members;
	bool spare_is_unread, has_resets;
	struct cpt_hit_work growth;
	bool is_at_cap;
	atomic_long_t size;

	struct list_head node;
	struct cpt_measure measures[CPT_STATS_MAX];
};

#define cpt_for_each_member(member, table) list_for_each_entry(member, &(table)->members, node)

/* table_setup.c */
int cpt_tables_init(void);
void cpt_tables_exit(void);
void cpt_tables_name_largest(char *name, size_t size);

void cpt_table_add_measure(struct cpt_table *table, struct cpt_measure measure);
bool cpt_table_has_measure(const struct cpt_table *table, struct cpt_span name);
int cpt_table_init(struct cpt_table *table, const struct cpt_exprs *keys,
		   const struct cpumask *cpus, struct cpt_span name, bool grows);
struct cpt_member *cpt_table_add_member(struct cpt_table *table);
void cpt_table_free(struct cpt_table *table);
void cpt_table_forget(struct cpt_table *table, const struct cpt_leaving *leaving);

/* table_reset.c */
int cpt_table_prepare_swap(struct cpt_table *table, bool keep_unread);
void cpt_table_swap(struct cpt_table *table);
void cpt_table_commit_swap(struct cpt_table *table, bool keep_room);
s64 cpt_member_open(const struct cpt_member *member, enum cpt_bank first);

static __always_inline struct cpt_buffer *cpt_member_buffer(const struct cpt_member *member)
{
	return raw_cpu_ptr(READ_ONCE(member->banks[CPT_ACTIVE]));
}

/* The member that a stored @key belongs to. */
static __always_inline struct cpt_member *cpt_member_of(const struct cpt_table *table,
							const u64 *key)
{
	return table->layout.is_shared ? (void *)(unsigned long)*key : (void *)&table->own;
}

typedef int cpt_buffer_visitor(struct cpt_buffer *buffer, unsigned int cpu, void *data);

int cpt_member_visit(const struct cpt_member *member, enum cpt_bank first,
		     cpt_buffer_visitor *visit, void *data);

#endif
