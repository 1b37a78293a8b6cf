// SPDX-License-Identifier: GPL-2.0
#include "tables.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/binary.h"
#include "probe/locate.h"
#include "procfs.h"
#include "unwind/maker.h"

#define PROGRAM_FILES_MAX 256

void tables_open(struct tables *tables)
{
	*tables = (struct tables){ .device = open("/dev/cputrace", O_RDWR | O_CLOEXEC) };
}

void tables_close(struct tables *tables)
{
	for_each_item(fd, tables->held, tables->nr_held)
		close_descriptor(fd);
	free(tables->held);
	close_descriptor(&tables->device);
}

static void explain_refusal(struct tables *tables, const char *name, int error)
{
	if (error == ENOTTY || error == EOPNOTSUPP) {
		print_warning("user stacks need frame pointers, since %s", error == ENOTTY ?
			      "the loaded module is older than this command; reload it" :
			      "PREEMPT_RT before Linux 6.12 cannot use unwind tables");
		close_descriptor(&tables->device);
	} else if (!tables->warned) {
		print_warning("stacks through %s and perhaps other files need frame pointers: %s",
			      name, error != ENOMEM ? strerror(error) :
			      "unwind tables may take only half of the module's max_mb; raise that");
		tables->warned = true;
	}
}

/* Returns the descriptor that holds the table, or -1. */
static int give(struct tables *tables, const struct elf_file *file, const char *name)
{
	struct cpt_unwind_request request = { .fd = file->fd >= 0 ? file->fd : CPT_UNWIND_VDSO };
	int held = ioctl(tables->device, CPT_IOC_UNWIND_TABLE, &request);
	auto_bytes table = NULL;
	size_t size;

	if (held < 0 && errno == ENOENT) {
		table = unwind_table_make(file->elf, file->fd < 0, &size);
		if (!table || size > UINT32_MAX)
			return -1;
		request.size = size;
		request.table = (uintptr_t)table;
		held = ioctl(tables->device, CPT_IOC_UNWIND_TABLE, &request);
	}
	if (held < 0)
		explain_refusal(tables, name, errno);
	return held;
}

static bool has_copy(const struct image *image, const struct stat *status)
{
	for_each_item(copy, image->copies, image->nr_copies)
		if (copy->device == status->st_dev && copy->inode == status->st_ino &&
		    copy->modified.tv_sec == status->st_mtim.tv_sec &&
		    copy->modified.tv_nsec == status->st_mtim.tv_nsec)
			return true;
	return false;
}

ino_t tables_give_mapped(struct tables *tables, struct image *image, const struct change *mapping)
{
	bool is_our_vdso = image->kind == IMAGE_VDSO && !image->inode;
	auto_elf_file file = {};
	struct stat status = {};
	auto_fd fd = -1;

	if (tables->device < 0 || (image->kind != IMAGE_FILE && !is_our_vdso))
		return 0;
	if (!is_our_vdso) {
		/* The process may have gone, and the next to run that path will want the table. */
		fd = procfs_open_mapped(mapping, image->path);
		if (fd < 0)
			fd = open_regular(image->path);
		if (fd < 0 || fstat(fd, &status))
			return 0;
	}
	if (has_copy(image, &status))
		return status.st_ino;
	if (is_our_vdso ? elf_file_open_vdso(&file) :
			  elf_file_adopt(&file, fcntl(fd, F_DUPFD_CLOEXEC, 0))) {
		*APPEND(image->copies, image->nr_copies) = (struct image_copy){
			status.st_dev, status.st_ino, status.st_mtim,
			give(tables, &file, image->path),
		};
		image->images->nr_open++;
	}
	return status.st_ino;
}

static bool is_listed(const struct strings *list, const char *text)
{
	for_each_string(item, list)
		if (!strcmp(item, text))
			return true;
	return false;
}

/* The program that a script's "#!" line names, or NULL. Past env, it is the next word. */
static char *interpreter_of(const char *path)
{
	auto_fd fd = open_regular(path);
	auto_strings words = {};
	char line[256] = {};

	if (fd < 0 || read(fd, line, sizeof(line) - 1) < 2 || !starts_with(line, "#!"))
		return NULL;
	*strchrnul(line, '\n') = '\0';
	strings_split(&words, line + 2, " \t");
	if (!words.count)
		return NULL;
	return xstrdup(words.items[words.count > 1 && ends_with(words.items[0], "/env")]);
}

/* Adds to @names what the file at @path needs in turn. */
static void give_file(struct tables *tables, const char *path, struct strings *names)
{
	auto_strings needed = {};
	auto_elf_file file = {};

	if (elf_file_open(&file, path)) {
		*APPEND(tables->held, tables->nr_held) = give(tables, &file, path);
		elf_file_dynamic_strings(&file, DT_NEEDED, &needed);
	} else {
		char *interpreter = interpreter_of(path);

		if (interpreter)
			strings_add(&needed, interpreter);
	}
	for_each_string(name, &needed)
		if (names->count < PROGRAM_FILES_MAX && !is_listed(names, name))
			strings_add(names, xstrdup(name));
}

/* A wrong guess only wastes a table: the right file gets its own once it is seen to be mapped. */
void tables_give_program(struct tables *tables, const char *program)
{
	const struct locate_target target = { .program = program };
	auto_strings names = {};

	strings_add(&names, xstrdup(program));
	for (size_t i = 0; i < names.count && tables->device >= 0; i++) {
		auto_string path = user_binary_locate(names.items[i], &target);

		if (path)
			give_file(tables, path, &names);
	}
}
