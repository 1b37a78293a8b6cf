// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target for unwinding. An input that starts as ELF files do goes to the table maker,
 * whose table must pass the module's check, and to the readers of a stripped file's names. Any
 * other goes to that check itself. Each table that passes is then walked, with the input as the
 * stack.
 */
#include <assert.h>

#include "lang/walk.h"
#include "symbol/debugdata.h"
#include "symbol/go.h"
#include "unwind/maker.h"

#define DEPTH	16
#define STARTS	64

static struct cpt_unwind_table table;
static const uint8_t *input;
static size_t input_size;

static enum cpt_machine cpt_walk_machine(const struct cpt_walk *walk)
{
	return table.header.machine;
}

static bool cpt_walk_read(struct cpt_walk *walk, u64 address, u64 *word)
{
	*word = table.header.start + input[address % input_size] * 8;
	return address % 61;
}

static enum cpt_walk_end cpt_walk_find_code(struct cpt_walk *walk, u64 address,
					    struct cpt_code *code)
{
	*code = (struct cpt_code){
		.start = address & ~0xffull, .size = 256, .table = &table, .key_bias = CPT_STEPS,
	};
	return address % 67 ? CPT_END_NONE : CPT_END_BAD_FRAME;
}

static u64 cpt_walk_return_address(struct cpt_walk *walk, u64 word, u64 low, u64 high)
{
	return word;
}

static void walk_table(void)
{
	uint64_t size = (uint64_t)table.header.nr_blocks << CPT_BLOCK_BITS;
	union cpt_step steps[CPT_STEPS] = {};

	for (uint64_t i = 0; i <= STARTS; i++) {
		struct cpt_walk walk = {
			.pc = table.header.start + size * i / STARTS + i % 7 - 1,
			.known = UINT32_MAX, .at_entry = i % 2, .steps = steps,
		};
		unsigned int depth;
		u64 frames[DEPTH];

		for (int reg = 0; reg < CPT_UNWIND_REGS; reg++)
			walk.regs[reg] = 8 * reg * i;
		assert(cpt_walk_stack(&walk, frames, DEPTH, &depth) != CPT_END_NONE);
		assert(depth >= 1 && depth <= DEPTH);
	}
}

static void *make_table(size_t *size)
{
	struct elf_file file = { .fd = -1, .copy = xcopy(input, input_size) };
	struct symbol_table symbols = {};
	void *bytes = NULL;

	elf_version(EV_CURRENT);
	file.elf = elf_memory(file.copy, input_size);
	if (file.elf) {
		bytes = unwind_table_make(file.elf, input_size % 2, size);
		go_read_symbols(&file, &symbols);
		debugdata_read_symbols(&file, &symbols);
	}
	symbol_table_release(&symbols);
	elf_file_close(&file);
	return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	bool is_elf = size > SELFMAG && !memcmp(bytes, ELFMAG, SELFMAG);
	auto_bytes copy = NULL;

	input = bytes;
	input_size = size;
	copy = is_elf ? make_table(&size) : xcopy(bytes, size);
	if (copy && cpt_unwind_table_open(&table, copy, size))
		walk_table();
	else
		assert(!is_elf || !copy);
	return 0;
}
