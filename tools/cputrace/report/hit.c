// SPDX-License-Identifier: GPL-2.0
#include "hit.h"

#include <stdio.h>
#include <stdlib.h>

#define COMM_SLOTS 1024

struct cached_comm {
	int32_t tid;
	const char *recorded, *shared;
};

struct hit_cache {
	struct cached_comm comms[COMM_SLOTS];
	const struct symbol *symbols[SYMBOLIZER_FRAMES_MAX];
	size_t nr_inputs;
	struct symbolizer *symbolizers[];	/* by input, made on first use */
};

struct hit_cache *hit_cache_new(const struct inputs *inputs)
{
	struct hit_cache *cache =
		xcalloc(1, sizeof(*cache) + inputs->count * sizeof(struct symbolizer *));

	cache->nr_inputs = inputs->count;
	return cache;
}

void hit_cache_narrow(struct hit_cache *cache, const struct input *kept)
{
	for (size_t i = 0; i < cache->nr_inputs; i++) {
		if (kept && kept->index == i)
			continue;
		symbolizer_free(cache->symbolizers[i]);
		cache->symbolizers[i] = NULL;
	}
}

void hit_cache_free(struct hit_cache *cache)
{
	if (cache)
		hit_cache_narrow(cache, NULL);
	free(cache);
}

static struct symbolizer *symbolizer_of(const struct hit *hit)
{
	struct symbolizer **symbolizer = &hit->cache->symbolizers[hit->input->index];

	if (!*symbolizer)
		*symbolizer = symbolizer_new(&hit->input->history);
	return *symbolizer;
}

const struct task_state *hit_task(const struct hit *hit, int32_t tid)
{
	return symbolizer_task(symbolizer_of(hit), tid, hit->moment);
}

const char *hit_comm(const struct hit *hit)
{
	int32_t tid = hit->sample.tid;
	const struct task_state *task = hit_task(hit, tid);
	const char *recorded = task ? task->comm : NULL;
	struct cached_comm *slot = &hit->cache->comms[(uint32_t)tid % COMM_SLOTS];
	char made_up[sizeof(":-2147483648")];

	if (slot->shared && slot->tid == tid && slot->recorded == recorded)
		return slot->shared;
	snprintf(made_up, sizeof(made_up), ":%d", tid);
	*slot = (struct cached_comm){
		tid, recorded, shared_text(recorded ?: tid ? made_up : "swapper"),
	};
	return slot->shared;
}

const struct function *hit_function(const struct hit *hit)
{
	return function_of(symbolizer_leaf(symbolizer_of(hit), &hit->sample, hit->moment));
}

const struct symbol *hit_kernel_symbol(const struct hit *hit, uint64_t address)
{
	return symbolizer_kernel(symbolizer_of(hit), address, hit->moment);
}

size_t hit_stack(const struct hit *hit, enum symbolizer_frames which,
		 const struct function **frames)
{
	const struct symbol **symbols = hit->cache->symbols;
	size_t count =
		symbolizer_stack(symbolizer_of(hit), &hit->sample, hit->moment, which, symbols);

	for (size_t i = 0; i < count; i++)
		frames[i] = function_of(symbols[i]);
	return count;
}
