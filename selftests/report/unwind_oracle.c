// SPDX-License-Identifier: GPL-2.0
/*
 * The table maker and the walker against libdw, on Debian's own files for both machines.
 *
 * Both unwind from the same seeded registers, in a made-up memory whose every word is the address
 * of some code in the file. Each walk thus visits rules at random, and a register that is restored
 * wrongly changes all later frames. Every row of a table also starts one walk, and ends another.
 */
#include <elfutils/libdwfl.h>
#include <glob.h>
#include <time.h>

#include "base/index.h"
#include "lang/walk.h"
#include "symbol/elf_file.h"
#include "unwind/eh_frame.h"
#include "unwind/maker.h"

/* After the command's headers, whose ARRAY_SIZE it then leaves alone. */
#include <kselftest.h>

#define DEPTH		6
#define STARTS_MAX	20000
#define X86_REGS	16

static const char *const patterns[] = {
	"/lib/x86_64-linux-gnu/libc.so.6", "/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2",
	"/usr/bin/python3", "/usr/lib/x86_64-linux-gnu/libcrypto.so.3",
	"/usr/lib/gcc/x86_64-linux-gnu/*/cc1plus", "/usr/aarch64-linux-gnu/lib/libc.so.6",
};

/* One file, which is taken to be mapped at the addresses that it was linked for. */
static struct {
	struct elf_file file;
	struct cpt_unwind_table table;
	struct eh_frame functions;
	uint64_t bias, seed;
	GElf_Shdr plt;
	bool restored_bx, is_one_range;
	Dwfl *dwfl;
	Dwarf_CFI *cfi;
	struct cpt_walk start;
	union cpt_step steps[CPT_STEPS];
	u64 theirs[DEPTH];
	unsigned int nr_theirs;
} subject;

static u64 word_at(u64 address)
{
	uint64_t hash = hash_number(subject.seed, address);
	const struct fde *fde = &subject.functions.fdes[hash % subject.functions.nr_fdes];

	return subject.bias + fde->start + 1 + (hash >> 32) % (fde->end - fde->start);
}

static enum cpt_machine cpt_walk_machine(const struct cpt_walk *walk)
{
	return subject.table.header.machine;
}

static bool cpt_walk_read(struct cpt_walk *walk, u64 address, u64 *word)
{
	*word = word_at(address);
	return true;
}

/*
 * The comparison ends where libdw has no entry, since each side then guesses in its own way. It
 * also ends at a caller that is in the PLT, where none can be, or needs an rbx that its callee left
 * alone, which libdw forgets.
 */
static enum cpt_walk_end cpt_walk_find_code(struct cpt_walk *walk, u64 address,
					    struct cpt_code *code)
{
	const struct cpt_unwind_rule *rule =
		cpt_unwind_rule_at(&subject.table, address - subject.bias);
	bool is_caller = address != subject.start.pc;
	Dwarf_Frame *frame;
	int column;

	if (subject.is_one_range) {
		*code = (struct cpt_code){
			.size = UINT64_MAX, .bias = subject.bias, .table = &subject.table,
			.key_bias = CPT_STEPS,
		};
		return CPT_END_NONE;
	}
	if (is_caller && (address - subject.plt.sh_addr < subject.plt.sh_size ||
			  (rule->base == CPT_X86_BX && !subject.restored_bx)))
		return CPT_END_BUSY;
	subject.restored_bx = rule->places[CPT_SAVED_BX] == CPT_PLACE_AT_CFA;
	if (dwarf_cfi_addrframe(subject.cfi, address, &frame))
		return CPT_END_BUSY;
	/* Nor does libdw find a return address that arm64's rawmemchr() keeps in x15. */
	column = dwarf_frame_info(frame, NULL, NULL, NULL);
	free(frame);
	if (!cpt_walk_is_x86(walk) && column != CPT_ARM64_LR)
		return CPT_END_BUSY;
	*code = (struct cpt_code){
		.start = address, .size = 1, .bias = subject.bias, .table = &subject.table,
	};
	return CPT_END_NONE;
}

static u64 cpt_walk_return_address(struct cpt_walk *walk, u64 word, u64 low, u64 high)
{
	return word;
}

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread)
{
	return 1;
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
	*word = word_at(address);
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	dwfl_thread_state_register_pc(thread, subject.start.pc);
	return dwfl_thread_state_registers(thread, 0, __builtin_popcount(subject.start.known),
					   (const Dwarf_Word *)subject.start.regs) &&
	       (!cpt_walk_is_x86(NULL) ||
		dwfl_thread_state_registers(thread, X86_REGS, 1, (Dwarf_Word *)&subject.start.pc));
}

static int take_frame(Dwfl_Frame *frame, void *context)
{
	bool made_no_call;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &made_no_call))
		return DWARF_CB_ABORT;
	subject.theirs[subject.nr_theirs] = pc + (made_no_call && subject.nr_theirs);
	return ++subject.nr_theirs < DEPTH ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 const char *path, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static const Dwfl_Callbacks callbacks = { .find_debuginfo = no_debug_file };
static const Dwfl_Thread_Callbacks thread_callbacks = {
	.next_thread = next_thread, .memory_read = read_memory,
	.set_initial_registers = set_registers,
};

