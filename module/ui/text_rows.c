// SPDX-License-Identifier: GPL-2.0
/* The rows of one event as text: the count, the keys, then sums, bars and stacks. Also records. */
#include <linux/math64.h>
#include <linux/sched.h>

#include "escape.h"
#include "figures.h"
#include "print.h"
#include "text_rows.h"

#define COUNT_WIDTH_MIN	7
#define KEY_WIDTH_MAX	48	/* one long key should not push all the others apart */
#define BOUND_WIDTH	9
#define BAR_WIDTH	40

struct sheet {
	struct cpt_strbuf *out;
	const struct cpt_result *result;
	int count_width, name_width;
	size_t key_widths[CPT_KEYS_MAX];
	u64 total;
};

/* With three digits that count. */
void cpt_put_duration(struct cpt_strbuf *out, u64 ns)
{
	static const char *const units[] = { "us", "ms", "s" };
	unsigned int unit = 0;
	u64 scale = 1000;

	if (ns < scale) {
		cpt_putf(out, "%llu ns", ns);
		return;
	}
	for (; unit + 1 < ARRAY_SIZE(units) && ns / scale >= 1000; unit++)
		scale *= 1000;
	cpt_putf(out, "%llu", ns / scale);
	if (ns / scale < 10)
		cpt_putf(out, ".%02llu", ns % scale / (scale / 100));
	else if (ns / scale < 100)
		cpt_putf(out, ".%llu", ns % scale / (scale / 10));
	cpt_putf(out, " %s", units[unit]);
}

static void put_amount(struct cpt_strbuf *out, const struct cpt_measure *measure, const char *label,
		       u64 amount)
{
	cpt_putf(out, "  %s ", label);
	if (measure->is_time)
		cpt_put_duration(out, amount);
	else
		cpt_put_number(out, amount, measure->is_signed);
}

/* The edge of a bar is a power of two, so a number's unit is 1024 of the one before. */
static void put_bound(struct cpt_strbuf *out, const struct cpt_measure *measure, bool negative,
		      unsigned int power, const char *after)
{
	size_t start = out->len;

	if (measure->is_time && power < 64)
		cpt_put_duration(out, BIT_ULL(power));
	else
		cpt_putf(out, "%s%u%.*s", negative ? "-" : "", 1U << power % 10, power >= 10,
			 &" KMGTPE"[power / 10]);
	cpt_puts(out, after);
	cpt_put_repeated(out, ' ', BOUND_WIDTH - (ssize_t)(out->len - start));
}

/* 0 for zero, else the number of bits in the size, with the value's sign. */
static int order_of(u64 value, bool is_signed)
{
	return is_signed && (s64)value < 0 ? -fls64(-value) : fls64(value);
}

static u64 count_in_order(const struct cpt_summary *summary, bool is_signed, int order)
{
	unsigned int position = 0;
	struct cpt_bar bar;
	u64 count = 0;

	while (cpt_next_bar(summary, &position, &bar))
		if (order_of(bar.min, is_signed) == order)
			count += bar.count;
	return count;
}

static void put_range(struct cpt_strbuf *out, const struct cpt_measure *measure, int order)
{
	if (order > 0) {
		cpt_puts(out, "[");
		put_bound(out, measure, false, order - 1, ",");
		put_bound(out, measure, false, order, ")");
	} else if (order < 0) {
		cpt_puts(out, "(");
		put_bound(out, measure, true, -order, ",");
		put_bound(out, measure, true, -order - 1, "]");
	} else {
		cpt_putf(out, "%-*s", 1 + 2 * BOUND_WIDTH, "[0]");
	}
}

/* One bar for each power of two. */
static void put_bars(const struct sheet *sheet, const struct cpt_measure *measure,
		     const struct cpt_summary *summary)
{
	int first = order_of(summary->stat.min, measure->is_signed);
	int last = order_of(summary->stat.max, measure->is_signed);
	struct cpt_strbuf *out = sheet->out;
	u64 tallest = 1;

	for (int order = first; order <= last; order++)
		tallest = max(tallest, count_in_order(summary, measure->is_signed, order));
	for (int order = first; order <= last; order++) {
		u64 count = count_in_order(summary, measure->is_signed, order);
		int len = max_t(int, !!count, mul_u64_u64_div_u64(count, BAR_WIDTH, tallest));

		cpt_put_repeated(out, ' ', sheet->count_width + 4);
		put_range(out, measure, order);
		cpt_putf(out, "%*llu |", sheet->count_width, count);
		cpt_put_repeated(out, '@', len);
		cpt_put_repeated(out, ' ', BAR_WIDTH - len);
		cpt_puts(out, "|\n");
	}
}

