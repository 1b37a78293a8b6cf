// SPDX-License-Identifier: GPL-2.0
/* A snapshot as text: the table of counts, then each event's rows and remarks. */
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/time64.h>

#include "../lib/memory.h"
#include "escape.h"
#include "figures.h"
#include "print.h"
#include "text_rows.h"

#define GAP 4

/* The results to show. A set's come largest first, and without those that have nothing to say. */
struct listing {
	const struct cpt_snapshot *snapshot;
	unsigned int count, nr_idle;
	const struct cpt_result *results[];
};

#define for_each_result(result, listing)					\
	for (unsigned int i__ = 0;						\
	     i__ < (listing)->count && ((result) = (listing)->results[i__]); i__++)

struct table {
	size_t name_width;
	int count_width;
	int cpu_widths[];
};

static bool is_idle(const struct cpt_result *result)
{
	return result->set && !result->hits && !result->missed && !result->unmatched &&
	       !result->error;
}

static int compare_results(const void *left, const void *right)
{
	const struct cpt_result *a = *(const struct cpt_result *const *)left;
	const struct cpt_result *b = *(const struct cpt_result *const *)right;

	return (a->count < b->count) - (a->count > b->count) ?: strcmp(a->name, b->name);
}

static struct listing *list_results(const struct cpt_snapshot *snapshot)
{
	const struct cpt_result *result, **shown;
	struct listing *listing;
	size_t count = 0;

	list_for_each_entry(result, &snapshot->results, node)
		count++;
	listing = kvzalloc(struct_size(listing, results, count), CPT_GFP_READER);
	if (!listing)
		return NULL;
	listing->snapshot = snapshot;
	shown = listing->results;
	list_for_each_entry(result, &snapshot->results, node)
		if (!is_idle(result))
			shown[listing->count++] = result;
	listing->nr_idle = count - listing->count;
	for (unsigned int first = 0, end = 1; first < listing->count; first = end++) {
		while (end < listing->count && shown[first]->set && shown[end]->set &&
		       !strcmp(shown[first]->set, shown[end]->set))
			end++;
		sort(shown + first, end - first, sizeof(*shown), compare_results, NULL);
	}
	return listing;
}

static void measure_table(struct cpt_strbuf *out, const struct listing *listing,
			  struct table *table)
{
	const struct cpt_snapshot *snapshot = listing->snapshot;
	const struct cpt_result *result;
	size_t start = out->len;
	unsigned int cpu;

	table->name_width = strlen("EVENT");
	table->count_width = strlen("COUNT");
	for_each_cpu(cpu, &snapshot->cpus)
		table->cpu_widths[cpu] = strlen("CPU") + cpt_digits_of(cpu);
	for_each_result(result, listing) {
		size_t width = cpt_put_escaped(out, cpt_span_of(result->name));

		out->len = start;
		table->name_width = max(table->name_width, width);
		table->count_width = max(table->count_width, cpt_digits_of(result->count));
		for_each_cpu(cpu, &snapshot->cpus)
			table->cpu_widths[cpu] = max(table->cpu_widths[cpu],
						     cpt_digits_of(result->counts[cpu]));
		cond_resched();
	}
}

static void put_table(struct cpt_strbuf *out, const struct listing *listing)
{
	const struct cpt_snapshot *snapshot = listing->snapshot;
	struct table *table = kvzalloc(struct_size(table, cpu_widths, nr_cpu_ids),
				       CPT_GFP_READER);
	const struct cpt_result *result;
	unsigned int cpu;

	if (!table) {
		out->failed = true;
		return;
	}
	measure_table(out, listing, table);
	cpt_putf(out, "%-*s%*s", (int)table->name_width, "EVENT", GAP + table->count_width,
		 "COUNT");
	for_each_cpu(cpu, &snapshot->cpus)
		cpt_putf(out, "%*s%u", GAP + table->cpu_widths[cpu] - cpt_digits_of(cpu), "CPU",
			 cpu);
	cpt_puts(out, "\n");

	for_each_result(result, listing) {
		size_t width = cpt_put_escaped(out, cpt_span_of(result->name));

		cpt_put_repeated(out, ' ', table->name_width - width);
		cpt_putf(out, "%*llu", GAP + table->count_width, result->count);
		for_each_cpu(cpu, &snapshot->cpus)
			cpt_putf(out, "%*llu", GAP + table->cpu_widths[cpu], result->counts[cpu]);
		cpt_puts(out, "\n");
		cond_resched();
	}
	if (listing->nr_idle)
		cpt_putf(out, "# functions of sets without hits: %u\n", listing->nr_idle);
	kvfree(table);
}

