// SPDX-License-Identifier: GPL-2.0
#include "load.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/util.h"
#include "debugdata.h"
#include "go.h"
#include "unwind/maker.h"

static void warn_unnamed(const struct image *image, const char *reason, const char *cure)
{
	const char *name = image->kind == IMAGE_FILE ? image->path : image->name;

	print_warning("%s %s, so its addresses have no names%s%s", name, reason, cure ? "; " : "",
		      cure ?: "");
}

/*
 * Why @file is not the one that ran, or NULL. Without a build id, only its size and age can tell.
 */
static const char *mismatch(const struct image *image, const struct elf_file *file)
{
	const struct images *images = image->images;

	if (image->build_id.size)
		return build_id_equal(&image->build_id, &file->build_id) ?
		       NULL : "does not match the build id of the file that ran";
	if (image->inode && !elf_file_code_spans(file, image->start, image->end))
		return "does not match the size of the file that ran";
	if (images->recorded && !images->search.symfs && file->modified > images->recorded)
		return "is newer than the recording and may not match it";
	return NULL;
}

static bool open_cached(const struct image *image, const char *leaf, struct elf_file *file)
{
	const struct symbol_search *search = &image->images->search;
	const struct build_id *id = &image->build_id;

	return search_try(file, search_cached(search, id, leaf), id) ||
	       search_try(file, search_cached(search, id, NULL), id);
}

/* The descriptor that was opened while the process ran, or else the file at the image's path. */
static int open_image(const struct image *image)
{
	auto_string path = search_rooted(&image->images->search, image->path);

	return image->fd >= 0 ? fcntl(image->fd, F_DUPFD_CLOEXEC, 0) : open_regular(path);
}

static bool open_binary(const struct image *image, struct elf_file *file, bool warns)
{
	struct images *images = image->images;
	const char *fault = "is missing or is not an ELF file";

	if (*image->path != '/')
		return false;
	if (elf_file_adopt(file, open_image(image))) {
		fault = mismatch(image, file);
		if (!fault) {
			images->nr_unverified += warns && !image->build_id.size;
			return true;
		}
		elf_file_close(file);
	}
	if (open_cached(image, "elf", file))
		return true;
	if (warns)
		warn_unnamed(image, fault, images->live ? NULL :
			     "give --symfs with the recorded files, or unpack a `perf archive`");
	return false;
}

static bool is_our_vdso(const struct image *image, const struct elf_file *ours)
{
	const struct images *images = image->images;
	struct utsname running;

	if (image->build_id.size)
		return build_id_equal(&image->build_id, &ours->build_id);
	return images->live || (images->recorded && !uname(&running) &&
				!strcmp(running.release, images->kernel.release ?: ""));
}

static bool open_vdso(const struct image *image, struct elf_file *file)
{
	bool compat = image->inode;

	return !compat && (open_cached(image, "vdso", file) ||
			   (elf_file_open_vdso(file) && is_our_vdso(image, file)));
}

static bool open_elf(const struct image *image, struct elf_file *file, bool warns)
{
	if (image->kind == IMAGE_VDSO)
		return open_vdso(image, file);
	return image->kind == IMAGE_FILE && open_binary(image, file, warns);
}

/* The names that a stripped file keeps in other places than a symbol table. */
static void add_leftover_symbols(const struct elf_file *file, struct symbol_table *table)
{
	struct symbol_table more = {};
	GElf_Shdr header;

	if (elf_file_section(file, ".symtab", &header))
		return;
	debugdata_read_symbols(file, &more);
	go_read_symbols(file, &more);
	elf_file_to_offsets(file, &more);
	for_each_item(symbol, more.symbols, more.count)
		symbol_table_add(table, symbol->name, symbol->start, symbol->end, symbol->flags);
	free(more.symbols);
}

static void load_elf(struct image *image)
{
	auto_elf_file file = {};

	if (!open_elf(image, &file, true))
		return;
	search_read_symbols(&image->images->search, &file, image->path, &image->table);
	add_leftover_symbols(&file, &image->table);
	symbol_table_seal(&image->table, ALIAS_PUBLIC, image);
}

void image_load_functions(struct image *image)
{
	auto_elf_file file = {};

	if (open_elf(image, &file, false))
		eh_frame_read(&image->functions, file.elf);
}

void image_load_source(struct image *image)
{
	auto_elf_file file = {};

	if (open_elf(image, &file, false))
		image->source = source_open(&image->images->search, &file, image->path);
}

void image_load_unwind_table(struct image *image)
{
	auto_elf_file file = {};
	auto_bytes bytes = NULL;
	size_t size;

	if (open_elf(image, &file, false))
		bytes = unwind_table_make(file.elf, image->kind == IMAGE_VDSO, &size);
	if (bytes && cpt_unwind_table_open(&image->unwind, bytes, size))
		image->unwind_bytes = no_free_ptr(bytes);
}

static void load_jit(struct image *image)
{
	auto_fd fd = open_image(image);

	if (fd < 0)
		return;
	jit_map_read(&image->jit, fd, image, true);
	jit_map_replace(&image->jit, false);
}

static bool have_kallsyms(struct images *images)
{
	if (images->kallsyms_tried || !images->core)
		return images->kallsyms_found;
	images->kallsyms_tried = true;
	images->kallsyms_found = kallsyms_load(&images->kallsyms, &images->search, &images->kernel);
	if (!images->kallsyms_found)
		warn_unnamed(images->core, "has no symbols here that match the recorded kernel",
			     "give --kallsyms with a copy of its /proc/kallsyms, made as root");
	return images->kallsyms_found;
}

static void take_table(struct image *image, struct symbol_table *table)
{
	image->table = *table;
	*table = (struct symbol_table){ 0 };
	symbol_table_seal(&image->table, image->images->kernel_alias, image);
}

/* Whether kallsyms has the module at its recorded address, which changes with each load. */
static bool module_was_here(const struct image *image, const struct symbol_table *table)
{
	uint64_t lowest = UINT64_MAX;

	for (size_t i = 0; table && i < table->count; i++)
		lowest = MIN(lowest, table->symbols[i].start);
	return lowest - image->start < (uint64_t)4096;
}

static void load_module(struct image *image)
{
	struct symbol_table *table;
	auto_string name = xstrndup(image->name + 1, strcspn(image->name + 1, "]"));

	if (!have_kallsyms(image->images))
		return;
	table = kallsyms_module(&image->images->kallsyms, name);
	if (module_was_here(image, table))
		take_table(image, table);
	else
		warn_unnamed(image, "is not where the kernel's symbols have it",
			     "give --kallsyms with a copy of /proc/kallsyms from the recorded boot");
}

void image_load(struct image *image)
{
	switch (image->kind) {
	case IMAGE_FILE:
	case IMAGE_VDSO:
		load_elf(image);
		break;
	case IMAGE_JIT:
		/* A live map grows, so whoever follows its process reads it. */
		if (!image->images->live)
			load_jit(image);
		break;
	case IMAGE_KERNEL:
		if (have_kallsyms(image->images))
			take_table(image, &image->images->kallsyms.core);
		break;
	case IMAGE_MODULE:
		load_module(image);
		break;
	case IMAGE_KERNEL_CODE:
		symbol_table_add(&image->table, xstrdup(image->path), image->start, image->end, 0);
		symbol_table_seal(&image->table, ALIAS_FIRST, image);
		break;
	case IMAGE_NONE:
		break;
	}
}
