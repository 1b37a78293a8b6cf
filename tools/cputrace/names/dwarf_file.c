// SPDX-License-Identifier: GPL-2.0
#include "dwarf_file.h"

#include <string.h>

#include "symbol/search.h"

/* A search for the definition of a type. */
struct definition {
	int tag;
	char *name;
	const char *outer;	/* its namespace or class, "" for neither; or NULL for any */
	Dwarf_Die found;
	bool is_found, is_ambiguous;
};

struct function_search {
	Dwarf_Addr address;
	Dwarf_Die *found;
};

bool die_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

bool die_flag(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	bool flag;

	return !dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) && flag;
}

bool die_number(Dwarf_Die *die, unsigned int name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), number);
}

bool die_is_transparent_union(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_union_type && dwarf_bytesize(type) == sizeof(uint64_t) &&
	       !dwarf_haschildren(type);
}

bool die_is_stored(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_inheritance ||
	       (dwarf_tag(die) == DW_TAG_member && !die_flag(die, DW_AT_declaration));
}

static bool byte_offset(Dwarf_Die *member, Dwarf_Word *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(member, DW_AT_data_member_location, &attribute) ||
	    !dwarf_formudata(&attribute, offset))
		return true;
	if (dwarf_getlocation(&attribute, &steps, &count) || count != 1 ||
	    steps->atom != DW_OP_plus_uconst)
		return false;
	*offset = steps->number;
	return true;
}

bool die_bit_offset(Dwarf_Die *member, Dwarf_Word *offset)
{
	Dwarf_Word from_top, size;
	Dwarf_Die type;

	if (die_number(member, DW_AT_data_bit_offset, offset))
		return true;
	if (!byte_offset(member, offset))
		return false;
	*offset *= 8;
	if (!die_number(member, DW_AT_bit_offset, &from_top))
		return true;
	/* The older form counts from the highest bit of the number that holds a bit field. */
	if (!die_number(member, DW_AT_byte_size, &size) &&
	    (!die_type(member, &type) || dwarf_aggregate_size(&type, &size)))
		return false;
	*offset += 8 * size - from_top - dwarf_bitsize(member);
	return true;
}

bool die_count(Dwarf_Die *subrange, Dwarf_Word *count)
{
	*count = 0;
	if (dwarf_hasattr(subrange, DW_AT_count))
		return die_number(subrange, DW_AT_count, count);
	if (!dwarf_hasattr(subrange, DW_AT_upper_bound))
		return true;
	if (!die_number(subrange, DW_AT_upper_bound, count))
		return false;
	++*count;
	return true;
}

struct dwarf_file *dwarf_file_open(const char *path)
{
	struct dwarf_file *file = xcalloc(1, sizeof(*file));
	GElf_Ehdr header;

	file->path = xstrdup(path);
	if (!elf_file_open(&file->file, path) || !gelf_getehdr(file->file.elf, &header))
		return file;
	file->machine = header.e_ident[EI_CLASS] == ELFCLASS64 ? header.e_machine : EM_NONE;
	if (search_open_debug_file(&(struct symbol_search){}, &file->file, path, &file->debug))
		file->dwarf = dwarf_begin(file->debug.fd, DWARF_C_READ);
	file->dwarf = file->dwarf ?: dwarf_begin(file->file.fd, DWARF_C_READ);
	return file;
}

static void free_definition(void *definition)
{
	free(((struct definition *)definition)->name);
	free(definition);
}

void dwarf_file_close(struct dwarf_file *file)
{
	hash_index_clear(&file->definitions, free_definition);
	dwarf_end(file->dwarf);
	elf_file_close(&file->debug);
	elf_file_close(&file->file);
	free(file->path);
	free(file);
}

/* With -gsplit-dwarf, a unit's entries are in another file, and it keeps only its addresses. */
static bool next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *top, Dwarf_Die *contents)
{
	uint8_t type;

	if (!dwarf || dwarf_get_units(dwarf, *unit, unit, NULL, &type, top, contents))
		return false;
	if (type != DW_UT_skeleton || !contents->addr)
		*contents = *top;
	return true;
}

static int try_function(Dwarf_Die *function, void *data)
{
	struct function_search *search = data;

	if (dwarf_haspc(function, search->address) != 1)
		return DWARF_CB_OK;
	*search->found = *function;
	return DWARF_CB_ABORT;
}

