/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that a source names, each as a source that the module understands. */
#ifndef CPUTRACE_PROBE_PROBES_H
#define CPUTRACE_PROBE_PROBES_H

#include "base/util.h"
#include "lang/bounds.h"
#include "locate.h"

/* The module's options that describe a user function or a static probe, in its order. */
enum probe_option {
	PROBE_ENTRIES,
	PROBE_SEMAPHORES,
	PROBE_RETURNS,
	PROBE_JUMPS,
	PROBE_ABI,
	PROBE_OPERANDS,
	NR_PROBE_OPTIONS
};

/* The length of their values. It leaves a third of a command to its source, name and values. */
#define PROBE_LISTS_MAX (CPT_LINE_MAX * 2 / 3)

/* What a user must know to read the numbers of a function. */
enum probe_caveat {
	CAVEAT_LOOPS,
	CAVEAT_OTHER_EXITS,
	CAVEAT_NO_RETURN,
	CAVEAT_SEMAPHORE,
	NR_CAVEATS
};

/**
 * struct probe - one function, as a source for the module
 * @source: in the module's syntax
 * @label: what to call it, if @source is an offset; or NULL
 * @unfit: why it should not be probed; or NULL
 * @options: the value of each enum probe_option, or NULL
 * @caveats: which of enum probe_caveat apply
 * @details: lines about it for a listing
 */
struct probe {
	char *source;
	char *label;
	const char *unfit;
	char *options[NR_PROBE_OPTIONS];
	bool caveats[NR_CAVEATS];
	struct strings details;
};

/**
 * struct probes - the functions that one source names
 * @items: the functions
 * @count: the length of @items
 * @from_glob: the source was a glob
 * @warnings: for the caller to print
 *
 * It owns its strings, from probes_find() to probes_release(). Nothing is locked.
 */
struct probes {
	struct probe *items;
	size_t count;
	bool from_glob;
	struct strings warnings;
};

/**
 * struct probe_use - what the event does with its source
 * @is_whole_scope: the source stands for both ends of a scope
 * @reads_arguments: a value reads an argument
 * @reads_result: a value reads the return value
 * @reads_entry: a value reads the entry of a function that returns
 * @is_one_event: however many functions have the name
 * @lists_returns: the user has written returns=
 * @target: whose binaries to probe
 *
 * All zeros is a plain count, or a listing.
 */
struct probe_use {
	bool is_whole_scope;
	bool reads_arguments, reads_result, reads_entry;
	bool is_one_event;
	bool lists_returns;
	struct locate_target target;
};

/* Whether @source is a glob or a list of kernel functions. */
bool is_kernel_set(const char *source, const struct probe_use *use);
/*
 * Expands globs over kernel functions, and user functions and static probes by name or
 * glob. Any other source stands for itself. A bare word is a function in a whole scope.
 * Returns 0 with at least one probe, or -1 after a message.
 */
int probes_find(struct probes *probes, const char *source, const struct probe_use *use);
void probes_release(struct probes *probes);

/* For the finders: takes over @source. */
struct probe *probes_add(struct probes *probes, char *source);
/* user_probes.c: @source starts with uprobe: or uretprobe:. */
int probes_find_user(struct probes *probes, const char *source, const struct probe_use *use);
/* user_probes.c: the path of @binary, to be freed; or NULL after a message. */
char *probes_locate(const char *binary, bool is_raw, const struct probe_use *use);
/* user_probes.c: adds a warning for each kind of caveat that any of @probes has. */
void probes_warn_of_caveats(struct probes *probes);
/* static_probes.c: @source starts with usdt:. */
int probes_find_static(struct probes *probes, const char *source, const struct probe_use *use);

#endif
