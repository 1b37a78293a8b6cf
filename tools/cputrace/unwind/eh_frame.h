/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The entries of a file's .eh_frame. A frame description entry (FDE) covers one function, and
 * refers to a common information entry (CIE) for what many functions share. The bytes are
 * untrusted.
 */
#ifndef CPUTRACE_UNWIND_EH_FRAME_H
#define CPUTRACE_UNWIND_EH_FRAME_H

#include <gelf.h>

#include "reader.h"

/**
 * struct cie - what an FDE's instructions start from
 * @place: where it starts in the section
 * @instructions: run before each FDE's own
 * @code_factor: multiplies each advance
 * @data_factor: multiplies most offsets
 * @return_column: the register that stands for the return address
 * @encoding: of an FDE's addresses
 * @has_extras: each FDE has augmentation data
 * @is_signal: its FDEs are of signal trampolines
 */
struct cie {
	const uint8_t *place;
	struct reader instructions;
	uint64_t code_factor, data_factor, return_column;
	uint8_t encoding;
	bool has_extras, is_signal;
};

/**
 * struct fde - one function
 * @start: its position in the file
 * @end: the position after it
 * @cie: the index of its CIE
 * @instructions: which give its rules
 */
struct fde {
	uint32_t start, end;
	size_t cie;
	struct reader instructions;
};

/**
 * struct eh_frame - the usable entries of one file
 * @fdes: by position. They do not overlap, and lie in executable segments
 * @nr_fdes: the length of @fdes
 * @cies: in the order of their places
 * @nr_cies: the length of @cies
 *
 * The instructions belong to the file's Elf handle, and last as long as that.
 */
struct eh_frame {
	struct fde *fdes;
	size_t nr_fdes;
	struct cie *cies;
	size_t nr_cies;
};

/* Finds no entries unless @elf has 64 bits and is little-endian. Damaged ones are left out. */
void eh_frame_read(struct eh_frame *frame, Elf *elf);
void eh_frame_release(struct eh_frame *frame);
/* The function that holds @position, or NULL. */
const struct fde *eh_frame_find(const struct eh_frame *frame, uint64_t position);

/* Where in the file the @size bytes of code at the virtual @address are. False if they are not. */
bool elf_code_position(Elf *elf, uint64_t address, uint64_t size, uint32_t *position);

#endif
