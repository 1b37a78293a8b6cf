// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "binary.h"
#include "locate.h"

#define INCLUDE_DEPTH_MAX	4

static const char *const library_folders[] = { "/lib64", "/usr/lib64", "/lib", "/usr/lib" };

/* Adds the folders that ld.so.conf and the files that it includes name. */
static void read_loader_config(struct strings *folders, const char *pattern, int depth)
{
	char line[PATH_MAX];
	glob_t files;

	if (depth > INCLUDE_DEPTH_MAX || glob(pattern, 0, NULL, &files))
		return;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		FILE *file = fopen(files.gl_pathv[i], "re");

		while (file && fgets(line, sizeof(line), file)) {
			line[strcspn(line, "#\r\n")] = '\0';
			if (starts_with(line, "include /")) {
				read_loader_config(folders, strchr(line, '/'), depth + 1);
			} else if (starts_with(line, "include ")) {
				auto_string path = xasprintf("/etc/%s", line + strlen("include "));

				read_loader_config(folders, path, depth + 1);
			} else {
				strings_split(folders, line, " \t");
			}
		}
		if (file)
			fclose(file);
	}
	globfree(&files);
}

/* Passes over linker scripts such as libc.so, and libraries for another word size. */
static bool is_native_elf(const char *path)
{
	struct elf_file file;
	bool native;

	if (!elf_file_open(&file, path))
		return false;
	native = gelf_getclass(file.elf) == (sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32);
	elf_file_close(&file);
	return native;
}

static char *find_in_folders(const struct strings *folders, const char *prefix, const char *name,
			     const char *suffix)
{
	char *found = NULL;

	for (size_t i = 0; i < folders->count && !found; i++) {
		auto_string pattern = xasprintf("%s/%s%s%s", folders->items[i], prefix, name,
						suffix);
		glob_t files;

		if (!glob(pattern, 0, NULL, &files)) {
			for (size_t j = files.gl_pathc; j-- && !found;) {
				if (is_native_elf(files.gl_pathv[j]))
					found = realpath(files.gl_pathv[j], NULL);
			}
			globfree(&files);
		}
	}
	return found;
}

static char *find_program(const char *name)
{
	auto_strings folders = { 0 };
	char *found;

	strings_split(&folders, getenv("PATH") ?: "/usr/bin:/bin", ":");
	found = find_in_folders(&folders, "", name, "");
	return found;
}

/* Adds the folders that @program names under @tag, in which $ORIGIN is its own. */
static void add_run_path(struct strings *folders, const char *program, int64_t tag)
{
	auto_strings listed = {};
	struct elf_file file;

	if (!program || !elf_file_open(&file, program))
		return;
	elf_file_dynamic_strings(&file, tag, &listed);
	elf_file_close(&file);
	for_each_string(folder, &listed)
		if (name_is_among(folder, "$ORIGIN* ${ORIGIN}*"))
			strings_add(folders, xasprintf("%.*s%s",
						       (int)(strrchr(program, '/') - program),
						       program, strchrnul(folder, '/')));
		else
			strings_add(folders, xstrdup(folder));
}

static const char *library_prefix(const char *name)
{
	return starts_with(name, "lib") || strstr(name, ".so") ? "" : "lib";
}

static char *find_library(const char *name, const char *program)
{
	auto_strings folders = { 0 };
	char *found;

	add_run_path(&folders, program, DT_RPATH);
	strings_split(&folders, getenv("LD_LIBRARY_PATH") ?: "", ":");
	add_run_path(&folders, program, DT_RUNPATH);
	read_loader_config(&folders, "/etc/ld.so.conf", 0);
	for (size_t i = 0; i < ARRAY_SIZE(library_folders); i++)
		strings_add(&folders, xstrdup(library_folders[i]));
	found = find_in_folders(&folders, library_prefix(name), name,
				strstr(name, ".so") ? "*" : ".so*");
	return found;
}

bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/*
 * The file that process @pid has mapped under a name that @glob matches, or NULL.
 * That name leads elsewhere if the process is in a container, or the file was replaced.
 */
