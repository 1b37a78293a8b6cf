// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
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
static bool read_process(struct process *process, int pid)
{
	char *path = xasprintf("/proc/%d/stat", pid);
	const char *open = NULL, *close = NULL;
	struct buffer text = {};
	bool alive = false;

	/* "PID (COMM) STATE PARENT ...", where COMM may hold anything. */
	if (!buffer_read_file(&text, path)) {
		open = strchr(text.data, '(');
		close = strrchr(text.data, ')');
	}
	if (open && close > open && strlen(close) > strlen(") S ")) {
		*process = (struct process){ .pid = pid };
		process->parent = strtol(close + strlen(") S "), NULL, 10);
		snprintf(process->comm, sizeof(process->comm), "%.*s", (int)(close - open - 1),
			 open + 1);
		alive = !starts_with(close, ") Z");
	}
	free(text.data);
	free(path);
	return alive;
}

static int by_pid(const void *first, const void *second)
{
	const struct process *a = first, *b = second;

	return (a->pid > b->pid) - (a->pid < b->pid);
}

static void list_processes(struct processes *all)
{
	DIR *directory = opendir("/proc");
	const struct dirent *entry;
	struct process process;

	while (directory && (entry = readdir(directory))) {
		int pid = strtol(entry->d_name, NULL, 10);

		if (pid <= 0 || !read_process(&process, pid))
			continue;
		all->items = must_grow(all->items, all->count, sizeof(process));
		all->items[all->count++] = process;
	}
	if (directory)
		closedir(directory);
	if (all->count)
		qsort(all->items, all->count, sizeof(process), by_pid);
}

static struct process *find(const struct processes *all, int pid)
{
	const struct process wanted = { .pid = pid };

	return all->count ? bsearch(&wanted, all->items, all->count, sizeof(wanted), by_pid) : NULL;
}

static void mark(const struct processes *all, const char *pids)
{
	struct strings list = {};
	struct process *process;

	strings_split(&list, pids, ",");
	for (size_t i = 0; i < list.count; i++) {
		process = find(all, strtol(list.items[i], NULL, 10));
		if (process)
			process->listed = true;
	}
	strings_release(&list);
	for (process = find(all, getpid()); process && !process->is_ours;
	     process = find(all, process->parent))
		process->is_ours = true;
}

/* The processes were not read at one instant, so a reused pid could close a ring. */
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
	struct buffer names = {}, list = {};
	struct processes all = {};
	char *warning = NULL;
	size_t count = 0;

	list_processes(&all);
	mark(&all, pids);
	for (size_t i = 0; i < all.count; i++) {
		const struct process *process = &all.items[i];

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
	free(names.data);
	free(list.data);
	return warning;
}
