// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdlib.h>

#include "base/kallsyms_file.h"
#include "lang/clone.h"
#include "probes.h"

struct probe *probes_add(struct probes *probes, char *source)
{
	struct probe *probe = APPEND(probes->items, probes->count);

	probe->source = source;
	return probe;
}

/* Globs and names may each begin with "MODULE:". */
struct function_search {
	struct strings globs;
	struct strings *names;
};

/* Padding before a function, and its rarely run part, have symbols but are never called. */
static void add_if_matching(const struct kallsyms_line *line, void *context)
{
	const struct function_search *search = context;

	if (!line->is_code || starts_with(line->name, "__pfx_") ||
	    starts_with(line->name, "__cfi_") || strstr(line->name, ".cold"))
		return;
	for_each_string(item, &search->globs) {
		const char *colon = strchr(item, ':'), *glob = colon ? colon + 1 : item;

		if (colon && !cpt_span_is(cpt_span_between(item, colon), line->module ?: ""))
			continue;
		if (!fnmatch(glob, line->name, 0))
			strings_add(search->names,
				    xasprintf("%.*s%s", (int)(glob - item), item, line->name));
	}
}

static int match_functions(struct strings *names, const char *list)
{
	struct function_search search = { .names = names };
	int err;

	strings_split(&search.globs, list, ",");
	err = kallsyms_file_read(RUNNING_KALLSYMS, add_if_matching, &search);
	/* A misspelt name in a list stays, so that it is reported. */
	for_each_string(glob, &search.globs)
		if (!is_glob(glob))
			strings_add(names, xstrdup(glob));
	strings_release(&search.globs);
	strings_sort(names);
	return err ? fail("cannot read %s: %s", RUNNING_KALLSYMS, strerror(-err)) : 0;
}

/* The module counts a function's copies under its name, so they need no events of their own. */
static int find_kernel_functions(struct probes *probes, const char *source, const char *glob,
				 const struct probe_use *use)
{
	bool uses_values = use->reads_arguments || use->reads_result;
	auto_strings names = {};

	if (match_functions(&names, glob))
		return -1;
	for_each_string(name, &names) {
		size_t length;
		enum cpt_clone kind = cpt_clone_of(name, &length);
		auto_string original = kind ? xstrndup(name, length) : NULL;

		if (!kind || cpt_clone_why_left_out(kind, uses_values) ||
		    !strings_have(&names, original))
			probes_add(probes, xasprintf("%.*s%s", (int)(glob - source), source, name));
	}
	return names.count ? 0 : fail("no kernel function matches '%s'", glob);
}

bool is_kernel_set(const char *source, const struct probe_use *use)
{
	bool is_function = !strchr(source, ':') ? use->is_whole_scope :
			   starts_with(source, "kprobe:") || starts_with(source, "kretprobe:");

	return is_function && (is_glob(source) || strchr(source, ','));
}

int probes_find(struct probes *probes, const char *source, const struct probe_use *use)
{
	const char *colon = strchr(source, ':');

	*probes = (struct probes){};
	if (starts_with(source, "uprobe:") || starts_with(source, "uretprobe:"))
		return probes_find_user(probes, source, use);
	if (starts_with(source, "usdt:"))
		return probes_find_static(probes, source, use);
	probes->from_glob = is_kernel_set(source, use);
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
		strings_release(&probes->items[i].details);
		for (int option = 0; option < NR_PROBE_OPTIONS; option++)
			free(probes->items[i].options[option]);
	}
	free(probes->items);
	strings_release(&probes->warnings);
	*probes = (struct probes){};
}
