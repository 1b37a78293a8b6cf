// SPDX-License-Identifier: GPL-2.0
#include "procfs.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "symbol/elf_file.h"

/* To be freed; NULL if it cannot be read. */
static char *read_entry(pid_t pid, const char *entry)
{
	auto_string path = xasprintf("/proc/%d/%s", pid, entry);
	struct buffer text = { 0 };

	if (buffer_read_file(&text, path)) {
		free(text.data);
		text.data = NULL;
	}
	return text.data;
}

void procfs_each_process(void (*visit)(pid_t pid, void *context), void *context)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;

	if (!proc)
		return;
	while ((entry = readdir(proc))) {
		pid_t pid = strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			visit(pid, context);
	}
	closedir(proc);
}

static pid_t read_id(pid_t pid, const char *label)
{
	auto_string status = read_entry(pid, "status");
	pid_t number = status_number(status ?: "", label);

	return number;
}

pid_t procfs_process_of(pid_t tid)
{
	return read_id(tid, "\nTgid:");
}

/* "START-END r-xp OFFSET MAJOR:MINOR INODE   PATH" */
static bool parse_mapping(struct change *mapping, char *line)
{
	mapping->start = strtoull(line, &line, 16);
	if (*line++ != '-')
		return false;
	mapping->size = strtoull(line, &line, 16) - mapping->start;
	if (strlen(line) < strlen(" r-xp") || line[3] != 'x')
		return false;
	mapping->offset = strtoull(line + strlen(" r-xp"), &line, 16);
	line += strspn(line, " ");
	mapping->inode = strtoull(strchrnul(line, ' '), &line, 10);
	mapping->name = line + strspn(line, " ");
	return true;
}

void procfs_read_process(pid_t pid, change_handler *take, void *context)
{
	char *comm = read_entry(pid, "comm"), *maps = read_entry(pid, "maps"), *rest = maps;
	struct change change = { .kind = CHANGE_COMM, .pid = pid, .tid = pid, .name = comm };

	if (comm && *comm) {
		comm[strlen(comm) - 1] = '\0';
		take(&change, context);
	}
	change.kind = CHANGE_MAP;
	while (rest) {
		if (parse_mapping(&change, strsep(&rest, "\n")))
			take(&change, context);
	}
	free(comm);
	free(maps);
}

static int open_and_free(char *path)
{
	int fd = open_regular(path);

	free(path);
	return fd;
}

/* Only map_files reaches a deleted file, but it takes more privilege. */
int procfs_open_mapped(const struct change *mapping, const char *path)
{
	int fd = open_and_free(xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
					 mapping->start, mapping->start + mapping->size));

	return fd >= 0 ? fd : open_and_free(xasprintf("/proc/%d/root%s", mapping->pid, path));
}

int procfs_open_jit_map(pid_t pid)
{
	return open_and_free(xasprintf("/proc/%d/root/tmp/perf-%d.map", pid,
				       read_id(pid, "\nNSpid:") ?: pid));
}
