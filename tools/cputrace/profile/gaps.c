// SPDX-License-Identifier: GPL-2.0
#include "gaps.h"

#include <string.h>

#include "base/util.h"

struct gap_file {
	uint64_t unnamed;
	char name[];
};

void gaps_count_stack(struct gaps *gaps, const char *root, uint64_t hits)
{
	gaps->ends.counts[walk_end_of_mark(root)] += hits;
}

static bool has_name(const void *item, const void *name)
{
	return !strcmp(((const struct gap_file *)item)->name, name);
}

static struct gap_file *file_called(struct gaps *gaps, const char *name)
{
	struct gap_file *file = hash_index_find(&gaps->files, hash_text(0, name), has_name, name);
	size_t size = strlen(name) + 1;

	if (!file) {
		file = xcalloc(1, sizeof(*file) + size);
		memcpy(file->name, name, size);
		hash_index_add(&gaps->files, hash_text(0, name), file);
	}
	return file;
}

void gaps_count_frame(struct gaps *gaps, const struct symbol *symbol, uint64_t hits,
		      bool is_reused)
{
	gaps->frames += hits;
	gaps->reused += is_reused || symbol->flags & SYMBOL_REPLACES ? hits : 0;
	if (symbol == &unmapped_symbol) {
		gaps->unnamed[GAP_NO_MAPPING] += hits;
	} else if (symbol->flags & SYMBOL_UNNAMED && symbol->image->kind == IMAGE_JIT) {
		gaps->unnamed[GAP_NO_JIT_MAP] += hits;
	} else if (symbol->flags & SYMBOL_UNNAMED) {
		gaps->unnamed[GAP_NO_SYMBOL] += hits;
		file_called(gaps, symbol->image->name)->unnamed += hits;
	}
}

static void add_reason(struct buffer *text, const struct gaps *gaps, enum gap_reason reason)
{
	const struct gap_file *file, *worst = NULL;

	hash_index_for_each(file, &gaps->files)
		if (!worst || file->unnamed > worst->unnamed)
			worst = file;
	if (reason == GAP_NO_JIT_MAP)
		buffer_printf(text, " in generated code that no /tmp/perf-PID.map lists");
	else if (reason == GAP_NO_MAPPING)
		buffer_printf(text, " outside every mapping that was seen");
	else if (worst)
		buffer_printf(text, " without a symbol in %s%s (%s)", worst->name,
			      gaps->files.nr_items > 1 ? " and others" : "",
			      "install debug symbols, or set DEBUGINFOD_URLS");
}

void gaps_warn(const struct gaps *gaps)
{
	auto_buffer text = {};

	walk_ends_warn(&gaps->ends, NULL);
	for (enum gap_reason reason = 0; reason < NR_GAP_REASONS; reason++) {
		if (!gaps->unnamed[reason])
			continue;
		buffer_printf(&text, "%s", text.length ? "; " : "");
		add_share(&text, gaps->unnamed[reason], gaps->frames);
		add_reason(&text, gaps, reason);
	}
	if (text.length)
		print_warning("some user frames have no name: %s", text.data);
}

void gaps_warn_of_reuse(const struct gaps *gaps)
{
	auto_buffer share = {};

	if (!gaps->reused)
		return;
	add_share(&share, gaps->reused, gaps->frames);
	print_warning("%s of the user frames lie where a library or generated code replaced another, and may have the later one's names; a shorter -I narrows that",
		      share.data);
}

void gaps_release(struct gaps *gaps)
{
	hash_index_clear(&gaps->files, free);
}
