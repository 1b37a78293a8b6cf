// SPDX-License-Identifier: GPL-2.0
/*
 * Neither DWARF nor the calling convention is enough alone. In code that is not optimised,
 * DWARF gives the places where the function later stores its arguments; and an optimiser may
 * give a function a convention of its own. So the convention places each argument, and
 * DWARF checks that: where they disagree, only the registers that DWARF names are believed.
 */
#include "arguments.h"
#include "passing.h"

#define VECTOR_REGISTERS 8

static const char is_float[] = "is passed in a floating-point register, which a probe cannot read";
static const char is_empty[] = "is empty";
static const char is_unplaced[] = {
	"is in no known place: the function may not follow the calling convention, or has a type whose passing DWARF does not show"
};

/* The argument registers by DWARF's numbers, and the bytes below the first stacked argument. */
struct convention {
	unsigned int registers[8], nr_registers, stack_start;
};

static const struct convention x86_convention = { { 5, 4, 1, 2, 8, 9 }, 6, 8 };
static const struct convention arm64_convention = { { 0, 1, 2, 3, 4, 5, 6, 7 }, 8, 0 };

/* What the arguments so far have taken. */
struct allocation {
	const struct convention *convention;
	unsigned int integers, floats;
	uint64_t stack;
	bool is_lost;
};

/* What DWARF says of one parameter at the function's first instruction. */
struct location {
	bool is_missing, is_list;
	bool on_stack;
	unsigned int number;		/* N of the $argN that holds it, or 0 */
	uint64_t stack_offset;
};

const char *arguments_stack_operands(const struct dwarf_file *file)
{
	if (file->machine == EM_X86_64)
		return "u64@r5,u64@r4,u64@r1,u64@r2,u64@r8,u64@r9,?,?,?,?,?,u64@r7";
	return "u64@r0,u64@r1,u64@r2,u64@r3,u64@r4,u64@r5,u64@r6,u64@r7,?,?,?,u64@r31";
}

static void allocate(struct allocation *taken, const struct passing *passing,
		     struct argument *argument)
{
	const struct convention *convention = taken->convention;

	argument->is_by_reference = passing->kind == PASSED_BY_REFERENCE;
	argument->is_float = passing->is_float;
	taken->is_lost |= passing->kind == PASSED_UNKNOWN;
	if (taken->is_lost) {
		argument->unfit = is_unplaced;
	} else if (passing->kind != PASSED_ON_STACK &&
		   taken->integers + passing->nr_integers <= convention->nr_registers &&
		   taken->floats + passing->nr_floats <= VECTOR_REGISTERS) {
		if (passing->is_integer[0])
			argument->first = taken->integers + 1;
		else
			argument->unfit = passing->nr_floats ? is_float : is_empty;
		if (passing->is_integer[0] && passing->is_integer[1])
			argument->second = taken->integers + 2;
		taken->integers += passing->nr_integers;
		taken->floats += passing->nr_floats;
	} else {
		/* On x86-64, later and smaller arguments still get the registers that are left. */
		if (convention == &arm64_convention && passing->nr_floats)
			taken->floats = VECTOR_REGISTERS;
		else if (convention == &arm64_convention)
			taken->integers = convention->nr_registers;
		taken->stack += -taken->stack % passing->alignment;
		argument->stack_offset = convention->stack_start + taken->stack;
		taken->stack += passing->size;
	}
}

/* On x86-64, the address for a large result is a hidden first argument, and is returned. */
static void place_result(struct allocation *taken, struct dwarf_file *file, struct argument *result)
{
	struct passing passing = passing_of(file, &result->die);
	bool is_x86 = taken->convention == &x86_convention;

	result->first = 1;
	result->is_float = passing.is_float;
	if (passing.kind == PASSED_UNKNOWN) {
		result->unfit = is_unplaced;
		taken->is_lost |= is_x86;
	} else if (passing.is_float || (passing.nr_floats && !passing.is_integer[0])) {
		result->unfit = is_float;
	} else if (passing.kind != PASSED_IN_REGISTERS) {
		result->is_by_reference = true;
		result->unfit = is_x86 ? NULL : "is returned in memory whose address is not kept";
		taken->integers += is_x86;
	} else if (!passing.nr_integers) {
		result->unfit = "is void";
	}
}

static bool counts_from_call(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	return !dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &attribute), &steps,
				  &count) && count == 1 && steps->atom == DW_OP_call_frame_cfa;
}

/*
 * A first statement that needs no code can move a parameter. GCC then lists the
 * place that it came in before the other, with an empty range.
 */
static bool first_location(Dwarf_Attribute *attribute, Dwarf_Addr address, Dwarf_Op **steps,
			   size_t *count)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(attribute, at, &base, &start, &end, steps, count)) > 0;)
		if (start == address || (start < address && address < end))
			return true;
	return false;
}

