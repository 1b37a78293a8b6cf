/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What keyed counts, scopes and logs have in common: a plan, a table, and the code that joins
 * them. One that a set shares joins no fanout itself: see member.h.
 */
#ifndef CPT_TABLE_SINK_H
#define CPT_TABLE_SINK_H

#include "../value/program.h"
#include "collate.h"
#include "sink.h"

struct cpt_table_sink;

/* What only a scope does. All may sleep. */
struct cpt_scope_ops {
	void (*describe)(const struct cpt_table_sink *sink, struct cpt_result *result);
	/* Adds the open scopes to the results: their age, and their number unless is_still. */
	int (*read_open)(struct cpt_table_sink *sink, struct cpt_collator *collator,
			 bool with_rows);
	void (*drop_open)(struct cpt_table_sink *sink, const struct cpt_member *member);
	void (*set_begins)(struct cpt_table_sink *sink, struct cpt_member *member,
			   struct cpt_fanout *begins);
};

struct cpt_table_sink {
	struct cpt_sink base;
	struct cpt_listener listeners[2];	/* by side; a count has only a begin */
	/* Puts a count's hit or a scope's end into a row or the log. Gives what to increment. */
	struct cpt_program program;
	struct cpt_table table;
	struct cpt_plan plan;
	bool sorts_by_sum;
	struct cpt_address_holder holder;
	const struct cpt_scope_ops *scope_ops;	/* NULL for a count */
	struct cpt_log *log;			/* if entries go there, and the table only counts */
	unsigned int nr_running;		/* of the events that share it */
};

int cpt_table_sink_init(struct cpt_table_sink *sink, const struct cpt_sink_desc *desc,
			struct cpt_error *error);
void cpt_table_sink_add_sums(struct cpt_table_sink *sink);
int cpt_table_sink_finish(struct cpt_table_sink *sink, const struct cpt_sink_desc *desc,
			  const struct cpumask *cpus);
local64_t *cpt_table_sink_evaluate(const struct cpt_table_sink *sink, struct cpt_buffer *buffer,
				   const struct cpt_hit *hit, struct cpt_scratch *scratch,
				   struct cpt_entry *entry);

unsigned int cpt_room_for_set(unsigned int room, unsigned int nr_members);
int cpt_table_sink_enter(struct cpt_table_sink *sink, struct cpt_sink *event,
			 struct cpt_fanout *begins);
void cpt_table_sink_exit(struct cpt_table_sink *sink, struct cpt_sink *event);

/* For struct cpt_sink_ops. Those that read and subtract serve a member's sink too. */
int cpt_table_sink_join(struct cpt_sink *base, enum cpt_side side, struct cpt_fanout *fanout,
			const struct cpt_target *target, const struct cpumask *cpus);
void cpt_table_sink_read_totals(struct cpt_sink *base, const struct cpt_snapshot *snapshot,
				struct cpt_result *result);
void cpt_table_sink_subtract(struct cpt_sink *base, const struct cpt_result *result);
int cpt_table_sink_read(struct cpt_sink *base, struct cpt_snapshot *snapshot,
			const struct cpt_query *query);
void cpt_table_sink_leave(struct cpt_sink *base);
void cpt_table_sink_free(struct cpt_sink *base);

cpt_program_writer cpt_write_row_update, cpt_write_log_record;

static inline struct cpt_table_sink *cpt_table_sink_of(struct cpt_sink *base)
{
	return container_of(base, struct cpt_table_sink, base);
}

#endif
