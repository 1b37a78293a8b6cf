// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "profile/procfs.h"
#include "children.h"

#define NAMES_SHOWN 5
#define PIDS_SHOWN 64

struct process {
	int pid, parent;
	char comm[64];
	bool listed;		/* by -p */
	bool is_ours;		/* this command, or a wrapper such as sudo that started it */
};

/* Sorted by pid. */
struct processes {
	struct process *items;
	size_t count;
};

/* /proc/PID/task/TID/children would be quicker, but not every kernel has it. */
static void add_process(pid_t pid, void *context)
{
	auto_string text = file_contents("/proc/%d/stat", pid);
	/* "PID (COMM) STATE PARENT ...", where COMM may hold anything. */
	const char *open = strchr(text ?: "", '('), *close = strrchr(text ?: "", ')');
	struct processes *all = context;
	struct process *process;

	if (!open || !close || close < open || strlen(close) <= strlen(") S ") ||
	    starts_with(close, ") Z"))
		return;
	process = APPEND(all->items, all->count);
	process->pid = pid;
	process->parent = strtol(close + strlen(") S "), NULL, 10);
	snprintf(process->comm, sizeof(process->comm), "%.*s", (int)(close - open - 1), open + 1);
}

static int by_pid(const void *first, const void *second)
{
	const struct process *a = first, *b = second;

	return COMPARE(a->pid, b->pid);
}

static struct process *find(const struct processes *all, int pid)
{
	const struct process wanted = { .pid = pid };

	return all->count ? bsearch(&wanted, all->items, all->count, sizeof(wanted), by_pid) : NULL;
}

static void mark(const struct processes *all, const char *pids)
{
	struct process *process;

	for_each_word(pid, pids, ",") {
		process = find(all, strtol(pid, NULL, 10));
		if (process)
			process->listed = true;
	}
	for (process = find(all, getpid()); process && !process->is_ours;
	     process = find(all, process->parent))
		process->is_ours = true;
}

/*
 * Whether @process descends from a listed one. Reused pids can form a cycle, so the walk is
 * bounded.
 */
static bool is_left_out(const struct processes *all, const struct process *process)
{
	if (process->listed || process->is_ours)
		return false;
	for (size_t steps = 0; process && !process->listed && steps < all->count; steps++)
		process = find(all, process->parent);
	return process && process->listed;
}

char *warn_of_children(const char *pids)
{
	auto_buffer names = {}, list = {};
	struct processes all = {};
	char *warning = NULL;
	size_t count = 0;

	procfs_each_process(add_process, &all);
	SORT(all.items, all.count, by_pid);
	mark(&all, pids);
	for_each_item(process, all.items, all.count) {
		if (!is_left_out(&all, process))
			continue;
		if (count++ < NAMES_SHOWN)
			buffer_printf(&names, "%s%s (%d)", names.length ? ", " : "", process->comm,
				      process->pid);
		buffer_printf(&list, ",%d", process->pid);
	}
	if (count > NAMES_SHOWN)
		buffer_printf(&names, " and %zu more", count - NAMES_SHOWN);
	if (count) {
		warning = xasprintf("-p %s leaves out the children that exist already: %s", pids,
				    names.data);
		print_warning("%s", warning);
	}
	if (count > PIDS_SHOWN)
		print_cure("To count them too, give their cgroup to -G, or add them to -p.");
	else if (count)
		print_cure("To count them too, give -p %s%s, or their cgroup to -G.", pids,
			   list.data);
	free(all.items);
	return warning;
}