static void put_heading(struct cpt_strbuf *out, const struct cpt_result *result)
{
	cpt_puts(out, "# ");
	cpt_put_escaped(out, cpt_span_of(result->name));
}

/* Remarks share one line. Gives the length that it has without any. */
static size_t begin_remarks(struct cpt_strbuf *out, const struct cpt_result *result)
{
	put_heading(out, result);
	cpt_puts(out, ":");
	return out->len;
}

static void put_remark(struct cpt_strbuf *out, u64 count, const char *prefix, const char *what)
{
	if (count)
		cpt_putf(out, " %llu %s%s,", count, prefix, what);
}

/* All that the table alone would hide. */
static void put_remarks(struct cpt_strbuf *out, const struct cpt_snapshot *snapshot,
			const struct cpt_result *result)
{
	size_t start = out->len, empty;

	if (list_empty(&result->rows))
		cpt_puts(out, "\n");
	empty = begin_remarks(out, result);
	if (result->error)
		cpt_putf(out, " failed (%s),", result->error);
	else if (strcmp(result->state, snapshot->running ? "running" : "stopped"))
		cpt_putf(out, " %s,", result->state);
	put_remark(out, result->filtered, "", "filtered");
	if (result->open) {
		cpt_putf(out, " %llu open (the oldest for ", result->open);
		cpt_put_duration(out, result->oldest_open_ns);
		cpt_puts(out, "),");
	}
	for (int loss = 0; loss < CPT_NR_LOSSES; loss++)
		put_remark(out, result->lost[loss], "lost.", cpt_loss_name(loss));
	put_remark(out, result->missed, "", "missed");
	put_remark(out, result->unmatched, "", "unmatched");
	put_remark(out, result->throttled, "", "times throttled");
	put_remark(out, result->unfollowed, "", "children not followed");
	if (result->note) {
		cpt_puts(out, " ");
		cpt_put_escaped(out, cpt_span_of(result->note));
		cpt_puts(out, ",");
	}

	if (out->len == empty)
		out->len = start;
	else
		out->text[out->len - 1] = '\n';
}

static void put_details(struct cpt_strbuf *out, const struct cpt_result *result)
{
	cpt_puts(out, "\n");
	put_heading(out, result);
	for (unsigned int i = 0; i < result->nr_columns; i++)
		cpt_putf(out, "%s%s", i ? "," : " by ", result->columns[i].name);
	cpt_puts(out, result->has_open_rows ? ", still open\n" : "\n");
	cpt_put_rows(out, result);
}

static void put_room_notes(struct cpt_strbuf *out, const struct cpt_result *result)
{
	size_t start = out->len;

	begin_remarks(out, result);
	if (cpt_put_room_notes(out, result, " "))
		cpt_puts(out, "\n");
	else
		out->len = start;
}

void cpt_print_text(struct cpt_strbuf *out, const struct cpt_snapshot *snapshot)
{
	struct listing *listing = list_results(snapshot);
	const struct cpt_result *result;

	if (!listing) {
		out->failed = true;
		return;
	}
	cpt_putf(out, "# %s, %llu.%03llu s\n", snapshot->running ? "running" : "stopped",
		 snapshot->elapsed_ns / NSEC_PER_SEC,
		 snapshot->elapsed_ns % NSEC_PER_SEC / NSEC_PER_MSEC);
	put_table(out, listing);
	for_each_result(result, listing) {
		if (!list_empty(&result->rows))
			put_details(out, result);
		put_room_notes(out, result);
		put_remarks(out, snapshot, result);
		cond_resched();
	}
	kvfree(listing);
}