static bool open_oracle(const char *path)
{
	uint64_t bias;
	void *module;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(subject.file.elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			subject.bias = segment.p_vaddr - segment.p_offset;
	if (!elf_file_section(&subject.file, ".plt", &subject.plt))
		return false;
	memset(subject.steps, 0, sizeof(subject.steps));
	subject.dwfl = dwfl_begin(&callbacks);
	module = dwfl_report_elf(subject.dwfl, path, path, -1, 0, true);
	dwfl_report_end(subject.dwfl, NULL, NULL);
	subject.cfi = module ? dwfl_module_eh_cfi(module, &bias) : NULL;
	return subject.cfi && dwfl_attach_state(subject.dwfl, NULL, 1, &thread_callbacks, NULL);
}

struct totals {
	unsigned long walks, frames, wrong, short_of_rule;
};

static void compare_from(uint64_t position, struct totals *totals)
{
	unsigned int depth, count = cpt_walk_is_x86(NULL) ? X86_REGS : CPT_UNWIND_REGS;
	enum cpt_walk_end end;
	struct cpt_walk walk;
	u64 ours[DEPTH], again[DEPTH];

	subject.seed++;
	subject.start = (struct cpt_walk){
		.pc = subject.bias + position, .known = (1ull << count) - 1,
	};
	for (unsigned int i = 0; i < count; i++)
		subject.start.regs[i] = word_at(i);
	walk = subject.start;
	end = cpt_walk_stack(&walk, ours, DEPTH, &depth);
	if (end == CPT_END_BUSY && depth == 1)
		return;
	/* In a wide range of code, as the module sees it, the second walk is by cached steps. */
	subject.is_one_range = true;
	for (int turn = 0; turn < 2; turn++) {
		walk = subject.start;
		walk.steps = subject.steps;
		cpt_walk_stack(&walk, again, depth, &count);
		totals->wrong += count != depth || memcmp(ours, again, depth * sizeof(*ours));
	}
	subject.is_one_range = false;
	subject.nr_theirs = 0;
	dwfl_getthread_frames(subject.dwfl, 1, take_frame, NULL);
	totals->walks++;
	totals->frames += depth;
	/* Later frames may want a register that no real caller would still have. */
	totals->short_of_rule += end == CPT_END_NO_RULE && depth == 1;
	if (depth <= subject.nr_theirs && !memcmp(ours, subject.theirs, depth * sizeof(*ours)) &&
	    (end != CPT_END_COMPLETE || depth == subject.nr_theirs))
		return;
	for (unsigned int i = 0; totals->wrong < 3 && i < MAX(depth, subject.nr_theirs); i++)
		ksft_print_msg("frame %u: %#llx, and by libdw %#llx\n", i, i < depth ? ours[i] : 0,
			       i < subject.nr_theirs ? subject.theirs[i] : 0);
	totals->wrong++;
}

static void compare_rows(struct totals *totals)
{
	const struct cpt_unwind_table *table = &subject.table;
	uint32_t stride = getenv("EVERY_ROW") ? 1 : 1 + table->header.nr_rows / STARTS_MAX;

	for (uint32_t block = 0; block < table->header.nr_blocks; block += stride) {
		for (uint32_t i = table->first_rows[block]; i < table->first_rows[block + 1]; i++) {
			uint64_t start = table->header.start + (block << CPT_BLOCK_BITS) +
					 (table->rows[i] & CPT_BLOCK_MASK);

			compare_from(start, totals);
			compare_from(start - 1, totals);
		}
	}
}

static bool agrees_on(const char *path)
{
	struct totals totals = {};
	auto_bytes bytes = NULL;
	clock_t began = clock();
	size_t size;

	if (elf_file_open(&subject.file, path))
		bytes = unwind_table_make(subject.file.elf, false, &size);
	if (!bytes || !cpt_unwind_table_open(&subject.table, bytes, size))
		return false;
	ksft_print_msg("%zu bytes, %u rows and %u rules in %.1f ms\n", size,
		       subject.table.header.nr_rows, subject.table.header.nr_rules,
		       1000.0 * (clock() - began) / CLOCKS_PER_SEC);
	eh_frame_read(&subject.functions, subject.file.elf);
	if (open_oracle(path))
		compare_rows(&totals);
	ksft_print_msg("%lu walks of %lu frames: %lu differ, %lu have no rule\n", totals.walks,
		       totals.frames, totals.wrong, totals.short_of_rule);
	dwfl_end(subject.dwfl);
	eh_frame_release(&subject.functions);
	elf_file_close(&subject.file);
	return totals.walks > 1000 && totals.frames > 1.5 * totals.walks && !totals.wrong &&
	       totals.short_of_rule < totals.walks / 100;
}

int main(void)
{
	ksft_print_header();
	ksft_set_plan(ARRAY_SIZE(patterns));
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		glob_t found CLEANUP(globfree) = {};

		glob(patterns[i], 0, NULL, &found);
		ksft_test_result(found.gl_pathc && agrees_on(found.gl_pathv[0]), "%s\n",
				 patterns[i]);
	}
	ksft_finished();
}
