// SPDX-License-Identifier: GPL-2.0
#include "debugdata.h"

#include <lzma.h>

/* The file is untrusted. These allow for `xz -9`, and for a browser's symbols. */
#define DECODER_MEMORY_MAX	(128 << 20)
#define UNPACKED_MAX		(256 << 20)

static bool unpack(const Elf_Data *packed, struct buffer *unpacked)
{
	lzma_stream stream = { .next_in = packed->d_buf, .avail_in = packed->d_size };
	lzma_ret status = lzma_stream_decoder(&stream, DECODER_MEMORY_MAX, 0);
	uint8_t block[16 << 10];

	while (status == LZMA_OK && unpacked->length < UNPACKED_MAX) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		status = lzma_code(&stream, LZMA_FINISH);
		buffer_add(unpacked, (const char *)block, sizeof(block) - stream.avail_out);
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

void debugdata_read_symbols(const struct elf_file *file, struct symbol_table *table)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".gnu_debugdata", &header);
	Elf_Data *packed = section ? elf_rawdata(section, NULL) : NULL;
	struct elf_file inner = { .fd = -1 };
	auto_buffer unpacked = {};

	if (!packed || !packed->d_buf || !unpack(packed, &unpacked))
		return;
	inner.elf = elf_memory(unpacked.data, unpacked.length);
	elf_file_read_symbols(&inner, table);
	elf_file_close(&inner);
}
