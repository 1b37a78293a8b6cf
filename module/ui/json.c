// SPDX-License-Identifier: GPL-2.0
/* Snapshots and logs as JSON. Programs depend on it: add keys, and never rename or drop one. */
#include <linux/sched.h>

#include "escape.h"
#include "figures.h"
#include "print.h"

#define JSON_VERSION 1

static void put_string(struct cpt_strbuf *out, const char *text)
{
	cpt_put_json_string(out, cpt_span_of(text));
}

static void put_pair(struct cpt_strbuf *out, char first, char second)
{
	char *at = cpt_strbuf_extend(out, 2);

	if (at) {
		at[0] = first;
		at[1] = second;
	}
}

/* Addresses are most of a profile, and vsnprintf() takes several times as long. */
static void put_address(struct cpt_strbuf *out, u64 address)
{
	unsigned int digits = DIV_ROUND_UP(fls64(address | 1), 4);
	char *at = cpt_strbuf_extend(out, strlen("\"0x\"") + digits);

	if (!at)
		return;
	*at++ = '"';
	*at++ = '0';
	*at++ = 'x';
	at[digits] = '"';
	for (; digits--; address >>= 4)
		at[digits] = "0123456789abcdef"[address % 16];
}

/* Put a comma before all but the first item of an array or an object. */
static void separate(struct cpt_strbuf *out)
{
	if (out->len && out->text[out->len - 1] != '[' && out->text[out->len - 1] != '{')
		put_pair(out, ',', ' ');
}

static void put_key(struct cpt_strbuf *out, const char *key)
{
	separate(out);
	put_string(out, key);
	put_pair(out, ':', ' ');
}

static void put_member(struct cpt_strbuf *out, const char *key, u64 number, bool is_signed)
{
	put_key(out, key);
	cpt_put_number(out, number, is_signed);
}

static void put_count(struct cpt_strbuf *out, const char *key, u64 count)
{
	put_member(out, key, count, false);
}

/* Leaves the member out if there is no @text. */
static void put_text(struct cpt_strbuf *out, const char *key, const char *text)
{
	if (text) {
		put_key(out, key);
		put_string(out, text);
	}
}

static void put_cell(struct cpt_strbuf *out, const struct cpt_cell *cell)
{
	switch (cell->type) {
	case CPT_CELL_NULL:
		cpt_puts(out, "null");
		break;
	case CPT_CELL_UNSIGNED:
	case CPT_CELL_SIGNED:
		cpt_put_number(out, cell->number, cell->type == CPT_CELL_SIGNED);
		break;
	case CPT_CELL_ADDRESS:
		put_address(out, cell->number);
		break;
	case CPT_CELL_TEXT:
		cpt_put_json_string(out, (struct cpt_span){ cell->text, cell->len });
		break;
	default:
		cpt_puts(out, "[");
		for (unsigned int i = 0; i < cell->len; i++) {
			if (i)
				put_pair(out, ',', ' ');
			if (cell->type == CPT_CELL_STACK)
				put_string(out, cell->names[i]);
			else
				put_address(out, cell->addresses[i]);
		}
		cpt_puts(out, "]");
	}
}

static void put_histogram(struct cpt_strbuf *out, const struct cpt_summary *summary, bool is_signed,
			  u64 measured)
{
	unsigned int position = 0;
	struct cpt_bar bar;

	put_member(out, "p50", cpt_percentile(summary, is_signed, measured, 50), is_signed);
	put_member(out, "p90", cpt_percentile(summary, is_signed, measured, 90), is_signed);
	put_member(out, "p99", cpt_percentile(summary, is_signed, measured, 99), is_signed);
	cpt_puts(out, ", \"hist\": [");
	while (cpt_next_bar(summary, &position, &bar)) {
		separate(out);
		cpt_puts(out, "{");
		put_member(out, "min", bar.min, is_signed);
		put_member(out, "max", bar.max, is_signed);
		put_count(out, "count", bar.count);
		cpt_puts(out, "}");
	}
	cpt_puts(out, "]");
}

