// SPDX-License-Identifier: GPL-2.0
#include "procfs.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* Whether @fd was opened by a name that ends with @path, as one below a changed root does. */
static bool has_path(int fd, const char *path)
{
	auto_string link = xasprintf("/proc/self/fd/%d", fd);
	auto_string deleted = xasprintf("%s (deleted)", path);
	char name[PATH_MAX] = {};

	return readlink(link, name, sizeof(name) - 1) > 0 &&
	       (ends_with(name, path) || ends_with(name, deleted));
}

/* Only map_files reaches a deleted file, but it takes more privilege, and may show a later one. */
int procfs_open_mapped(const struct change *mapping, const char *path)
{
	auto_string link = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
				     mapping->start, mapping->start + mapping->size);
	auto_string rooted = xasprintf("/proc/%d/root%s", mapping->pid, path);
	int fd = open_regular(link);

	if (fd >= 0 && !has_path(fd, path))
		close_descriptor(&fd);
	return fd >= 0 ? fd : open_regular(rooted);
}

int procfs_open_jit_map(pid_t pid)
{
	auto_string folder = xasprintf("/proc/%d/root/tmp", pid);
	auto_string path = access(folder, F_OK) ? xasprintf("/tmp/perf-%d.map", pid) :
		xasprintf("%s/perf-%d.map", folder, read_id(pid, "\nNSpid:") ?: pid);

	return open_regular(path);
}
