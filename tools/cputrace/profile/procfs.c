// SPDX-License-Identifier: GPL-2.0
#include "procfs.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "symbol/elf_file.h"

void procfs_each_process(void (*visit)(pid_t pid, void *context), void *context)
{
	auto_strings names = {};

	list_folder(&names, "/proc");
	for_each_string(name, &names)
		if (isdigit((unsigned char)*name))
			visit(strtol(name, NULL, 10), context);
}

static pid_t read_id(pid_t pid, const char *label)
{
	auto_string status = file_contents("/proc/%d/status", pid);

	return status_number(status ?: "", label);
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
	auto_string comm = file_contents("/proc/%d/comm", pid);
	auto_string maps = file_contents("/proc/%d/maps", pid);
	struct change change = { .kind = CHANGE_COMM, .pid = pid, .tid = pid, .name = comm };

	if (comm && *comm) {
		comm[strlen(comm) - 1] = '\0';
		take(&change, context);
	}
	change.kind = CHANGE_MAP;
	for_each_word(line, maps ?: "", "\n")
		if (parse_mapping(&change, line))
			take(&change, context);
}

/* Only map_files reaches a deleted file, but it takes more privilege. */
int procfs_open_mapped(const struct change *mapping, const char *path)
{
	auto_string link = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
				     mapping->start, mapping->start + mapping->size);
	auto_string rooted = xasprintf("/proc/%d/root%s", mapping->pid, path);
	int fd = open_regular(link);

	return fd >= 0 ? fd : open_regular(rooted);
}

int procfs_open_jit_map(pid_t pid)
{
	auto_string path = xasprintf("/proc/%d/root/tmp/perf-%d.map", pid,
				     read_id(pid, "\nNSpid:") ?: pid);

	return open_regular(path);
}
