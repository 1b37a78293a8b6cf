// SPDX-License-Identifier: GPL-2.0
#include "stack_copy.h"

#include "base/util.h"
#include "lang/walk.h"

/* Perf's numbers for registers. Those of arm64 are DWARF's, and then the pc. */
enum { X86_BP = 6, X86_SP = 7, X86_IP = 8, X86_DS = 12, ARM64_PC = 32 };

#define X86_NEEDED	(1ull << X86_BP | 1ull << X86_SP | 1ull << X86_IP)
#define X86_REFUSED	(0xfull << X86_DS)	/* by the kernel of x86-64 */
#define ARM64_ALL	((2ull << ARM64_PC) - 1)
/* The bits above these may hold a signature. */
#define ARM64_ADDRESS	((1ull << 48) - 1)

struct copy_walk {
	struct cpt_walk walk;
	enum cpt_machine machine;
	const struct perf_sample *sample;
	const struct space *space;
	uint64_t moment, copied_from;
};

/* A recording in a pipe names its machine late or never, but the set of registers tells too. */
static enum cpt_machine machine_of(const struct perf_event *event)
{
	if (event->regs_user == ARM64_ALL)
		return CPT_ARM64;
	return (event->regs_user & (X86_NEEDED | X86_REFUSED)) == X86_NEEDED ? CPT_X86_64 : 0;
}

bool stack_copy_is_usable(const struct perf_event *event)
{
	return event->layout & PERF_SAMPLE_STACK_USER && event->layout & PERF_SAMPLE_REGS_USER &&
	       machine_of(event);
}

static const struct copy_walk *copy_of(const struct cpt_walk *walk)
{
	return (const struct copy_walk *)walk;
}

static enum cpt_machine cpt_walk_machine(const struct cpt_walk *walk)
{
	return copy_of(walk)->machine;
}

static bool cpt_walk_read(struct cpt_walk *walk, u64 address, u64 *word)
{
	const struct perf_sample *sample = copy_of(walk)->sample;
	uint64_t at = address - copy_of(walk)->copied_from;

	if (at > sample->user_stack_used || sample->user_stack_used - at < sizeof(*word))
		return false;
	*word = load_u64(sample->user_stack + at, sample->swap);
	return true;
}

static enum cpt_walk_end cpt_walk_find_code(struct cpt_walk *walk, u64 address,
					    struct cpt_code *code)
{
	const struct copy_walk *copy = copy_of(walk);
	struct time_span span;
	struct image *image;
	uint64_t position;

	image = space_image(copy->space, address, copy->moment, &span, &position);
	if (!image)
		return CPT_END_BAD_FRAME;
	/* A history's mappings overlap, so the answer is for this address alone. */
	*code = (struct cpt_code){
		.start = address, .size = 1, .bias = address - position,
		.table = image_unwind_table(image), .is_generated = !image_takes_offsets(image),
	};
	if (code->table && code->table->header.machine != copy->machine)
		code->table = NULL;
	return CPT_END_NONE;
}

static u64 cpt_walk_return_address(struct cpt_walk *walk, u64 word, u64 low, u64 high)
{
	return cpt_walk_is_x86(walk) ? word : word & ARM64_ADDRESS;
}

static void take_registers(struct copy_walk *copy)
{
	/* The DWARF number of each of perf's, up to r15; -1 for the pc, flags and segments. */
	static const int8_t x86_numbers[] = {
		0, 3, 2, 1, 4, 5, 6, 7, -1, -1, -1, -1, -1, -1, -1, -1,
		8, 9, 10, 11, 12, 13, 14, 15,
	};
	bool is_x86 = copy->machine == CPT_X86_64;
	const uint8_t *at = copy->sample->user_regs;

	for (uint64_t left = copy->sample->event->regs_user; left; left &= left - 1, at += 8) {
		uint64_t value = load_u64(at, copy->sample->swap);
		int reg = __builtin_ctzll(left);

		if (reg == (is_x86 ? X86_IP : ARM64_PC)) {
			copy->walk.pc = value;
			continue;
		}
		if (is_x86)
			reg = reg < (int)ARRAY_SIZE(x86_numbers) ? x86_numbers[reg] : -1;
		if (reg >= 0) {
			copy->walk.regs[reg] = value;
			copy->walk.known |= 1u << reg;
		}
	}
}

size_t stack_copy_walk(const struct perf_sample *sample, const struct space *space, uint64_t moment,
		       uint64_t *frames, enum cpt_walk_end *end)
{
	struct copy_walk copy = {
		.machine = machine_of(sample->event), .sample = sample, .space = space,
		.moment = moment,
	};
	u64 found[STACK_COPY_FRAMES_MAX];
	unsigned int depth = 1;

	*end = CPT_END_NONE;
	if (!sample->user_regs || !stack_copy_is_usable(sample->event))
		return 0;
	take_registers(&copy);
	copy.copied_from = copy.walk.regs[cpt_walk_sp(&copy.walk)];
	found[0] = copy.walk.pc;
	/* A task in the middle of an exec or of its exit has no stack to copy. */
	if (sample->user_stack_used && sample->user_regs_are_32_bit)
		*end = CPT_END_NO_RULE;
	else if (sample->user_stack_used)
		*end = cpt_walk_stack(&copy.walk, found, ARRAY_SIZE(found), &depth);
	memcpy(frames, found, depth * sizeof(*frames));
	return depth;
}
