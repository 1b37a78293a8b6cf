// SPDX-License-Identifier: GPL-2.0
#include "binary.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lang/lex.h"
#include "symbol/search.h"

#define FUNCTION_SIZE_MAX (16 << 20)
#define X86_LOCK_PREFIX 0xf0

void elf_file_dynamic_strings(const struct elf_file *file, int64_t tag, struct strings *found)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".dynamic", &header);
	GElf_Dyn entry;

	for (int i = 0; section && gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++)
		if (entry.d_tag == tag)
			strings_split(found,
				      elf_strptr(file->elf, header.sh_link, entry.d_un.d_val) ?: "",
				      ":");
}

static bool has_section(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	return elf_file_section(file, name, &header);
}

static bool links_with(const struct elf_file *file, const char *globs)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".dynsym", &header);
	GElf_Sym symbol;

	for (int i = 0; section && gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
		if (name_is_among(elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: "",
				  globs))
			return true;
	return false;
}

static bool is_plain_program(const struct binary *binary)
{
	const struct elf_file *file = &binary->file;
	auto_strings libraries = {};
	bool plain = !binary->is_go && has_section(file, ".interp") &&
		     !has_section(file, ".gcc_except_table") &&
		     !links_with(file, "dl*open dl*sym *context sigaltstack backtrace _Unwind_*");

	elf_file_dynamic_strings(file, DT_NEEDED, &libraries);
	for (size_t i = 0; i < libraries.count; i++)
		plain &= name_is_among(libraries.items[i],
				       "libc.so* libm.so* libpthread.so* librt.so* libdl.so* ld-*");
	return plain;
}

/* Copies the 32-bit number at @address, if the section has it. */
static bool read_word(const Elf_Data *data, const GElf_Shdr *header, uint64_t address,
		      int32_t *word)
{
	uint64_t at = address - header->sh_addr;

	if (!data || !data->d_buf || at > data->d_size || data->d_size - at < sizeof(*word))
		return false;
	memcpy(word, (const char *)data->d_buf + at, sizeof(*word));
	return true;
}

/*
 * Linkers index the frame descriptions by start address, with one encoding. Each
 * description has that start and a size; one whose start disagrees has another encoding.
 */
static void read_frames(const struct elf_file *file, struct symbol_table *table)
{
	static const uint8_t usual_encodings[] = { 1, 0x1b, 0x03, 0x3b };
	GElf_Shdr index_header, frames_header;
	Elf_Data *index = elf_getdata(elf_file_section(file, ".eh_frame_hdr", &index_header), NULL);
	Elf_Data *frames = elf_getdata(elf_file_section(file, ".eh_frame", &frames_header), NULL);
	int32_t start, frame, own_start, size;

	if (!index || !index->d_buf || index->d_size < sizeof(usual_encodings) ||
	    memcmp(index->d_buf, usual_encodings, sizeof(usual_encodings)))
		return;
	for (uint64_t base = index_header.sh_addr, at = base + 12;
	     read_word(index, &index_header, at, &start) &&
	     read_word(index, &index_header, at + 4, &frame); at += 8) {
		uint64_t field = base + frame + 8;

		if (read_word(frames, &frames_header, field, &own_start) &&
		    read_word(frames, &frames_header, field + 4, &size) && size > 0 &&
		    field + own_start == base + start)
			symbol_table_add(table, NULL, base + start, base + start + size, 0);
	}
	elf_file_to_offsets(file, table);
}

bool binary_open(struct binary *binary, const char *path)
{
	GElf_Ehdr header;

	*binary = (struct binary){};
	if (!elf_file_open(&binary->file, path))
		return false;
	binary->machine = gelf_getehdr(binary->file.elf, &header) ? header.e_machine : EM_NONE;
	binary->is_go = has_section(&binary->file, ".go.buildinfo");
	binary->has_goroutine_register = binary->is_go && binary->machine == EM_AARCH64;
	binary->cancels_threads = links_with(&binary->file, "pthread_cancel");
	binary->is_plain_program = is_plain_program(binary);

	search_read_symbols(&(struct symbol_search){}, &binary->file, path, &binary->names);
	for_each_item(symbol, binary->names.symbols, binary->names.count) {
		/* On x86-64, that register came with Go's second calling convention. */
		if (binary->machine == EM_X86_64 && !strcmp(symbol->name, "runtime.morestack.abi0"))
			binary->has_goroutine_register = true;
		if (!(symbol->flags & SYMBOL_STUB) || strstr(symbol->name, "@plt"))
			symbol_table_add(&binary->symbols, xstrdup(symbol->name), symbol->start,
					 symbol->end, symbol->flags);
	}
	symbol_table_seal(&binary->symbols, ALIAS_FIRST, NULL);
	read_frames(&binary->file, &binary->frames);
	symbol_table_seal(&binary->frames, ALIAS_FIRST, NULL);
	return true;
}

void binary_close(struct binary *binary)
{
	symbol_table_release(&binary->names);
	symbol_table_release(&binary->symbols);
	symbol_table_release(&binary->frames);
	elf_file_close(&binary->file);
}

bool binary_in_plt(const struct binary *binary, uint64_t offset)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (elf_file_section(&binary->file, sections[i], &header) &&
		    offset - header.sh_offset < header.sh_size)
			return true;
	return false;
}

/* Old C libraries jump over the lock prefix of an instruction. */
static bool starts_instruction(const struct instructions *code, const uint8_t *bytes,
			       uint64_t offset)
{
	size_t at = PARTITION_POINT(i, 0, code->count, code->items[i].offset < offset);

	if (at < code->count && code->items[at].offset == offset)
		return true;
	return bytes[offset - 1 - code->start] == X86_LOCK_PREFIX &&
	       starts_instruction(code, bytes, offset - 1);
}

/*
 * Exception handlers and the cases of a switch are reached by no jump that shows,
 * so all the bytes are decoded in order. Data among them would be taken for code,
 * and a breakpoint would damage it; but then the jumps are unlikely to fit.
 */
static bool decode_all(struct instructions *code, int machine, const uint8_t *bytes)
{
	for (uint64_t at = code->start; at < code->end; at += code->items[code->count++].size) {
		code->items = must_grow(code->items, code->count, sizeof(*code->items));
		if (!instruction_decode(&code->items[code->count], machine,
					bytes + (at - code->start), code->end - at, at))
			return false;
	}
	for_each_item(jump, code->items, code->count)
		if ((jump->flow == FLOW_JUMP || jump->flow == FLOW_BRANCH) &&
		    jump->target >= code->start && jump->target < code->end &&
		    !starts_instruction(code, bytes, jump->target))
			return false;
	return true;
}

const struct symbol *binary_function_at(const struct binary *binary, uint64_t offset)
{
	const struct symbol *function = symbol_table_find(&binary->symbols, offset);

	if (function && !(function->flags & SYMBOL_UNSIZED))
		return function;
	return symbol_table_find(&binary->frames, offset) ?: function;
}

bool binary_decode(const struct binary *binary, uint64_t offset, struct instructions *code)
{
	const struct symbol *function = binary_function_at(binary, offset);
	size_t size = function ? function->end - function->start : 0;
	auto_bytes bytes = NULL;
	bool good;

	if (!size || size > FUNCTION_SIZE_MAX)
		return false;
	*code = (struct instructions){ .start = function->start, .end = function->end };
	bytes = xmalloc(size);
	good = pread(binary->file.fd, bytes, size, code->start) == (ssize_t)size &&
	       decode_all(code, binary->machine, bytes) && starts_instruction(code, bytes, offset);
	if (!good)
		free(code->items);
	return good;
}
