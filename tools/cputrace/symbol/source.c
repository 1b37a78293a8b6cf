// SPDX-License-Identifier: GPL-2.0
#include "source.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/index.h"

#define NESTING_MAX 256

unsigned int source_detail;

struct unit_range {
	uint64_t start, end;
	Dwarf_Die unit;
};

struct source {
	struct elf_file file, debug;
	Dwarf *dwarf;
	struct unit_range *ranges;	/* by start; clang writes no index of them */
	size_t nr_ranges;
	struct hash_index found;	/* of struct source_frames */
};

/* The inlined calls that hold an address, outermost first. */
struct calls {
	Dwarf_Die list[SOURCE_FRAMES_MAX - 1];
	size_t count;
};

struct place {
	const char *file;		/* or NULL */
	int line;
};

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void index_units(struct source *source)
{
	struct unit_range range;
	Dwarf_CU *unit = NULL;
	Dwarf_Addr base;

	while (!dwarf_get_units(source->dwarf, unit, &unit, NULL, NULL, &range.unit, NULL))
		for (ptrdiff_t at = 0;
		     (at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0;)
			if (range.start)	/* else the linker has dropped that code */
				*APPEND(source->ranges, source->nr_ranges) = range;
	SORT(source->ranges, source->nr_ranges, compare_ranges);
}

struct source *source_open(const struct symbol_search *search, struct elf_file *file,
			   const char *path)
{
	struct source *source = xcalloc(1, sizeof(*source));

	source->file = *file;
	*file = (struct elf_file){ .fd = -1 };
	source->dwarf = dwarf_begin_elf(source->file.elf, DWARF_C_READ, NULL);
	if (!source->dwarf && search_open_debug_file(search, &source->file, path, &source->debug))
		source->dwarf = dwarf_begin_elf(source->debug.elf, DWARF_C_READ, NULL);
	if (!source->dwarf) {
		source_close(source);
		return NULL;
	}
	index_units(source);
	return source;
}

static void free_frames(void *item)
{
	struct source_frames *frames = item;

	for (size_t i = 0; i < frames->count; i++)
		free(frames->symbols[i].name);
	free(frames);
}

void source_close(struct source *source)
{
	if (!source)
		return;
	hash_index_clear(&source->found, free_frames);
	free(source->ranges);
	dwarf_end(source->dwarf);
	elf_file_close(&source->debug);
	elf_file_close(&source->file);
	free(source);
}

static uint64_t address_of(const struct source *source, uint64_t position)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(source->file.elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && position - segment.p_offset < segment.p_filesz)
			return position - segment.p_offset + segment.p_vaddr;
	return 0;
}

static Dwarf_Die *unit_at(const struct source *source, uint64_t address)
{
	struct unit_range *ranges = source->ranges;
	size_t after = PARTITION_POINT(i, 0, source->nr_ranges, ranges[i].start <= address);

	return after && address < ranges[after - 1].end ? &ranges[after - 1].unit : NULL;
}

/*
 * Whether anything inside @parent holds @address. Namespaces and types have no range of their own.
 */
static bool find_calls(Dwarf_Die *parent, uint64_t address, struct calls *calls, int nesting)
{
	Dwarf_Die child;

	if (nesting == NESTING_MAX || dwarf_child(parent, &child))
		return false;
	do {
		int tag = dwarf_tag(&child);

		if (dwarf_haspc(&child, address) > 0) {
			if (tag == DW_TAG_inlined_subroutine &&
			    calls->count < ARRAY_SIZE(calls->list))
				calls->list[calls->count++] = child;
			find_calls(&child, address, calls, nesting + 1);
			return true;
		}
		if ((tag == DW_TAG_namespace || tag == DW_TAG_structure_type) &&
		    find_calls(&child, address, calls, nesting + 1))
			return true;
	} while (!dwarf_siblingof(&child, &child));
	return false;
}

static struct place place_of_code(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	struct place place = {};

	if (line && !dwarf_lineno(line, &place.line))
		place.file = dwarf_linesrc(line, NULL, NULL);
	return place;
}

static struct place place_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return (struct place){};
	return (struct place){ dwarf_filesrc(files, file, NULL, NULL), line };
}

static const char *name_of_call(Dwarf_Die *call)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute)) ?:
	       dwarf_diename(call) ?: "[unknown]";
}

static void add_frame(struct source_frames *frames, const struct symbol *function, Dwarf_Die *call,
		      struct place place)
{
	struct symbol *symbol = &frames->symbols[frames->count++];
	auto_string name = symbol_demangle(call ? name_of_call(call) : function->name);

	*symbol = (struct symbol){
		function->start, function->end, .image = function->image,
		.flags = call ? 0 : function->flags,
	};
	if (source_detail & SOURCE_LINES && place.file && place.line > 0)
		symbol->name = xasprintf("%s (%s%s:%d)", name, call ? "inlined, " : "",
					 basename(place.file), place.line);
	else
		symbol->name = xasprintf("%s%s", name, call ? " (inlined)" : "");
}

static struct source_frames *describe(const struct source *source, const struct symbol *function,
				      uint64_t position)
{
	uint64_t address = address_of(source, position);
	Dwarf_Die *unit = unit_at(source, address);
	struct source_frames *frames;
	struct calls calls = {};
	struct place place = {};

	if (unit) {
		find_calls(unit, address, &calls, 0);
		place = place_of_code(unit, address);
	}
	frames = xcalloc(1, sizeof(*frames) + (calls.count + 1) * sizeof(*frames->symbols));
	frames->position = position;
	while (calls.count--) {
		if (source_detail & SOURCE_INLINE)
			add_frame(frames, function, &calls.list[calls.count], place);
		place = place_of_call(unit, &calls.list[calls.count]);
	}
	add_frame(frames, function, NULL, place);
	return frames;
}

static bool is_at(const void *item, const void *position)
{
	return ((const struct source_frames *)item)->position == *(const uint64_t *)position;
}

const struct source_frames *source_find(struct source *source, const struct symbol *function,
					uint64_t position)
{
	uint64_t hash = hash_number(0, position);
	struct source_frames *frames = hash_index_find(&source->found, hash, is_at, &position);

	if (!frames) {
		frames = describe(source, function, position);
		hash_index_add(&source->found, hash, frames);
	}
	return frames;
}