static void put_summary(struct cpt_strbuf *out, const struct cpt_measure *measure,
			const struct cpt_summary *summary, u64 count)
{
	u64 measured = count - summary->stat.unmeasured;
	bool is_signed = measure->is_signed;

	put_key(out, measure->name);
	if (!measured) {
		cpt_puts(out, "null");
		return;
	}
	cpt_puts(out, "{");
	put_member(out, "sum", summary->stat.sum, is_signed);
	cpt_puts(out, ", \"avg\": ");
	cpt_put_average(out, summary->stat.sum, measured, is_signed);
	put_member(out, "min", summary->stat.min, is_signed);
	put_member(out, "max", summary->stat.max, is_signed);
	if (summary->stat.unmeasured)
		put_count(out, "unmeasured", summary->stat.unmeasured);
	if (measure->has_hist)
		put_histogram(out, summary, is_signed, measured);
	cpt_puts(out, "}");
}

static void put_row(struct cpt_strbuf *out, const struct cpt_result *result,
		    const struct cpt_result_row *row)
{
	bool has_ustack = false;

	cpt_puts(out, row->cells ? "{\"key\": {" : "{\"key\": null");
	for (unsigned int i = 0; row->cells && i < result->nr_columns; i++) {
		put_key(out, result->columns[i].name);
		put_cell(out, &row->cells[i]);
		has_ustack |= row->cells[i].type == CPT_CELL_USTACK;
	}
	if (row->cells)
		cpt_puts(out, "}");
	if (has_ustack)
		put_count(out, "ustack_pid", row->ustack_pid);
	put_text(out, "ustack_end", cpt_walk_end_name(row->ustack_end));
	if (row->ustack_files)
		put_count(out, "ustack_files", row->ustack_files);
	put_count(out, "count", row->count);
	if (result->is_scope)
		put_count(out, "switched", row->switched);
	cpt_puts(out, ", \"values\": {");
	for (unsigned int i = 0; i < result->nr_measures; i++)
		if (!result->measures[i].hidden)
			put_summary(out, &result->measures[i], &row->summaries[i], row->count);
	cpt_puts(out, "}}");
}

static void put_stats(struct cpt_strbuf *out, const struct cpt_snapshot *snapshot,
		      const struct cpt_result *result)
{
	unsigned int cpu;

	put_count(out, "hits", result->hits);
	put_count(out, "filtered", result->filtered);
	put_count(out, "open", result->open);
	cpt_puts(out, ", \"lost\": {");
	for (int loss = 0; loss < CPT_NR_LOSSES; loss++)
		if (result->lost[loss])
			put_count(out, cpt_loss_name(loss), result->lost[loss]);
	cpt_puts(out, "}");
	if (result->knows_missed)
		put_count(out, "missed", result->missed);
	else
		cpt_puts(out, ", \"missed\": null");
	put_count(out, "unmatched", result->unmatched);
	put_count(out, "count", result->count);
	cpt_puts(out, ", \"cpus\": {");
	for_each_cpu_and(cpu, &snapshot->cpus, result->cpus) {
		separate(out);
		cpt_putf(out, "\"%u\": %llu", cpu, result->counts[cpu]);
	}
	cpt_puts(out, "}");
}

static void put_column(struct cpt_strbuf *out, const char *name, const char *role, const char *text,
		       const char *type)
{
	separate(out);
	cpt_puts(out, "{");
	put_text(out, "name", name);
	put_text(out, "role", role);
	put_text(out, "value", text ?: name);
	put_text(out, "type", type);
	cpt_puts(out, "}");
}

static void put_columns(struct cpt_strbuf *out, const struct cpt_result *result)
{
	const struct cpt_measure *measure = result->measures;
	const struct cpt_column *column = result->columns;

	cpt_puts(out, ", \"columns\": [");
	for (unsigned int i = 0; i < result->nr_columns; i++, column++)
		put_column(out, column->name, result->is_log ? "show" : "key", column->text,
			   cpt_type_name(column->type));
	for (unsigned int i = 0; i < result->nr_measures; i++, measure++)
		if (!measure->hidden)
			put_column(out, measure->name, "value", measure->text,
				   measure->is_signed ? "s64" : "u64");
	cpt_puts(out, "]");
}

