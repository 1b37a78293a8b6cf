// SPDX-License-Identifier: GPL-2.0
#include "static_notes.h"

#include <string.h>
#include <unistd.h>

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3

/* The addresses that a note starts with. */
enum { NOTE_SITE, NOTE_BASE, NOTE_SEMAPHORE, NR_ADDRESSES };

static const char semaphore_not_stored[] = {
	"its semaphore is not in the file's data, so the kernel cannot raise it; define it in the section .probes"
};

/* The offset in the file of @address, if a segment with @flag has it there; else 0. */
static uint64_t offset_of(const struct elf_file *file, uint64_t address, unsigned int flag)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & flag &&
		    address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

static bool is_mapped_twice(const struct elf_file *file, uint64_t offset)
{
	uint64_t page = offset & -(uint64_t)getpagesize();
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W &&
		    segment.p_offset + segment.p_filesz - 1 - page < offset - page)
			return true;
	return false;
}

/* A note that is out of step with the code could put a breakpoint inside an instruction. */
static bool is_nop(const struct elf_file *file, uint64_t offset)
{
	GElf_Ehdr header;
	char code[4] = {};

	if (!gelf_getehdr(file->elf, &header) || pread(file->fd, code, sizeof(code), offset) <= 0)
		return false;
	if (header.e_machine == EM_AARCH64)
		return !memcmp(code, "\x1f\x20\x03\xd5", 4);
	return !memcmp(code, "\x90", 1) || !memcmp(code, "\x0f\x1f", 2);
}

/* NULL unless it is one line of text, since names go into commands. */
static const char *take_string(const char **at, const char *end)
{
	const char *string = *at, *nul = memchr(string, '\0', end - string);

	*at = nul ? nul + 1 : end;
	for (const char *c = string; nul && c < nul; c++)
		if ((unsigned char)*c < ' ' || *c == '\x7f')
			return NULL;
	return nul ? string : NULL;
}

/* False for a damaged note, and for one whose code the linker has dropped. */
static bool parse_note(const struct elf_file *file, const char *at, const char *end,
		       struct static_site *site)
{
	size_t width = gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT);
	uint64_t addresses[NR_ADDRESSES] = {}, moved = 0;
	GElf_Shdr base;

	if ((size_t)(end - at) < NR_ADDRESSES * width)
		return false;
	for (int i = 0; i < NR_ADDRESSES; i++, at += width)
		memcpy(&addresses[i], at, width);
	/* Tools that move a linked file leave its notes alone. */
	if (elf_file_section(file, ".stapsdt.base", &base))
		moved = base.sh_addr - addresses[NOTE_BASE];
	*site = (struct static_site){ .address = addresses[NOTE_SITE] + moved };
	site->provider = take_string(&at, end);
	site->name = take_string(&at, end);
	site->operands = take_string(&at, end);
	site->offset = offset_of(file, site->address, PF_X);
	if (!is_nop(file, site->offset))
		site->unfit = "its note points at no nop, so the file is damaged";
	if (addresses[NOTE_SEMAPHORE]) {
		site->semaphore = offset_of(file, addresses[NOTE_SEMAPHORE] + moved, PF_W);
		site->semaphore_is_mapped_twice = is_mapped_twice(file, site->semaphore);
		if (!site->semaphore)
			site->unfit = semaphore_not_stored;
	}
	return site->provider && site->name && site->operands && site->offset;
}

static int compare_places(const void *left, const void *right)
{
	const struct static_site *a = left, *b = right;

	return strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name) ?:
	       COMPARE(a->offset, b->offset);
}

static int compare_operands(const void *left, const void *right)
{
	const struct static_site *a = left, *b = right;

	return strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name) ?:
	       strcmp(a->operands, b->operands) ?: COMPARE(a->offset, b->offset);
}

struct static_site *static_sites_read(const struct elf_file *file, size_t *count)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, ".note.stapsdt", &header), NULL);
	struct static_site *sites = NULL, site;
	size_t found = 0, owner, body;
	GElf_Nhdr note;

	for (size_t at = 0; data && data->d_buf &&
	     (at = gelf_getnote(data, at, &note, &owner, &body));) {
		const char *bytes = data->d_buf;

		if (note.n_type == NOTE_TYPE && note.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp(bytes + owner, NOTE_OWNER, sizeof(NOTE_OWNER)) &&
		    parse_note(file, bytes + body, bytes + body + note.n_descsz, &site))
			*APPEND(sites, found) = site;
	}
	/* A linker that folds equal functions keeps the notes of them all. */
	SORT(sites, found, compare_places);
	*count = 0;
	for (size_t i = 0; i < found; i++)
		if (!*count || compare_places(&sites[*count - 1], &sites[i]))
			sites[(*count)++] = sites[i];
	SORT(sites, *count, compare_operands);
	return sites;
}
