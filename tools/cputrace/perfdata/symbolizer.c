// SPDX-License-Identifier: GPL-2.0
#include "symbolizer.h"

#include <stdlib.h>

#include "base/util.h"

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

struct namer {
	const struct history *history;
	struct cached_task tasks[TASK_SLOTS];
	struct cached_frame frames[1 << FRAME_BITS];
};

struct namer *namer_new(const struct history *history)
{
	struct namer *namer = xcalloc(1, sizeof(*namer));

	namer->history = history;
	return namer;
}

void namer_free(struct namer *namer)
{
	free(namer);
}

static inline bool holds(struct time_span span, uint64_t moment)
{
	return moment - span.from < span.until - span.from;
}

const struct task_state *namer_task(struct namer *namer, int32_t tid, uint64_t moment)
{
	struct cached_task *slot = &namer->tasks[(uint32_t)tid % TASK_SLOTS];

	if (slot->tid != tid || !slot->state || !holds(slot->state->span, moment))
		*slot = (struct cached_task){ tid, history_task(namer->history, tid, moment) };
	return slot->state;
}

static inline const struct symbol *name_address(struct namer *namer, const struct space *space,
						uint64_t address, uint64_t moment)
{
	uint64_t hash = (address + ((uintptr_t)space << 16)) * GOLDEN_RATIO;
	struct cached_frame *slot = &namer->frames[hash >> (64 - FRAME_BITS)];

	if (slot->address != address || slot->space != space || !holds(slot->span, moment)) {
		slot->address = address;
		slot->space = space;
		slot->symbol = space_symbol(space, address, moment, &slot->span);
	}
	return slot->symbol;
}

const struct symbol *namer_kernel(struct namer *namer, uint64_t address, uint64_t moment)
{
	return name_address(namer, namer->history->kernel, address, moment);
}

/* NULL for the code of a guest or a hypervisor. */
static const struct space *space_of(struct namer *namer, const struct perf_sample *sample,
				    unsigned int mode, uint64_t moment)
{
	const struct task_state *process;

	if (mode == PERF_RECORD_MISC_KERNEL)
		return namer->history->kernel;
	if (mode != PERF_RECORD_MISC_USER)
		return NULL;
	process = namer_task(namer, sample->pid, moment);
	return process ? process->space : NULL;
}

const struct symbol *namer_leaf(struct namer *namer, const struct perf_sample *sample,
				uint64_t moment)
{
	return name_address(namer, space_of(namer, sample, sample->mode, moment), sample->ip,
			    moment);
}

static unsigned int mode_after(uint64_t marker)
{
	if (marker == (uint64_t)PERF_CONTEXT_KERNEL)
		return PERF_RECORD_MISC_KERNEL;
	if (marker == (uint64_t)PERF_CONTEXT_USER)
		return PERF_RECORD_MISC_USER;
	return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

static bool selects(enum namer_frames which, unsigned int mode)
{
	return which & (mode == PERF_RECORD_MISC_USER ? FRAMES_USER : FRAMES_KERNEL);
}

size_t namer_stack(struct namer *namer, const struct perf_sample *sample, uint64_t moment,
		   enum namer_frames which, const struct symbol **frames)
{
	const struct space *space = space_of(namer, sample, sample->mode, moment);
	bool selected = selects(which, sample->mode);
	size_t count = 0;

	for (size_t i = 0; i < sample->nr_frames; i++) {
		uint64_t address = perf_sample_frame(sample, i);

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			/* What follows this marker is a cookie, not an address. */
			if (address == CONTEXT_USER_DEFERRED)
				break;
			space = space_of(namer, sample, mode_after(address), moment);
			selected = selects(which, mode_after(address));
		} else if (selected) {
			frames[count++] = name_address(namer, space, address, moment);
		}
	}
	if (!count && selects(which, sample->mode))
		frames[count++] = namer_leaf(namer, sample, moment);
	return count;
}