static void put_summary(const struct sheet *sheet, const struct cpt_measure *measure,
			const struct cpt_summary *summary, u64 count)
{
	u64 measured = count - summary->stat.unmeasured;
	bool is_signed = measure->is_signed;
	struct cpt_strbuf *out = sheet->out;

	cpt_putf(out, "%-*s", sheet->name_width, measure->name);
	if (!measured) {
		cpt_puts(out, measure->unsupported ? "  not supported\n" : "  not measured\n");
		return;
	}
	put_amount(out, measure, "sum", summary->stat.sum);
	if (measure->is_time) {
		put_amount(out, measure, "avg", summary->stat.sum / measured);
	} else {
		cpt_puts(out, "  avg ");
		cpt_put_average(out, summary->stat.sum, measured, is_signed);
	}
	put_amount(out, measure, "min", summary->stat.min);
	put_amount(out, measure, "max", summary->stat.max);
	if (measure->has_hist) {
		put_amount(out, measure, "p50", cpt_percentile(summary, is_signed, measured, 50));
		put_amount(out, measure, "p90", cpt_percentile(summary, is_signed, measured, 90));
		put_amount(out, measure, "p99", cpt_percentile(summary, is_signed, measured, 99));
	}
	if (summary->stat.unmeasured)
		cpt_putf(out, "  (%llu not measured)", summary->stat.unmeasured);
	cpt_puts(out, "\n");
	if (measure->has_hist)
		put_bars(sheet, measure, summary);
}

static bool is_stack(const struct cpt_cell *cell)
{
	return cell->type == CPT_CELL_STACK || cell->type == CPT_CELL_USTACK;
}

/* Gives its width. A stack has only a word here, and its frames below. */
static size_t put_cell(struct cpt_strbuf *out, const struct cpt_column *column,
		       const struct cpt_result_row *row, const struct cpt_cell *cell)
{
	bool is_signed = cell->type == CPT_CELL_SIGNED;
	size_t start = out->len;

	if (cell->type == CPT_CELL_TEXT)
		return cpt_put_escaped(out, (struct cpt_span){ cell->text, cell->len });
	if (cell->type == CPT_CELL_NULL) {
		cpt_puts(out, "-");
	} else if (cell->type == CPT_CELL_STACK) {
		cpt_puts(out, cell->len ? "stack:" : "(no stack)");
	} else if (cell->type == CPT_CELL_USTACK) {
		cpt_putf(out, cell->len ? "ustack of %d:" : "(no ustack)", row->ustack_pid);
	} else if (cell->type == CPT_CELL_ADDRESS) {
		cpt_putf(out, "0x%llx", cell->number);
	} else {
		if (column->type->grouping == CPT_SUFFIX_LOG2)
			cpt_puts(out, "~ ");
		cpt_put_number(out, cell->number, is_signed);
		if (column->type->grouping == CPT_SUFFIX_BUCKETS) {
			cpt_puts(out, "..");
			cpt_put_number(out, cell->number + column->type->bucket_size - 1,
				       is_signed);
		}
	}
	return out->len - start;
}

static void put_frames(const struct sheet *sheet, const struct cpt_cell *cell)
{
	for (unsigned int i = 0; i < cell->len; i++) {
		cpt_put_repeated(sheet->out, ' ', sheet->count_width + 4);
		if (cell->type == CPT_CELL_STACK)
			cpt_put_escaped(sheet->out, cpt_span_of(cell->names[i]));
		else
			cpt_putf(sheet->out, "0x%llx", cell->addresses[i]);
		cpt_puts(sheet->out, "\n");
	}
}