bool dwarf_file_function(const struct dwarf_file *file, uint64_t offset, Dwarf_Die *function,
			 Dwarf_Addr *address)
{
	struct function_search search = { .found = function };
	Dwarf_Die top, contents;
	Dwarf_CU *unit = NULL;
	GElf_Phdr segment;

	for (int i = 0; file->dwarf && gelf_getphdr(file->file.elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			search.address = offset - segment.p_offset + segment.p_vaddr;
	*address = search.address;
	/* Not every compiler writes the index of units by address. */
	while (search.address && next_unit(file->dwarf, &unit, &top, &contents))
		if (dwarf_haspc(&top, search.address) == 1 &&
		    dwarf_getfuncs(&contents, try_function, &search, 0) > 0)
			return true;
	return false;
}

static int tag_of(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_class_type ? DW_TAG_structure_type : dwarf_tag(die);
}

static const char *outer_name(Dwarf_Die *die)
{
	Dwarf_Die *scopes AUTO_FREE = NULL;

	/* The last scope is the unit. */
	return dwarf_getscopes_die(die, &scopes) > 2 ? dwarf_diename(&scopes[1]) ?: "" : "";
}

/* Copies of one definition, from one header, have the same size and line. */
static bool is_same_definition(Dwarf_Die *a, Dwarf_Die *b)
{
	int line_of_a = 0, line_of_b = 0;

	dwarf_decl_line(a, &line_of_a);
	dwarf_decl_line(b, &line_of_b);
	return line_of_a == line_of_b && dwarf_bytesize(a) == dwarf_bytesize(b);
}

/* A class that is defined apart from its declaration belongs where that is. */
static bool is_wanted(const struct definition *wanted, Dwarf_Die *die, const char *outer)
{
	Dwarf_Attribute attribute;
	Dwarf_Die declaration;

	if (dwarf_hasattr(die, DW_AT_declaration) || strcmp(dwarf_diename(die) ?: "", wanted->name))
		return false;
	if (dwarf_formref_die(dwarf_attr(die, DW_AT_specification, &attribute), &declaration))
		outer = outer_name(&declaration);
	return !wanted->outer || !strcmp(wanted->outer, outer);
}

static void search_below(struct definition *wanted, Dwarf_Die *parent, int depth)
{
	const char *outer = depth ? dwarf_diename(parent) ?: "" : "";

	for_each_child(die, parent) {
		int tag = tag_of(die);

		if (tag == wanted->tag && is_wanted(wanted, die, outer)) {
			wanted->is_ambiguous |= wanted->is_found &&
						!is_same_definition(&wanted->found, die);
			wanted->found = *die;
			wanted->is_found = true;
		}
		if ((tag == DW_TAG_namespace || tag == DW_TAG_structure_type) &&
		    depth < DWARF_DEPTH_MAX)
			search_below(wanted, die, depth + 1);
	}
}

static bool is_same_search(const void *item, const void *other)
{
	const struct definition *a = item, *b = other;

	return a->tag == b->tag && !strcmp(a->name, b->name) &&
	       (a->outer && b->outer ? !strcmp(a->outer, b->outer) : a->outer == b->outer);
}

/* Distributions move the types that several files share into one more file. */
static bool search_file(struct dwarf_file *file, struct definition wanted, Dwarf_Die *type)
{
	uint64_t hash = hash_text(0, wanted.name);
	struct definition *known = hash_index_find(&file->definitions, hash, is_same_search,
						   &wanted);

	for (int shared = 0; !known && shared <= 1; shared++) {
		Dwarf *dwarf = shared ? dwarf_getalt(file->dwarf) : file->dwarf;
		Dwarf_Die top, contents;

		for (Dwarf_CU *unit = NULL; next_unit(dwarf, &unit, &top, &contents);)
			search_below(&wanted, &contents, 0);
	}
	if (!known) {
		wanted.name = xstrdup(wanted.name);
		known = xcopy(&wanted, sizeof(wanted));
		hash_index_add(&file->definitions, hash, known);
	}
	if (!known->is_found || known->is_ambiguous)
		return false;
	*type = known->found;
	return true;
}

bool dwarf_file_type(struct dwarf_file *file, Dwarf_Die *near, int tag, const char *name,
		     Dwarf_Die *type)
{
	struct definition wanted = { .tag = tag, .name = (char *)name };
	Dwarf_Die top;

	if (near->addr && dwarf_diecu(near, &top, NULL, NULL))
		search_below(&wanted, &top, 0);
	*type = wanted.found;
	return wanted.is_found ? !wanted.is_ambiguous : search_file(file, wanted, type);
}

bool dwarf_file_define(struct dwarf_file *file, Dwarf_Die *type)
{
	struct definition wanted = { .tag = tag_of(type), .name = (char *)dwarf_diename(type) };
	Dwarf_Attribute attribute;

	if (dwarf_attr(type, DW_AT_signature, &attribute))
		return dwarf_formref_die(&attribute, type);
	if (!dwarf_hasattr(type, DW_AT_declaration))
		return true;
	wanted.outer = outer_name(type);
	return wanted.name && search_file(file, wanted, type);
}