static void put_particulars(struct cpt_strbuf *out, const struct cpt_result *result)
{
	if (result->unfollowed)
		put_count(out, "unfollowed", result->unfollowed);
	if (result->is_sampled) {
		put_count(out, result->period ? "period" : "hz", result->period ?: result->hz);
		put_count(out, "throttled", result->throttled);
	}
	if (result->is_scope) {
		put_count(out, "max_open", result->max_open);
		put_count(out, "oldest_open_ns", result->oldest_open_ns);
	}
	if (result->has_open_rows)
		cpt_puts(out, ", \"open_rows\": true");
	if (result->has_table)
		cpt_putf(out, ", \"jit\": %s", result->is_native ? "true" : "false");
	if (result->nr_columns || result->nr_measures)
		put_columns(out, result);
	if (result->nr_columns && !result->is_log) {
		cpt_puts(out, ", \"by\": [");
		for (unsigned int i = 0; i < result->nr_columns; i++) {
			separate(out);
			put_string(out, result->columns[i].name);
		}
		cpt_puts(out, "]");
		put_count(out, "max_rows", result->max_rows);
	}
}

static void put_note(struct cpt_strbuf *out, const struct cpt_result *result)
{
	struct cpt_strbuf note = {};

	if (result->note)
		cpt_puts(&note, result->note);
	cpt_put_room_notes(&note, result, note.len ? "; " : "");
	if (note.len)
		cpt_put(&note, "", 1);
	if (note.failed)
		out->failed = true;
	else if (note.len)
		put_text(out, "note", note.text);
	cpt_strbuf_free(&note);
}

static void put_result(struct cpt_strbuf *out, const struct cpt_snapshot *snapshot,
		       const struct cpt_result *result)
{
	const struct cpt_result_row *row;

	cpt_puts(out, "{");
	put_text(out, "name", result->name);
	put_text(out, "kind", result->is_log ? "log" : result->is_scope ? "scope" : "count");
	put_text(out, "source", result->source);
	put_text(out, "set", result->set);
	put_text(out, "state", result->state);
	put_text(out, "error", result->error);
	put_text(out, "tap", result->tap);
	put_count(out, "elapsed_ns", result->elapsed_ns);
	put_stats(out, snapshot, result);
	put_particulars(out, result);
	put_note(out, result);
	cpt_puts(out, ", \"rows\": [");
	list_for_each_entry(row, &result->rows, node) {
		separate(out);
		put_row(out, result, row);
		cond_resched();
	}
	cpt_puts(out, "]}");
}

/* One line, so that the replies to several dumps can be told apart. */
void cpt_print_json(struct cpt_strbuf *out, const struct cpt_snapshot *snapshot)
{
	const struct cpt_result *result;

	cpt_putf(out, "{\"version\": %d, \"running\": %s, \"elapsed_ns\": %llu, \"events\": [",
		 JSON_VERSION, snapshot->running ? "true" : "false", snapshot->elapsed_ns);
	list_for_each_entry(result, &snapshot->results, node) {
		separate(out);
		put_result(out, snapshot, result);
		cond_resched();
	}
	cpt_puts(out, "]}\n");
}

void cpt_print_log_json(struct cpt_strbuf *out, const struct cpt_log_line *line)
{
	cpt_puts(out, "{");
	if (line->lost)
		put_count(out, "lost", line->lost);
	put_text(out, "event", line->event);
	put_count(out, "timestamp", line->timestamp);
	put_count(out, "cpu", line->cpu);
	if (line->row.ustack_pid)
		put_count(out, "ustack_pid", line->row.ustack_pid);
	put_text(out, "ustack_end", cpt_walk_end_name(line->row.ustack_end));
	if (!line->lost)
		cpt_puts(out, ", \"values\": {");
	for (unsigned int i = 0; i < line->nr_values; i++) {
		put_key(out, line->values[i].name);
		put_cell(out, &line->row.cells[i]);
	}
	cpt_puts(out, line->lost ? "}\n" : "}}\n");
}