static struct location locate(const struct convention *convention, Dwarf_Die *function,
			      Dwarf_Die *parameter, Dwarf_Addr address)
{
	struct location location = {};
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	location.is_missing = !dwarf_attr(parameter, DW_AT_location, &attribute);
	if (location.is_missing)
		return location;
	location.is_list = dwarf_getlocation(&attribute, &steps, &count);
	if (!first_location(&attribute, address, &steps, &count) || count != 1)
		return location;
	for (unsigned int i = 0; i < convention->nr_registers; i++)
		if (steps->atom == DW_OP_reg0 + convention->registers[i])
			location.number = i + 1;
	location.on_stack = steps->atom == DW_OP_fbreg && (int64_t)steps->number >= 0 &&
			    counts_from_call(function);
	location.stack_offset = convention->stack_start + steps->number;
	return location;
}

static bool contradicts(const struct location *location, const struct argument *argument)
{
	if (argument->unfit == is_unplaced || argument->unfit == is_empty)
		return false;
	if (location->on_stack)
		return location->stack_offset != argument->stack_offset || argument->first ||
		       argument->unfit;
	return location->number && location->number != argument->first;
}

static bool is_written_parameter(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_formal_parameter && !die_flag(die, DW_AT_artificial);
}

static bool origin_of(Dwarf_Die *die, Dwarf_Die *origin)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), origin);
}

/* The code of a function that is also inlined may list its parameters in part, or in any order. */
static bool lists_all_in_order(struct arguments *found)
{
	Dwarf_Die declared, origin;
	size_t next = 0;

	for_each_child(child, &found->function)
		if (dwarf_tag(child) == DW_TAG_GNU_formal_parameter_pack)
			return false;
	if (!origin_of(&found->function, &declared))
		return true;
	for_each_child(parameter, &declared) {
		if (!is_written_parameter(parameter))
			continue;
		while (next < found->count && !is_written_parameter(&found->items[next].die))
			next++;
		if (next == found->count || !origin_of(&found->items[next++].die, &origin) ||
		    origin.addr != parameter->addr)
			return false;
	}
	return true;
}

static bool follows_convention(Dwarf_Die *function)
{
	static const int languages[] = {
		DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11, DW_LANG_C_plus_plus,
		DW_LANG_C_plus_plus_03, DW_LANG_C_plus_plus_11, DW_LANG_C_plus_plus_14,
		0x2a, 0x2b, 0x2c,	/* C++17, C++20 and C17, which libdw may not name yet */
	};
	Dwarf_Word convention = DW_CC_normal;
	Dwarf_Die top;

	die_number(function, DW_AT_calling_convention, &convention);
	if (convention != DW_CC_normal || !dwarf_diecu(function, &top, NULL, NULL))
		return false;
	for_each_item(language, languages, ARRAY_SIZE(languages))
		if (dwarf_srclang(&top) == *language)
			return true;
	return false;
}

static void check_places(struct arguments *found, const struct convention *convention,
			 Dwarf_Addr address, bool is_optimised)
{
	struct location *locations AUTO_FREE = xcalloc(found->count + 1, sizeof(*locations));
	unsigned int users[ARRAY_SIZE(convention->registers) + 1] = {};
	bool is_contradicted = false;

	for (size_t i = 0; i < found->count; i++) {
		locations[i] = locate(convention, &found->function, &found->items[i].die, address);
		users[locations[i].number]++;
		is_contradicted |= contradicts(&locations[i], &found->items[i]);
		is_optimised |= locations[i].is_list || locations[i].is_missing;
	}
	for (size_t i = 0; i < found->count; i++) {
		struct argument *argument = &found->items[i];

		if (locations[i].is_missing) {
			argument->unfit = "is optimised out, says DWARF, so it may not be passed";
		} else if (!is_contradicted && argument->unfit != is_unplaced) {
			continue;
		} else if (is_optimised && locations[i].number && users[locations[i].number] == 1 &&
			   !argument->is_by_reference) {
			argument->first = locations[i].number;
			argument->second = 0;
			argument->unfit = NULL;
		} else {
			argument->unfit = argument->is_float ? is_float : is_unplaced;
		}
	}
}

bool arguments_find(struct arguments *found, struct dwarf_file *file, uint64_t offset,
		    bool is_as_declared)
{
	struct allocation taken = {
		.convention = file->machine == EM_X86_64 ? &x86_convention : &arm64_convention,
	};
	Dwarf_Addr address;

	*found = (struct arguments){};
	if ((file->machine != EM_X86_64 && file->machine != EM_AARCH64) ||
	    !dwarf_file_function(file, offset, &found->function, &address))
		return false;
	for_each_child(child, &found->function)
		if (dwarf_tag(child) == DW_TAG_formal_parameter)
			*APPEND(found->items, found->count) = (struct argument){
				.die = *child, .name = dwarf_diename(child) ?: "",
			};
	found->result = (struct argument){ .die = found->function, .name = "retval" };
	place_result(&taken, file, &found->result);
	if (!is_as_declared || !follows_convention(&found->function)) {
		found->result.unfit = is_unplaced;
		taken.is_lost = true;
	}
	taken.is_lost |= !lists_all_in_order(found);
	for_each_item(argument, found->items, found->count) {
		struct passing passing = passing_of(file, &argument->die);

		allocate(&taken, &passing, argument);
	}
	check_places(found, taken.convention, address, !is_as_declared);
	return true;
}
