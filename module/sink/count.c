// SPDX-License-Identifier: GPL-2.0
/* The sink of a "count" with keys, sums or a filter. */
#include "../lib/compat.h"
#include "count.h"

struct count {
	struct cpt_sink sink;
	struct cpt_value key;	/* a copy of the only one, near at hand for the short cuts */
};

static __always_inline struct count *count_of(struct cpt_listener *listener)
{
	return container_of(listener, struct count, sink.listeners[CPT_BEGIN]);
}

static void handle_any(struct cpt_listener *listener, struct cpt_hit *hit)
{
	const struct cpt_sink *sink = &count_of(listener)->sink;
	struct cpt_buffer *buffer = cpt_table_buffer(&sink->table);
	struct cpt_scratch *scratch = cpt_scratch_get();
	const struct cpt_plan *plan = sink->plan;
	struct cpt_entry entry __uninitialized;

	local64_inc(&buffer->stats.hits);
	if (unlikely(!scratch)) {
		local64_inc(&buffer->stats.lost[cpt_scratch_loss()]);
		return;
	}
	if (plan->filter.count && !cpt_condition_holds(&plan->filter, hit, scratch, NULL)) {
		local64_inc(&buffer->stats.filtered);
	} else {
		entry.key = scratch->key;
		entry.key_words = cpt_key_build(&plan->keys, false, hit, scratch, scratch->key);
		entry.unmeasured = cpt_plan_fetch_sums(plan, false, hit, scratch, entry.values);
		entry.switched = false;
		cpt_buffer_add(buffer, &sink->table.layout, &entry);
	}
	cpt_scratch_put(scratch);
}

/*
 * The short cut for one small key and nothing else. Counting in a row that is
 * there already is one instruction, so it needs no guard against nesting.
 */
static __always_inline void handle_words(struct cpt_listener *listener, struct cpt_hit *hit,
					 const u64 *key, unsigned int words)
{
	struct cpt_buffer *buffer = cpt_table_buffer(&count_of(listener)->sink.table);
	struct cpt_row *row = cpt_row_find(cpt_buffer_head(buffer, key, words), key, words);

	if (likely(row)) {
		local64_inc(&buffer->stats.hits);
		local64_inc(&row->count);
	} else {
		handle_any(listener, hit);
	}
}

static __always_inline void handle_word(struct cpt_listener *listener, struct cpt_hit *hit,
					u64 word)
{
	handle_words(listener, hit, &word, 1);
}

static void handle_by_pid(struct cpt_listener *listener, struct cpt_hit *hit)
{
	handle_word(listener, hit, current->tgid);
}

static void handle_by_tid(struct cpt_listener *listener, struct cpt_hit *hit)
{
	handle_word(listener, hit, current->pid);
}

static void handle_by_comm(struct cpt_listener *listener, struct cpt_hit *hit)
{
	const char *comm = current->comm;
	const u64 key[CPT_COMM_WORDS] = { cpt_load_field(comm, 8), cpt_load_field(comm + 8, 8) };

	handle_words(listener, hit, key, CPT_COMM_WORDS);
}

static void handle_by_arg(struct cpt_listener *listener, struct cpt_hit *hit)
{
	const struct cpt_value *key = &count_of(listener)->key;

	handle_word(listener, hit, cpt_value_narrow(key, hit->args[key->position]));
}

static void handle_by_field(struct cpt_listener *listener, struct cpt_hit *hit)
{
	const struct cpt_value *key = &count_of(listener)->key;
	u64 field = cpt_load_field(hit->record + key->position, key->field_size);

	handle_word(listener, hit, cpt_value_narrow(key, field));
}

static void choose_handler(struct count *count, const struct cpt_plan *plan)
{
	struct cpt_listener *listener = &count->sink.listeners[CPT_BEGIN];
	const struct cpt_value *key = plan->keys.values;

	listener->handler = handle_any;
	if (plan->keys.count != 1 || plan->sums.count || plan->filter.count ||
	    cpt_key_has_header(key) || key->grouping || key->pid_ns ||
	    key->access == CPT_ACCESS_SWAPPED)
		return;

	count->key = *key;
	if (key->is_padded_comm)
		listener->handler = handle_by_comm;
	else if (key->op == CPT_OP_PID && key->size >= sizeof(pid_t))
		listener->handler = handle_by_pid;
	else if (key->op == CPT_OP_TID && key->size >= sizeof(pid_t))
		listener->handler = handle_by_tid;
	else if (key->op == CPT_OP_ARG)
		listener->handler = handle_by_arg;
	else if (key->op == CPT_OP_RECORD)
		listener->handler = handle_by_field;
	listener->ignores_hit = key->op == CPT_OP_COMM || key->op == CPT_OP_PID ||
				key->op == CPT_OP_TID;
}

int cpt_count_create(struct cpt_sink **sink, const struct cpt_plan *plan,
		     const struct cpt_request *request, const struct cpumask *cpus)
{
	*sink = cpt_sink_new(sizeof(struct count), plan, plan->sums.count);
	if (!*sink)
		return -ENOMEM;
	choose_handler(container_of(*sink, struct count, sink), plan);
	cpt_sink_add_sums(*sink);
	(*sink)->sorts_by_sum = request->nr_sums;
	return cpt_sink_finish(*sink, request->rows, cpus);
}
