// SPDX-License-Identifier: GPL-2.0
/*
 * Feeds any bytes to the command's reader of snapshots. What it accepts is
 * written in every format, and its JSON must read back as itself. diff gets the
 * input too: a form feed parts BEFORE from AFTER, or else it serves as both.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "cmd/subcommand.h"
#include "format/output.h"

static const char kernel_symbols[] =
	"ffffffff81000000 T _stext\nffffffff81000010 T vfs_read\n"
	"ffffffff81000080 t schedule\nffffffff81000100 T _etext\n";
static const char *const measures[] = {
	NULL, "count", "key", "switched", "time_ns.p99", "avg", "max",
};

static const char *const diff_formats[] = { "text", "json", "csv", "folded" };

/* Files in memory, since the command takes paths. */
static struct memory_file {
	int fd;
	char path[32];
} before, after, result, symbols;

static void fill(struct memory_file *file, const char *bytes, size_t size)
{
	if (!*file->path) {
		file->fd = memfd_create("fuzz", 0);
		snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->fd);
	}
	assert(!ftruncate(file->fd, 0) && pwrite(file->fd, bytes, size, 0) == (ssize_t)size);
}

static struct buffer take_result(void)
{
	struct buffer written = {};

	assert(!buffer_read_file(&written, result.path));
	fill(&result, "", 0);
	return written;
}

/* No name may reach a terminal as a control sequence. */
static void check_harmless(enum output_format format)
{
	struct buffer written = take_result();

	if (format != FORMAT_PPROF && format != FORMAT_READPROFILE)
		assert(strcspn(written.data, "\a\b\x1b\x7f") == written.length);
	free(written.data);
}

static struct buffer as_json(struct snapshot *snap)
{
	struct output_options options = { .format = FORMAT_JSON, .path = result.path };

	assert(!output_write(&options, snap));
	return take_result();
}

/* Rows that add up to more than 64 bits are not promised to read back the same. */
static bool has_overflowed(const struct snap_value *value)
{
	bool wrapped = value->measured + value->unmeasured < value->measured;

	for (size_t i = 0; i < value->hist.nr_bins; i++)
		wrapped |= !value->hist.bins[i].count;
	return wrapped || value->sum > UINT64_MAX || value->sum < INT64_MIN ||
	       (!value->measured && (value->min || value->max));
}

static bool any_has_overflowed(const struct snapshot *snap)
{
	for (size_t i = 0; i < snap->nr_events; i++) {
		const struct snap_event *event = snap->events[i];

		for (size_t row = 0; row < event->nr_rows; row++)
			for (size_t column = 0; column < event->nr_values; column++)
				if (has_overflowed(&event->rows[row]->values[column]))
					return true;
	}
	return false;
}

static void check_round_trip(struct snapshot *snap)
{
	struct buffer first = as_json(snap), second;
	struct snapshot *again = snapshot_parse(first.data, first.length, "the JSON written");

	assert(again);
	second = as_json(again);
	assert(!strcmp(first.data, second.data) || any_has_overflowed(snap));
	snapshot_free(again);
	free(first.data);
	free(second.data);
}

static void write_as_series(const struct output_options *options, struct snapshot *snap)
{
	struct output out;

	assert(!output_open(&out, options));
	if (options->format == FORMAT_TEXT)
		output_log(&out, snap);
	output_interval(&out, snap);
	output_interval(&out, snap);
	output_close(&out);
}

/* @dice chooses the options. */
static void write_every_format(struct snapshot *snap, size_t dice)
{
	struct output_options options = {
		.path = result.path, .symbol_map = symbols.path, .per_cpu = dice % 2,
		.top = dice % 3, .sort = measures[dice % ARRAY_SIZE(measures)],
	};

	for (options.format = FORMAT_TEXT; options.format <= FORMAT_READPROFILE; options.format++) {
		if (dice % 5)
			output_write(&options, snap);
		else
			write_as_series(&options, snap);
		check_harmless(options.format);
	}
}

static void run_diff(size_t dice)
{
	char *line = xasprintf("diff --fail-above 5 --rows -o %s --format %s %s %s", result.path,
			       diff_formats[dice % ARRAY_SIZE(diff_formats)], before.path,
			       after.path);
	const char *measure = measures[dice % ARRAY_SIZE(measures)];
	struct strings words = {};

	strings_split(&words, line, " ");
	if (measure)
		strings_add(&words, xasprintf("--by=%s", measure));
	optind = 0;
	cmd_diff(words.count, words.items);
	strings_release(&words);
	free(line);
	check_harmless(FORMAT_TEXT);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	fill(&symbols, kernel_symbols, strlen(kernel_symbols));
	fill(&result, "", 0);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data, *parting = memchr(text, '\f', size);
	size_t first_size = parting ? parting - text : size;
	struct snapshot *snap = snapshot_parse(text, first_size, "the input");

	if (snap) {
		check_round_trip(snap);
		write_every_format(snap, size);
	}
	/* diff also reads the output of stat -j. */
	if (snap || memmem(text, first_size, "counter-value", strlen("counter-value"))) {
		fill(&before, text, first_size);
		fill(&after, parting ? parting + 1 : text, parting ? size - first_size - 1 : size);
		run_diff(size);
	}
	snapshot_free(snap);
	return 0;
}
