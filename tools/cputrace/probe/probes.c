// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdlib.h>

#include "base/kallsyms_file.h"
#include "lang/clone.h"
#include "probes.h"

struct probe *probes_add(struct probes *probes, char *source)
{
	probes->items = must_grow(probes->items, probes->count, sizeof(*probes->items));
	probes->items[probes->count] = (struct probe){ .source = source };
	return &probes->items[probes->count++];
}

struct function_search {
	const char *glob;
	struct strings *names;
};

/* Padding before a function, and its rarely run part, have symbols but are never called. */
static void add_if_matching(const struct kallsyms_line *line, void *context)
{
	const struct function_search *search = context;

	if (line->is_code && !starts_with(line->name, "__pfx_") &&
	    !starts_with(line->name, "__cfi_") && !strstr(line->name, ".cold") &&
	    !fnmatch(search->glob, line->name, 0))
		strings_add(search->names, xstrdup(line->name));
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int match_kernel_symbols(struct strings *names, const char *glob)
{
	int err = kallsyms_file_read(RUNNING_KALLSYMS, add_if_matching,
				     &(struct function_search){ glob, names });

	if (err)
		return fail("cannot read %s: %s", RUNNING_KALLSYMS, strerror(-err));
	if (!names->count)
		return fail("no kernel function matches '%s'", glob);
	strings_sort(names);
	return 0;
}

static bool has_name(const struct strings *sorted, const char *symbol, size_t length)
{
	char *name = xstrndup(symbol, length);
	bool found = bsearch(&name, sorted->items, sorted->count, sizeof(name), compare_names);

	free(name);
	return found;
}

/* The module counts a function's copies under its name, so they need no events of their own. */
static int find_kernel_functions(struct probes *probes, const char *source, const char *glob,
				 const struct probe_use *use)
{
	bool uses_values = use->reads_arguments || use->reads_result;
	auto_strings names = {};
	int err = match_kernel_symbols(&names, glob);

	for (size_t i = 0; i < names.count; i++) {
		size_t length;
		enum cpt_clone kind = cpt_clone_of(names.items[i], &length);

		if (!kind || cpt_clone_why_left_out(kind, uses_values) ||
		    !has_name(&names, names.items[i], length))
			probes_add(probes, xasprintf("%.*s%s", (int)(glob - source), source,
						     names.items[i]));
	}
	return err;
}

int probes_find(struct probes *probes, const char *source, const struct probe_use *use)
{
	const char *colon = strchr(source, ':');
	bool is_function = use->is_whole_scope;

	*probes = (struct probes){};
	if (starts_with(source, "uprobe:") || starts_with(source, "uretprobe:"))
		return probes_find_user(probes, source, use);
	if (colon)
		is_function = starts_with(source, "kprobe:") || starts_with(source, "kretprobe:");
	probes->from_glob = is_function && is_glob(source);
	if (probes->from_glob)
		return find_kernel_functions(probes, source, colon ? colon + 1 : source, use);
	probes_add(probes, xstrdup(source));
	return 0;
}

void probes_release(struct probes *probes)
{
	for (size_t i = 0; i < probes->count; i++) {
		free(probes->items[i].source);
		free(probes->items[i].label);
		for (int option = 0; option < NR_PROBE_OPTIONS; option++)
			free(probes->items[i].options[option]);
	}
	free(probes->items);
	strings_release(&probes->warnings);
	*probes = (struct probes){};
}
