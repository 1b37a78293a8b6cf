// SPDX-License-Identifier: GPL-2.0
#include "functions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define HIDDEN_VERSION 0x8000

/* Among a selected symbol's flags: the pattern matches it only without its suffix. */
#define BY_BASE_NAME (1U << 31)

/*
 * A library keeps old versions of a function for old programs, under the same
 * name. This lists the offsets of those, which an exact name should not mean.
 */
static void read_old_versions(const struct elf_file *file, struct symbol_table *old)
{
	GElf_Shdr header, symbols_header;
	Elf_Scn *versions = elf_file_section(file, ".gnu.version", &header);
	Elf_Scn *symbols = elf_file_section(file, ".dynsym", &symbols_header);
	GElf_Versym version;
	GElf_Sym symbol;

	if (!versions || !symbols)
		return;
	for (int i = 0; gelf_getversym(elf_getdata(versions, NULL), i, &version); i++) {
		if (version & HIDDEN_VERSION && gelf_getsym(elf_getdata(symbols, NULL), i, &symbol))
			symbol_table_add(old, NULL, symbol.st_value, symbol.st_value + 1, 0);
	}
	elf_file_to_offsets(file, old);
	symbol_table_seal(old, ALIAS_FIRST, NULL);
}

static bool matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

/* Go puts a dot after each package, so none of its names has a suffix. */
static enum cpt_clone kind_of(const struct binary *binary, const char *symbol, size_t *length)
{
	*length = strlen(symbol);
	return binary->is_go ? CPT_CLONE_NONE : cpt_clone_of(symbol, length);
}

/* Adds each match under its demangled name, with its suffix put back. */
static void select_matching(const struct binary *binary, const char *pattern,
			    struct symbol_table *selected)
{
	for_each_item(symbol, binary->names.symbols, binary->names.count) {
		auto_string raw = NULL, raw_base = NULL, base = NULL, whole = NULL;
		enum cpt_clone kind;
		size_t length;

		if (symbol->flags & SYMBOL_STUB)
			continue;
		raw = xstrndup(symbol->name, strcspn(symbol->name, "@"));
		kind = kind_of(binary, raw, &length);
		raw_base = xstrndup(raw, length);
		base = symbol_demangle(raw_base);
		whole = xasprintf("%s%s", base, raw + length);
		if (matches(pattern, raw) || matches(pattern, whole))
			symbol_table_add(selected, xstrdup(whole), symbol->start, symbol->end,
					 symbol->flags);
		else if (kind && kind != CPT_CLONE_COLD &&
			 (matches(pattern, raw_base) || matches(pattern, base)))
			symbol_table_add(selected, xstrdup(whole), symbol->start, symbol->end,
					 symbol->flags | BY_BASE_NAME);
	}
	symbol_table_seal(selected, ALIAS_PUBLIC, NULL);
}

static const char *why_unprobeable(const struct symbol *symbol, enum cpt_clone kind)
{
	if (symbol->flags & SYMBOL_INDIRECT)
		return "an indirect function, which only picks the real one when a program starts";
	if (kind == CPT_CLONE_COLD)
		return "a rarely run part of another function, which is jumped to and not called";
	return NULL;
}

static bool has_current_version(const struct symbol_table *selected, const struct symbol_table *old,
				const char *name)
{
	for (size_t i = 0; i < selected->count; i++) {
		if (!strcmp(selected->symbols[i].name, name) &&
		    !symbol_table_find(old, selected->symbols[i].start))
			return true;
	}
	return false;
}

static int compare_functions(const void *left, const void *right)
{
	const struct user_function *a = left, *b = right;

	return strcmp(a->name, b->name) ?: (int)a->kind - (int)b->kind ?:
	       COMPARE(a->offset, b->offset);
}

void user_functions_find(struct user_functions *found, const struct binary *binary,
			 const char *pattern)
{
	struct symbol_table selected = {}, old = {};

	read_old_versions(&binary->file, &old);
	select_matching(binary, pattern, &selected);
	*found = (struct user_functions){};
	for (size_t i = 0; i < selected.count; i++) {
		const struct symbol *symbol = &selected.symbols[i];
		bool by_base = symbol->flags & BY_BASE_NAME;
		size_t length;
		enum cpt_clone kind = kind_of(binary, symbol->name, &length);

		if (symbol_table_find(&old, symbol->start) &&
		    has_current_version(&selected, &old, symbol->name))
			continue;
		*APPEND(found->list, found->count) = (struct user_function){
			.name = xstrndup(symbol->name, by_base ? length : strlen(symbol->name)),
			.symbol = xstrdup(symbol->name),
			.kind = by_base ? kind : CPT_CLONE_NONE,
			.offset = symbol->start,
			.unfit = why_unprobeable(symbol, kind),
		};
	}
	SORT(found->list, found->count, compare_functions);
	symbol_table_release(&selected);
	symbol_table_release(&old);
}

void user_functions_release(struct user_functions *found)
{
	for (size_t i = 0; i < found->count; i++) {
		free(found->list[i].name);
		free(found->list[i].symbol);
	}
	free(found->list);
	*found = (struct user_functions){ 0 };
}
