// SPDX-License-Identifier: GPL-2.0
/*
 * The table starts with a header, which gives the offsets of its parts. One part lists the
 * functions by address, each as its distance from the start of Go's code and the offset of its
 * description, with one more distance at the end. A description's second word is an offset among
 * the names.
 */
#include "go.h"

#include <string.h>

#include "unwind/reader.h"

#define MAGIC_1_18	0xfffffff0
#define MAGIC_1_20	0xfffffff1
#define ENTRY_SIZE	8
/* Names may overlap, so without a limit a small file could ask for quadratic memory. */
#define NAME_LENGTH_MAX	1024

enum {
	AT_POINTER_SIZE = 7, AT_NR_FUNCTIONS = 8, AT_TEXT_START = 24, AT_NAMES = 32,
	AT_FUNCTIONS = 64,
};

static struct reader from(struct reader bytes, uint64_t offset)
{
	reader_split(&bytes, offset);
	return bytes;
}

static uint64_t number_at(struct reader bytes, uint64_t offset, size_t size)
{
	bytes = from(bytes, offset);
	return read_fixed(&bytes, size);
}

static struct reader find_table(const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".gopclntab", &header) ?:
			   elf_file_section(file, ".data.rel.ro.gopclntab", &header);
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;

	if (!data || !data->d_buf)
		return (struct reader){ .failed = true };
	return (struct reader){ data->d_buf, (uint8_t *)data->d_buf + data->d_size, false };
}

void go_read_symbols(const struct elf_file *file, struct symbol_table *table)
{
	struct reader bytes = find_table(file), names, functions;
	uint64_t magic, text, count;

	if (bytes.failed)
		return;
	magic = number_at(bytes, 0, 4);
	/* Where the loader fills this in, C's code may come first, and the names would be wrong. */
	text = number_at(bytes, AT_TEXT_START, 8);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || !text ||
	    number_at(bytes, AT_POINTER_SIZE, 1) != 8)
		return;
	names = from(bytes, number_at(bytes, AT_NAMES, 8));
	functions = from(bytes, number_at(bytes, AT_FUNCTIONS, 8));
	count = MIN(number_at(bytes, AT_NR_FUNCTIONS, 8),
		    (size_t)(functions.end - functions.at) / ENTRY_SIZE);
	for (uint64_t at = 0; at < count * ENTRY_SIZE; at += ENTRY_SIZE) {
		uint64_t start = number_at(functions, at, 4);
		uint64_t end = number_at(functions, at + ENTRY_SIZE, 4);
		uint64_t description = number_at(functions, at + 4, 4);
		struct reader name = from(names, number_at(functions, description + 4, 4));

		if (start < end && reader_has_more(&name) && *name.at)
			symbol_table_add(table, xstrndup((const char *)name.at,
							 MIN(name.end - name.at, NAME_LENGTH_MAX)),
					 text + start, text + end, 0);
	}
}
