// SPDX-License-Identifier: GPL-2.0
#include "kallsyms.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/kallsyms_file.h"

struct symbol_table *kallsyms_module(struct kallsyms *kallsyms, const char *name)
{
	/* A module's lines are together, so the last one is nearly always the one. */
	for (size_t i = kallsyms->nr_modules; i--;) {
		if (!strcmp(kallsyms->modules[i].name, name))
			return &kallsyms->modules[i].table;
	}
	return NULL;
}

static struct symbol_table *add_module(struct kallsyms *kallsyms, const char *name)
{
	struct kallsyms_module *module = APPEND(kallsyms->modules, kallsyms->nr_modules);

	module->name = xstrdup(name);
	return &module->table;
}

static void add_symbol(const struct kallsyms_line *line, void *context)
{
	struct kallsyms *kallsyms = context;
	struct symbol_table *table = &kallsyms->core;

	if (!line->address)
		return;
	/* These end the last function, which would otherwise take in all the data after it. */
	if (!strcmp(line->name, "_etext") || !strcmp(line->name, "_einittext")) {
		symbol_table_add(table, xstrdup(line->name), line->address, line->address, 0);
		return;
	}
	if (!line->is_code || *line->name == '$')
		return;
	if (line->module)
		table = kallsyms_module(kallsyms, line->module) ?:
			add_module(kallsyms, line->module);
	symbol_table_add(table, xstrdup(line->name), line->address, UINT64_MAX, SYMBOL_UNSIZED);
}

/* Frees @path, which may be NULL. */
static bool read_text(struct kallsyms *kallsyms, char *path)
{
	if (path)
		kallsyms_file_read(path, add_symbol, kallsyms);
	free(path);
	return kallsyms->core.count || kallsyms->nr_modules;
}

static bool read_vmlinux(struct kallsyms *kallsyms, const struct symbol_search *search,
			 const struct kernel_identity *kernel)
{
	const struct build_id *id = &kernel->build_id;
	const char *root = search->symfs ?: "", *release = kernel->release ?: "";
	auto_elf_file file = {};

	if (!id->size)
		return false;
	if (!search_try(&file, search_cached(search, id, "elf"), id) &&
	    !search_try(&file, search_debug_by_id(search, id), id) &&
	    !search_try(&file, xasprintf("%s/usr/lib/debug/boot/vmlinux-%s", root, release), id) &&
	    !search_try(&file, xasprintf("%s/boot/vmlinux-%s", root, release), id) &&
	    !search_try(&file, xasprintf("%s/lib/modules/%s/build/vmlinux", root, release), id))
		return false;
	elf_file_read_symbols(&file, &kallsyms->core);
	return kallsyms->core.count;
}

static uint64_t address_of(const struct kallsyms *kallsyms, const char *name)
{
	for (size_t i = 0; i < kallsyms->core.count; i++) {
		if (!strcmp(kallsyms->core.symbols[i].name, name))
			return kallsyms->core.symbols[i].start;
	}
	return 0;
}

static bool running_kernel_has(const struct build_id *wanted)
{
	auto_buffer notes = { 0 };
	struct build_id id;

	return !buffer_read_file(&notes, "/sys/kernel/notes") &&
	       build_id_from_notes(&id, notes.data, notes.length) && build_id_equal(&id, wanted);
}

/* Without a build id, the same address for the anchor is taken to mean the same boot. */
static bool read_running(struct kallsyms *kallsyms, const struct kernel_identity *kernel)
{
	struct utsname running;

	if (kernel->build_id.size)
		return running_kernel_has(&kernel->build_id) &&
		       read_text(kallsyms, xstrdup(RUNNING_KALLSYMS));
	if (uname(&running) || (kernel->release && strcmp(kernel->release, running.release)))
		return false;
	return read_text(kallsyms, xstrdup(RUNNING_KALLSYMS)) &&
	       address_of(kallsyms, kernel->anchor) == kernel->address;
}

/* Undoes KASLR. */
static bool relocate(struct kallsyms *kallsyms, const struct kernel_identity *kernel)
{
	uint64_t listed = address_of(kallsyms, kernel->anchor);

	if (!listed || !kernel->address)
		return false;
	for_each_item(symbol, kallsyms->core.symbols, kallsyms->core.count) {
		symbol->start += kernel->address - listed;
		if (symbol->end != UINT64_MAX)
			symbol->end += kernel->address - listed;
	}
	return true;
}

bool kallsyms_load(struct kallsyms *kallsyms, const struct symbol_search *search,
		   const struct kernel_identity *kernel)
{
	if (search->kallsyms) {
		if (!read_text(kallsyms, xstrdup(search->kallsyms)))
			return false;
		relocate(kallsyms, kernel);
		return true;
	}
	if (read_running(kallsyms, kernel) && relocate(kallsyms, kernel))
		return true;
	kallsyms_release(kallsyms);
	if ((read_text(kallsyms, search_cached(search, &kernel->build_id, "kallsyms")) ||
	     read_text(kallsyms, search_cached(search, &kernel->build_id, NULL)) ||
	     read_vmlinux(kallsyms, search, kernel)) && relocate(kallsyms, kernel))
		return true;
	kallsyms_release(kallsyms);
	return false;
}

void kallsyms_release(struct kallsyms *kallsyms)
{
	symbol_table_release(&kallsyms->core);
	for (size_t i = 0; i < kallsyms->nr_modules; i++) {
		free(kallsyms->modules[i].name);
		symbol_table_release(&kallsyms->modules[i].table);
	}
	free(kallsyms->modules);
	*kallsyms = (struct kallsyms){};
}
