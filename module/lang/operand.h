/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The grammar of operands=, which says where each site of a probe in a program has $argN.
 * Sites are separated by slashes, and their operands by commas. Builds in user space too.
 */
#ifndef CPT_OPERAND_H
#define CPT_OPERAND_H

#include "bounds.h"
#include "lex.h"

/* Registers have DWARF's numbers, which on both architectures are below these. */
enum { CPT_REGISTER_PC = 32, CPT_REGISTER_NONE };

/**
 * struct cpt_operand - one argument at one site: @base + @index * @scale + @offset; plain data
 * @offset: a constant
 * @base: a register, or CPT_REGISTER_NONE
 * @index: likewise
 * @scale: 1, 2, 4 or 8
 * @size: in bytes; 0 if the site does not have the argument
 * @is_signed: how it is widened to 8 bytes
 * @in_memory: the sum is its address
 * @is_high_byte: the sum is shifted down by 8 bits, as for x86's %ah
 */
struct cpt_operand {
	u64 offset;
	u8 base, index, scale, size;
	bool is_signed, in_memory, is_high_byte;
};

int cpt_operands_take(struct cpt_span *sites, struct cpt_operand operands[CPT_ARGS_MAX],
		      struct cpt_error *error);

#endif
