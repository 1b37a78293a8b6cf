// SPDX-License-Identifier: GPL-2.0
/* Both conventions sort a structure by the numbers and pointers that it is made of. */
#include "passing.h"

#include <string.h>

#define WORD 8
/* Beyond this size, no element of an array can change how a structure is passed. */
#define SCANNED_SIZE 64
#define STEPS_MAX 100000
/* Up to so many floats of one size go in arm64's vector registers. */
#define ARM64_FLOATS_MAX 4

/* What a type is made of. */
struct scan {
	struct dwarf_file *file;
	unsigned int steps;
	bool has_integer[2], has_float[2];	/* in its first and its second word */
	bool has_any_integer, has_mixed_floats;
	unsigned int float_size, widest;
	bool is_misaligned, is_unknown;
	bool needs_address;			/* C++ may not copy it bit by bit */
};

static void scan_type(struct scan *scan, Dwarf_Die *die, uint64_t offset, int depth);

static void note_scalar(struct scan *scan, uint64_t offset, uint64_t size, bool is_float)
{
	for (uint64_t word = offset / WORD; word < 2 && word * WORD < offset + size; word++)
		(is_float ? scan->has_float : scan->has_integer)[word] = true;
	scan->has_any_integer |= !is_float;
	scan->has_mixed_floats |= is_float && scan->float_size && scan->float_size != size;
	if (is_float)
		scan->float_size = size;
}

static void scan_number(struct scan *scan, Dwarf_Die *type, uint64_t offset)
{
	Dwarf_Word size = WORD, encoding = 0;
	bool is_complex;

	die_number(type, DW_AT_byte_size, &size);
	die_number(type, DW_AT_encoding, &encoding);
	is_complex = encoding == DW_ATE_complex_float;
	size >>= is_complex;
	if (!size || size > 2 * WORD || encoding == DW_ATE_decimal_float ||
	    encoding >= DW_ATE_lo_user) {
		scan->is_unknown = true;
		return;
	}
	scan->is_misaligned |= offset % size;
	scan->widest = size > scan->widest ? size : scan->widest;
	for (int part = 0; part <= is_complex; part++)
		note_scalar(scan, offset + part * size, size,
			    is_complex || encoding == DW_ATE_float);
}

/* Whether @method has, besides "this", one parameter, which is a reference to its own class. */
static bool takes_own_class(Dwarf_Die *method, const char *class)
{
	unsigned int count = 0;
	bool is_own = false;
	Dwarf_Die type;

	for_each_child(parameter, method) {
		if (dwarf_tag(parameter) != DW_TAG_formal_parameter ||
		    die_flag(parameter, DW_AT_artificial) || count++)
			continue;
		is_own = die_type(parameter, &type) && !dwarf_peel_type(&type, &type) &&
			 (dwarf_tag(&type) == DW_TAG_reference_type ||
			  dwarf_tag(&type) == DW_TAG_rvalue_reference_type) &&
			 die_type(&type, &type) && !dwarf_peel_type(&type, &type) &&
			 !strcmp(dwarf_diename(&type) ?: "", class);
	}
	return is_own && count == 1;
}

/* A destructor, or a constructor that copies or moves, which the programmer wrote. */
static void scan_method(struct scan *scan, Dwarf_Die *method, const char *class)
{
	const char *name = dwarf_diename(method) ?: "";
	size_t length = strcspn(class, "<");
	Dwarf_Word defaulted = 0;

	die_number(method, DW_AT_defaulted, &defaulted);
	if (die_flag(method, DW_AT_artificial) || defaulted == DW_DEFAULTED_in_class)
		return;
	if (*name != '~' && (strncmp(name, class, length) || strlen(name) != length ||
			     !takes_own_class(method, class)))
		return;
	if (die_flag(method, DW_AT_deleted))
		scan->is_unknown = true;
	else
		scan->needs_address = true;
}

/* Clang says how a class is passed. With GCC, its methods and members have to tell. */
static void scan_structure(struct scan *scan, Dwarf_Die *type, uint64_t offset, int depth)
{
	Dwarf_Word convention = 0, alignment = 0;

	die_number(type, DW_AT_calling_convention, &convention);
	die_number(type, DW_AT_alignment, &alignment);
	scan->needs_address |= convention == DW_CC_pass_by_reference;
	scan->is_unknown |= alignment > WORD;
	for_each_child(child, type) {
		Dwarf_Word bit = 0, bits, virtuality = 0;

		die_number(child, DW_AT_virtuality, &virtuality);
		scan->needs_address |= virtuality;
		if (dwarf_tag(child) == DW_TAG_subprogram && !convention)
			scan_method(scan, child, dwarf_diename(type) ?: "");
		if (!die_is_stored(child))
			continue;
		scan->is_unknown |= !die_bit_offset(child, &bit) ||
				    (die_number(child, DW_AT_alignment, &alignment) &&
				     alignment > WORD);
		if (die_number(child, DW_AT_bit_size, &bits))
			note_scalar(scan, offset + bit / 8, (bit % 8 + bits + 7) / 8, false);
		else
			scan_type(scan, child, offset + bit / 8, depth + 1);
	}
}

