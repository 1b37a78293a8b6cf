// SPDX-License-Identifier: GPL-2.0
#include "symbolizer.h"

#include <stdlib.h>

#include "base/util.h"
#include "stack_copy.h"

#define TASK_SLOTS	1024
#define FRAME_BITS	15
#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL

struct cached_task {
	int32_t tid;
	const struct task_state *state;
};

struct cached_frame {
	uint64_t address;
	const struct space *space;
	struct time_span span;		/* empty in a slot that was never used */
	const struct symbol *symbol;
};

struct symbolizer {
	const struct history *history;
	struct cached_task tasks[TASK_SLOTS];
	struct cached_frame frames[1 << FRAME_BITS];
};

struct symbolizer *symbolizer_new(const struct history *history)
{
	struct symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));

	symbolizer->history = history;
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	free(symbolizer);
}

static inline bool holds(struct time_span span, uint64_t moment)
{
	return moment - span.from < span.until - span.from;
}

const struct task_state *symbolizer_task(struct symbolizer *symbolizer, int32_t tid,
					 uint64_t moment)
{
	struct cached_task *slot = &symbolizer->tasks[(uint32_t)tid % TASK_SLOTS];

	if (slot->tid != tid || !slot->state || !holds(slot->state->span, moment))
		*slot = (struct cached_task){ tid, history_task(symbolizer->history, tid, moment) };
	return slot->state;
}

static inline const struct symbol *name_address(struct symbolizer *symbolizer,
						const struct space *space, uint64_t address,
						uint64_t moment)
{
	uint64_t hash = (address + ((uintptr_t)space << 16)) * GOLDEN_RATIO;
	struct cached_frame *slot = &symbolizer->frames[hash >> (64 - FRAME_BITS)];

	if (slot->address != address || slot->space != space || !holds(slot->span, moment)) {
		slot->address = address;
		slot->space = space;
		slot->symbol = space_symbol(space, address, moment, &slot->span);
	}
	return slot->symbol;
}

const struct symbol *symbolizer_kernel(struct symbolizer *symbolizer, uint64_t address,
				       uint64_t moment)
{
	return name_address(symbolizer, symbolizer->history->kernel, address, moment);
}

/* NULL for the code of a guest or a hypervisor. */
static const struct space *space_of(struct symbolizer *symbolizer, const struct perf_sample *sample,
				    unsigned int mode, uint64_t moment)
{
	const struct task_state *process;

	if (mode == PERF_RECORD_MISC_KERNEL)
		return symbolizer->history->kernel;
	if (mode != PERF_RECORD_MISC_USER)
		return NULL;
	process = symbolizer_task(symbolizer, sample->pid, moment);
	return process ? process->space : NULL;
}

const struct symbol *symbolizer_leaf(struct symbolizer *symbolizer,
				     const struct perf_sample *sample, uint64_t moment)
{
	const struct space *space = space_of(symbolizer, sample, sample->mode, moment);
	const struct symbol *frames[SOURCE_FRAMES_MAX];

	if (!source_detail)
		return name_address(symbolizer, space, sample->ip, moment);
	space_frames(space, sample->ip, moment, frames, ARRAY_SIZE(frames));
	return frames[0];
}

/* Adds the frames of one address at *@count. Inlined ones are left out once the stack is full. */
static inline void add_frames(struct symbolizer *symbolizer, const struct space *space,
			      uint64_t address, uint64_t moment, const struct symbol **frames,
			      size_t *count)
{
	if (source_detail)
		*count += space_frames(space, address, moment, frames + *count,
				       *count < INLINED_MAX ? INLINED_MAX - *count : 1);
	else
		frames[(*count)++] = name_address(symbolizer, space, address, moment);
}

static unsigned int mode_after(uint64_t marker)
{
	if (marker == (uint64_t)PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	if (marker == (uint64_t)PERF_CONTEXT_USER)
		return PERF_RECORD_MISC_USER;
	return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

static bool selects(enum symbolizer_frames which, unsigned int mode)
{
	return which & (mode == PERF_RECORD_MISC_USER ? FRAMES_USER : FRAMES_KERNEL);
}

static void add_copied_stack(struct symbolizer *symbolizer, const struct perf_sample *sample,
			     uint64_t moment, const struct symbol **frames, size_t *count)
{
	const struct space *space = space_of(symbolizer, sample, PERF_RECORD_MISC_USER, moment);
	uint64_t addresses[STACK_COPY_FRAMES_MAX];
	enum cpt_walk_end end;
	size_t depth = stack_copy_walk(sample, space, moment, addresses, &end);

	for (size_t i = 0; i < depth; i++)
		add_frames(symbolizer, space, addresses[i] - !!i, moment, frames, count);
	__atomic_add_fetch(&symbolizer->history->copied_ends->counts[end], 1, __ATOMIC_RELAXED);
	if (end > CPT_END_COMPLETE)
		frames[(*count)++] = &cut_symbols[end];
}

size_t symbolizer_stack(struct symbolizer *symbolizer, const struct perf_sample *sample,
			uint64_t moment, enum symbolizer_frames which, const struct symbol **frames)
{
	const struct space *space = space_of(symbolizer, sample, sample->mode, moment);
	bool selected = selects(which, sample->mode);
	bool has_user_frames = false, is_caller = false;
	size_t count = 0;

	for (size_t i = 0; i < sample->nr_frames; i++) {
		uint64_t address = perf_sample_frame(sample, i);

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			/* What follows this marker is a cookie, not an address. */
			if (address == CONTEXT_USER_DEFERRED)
				break;
			space = space_of(symbolizer, sample, mode_after(address), moment);
			selected = selects(which, mode_after(address));
			has_user_frames |= address == (uint64_t)PERF_CONTEXT_USER;
		} else if (selected) {
			/* A caller's line is that of its call. Otherwise names are as perf's. */
			add_frames(symbolizer, space, address - (source_detail && is_caller),
				   moment, frames, &count);
		}
		is_caller = address < (uint64_t)PERF_CONTEXT_MAX;
	}
	if (sample->user_regs && sample->user_stack && !has_user_frames && which & FRAMES_USER) {
		if (!count && sample->mode != PERF_RECORD_MISC_USER && which & FRAMES_KERNEL)
			frames[count++] = symbolizer_leaf(symbolizer, sample, moment);
		add_copied_stack(symbolizer, sample, moment, frames, &count);
	}
	if (!count && selects(which, sample->mode))
		frames[count++] = symbolizer_leaf(symbolizer, sample, moment);
	return count;
}
