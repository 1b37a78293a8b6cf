// SPDX-License-Identifier: GPL-2.0
#include "inlined.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbol/search.h"

struct search {
	Dwarf_Addr address;
	Dwarf_Die function;
	unsigned int count;
};

static Dwarf_Addr address_of(const struct elf_file *file, uint64_t offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			return offset - segment.p_offset + segment.p_vaddr;
	return 0;
}

/* Compilers split a function and then inline its later part again, which is no call. */
static int count_instance(Dwarf_Die *instance, void *data)
{
	struct search *search = data;
	Dwarf_Addr base, start, end;

	if (dwarf_ranges(instance, 0, &base, &start, &end) > 0 &&
	    dwarf_haspc(&search->function, start) != 1)
		search->count++;
	return DWARF_CB_OK;
}

/* A function that is also inlined refers to one description, which all its instances share. */
static int try_function(Dwarf_Die *function, void *data)
{
	struct search *search = data;
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	if (dwarf_haspc(function, search->address) != 1)
		return DWARF_CB_OK;
	search->function = *function;
	if (dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin))
		dwarf_func_inline_instances(&origin, count_instance, search);
	return DWARF_CB_ABORT;
}

static unsigned int count_in(int fd, Dwarf_Addr address)
{
	struct search search = { .address = address };
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
	Dwarf_CU *unit = NULL;
	Dwarf_Die top;

	/* Not every compiler writes the index of units by address. */
	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL)) {
		if (dwarf_haspc(&top, address) == 1) {
			dwarf_getfuncs(&top, try_function, &search, 0);
			break;
		}
	}
	dwarf_end(dwarf);
	return search.count;
}

unsigned int count_inlined_calls(const struct elf_file *file, const char *path, uint64_t offset)
{
	auto_elf_file debug = {};
	bool separate = search_open_debug_file(&(struct symbol_search){}, file, path, &debug);

	return count_in(separate ? debug.fd : file->fd, address_of(file, offset));
}