static void scan_array(struct scan *scan, Dwarf_Die *type, uint64_t offset, int depth)
{
	Dwarf_Word count = 1, length, size;
	Dwarf_Die element;

	for_each_child(range, type) {
		scan->is_unknown |= !die_count(range, &length);
		count *= length;
	}
	if (die_flag(type, DW_AT_GNU_vector) || !die_type(type, &element) ||
	    dwarf_aggregate_size(&element, &size) || !size) {
		scan->is_unknown = true;
		return;
	}
	for (uint64_t i = 0; i < count && i * size < SCANNED_SIZE; i++)
		scan_type(scan, type, offset + i * size, depth + 1);
}

/* Gives the type of @die without typedefs and qualifiers, and with its members. */
static bool plain_type(struct dwarf_file *file, Dwarf_Die *die, Dwarf_Die *type)
{
	return die_type(die, type) && !dwarf_peel_type(type, type) && dwarf_file_define(file, type);
}

static bool is_structure(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type ||
	       dwarf_tag(type) == DW_TAG_union_type;
}

/* Notes what the type of @die is made of, as it lies at @offset. */
static void scan_type(struct scan *scan, Dwarf_Die *die, uint64_t offset, int depth)
{
	Dwarf_Die type;

	if (depth > DWARF_DEPTH_MAX || ++scan->steps > STEPS_MAX ||
	    !plain_type(scan->file, die, &type)) {
		scan->is_unknown = true;
		return;
	}
	switch (dwarf_tag(&type)) {
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		scan_number(scan, &type, offset);
		break;
	case DW_TAG_array_type:
		scan_array(scan, &type, offset, depth);
		break;
	default:
		if (die_is_transparent_union(&type))
			scan_number(scan, &type, offset);
		else if (is_structure(&type))
			scan_structure(scan, &type, offset, depth);
		else
			scan->is_unknown = true;
	}
}

static enum passing_kind sort_for_x86(const struct scan *scan, Dwarf_Die *type,
				      struct passing *passing)
{
	if (scan->widest > WORD)
		return !strcmp(dwarf_diename(type) ?: "", "long double") ? PASSED_ON_STACK :
									   PASSED_UNKNOWN;
	if (passing->size > 2 * WORD || scan->is_misaligned)
		return PASSED_ON_STACK;
	/* An empty class takes nothing. */
	if (!scan->has_any_integer && !scan->float_size)
		return passing->size <= 1 ? PASSED_IN_REGISTERS : PASSED_UNKNOWN;
	for (uint64_t word = 0; word * WORD < passing->size; word++) {
		if (!scan->has_integer[word] && !scan->has_float[word])
			return PASSED_UNKNOWN;
		passing->is_integer[word] = scan->has_integer[word];
		passing->nr_integers += scan->has_integer[word];
		passing->nr_floats += !scan->has_integer[word];
	}
	return PASSED_IN_REGISTERS;
}

static enum passing_kind sort_for_arm64(const struct scan *scan, struct passing *passing)
{
	if (scan->float_size && !scan->has_any_integer && !scan->has_mixed_floats &&
	    passing->size <= (uint64_t)ARM64_FLOATS_MAX * scan->float_size) {
		passing->nr_floats = passing->size / scan->float_size;
		return PASSED_IN_REGISTERS;
	}
	if (passing->size > 2 * WORD)
		return PASSED_BY_REFERENCE;
	if (scan->widest > WORD || (!scan->has_any_integer && !scan->float_size))
		return PASSED_UNKNOWN;
	passing->nr_integers = (passing->size + WORD - 1) / WORD;
	passing->is_integer[0] = true;
	passing->is_integer[1] = passing->nr_integers > 1;
	return PASSED_IN_REGISTERS;
}

struct passing passing_of(struct dwarf_file *file, Dwarf_Die *die)
{
	struct passing passing = { .size = WORD };
	struct scan scan = { .file = file };
	Dwarf_Die type;

	if (!die_type(die, &type) || dwarf_peel_type(&type, &type) == 1)
		return (struct passing){ .kind = PASSED_IN_REGISTERS };
	if (!plain_type(file, die, &type))
		return passing;
	scan_type(&scan, die, 0, 0);
	die_number(&type, DW_AT_byte_size, &passing.size);
	passing.alignment = scan.widest > WORD ? 2 * WORD : WORD;
	passing.is_float = scan.float_size && !is_structure(&type);
	if (scan.needs_address)
		passing.kind = PASSED_BY_REFERENCE;
	else if (!scan.is_unknown && file->machine == EM_X86_64)
		passing.kind = sort_for_x86(&scan, &type, &passing);
	else if (!scan.is_unknown && file->machine == EM_AARCH64)
		passing.kind = sort_for_arm64(&scan, &passing);
	if (passing.kind == PASSED_BY_REFERENCE)
		return (struct passing){ passing.kind, WORD, WORD, 1, .is_integer = { true } };
	return passing;
}
