// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "lang/clone.h"
#include "probes.h"

struct probe *probes_add(struct probes *probes, char *source)
{
	probes->items = must_grow(probes->items, probes->count, sizeof(*probes->items));
	probes->items[probes->count] = (struct probe){ .source = source };
	return &probes->items[probes->count++];
}

/* Padding before a function, and its rarely run part, have symbols but are never called. */
static bool is_entry_point(char type, const char *name)
{
	return type && strchr("tTwW", type) && !starts_with(name, "__pfx_") &&
	       !starts_with(name, "__cfi_") && !strstr(name, ".cold");
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int match_kernel_symbols(struct strings *names, const char *glob)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char *line = NULL;
	size_t room;

	if (!symbols)
		return fail("cannot read /proc/kallsyms: %s", strerror(errno));
	while (getline(&line, &room, symbols) > 0) {
		char *type = strchr(line, ' ');

		if (!type || strlen(type) < 4)
			continue;
		type[3 + strcspn(type + 3, "\t\n")] = '\0';
		if (is_entry_point(type[1], type + 3) && !fnmatch(glob, type + 3, 0))
			strings_add(names, xstrdup(type + 3));
	}
	free(line);
	fclose(symbols);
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
	enum cpt_clone counted = use->reads_arguments || use->reads_result ? CPT_CLONE_RENAMED :
									     CPT_CLONE_ALTERED;
	struct strings names = {};
	int err = match_kernel_symbols(&names, glob);

	for (size_t i = 0; i < names.count; i++) {
		size_t length;
		enum cpt_clone kind = cpt_clone_of(names.items[i], &length);

		if (!kind || kind > counted || !has_name(&names, names.items[i], length))
			probes_add(probes, xasprintf("%.*s%s", (int)(glob - source), source,
						     names.items[i]));
	}
	strings_release(&names);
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