/* Gives the blanks that would line up whatever follows. */
static ssize_t put_keys(const struct sheet *sheet, const struct cpt_result_row *row)
{
	const struct cpt_result *result = sheet->result;
	ssize_t padding = 0;

	if (!row->cells) {
		cpt_puts(sheet->out, "  (other)");
		return 0;
	}
	for (unsigned int i = 0; i < result->nr_columns; i++) {
		cpt_put_repeated(sheet->out, ' ', 2 + max_t(ssize_t, padding, 0));
		padding = sheet->key_widths[i] -
			  put_cell(sheet->out, &result->columns[i], row, &row->cells[i]);
	}
	return max_t(ssize_t, padding, 0);
}

static void put_row(const struct sheet *sheet, const struct cpt_result_row *row)
{
	const struct cpt_result *result = sheet->result;
	bool on_one_line = result->nr_measures == 1 && !result->measures[0].has_hist &&
			   !result->measures[0].hidden;
	struct cpt_strbuf *out = sheet->out;
	ssize_t padding;

	cpt_putf(out, "%*llu", sheet->count_width, row->count);
	if (result->is_sampled) {
		u64 share = (mul_u64_u64_div_u64(row->count, 20000, sheet->total) + 1) / 2;

		cpt_putf(out, "  %3llu.%02llu%%", share / 100, share % 100);
	}
	padding = put_keys(sheet, row);
	if (result->is_scope && !result->has_open_rows)
		cpt_putf(out, "%*s(%llu switched out)", (int)padding + 2, "", row->switched);
	if (!on_one_line)
		cpt_puts(out, "\n");

	for (unsigned int i = 0; i < result->nr_measures; i++) {
		if (result->measures[i].hidden)
			continue;
		cpt_put_repeated(out, ' ', 2 + (on_one_line ? padding : sheet->count_width));
		put_summary(sheet, &result->measures[i], &row->summaries[i], row->count);
	}
	for (unsigned int i = 0; row->cells && i < result->nr_columns; i++)
		if (is_stack(&row->cells[i]))
			put_frames(sheet, &row->cells[i]);
}

/* Keys are measured by printing them, and taking that back. */
static void measure_sheet(struct sheet *sheet)
{
	const struct cpt_result *result = sheet->result;
	const struct cpt_result_row *row;
	size_t start = sheet->out->len;

	list_for_each_entry(row, &result->rows, node) {
		sheet->total += row->count;
		sheet->count_width = max(sheet->count_width, cpt_digits_of(row->count));
		for (unsigned int i = 0; row->cells && i < result->nr_columns; i++) {
			size_t width = put_cell(sheet->out, &result->columns[i], row,
						&row->cells[i]);

			sheet->key_widths[i] = clamp_t(size_t, width, sheet->key_widths[i],
						       KEY_WIDTH_MAX);
			sheet->out->len = start;
		}
		cond_resched();
	}
	for (unsigned int i = 0; i < result->nr_measures; i++)
		sheet->name_width = max_t(int, sheet->name_width, strlen(result->measures[i].name));
}

void cpt_put_rows(struct cpt_strbuf *out, const struct cpt_result *result)
{
	struct sheet sheet = { .out = out, .result = result, .count_width = COUNT_WIDTH_MIN };
	const struct cpt_result_row *row;

	measure_sheet(&sheet);
	list_for_each_entry(row, &result->rows, node) {
		put_row(&sheet, row);
		cond_resched();
	}
}

/* One line, and below it the frames of any stack. */
void cpt_print_log_text(struct cpt_strbuf *out, const struct cpt_log_line *line)
{
	const struct sheet sheet = { .out = out };

	cpt_putf(out, "%llu.%09llu [%03u] ", line->timestamp / NSEC_PER_SEC,
		 line->timestamp % NSEC_PER_SEC, line->cpu);
	if (line->lost)
		cpt_putf(out, "# %llu lost", line->lost);
	else
		cpt_put_escaped(out, cpt_span_of(line->event));
	for (unsigned int i = 0; i < line->nr_values; i++) {
		cpt_puts(out, " ");
		cpt_put_escaped(out, cpt_span_of(line->values[i].name));
		cpt_puts(out, "=");
		put_cell(out, &(struct cpt_column){ .type = &line->values[i].tree.type },
			 &line->row, &line->row.cells[i]);
	}
	cpt_puts(out, "\n");
	for (unsigned int i = 0; i < line->nr_values; i++)
		if (is_stack(&line->row.cells[i]))
			put_frames(&sheet, &line->row.cells[i]);
}