static char *find_mapped(pid_t pid, const char *glob)
{
	char *path = xasprintf("/proc/%d/maps", pid), *line = NULL, *found = NULL;
	FILE *maps = pid ? fopen(path, "re") : NULL;
	size_t room;

	while (maps && !found && getline(&line, &room, maps) > 0) {
		char *name = strchr(line, '/'), *end;
		unsigned long start = strtoul(line, &end, 16);

		if (!name)
			continue;
		*(strstr(name, " (deleted)\n") ?: strchrnul(name, '\n')) = '\0';
		if (strcmp(glob, name) && fnmatch(glob, name, 0))
			continue;
		found = xasprintf("/proc/%d/map_files/%lx-%lx", pid, start,
				  strtoul(end + 1, NULL, 16));
		if (is_same_file(found, name) || access(found, F_OK)) {
			free(found);
			found = xstrdup(name);
		}
	}
	if (maps)
		fclose(maps);
	free(line);
	free(path);
	return found;
}

/* What the kernel calls the file that is @path to process @pid, links and all; or NULL. */
static char *name_in_root(pid_t pid, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	char link[64], name[PATH_MAX] = {};
	int root, fd;

	snprintf(link, sizeof(link), "/proc/%d/root", pid);
	root = open(link, O_PATH | O_CLOEXEC);
	if (root < 0)
		return NULL;
	fd = syscall(SYS_openat2, root, path, &how, sizeof(how));
	close(root);
	if (fd < 0)
		return NULL;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, name, sizeof(name) - 1) < 0)
		*name = '\0';
	close(fd);
	return *name ? xstrdup(name) : NULL;
}

/* The links in /proc lead to files that their text does not name, so realpath() can go astray. */
static char *resolve(const char *path)
{
	char *resolved, *inside, *folder;
	int pid, length = 0;

	if (sscanf(path, "/proc/%d/root/%n", &pid, &length) == 1 && length) {
		inside = name_in_root(pid, path + length);
		resolved = inside ? xasprintf("/proc/%d/root%s", pid, inside) : NULL;
		free(inside);
		/* Below a plain chroot(), that name already starts at this command's root. */
		if (resolved && !access(resolved, F_OK))
			return resolved;
		free(resolved);
	}
	resolved = realpath(path, NULL);
	if (resolved && is_same_file(resolved, path))
		return resolved;
	free(resolved);
	if (access(path, F_OK))
		return NULL;
	if (*path == '/')
		return xstrdup(path);
	folder = must_have(get_current_dir_name());
	resolved = xasprintf("%s/%s", folder, path);
	free(folder);
	return resolved;
}

/* Takes over @found, which is what @path means to this command; either may be NULL. */
static char *prefer_mapped(pid_t pid, const char *path, char *found)
{
	auto_string inside = pid && path && *path == '/' ? name_in_root(pid, path) : NULL;
	char *mapped = inside ? find_mapped(pid, inside) : NULL;

	if (!mapped && (found || path))
		mapped = find_mapped(pid, found ?: path);
	if (!mapped)
		return found;
	free(found);
	return mapped;
}

static char *find_mapped_as(pid_t pid, const char *prefix, const char *name, const char *suffix)
{
	char *glob = xasprintf("*/%s%s%s", prefix, name, suffix), *found = find_mapped(pid, glob);

	free(glob);
	return found;
}

static char *find_by_name(const char *name, const struct locate_target *target)
{
	const char *prefix = library_prefix(name), *given = target->program;
	char *program = NULL, *found = find_mapped_as(target->pid, "", name, "");

	if (given)
		program = strchr(given, '/') ? realpath(given, NULL) : find_program(given);
	if (!found && program && !strcmp(basename(given), name) && is_native_elf(program))
		found = xstrdup(program);
	found = found ?: prefer_mapped(target->pid, NULL, find_program(name)) ?:
		find_mapped_as(target->pid, prefix, name, strstr(name, ".so") ? "*" : ".so*") ?:
		find_mapped_as(target->pid, prefix, name, "-[0-9]*.so*") ?:
		find_library(name, program);
	free(program);
	return found;
}

char *user_binary_locate(const char *binary, const struct locate_target *target)
{
	if (strchr(binary, '/'))
		return prefer_mapped(target->pid, binary, resolve(binary));
	return find_by_name(binary, target);
}
