/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An unwind table says, for each position in a file's code, how to find the caller's frame. The
 * command makes one from .eh_frame, and the module checks it before use.
 *
 * In memory, a header is followed by three arrays:
 *
 *	rules[nr_rules]			each different way to find a caller, once
 *	first_rows[nr_blocks + 1]	for each 256 bytes of code, how many rows start before them
 *	rows[nr_rows]			a rule's index, above the byte of the block where it starts
 *
 * A row holds until the next one starts. Positions are offsets in the file, so a table does not
 * depend on where a process maps it. Registers have their DWARF numbers. The canonical frame
 * address (CFA) is the caller's stack pointer. A change of this layout needs a new version.
 */
#ifndef CPT_UNWIND_TABLE_H
#define CPT_UNWIND_TABLE_H

#include <linux/ioctl.h>

#include "portable.h"

#define CPT_UNWIND_VERSION	1
#define CPT_UNWIND_REGS		32
#define CPT_BLOCK_BITS		8
#define CPT_BLOCK_MASK		((1u << CPT_BLOCK_BITS) - 1)
#define CPT_RULES_MAX		(1u << (32 - CPT_BLOCK_BITS))

enum cpt_machine { CPT_X86_64 = 1, CPT_ARM64 };

enum { CPT_X86_AX = 0, CPT_X86_BX = 3, CPT_X86_BP = 6, CPT_X86_SP = 7 };
enum { CPT_ARM64_FP = 29, CPT_ARM64_LR = 30, CPT_ARM64_SP = 31 };

enum cpt_rule_kind {
	CPT_RULE_NONE,		/* the file says nothing, so frame pointers are tried */
	CPT_RULE_PLAIN,		/* CFA = base + offset */
	CPT_RULE_INDIRECT,	/* CFA = *(base + offset) + addend */
	CPT_RULE_INDEXED,	/* CFA = *(base + offset + 8 * index) + addend */
	CPT_RULE_CLONE,		/* after clone(): plain in the parent, outermost in the child */
	CPT_RULE_SIGNAL,	/* the kernel's signal frame is at the stack pointer */
	CPT_RULE_OUTERMOST,
	CPT_RULE_UNKNOWN,	/* the file says something that a rule cannot */
	CPT_NR_RULE_KINDS
};

/* Where the caller's value of a register is. */
enum cpt_place {
	CPT_PLACE_SAME,		/* still in that register */
	CPT_PLACE_AT_CFA,	/* in memory, at an offset from the CFA */
	CPT_PLACE_AT_FP,	/* in memory, at an offset from the frame pointer */
	CPT_PLACE_REGISTER,	/* in another register, whose number is the offset */
	CPT_PLACE_LOST,
	CPT_NR_PLACES
};

/* The registers that a walk restores. The dynamic linker of x86-64 keeps its frame in rbx. */
enum cpt_saved { CPT_SAVED_PC, CPT_SAVED_FP, CPT_SAVED_BX, CPT_NR_SAVED };

/**
 * struct cpt_unwind_rule - how to find the caller's frame; plain data without padding
 * @kind: an enum cpt_rule_kind, which says what the next four mean
 * @base: a register
 * @index: a register
 * @addend: a few bytes
 * @offset: in bytes
 * @places: an enum cpt_place for each enum cpt_saved
 * @unused: zero
 * @offsets: for each of @places
 */
struct cpt_unwind_rule {
	u8 kind, base, index, addend;
	s32 offset;
	u8 places[CPT_NR_SAVED], unused;
	s32 offsets[CPT_NR_SAVED];
};

/**
 * struct cpt_unwind_header - the start of a table; plain data
 * @version: CPT_UNWIND_VERSION
 * @machine: an enum cpt_machine
 * @start: the position of the first block
 * @nr_rules: at least one, since rule 0 is CPT_RULE_NONE
 * @nr_blocks: 0 for a file without call-frame information
 * @nr_rows: the first, if there are blocks, is at @start
 */
struct cpt_unwind_header {
	u16 version, machine;
	u32 start, nr_rules, nr_blocks, nr_rows;
};

/**
 * struct cpt_unwind_table - a table that has been checked; constant, and borrows its arrays
 * @header: a copy
 * @rules: see above
 * @first_rows: likewise
 * @rows: likewise
 */
struct cpt_unwind_table {
	struct cpt_unwind_header header;
	const struct cpt_unwind_rule *rules;
	const u32 *first_rows, *rows;
};

/**
 * struct cpt_unwind_request - the argument of CPT_IOC_UNWIND_TABLE; plain data
 * @fd: of the file that the table is for, or CPT_UNWIND_VDSO
 * @size: of the table in bytes; 0 asks only for a share in one that the module has
 * @table: its address
 */
struct cpt_unwind_request {
	s32 fd;
	u32 size;
	u64 table;
};

#define CPT_UNWIND_VDSO		(-2)
/* On /dev/cputrace. Gives a new descriptor, which keeps the table in the module until closed. */
#define CPT_IOC_UNWIND_TABLE	_IOW(0xc7, 1, struct cpt_unwind_request)

bool cpt_unwind_table_open(struct cpt_unwind_table *table, const void *bytes, size_t size);

/* The rule at a function's first instruction. */
static inline struct cpt_unwind_rule cpt_entry_rule(enum cpt_machine machine)
{
	bool is_x86 = machine == CPT_X86_64;

	return (struct cpt_unwind_rule){
		.kind = CPT_RULE_PLAIN,
		.base = is_x86 ? CPT_X86_SP : CPT_ARM64_SP,
		.offset = is_x86 ? 8 : 0,
		.places[CPT_SAVED_PC] = is_x86 ? CPT_PLACE_AT_CFA : CPT_PLACE_REGISTER,
		.offsets[CPT_SAVED_PC] = is_x86 ? -8 : CPT_ARM64_LR,
	};
}

/* Never NULL. */
static inline const struct cpt_unwind_rule *cpt_unwind_rule_at(const struct cpt_unwind_table *table,
							       u64 position)
{
	u64 from_start = position - table->header.start, block = from_start >> CPT_BLOCK_BITS;
	size_t low, high;

	if (block >= table->header.nr_blocks)
		return table->rules;
	low = table->first_rows[block];
	high = table->first_rows[block + 1];
	while (low < high) {
		size_t middle = (low + high) / 2;

		if ((u8)table->rows[middle] <= (u8)from_start)
			low = middle + 1;
		else
			high = middle;
	}
	return table->rules + (table->rows[low - 1] >> CPT_BLOCK_BITS);
}

#endif
