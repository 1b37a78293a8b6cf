// SPDX-License-Identifier: GPL-2.0
#include "elf_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/util.h"

static const uint64_t page_sizes[] = { 4 << 10, 16 << 10, 64 << 10 };

int open_regular(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static void find_build_id(struct elf_file *file)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Phdr segment;
	Elf_Data *notes;

	while ((section = elf_nextscn(file->elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE)
			continue;
		notes = elf_getdata(section, NULL);
		if (notes && build_id_from_notes(&file->build_id, notes->d_buf, notes->d_size))
			return;
	}
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_NOTE)
			continue;
		notes = elf_getdata_rawchunk(file->elf, segment.p_offset, segment.p_filesz,
					     ELF_T_NHDR);
		if (notes && build_id_from_notes(&file->build_id, notes->d_buf, notes->d_size))
			return;
	}
}

static bool finish_opening(struct elf_file *file)
{
	if (elf_kind(file->elf) != ELF_K_ELF) {
		close_descriptor(&file->fd);
		elf_file_close(file);
		return false;
	}
	find_build_id(file);
	return true;
}

bool elf_file_adopt(struct elf_file *file, int fd)
{
	struct stat status;

	*file = (struct elf_file){ .fd = fd };
	if (fd < 0)
		return false;
	if (!fstat(fd, &status))
		file->modified = status.st_mtime;
	elf_version(EV_CURRENT);
	/* Not mapped: a linker may cut the file short under us. */
	file->elf = elf_begin(fd, ELF_C_READ, NULL);
	return finish_opening(file);
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	return elf_file_adopt(file, open_regular(path));
}

bool elf_file_open_vdso(struct elf_file *file)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	size_t size;

	*file = (struct elf_file){ .fd = -1 };
	if (!header || header->e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	file->copy = xcopy(header, size);
	elf_version(EV_CURRENT);
	file->elf = elf_memory(file->copy, size);
	return finish_opening(file);
}

void elf_file_close(struct elf_file *file)
{
	if (file->elf)
		close_descriptor(&file->fd);
	elf_end(file->elf);
	free(file->copy);
	*file = (struct elf_file){ .fd = -1 };
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((section = elf_nextscn(file->elf, section))) {
		if (gelf_getshdr(section, header) &&
		    !strcmp(elf_strptr(file->elf, names, header->sh_name) ?: "", name))
			return section;
	}
	return NULL;
}

bool elf_file_code_spans(const struct elf_file *file, uint64_t start, uint64_t end)
{
	uint64_t first = UINT64_MAX, last = 0;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		first = MIN(first, segment.p_offset);
		last = MAX(last, segment.p_offset + segment.p_filesz);
	}
	/* Loaders reserve room for the whole file with the rights of its first segment. */
	if (!start)
		return end >= last;
	for (size_t i = 0; i < ARRAY_SIZE(page_sizes); i++) {
		uint64_t mask = page_sizes[i] - 1;

		if (start == (first & ~mask) && end == ((last + mask) & ~mask))
			return true;
	}
	return false;
}

static uint32_t flags_of(const GElf_Sym *symbol)
{
	uint32_t flags = symbol->st_size ? 0 : SYMBOL_UNSIZED;

	if (GELF_ST_BIND(symbol->st_info) == STB_GLOBAL)
		flags |= SYMBOL_GLOBAL;
	if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
		flags |= SYMBOL_WEAK;
	if (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
		flags |= SYMBOL_INDIRECT;
	if (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE)
		flags |= SYMBOL_STUB;
	return flags;
}

static void add_symbol(const struct elf_file *file, struct symbol_table *table,
		       const GElf_Sym *symbol, const char *name, bool thumb)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	uint64_t start = symbol->st_value & ~(uint64_t)thumb;
	GElf_Shdr home;

	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
		return;
	/* Arm marks where code and data alternate with $x, $d and the like. */
	if (!name || !*name || *name == '$')
		return;
	if (!gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &home) ||
	    !(home.sh_flags & SHF_EXECINSTR))
		return;
	symbol_table_add(table, xstrdup(name), start,
			 symbol->st_size ? start + symbol->st_size : home.sh_addr + home.sh_size,
			 flags_of(symbol));
}

void elf_file_read_symbols(const struct elf_file *file, struct symbol_table *table)
{
	Elf_Scn *section = NULL;
	GElf_Ehdr elf_header;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!gelf_getehdr(file->elf, &elf_header))
		return;
	while ((section = elf_nextscn(file->elf, section))) {
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &symbol); i++)
			add_symbol(file, table, &symbol,
				   elf_strptr(file->elf, header.sh_link, symbol.st_name),
				   elf_header.e_machine == EM_ARM);
	}
}

static bool move_to_offset(const struct elf_file *file, struct symbol *symbol)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD ||
		    symbol->start - segment.p_vaddr >= segment.p_filesz)
			continue;
		symbol->start += segment.p_offset - segment.p_vaddr;
		symbol->end += segment.p_offset - segment.p_vaddr;
		return true;
	}
	return false;
}

void elf_file_to_offsets(const struct elf_file *file, struct symbol_table *table)
{
	size_t kept = 0;

	for (size_t i = 0; i < table->count; i++) {
		if (move_to_offset(file, &table->symbols[i]))
			table->symbols[kept++] = table->symbols[i];
		else
			free(table->symbols[i].name);
	}
	table->count = kept;
}
