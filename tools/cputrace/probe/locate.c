// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "binary.h"
#include "locate.h"

#define INCLUDE_DEPTH_MAX	4
#define LIBRARY_FOLDERS		"/lib64:/usr/lib64:/lib:/usr/lib"

/* Adds the folders that ld.so.conf and the files that it includes name. */
static void read_loader_config(struct strings *folders, const char *pattern, int depth)
{
	glob_t files CLEANUP(globfree) = {};

	if (depth > INCLUDE_DEPTH_MAX || glob(pattern, 0, NULL, &files))
		return;
	for_each_value(file, files.gl_pathv, files.gl_pathc) {
		auto_string text = file_contents("%s", file);

		for_each_word(line, text ?: "", "\n") {
			auto_string path = NULL;

			line[strcspn(line, "#\r")] = '\0';
			if (!starts_with(line, "include ")) {
				strings_split(folders, line, " \t");
				continue;
			}
			line += strlen("include ");
			path = xasprintf("%s%s", *line == '/' ? "" : "/etc/", line);
			read_loader_config(folders, path, depth + 1);
		}
	}
}

/* Passes over linker scripts such as libc.so, and libraries for another word size. */
static bool is_native_elf(const char *path)
{
	auto_elf_file file = {};

	return elf_file_open(&file, path) &&
	       gelf_getclass(file.elf) == (sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32);
}

static char *find_in_folders(const struct strings *folders, const char *name)
{
	for_each_string(folder, folders) {
		glob_t files CLEANUP(globfree) = {};
		auto_string pattern = xasprintf("%s/%s", folder, name);

		glob(pattern, 0, NULL, &files);
		for (size_t i = files.gl_pathc; i--;)
			if (is_native_elf(files.gl_pathv[i]))
				return realpath(files.gl_pathv[i], NULL);
	}
	return NULL;
}

static char *find_program(const char *name)
{
	auto_strings folders = {};

	strings_split(&folders, getenv("PATH") ?: "/usr/bin:/bin", ":");
	return find_in_folders(&folders, name);
}

/* Adds the folders that @program names under @tag, in which $ORIGIN is its own. */
static void add_run_path(struct strings *folders, const char *program, int64_t tag)
{
	auto_strings listed = {};
	auto_elf_file file = {};

	if (program && elf_file_open(&file, program))
		elf_file_dynamic_strings(&file, tag, &listed);
	for_each_string(folder, &listed)
		if (name_is_among(folder, "$ORIGIN* ${ORIGIN}*"))
			strings_add(folders, xasprintf("%.*s%s",
						       (int)(strrchr(program, '/') - program),
						       program, strchrnul(folder, '/')));
		else
			strings_add(folders, xstrdup(folder));
}

static char *find_library(const char *glob, const char *program)
{
	auto_strings folders = {};

	add_run_path(&folders, program, DT_RPATH);
	strings_split(&folders, getenv("LD_LIBRARY_PATH") ?: "", ":");
	add_run_path(&folders, program, DT_RUNPATH);
	read_loader_config(&folders, "/etc/ld.so.conf", 0);
	strings_split(&folders, LIBRARY_FOLDERS, ":");
	return find_in_folders(&folders, glob);
}

/*
 * The file that process @pid has mapped under a name that @glob matches, or NULL.
 * That name leads elsewhere if the process is in a container, or the file was replaced.
 */
static char *find_mapped(pid_t pid, const char *glob)
{
	auto_string maps = pid ? file_contents("/proc/%d/maps", pid) : NULL;

	for_each_word(line, maps ?: "", "\n") {
		char *name = strchr(line, '/'), *end;
		unsigned long start = strtoul(line, &end, 16);
		auto_string link = NULL;

		if (!name)
			continue;
		if (ends_with(name, " (deleted)"))
			*strrchr(name, ' ') = '\0';
		if (strcmp(glob, name) && fnmatch(glob, name, 0))
			continue;
		link = xasprintf("/proc/%d/map_files/%lx-%lx", pid, start,
				 strtoul(end + 1, NULL, 16));
		return xstrdup(is_same_file(link, name) || access(link, F_OK) ? name : link);
	}
	return NULL;
}

/* The kernel's name for the file that process @pid reaches by @path, links resolved; or NULL. */
static char *name_in_root(pid_t pid, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	auto_string root_link = xasprintf("/proc/%d/root", pid);
	auto_fd root = open(root_link, O_PATH | O_CLOEXEC);
	auto_fd fd = root < 0 ? -1 : syscall(SYS_openat2, root, path, &how, sizeof(how));
	auto_string link = xasprintf("/proc/self/fd/%d", fd);
	char name[PATH_MAX] = {};

	return fd >= 0 && readlink(link, name, sizeof(name) - 1) > 0 ? xstrdup(name) : NULL;
}

/* The links in /proc lead to files that their text does not name, so realpath() can go astray. */
static char *resolve(const char *path)
{
	auto_string resolved = realpath(path, NULL), folder = NULL;
	int pid, length = 0;

	if (sscanf(path, "/proc/%d/root/%n", &pid, &length) == 1 && length) {
		auto_string inside = name_in_root(pid, path + length);
		auto_string rooted = inside ? xasprintf("/proc/%d/root%s", pid, inside) : NULL;

		/* Below a plain chroot(), that name already starts at this command's root. */
		if (rooted && !access(rooted, F_OK))
			return no_free_ptr(rooted);
	}
	if (resolved && is_same_file(resolved, path))
		return no_free_ptr(resolved);
	if (access(path, F_OK))
		return NULL;
	if (*path == '/')
		return xstrdup(path);
	folder = must_have(get_current_dir_name());
	return xasprintf("%s/%s", folder, path);
}

/*
 * Prefers the file that @pid has mapped as @path to @found, which it takes over. Both may be NULL.
 */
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

static char *find_by_name(const char *name, const struct locate_target *target)
{
	const char *given = target->program, *suffix = strstr(name, ".so") ? "" : ".so";
	const char *prefix = starts_with(name, "lib") || !*suffix ? "" : "lib";
	/* Globs for the paths of a program, a library, and one with a version before its ".so". */
	auto_string exact = xasprintf("*/%s", name), program = NULL;
	auto_string library = xasprintf("*/%s%s%s*", prefix, name, suffix);
	auto_string versioned = xasprintf("*/%s%s-[0-9]*.so*", prefix, name);
	char *found = find_mapped(target->pid, exact);

	if (given)
		program = strchr(given, '/') ? realpath(given, NULL) : find_program(given);
	if (!found && program && !strcmp(basename(given), name) && is_native_elf(program))
		return xstrdup(program);
	return found ?: prefer_mapped(target->pid, NULL, find_program(name)) ?:
	       find_mapped(target->pid, library) ?: find_mapped(target->pid, versioned) ?:
	       (*suffix ? NULL : find_library(name, program)) ?:
	       find_library(library + strlen("*/"), program);
}

char *user_binary_locate(const char *binary, const struct locate_target *target)
{
	if (strchr(binary, '/'))
		return prefer_mapped(target->pid, binary, resolve(binary));
	return find_by_name(binary, target);
}
