// SPDX-License-Identifier: GPL-2.0
#include "table.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

/* This header declares basename() its own way unless told not to, and has an ARRAY_SIZE. */
#define HAVE_DECL_BASENAME 1
#undef ARRAY_SIZE
#include <libiberty/demangle.h>

/* How many smaller symbols inside a large one a look-up steps back over. */
#define NESTED_MAX		8
#define SLICES_PER_SYMBOL	8

void symbol_table_add(struct symbol_table *table, char *name, uint64_t start, uint64_t end,
		      uint32_t flags)
{
	struct symbol symbol = { start, end, name, .order = table->count, .flags = flags };

	*APPEND(table->symbols, table->count) = symbol;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->order, b->order);
}

static bool in_order(const struct symbol_table *table)
{
	for (size_t i = 1; i < table->count; i++) {
		if (table->symbols[i].start < table->symbols[i - 1].start)
			return false;
	}
	return true;
}

static int rank(const struct symbol *symbol)
{
	return !(symbol->flags & SYMBOL_UNSIZED) << 2 | !(symbol->flags & SYMBOL_WEAK) << 1 |
	       !!(symbol->flags & SYMBOL_GLOBAL);
}

static bool more_public(const struct symbol *a, const struct symbol *b)
{
	auto_string name_a = NULL, name_b = NULL;

	if (rank(a) != rank(b) || !strcmp(a->name, b->name))
		return rank(a) > rank(b);
	name_a = symbol_demangle(a->name);
	name_b = symbol_demangle(b->name);
	if (strspn(name_a, "_") != strspn(name_b, "_"))
		return strspn(name_a, "_") < strspn(name_b, "_");
	return strlen(name_a) > strlen(name_b);
}

/* Picks one of @count symbols that share an address, and frees the names of the others. */
static struct symbol keep_one(struct symbol *aliases, size_t count, enum symbol_alias keep)
{
	size_t best = keep == ALIAS_LAST ? count - 1 : 0;

	for (size_t i = 1; keep == ALIAS_PUBLIC && i < count; i++) {
		if (more_public(&aliases[i], &aliases[best]))
			best = i;
	}
	for (size_t i = 0; i < count; i++)
		if (i != best)
			free(no_free_ptr(aliases[i].name));
	return aliases[best];
}

/* Indexes equal slices of the addresses, so that a look-up searches about one symbol. */
static void cut_slices(struct symbol_table *table)
{
	uint64_t span;
	size_t before = 0;

	table->base = table->symbols[0].start;
	span = table->symbols[table->count - 1].start - table->base;
	while (span >> table->slice_shift >= SLICES_PER_SYMBOL * table->count)
		table->slice_shift++;
	table->nr_slices = (span >> table->slice_shift) + 1;
	table->before_slice = xcalloc(table->nr_slices + 1, sizeof(*table->before_slice));
	for (size_t slice = 0; slice <= table->nr_slices; slice++) {
		while (before < table->count &&
		       (table->symbols[before].start - table->base) >> table->slice_shift < slice)
			before++;
		table->before_slice[slice] = before;
	}
}

void symbol_table_seal(struct symbol_table *table, enum symbol_alias keep, struct image *image)
{
	size_t kept = 0;

	if (!table->count)
		return;
	if (!in_order(table))
		qsort(table->symbols, table->count, sizeof(*table->symbols), compare_symbols);
	for (size_t first = 0, end; first < table->count; first = end) {
		struct symbol *last = kept ? &table->symbols[kept - 1] : NULL;
		uint64_t start = table->symbols[first].start;

		for (end = first + 1; end < table->count && table->symbols[end].start == start;)
			end++;
		if (last && last->flags & SYMBOL_UNSIZED && last->end > start)
			last->end = start;
		table->symbols[kept] = keep_one(table->symbols + first, end - first, keep);
		table->symbols[kept++].image = image;
	}
	table->count = kept;
	cut_slices(table);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	uint64_t slice = (address - table->base) >> table->slice_shift;
	size_t low = table->count, high = table->count;

	if (address < table->base)
		return NULL;
	if (slice < table->nr_slices) {
		low = table->before_slice[slice];
		high = table->before_slice[slice + 1];
	}
	low = PARTITION_POINT(i, low, high, table->symbols[i].start <= address);
	for (size_t back = 1; back <= low && back <= NESTED_MAX; back++) {
		if (address < table->symbols[low - back].end)
			return &table->symbols[low - back];
	}
	return NULL;
}

void symbol_table_release(struct symbol_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		free(table->symbols[i].name);
	free(table->symbols);
	free(table->before_slice);
	*table = (struct symbol_table){ 0 };
}

char *symbol_demangle(const char *name)
{
	const char *suffix = strchrnul(name, '@');
	auto_string bare = NULL, plain = NULL;

	if (!starts_with(name, "_Z") && !starts_with(name, "_R"))
		return xstrdup(name);
	bare = xstrndup(name, suffix - name);
	/* Older Rust names are also valid C++ ones, so Rust goes first. */
	plain = rust_demangle(bare, DMGL_NO_OPTS) ?: cplus_demangle_v3(bare, DMGL_NO_OPTS);
	return xasprintf("%s%s", plain ?: bare, suffix);
}
