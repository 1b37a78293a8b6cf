// SPDX-License-Identifier: GPL-2.0
#include "search.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/util.h"
#include "debuginfod.h"

#define DEBUG_ROOT "/usr/lib/debug"

char *search_rooted(const struct symbol_search *search, const char *path)
{
	return xasprintf("%s%s", search->symfs ?: "", path);
}

char *search_cached(const struct symbol_search *search, const struct build_id *id,
		    const char *leaf)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (!search->cache || !id->size)
		return NULL;
	build_id_text(id, text);
	return xasprintf("%s/.build-id/%.2s/%s%s%s", search->cache, text, text + 2, leaf ? "/" : "",
			 leaf ?: "");
}

char *search_debug_by_id(const struct symbol_search *search, const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (!id->size)
		return NULL;
	build_id_text(id, text);
	return xasprintf("%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", search->symfs ?: "", text,
			 text + 2);
}

bool search_try(struct elf_file *file, char *path, const struct build_id *id)
{
	bool found = path && elf_file_open(file, path);

	free(path);
	if (found && !build_id_equal(&file->build_id, id)) {
		elf_file_close(file);
		return false;
	}
	return found;
}

static uint32_t checksum(int fd)
{
	unsigned char block[16 << 10];
	uint32_t crc = 0;
	ssize_t got;

	for (off_t at = 0; (got = pread(fd, block, sizeof(block), at)) > 0; at += got)
		crc = crc32(crc, block, got);
	return crc;
}

static bool open_linked(const struct symbol_search *search, const struct elf_file *file,
			const char *path, struct elf_file *debug)
{
	static const struct {
		const char *above, *below;
	} places[] = { { "", "" }, { "", "/.debug" }, { DEBUG_ROOT, "" } };
	const char *slash = strrchr(path, '/');
	GElf_Word crc;
	const char *name = dwelf_elf_gnu_debuglink(file->elf, &crc);

	if (!slash || !name)
		return false;
	/* The link may have the binary's own name, and then does not mean the file beside it. */
	for (size_t i = !strcmp(name, slash + 1); i < ARRAY_SIZE(places); i++) {
		char *place = xasprintf("%s%s%.*s%s/%s", search->symfs ?: "", places[i].above,
					(int)(slash - path), path, places[i].below, name);

		if (!search_try(debug, place, &file->build_id))
			continue;
		/* The checksum reads the whole file, so a build id is preferred. */
		if (file->build_id.size || checksum(debug->fd) == crc)
			return true;
		elf_file_close(debug);
	}
	return false;
}

bool search_open_debug_file(const struct symbol_search *search, const struct elf_file *file,
			    const char *path, struct elf_file *debug)
{
	const struct build_id *id = &file->build_id;
	GElf_Shdr header;

	return search_try(debug, search_debug_by_id(search, id), id) ||
	       search_try(debug, search_cached(search, id, "debug"), id) ||
	       open_linked(search, file, path, debug) ||
	       (!elf_file_section(file, ".debug_info", &header) &&
		search_try(debug, debuginfod_fetch(id), id));
}

void search_read_symbols(const struct symbol_search *search, const struct elf_file *file,
			 const char *path, struct symbol_table *table)
{
	auto_elf_file debug = {};

	if (search_open_debug_file(search, file, path, &debug))
		elf_file_read_symbols(&debug, table);
	elf_file_read_symbols(file, table);
	elf_file_read_stubs(file, table);
	elf_file_to_offsets(file, table);
}
