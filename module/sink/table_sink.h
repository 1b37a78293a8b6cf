/* SPDX-License-Identifier: GPL-2.0 */
/* What keyed counts and scopes have in common: a plan, a table, and the code that joins them. */
#ifndef CPT_TABLE_SINK_H
#define CPT_TABLE_SINK_H

#include "../value/program.h"
#include "collate.h"
#include "sink.h"

struct cpt_table_sink {
	struct cpt_sink base;
	struct cpt_listener listeners[2];	/* by side; a count has only a begin */
	/* Puts a count's hit or a scope's end into a row. Gives a counter to increment. */
	struct cpt_program program;
	struct cpt_table table;
	struct cpt_plan plan;
	bool sorts_by_sum;
	struct cpt_address_holder holder;
	/*
	 * NULL for a count. Adds the open scopes to the result, and their rows too if it
	 * has_open_rows. With @exact, the number of them that the buffers give stands.
	 */
	int (*read_open)(struct cpt_table_sink *sink, struct cpt_collator *collator,
			 struct cpt_result *result, bool exact);
};

int cpt_table_sink_init(struct cpt_table_sink *sink, const struct cpt_sink_desc *desc,
			struct cpt_error *error);
void cpt_table_sink_add_sums(struct cpt_table_sink *sink);
int cpt_table_sink_finish(struct cpt_table_sink *sink, unsigned int rows,
			  const struct cpumask *cpus);
local64_t *cpt_table_sink_evaluate(const struct cpt_table_sink *sink, struct cpt_buffer *buffer,
				   const struct cpt_hit *hit, struct cpt_scratch *scratch,
				   struct cpt_entry *entry);

/* For struct cpt_sink_ops. */
int cpt_table_sink_join(struct cpt_sink *base, enum cpt_side side, struct cpt_fanout *fanout,
			const struct cpt_target *target, const struct cpumask *cpus);
int cpt_table_sink_read(struct cpt_sink *base, struct cpt_snapshot *snapshot,
			struct cpt_result *result, const struct cpt_query *query);
void cpt_table_sink_leave(struct cpt_sink *base);
void cpt_table_sink_free(struct cpt_sink *base);

cpt_program_writer cpt_write_row_update;

static inline struct cpt_table_sink *cpt_table_sink_of(struct cpt_sink *base)
{
	return container_of(base, struct cpt_table_sink, base);
}

#endif
