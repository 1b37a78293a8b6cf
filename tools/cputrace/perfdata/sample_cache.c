// SPDX-License-Identifier: GPL-2.0
/*
 * A sample is four bits for each field, which give its length in bytes, and then
 * the fields. Each is XORed with that of the sample before, and loses its leading zeros.
 */
#include <endian.h>
#include <stdlib.h>

#include "base/util.h"
#include "sample_cache.h"

#define BLOCK_SIZE	(128 << 10)
#define LENGTH_BITS	4
/* Fields are copied as whole words, so this much must be there whatever their lengths. */
#define SAMPLE_ROOM	(sizeof(uint32_t) + SAMPLE_CACHE_FIELDS * sizeof(uint64_t))

enum {
	FIELD_EVENT, FIELD_MODE, FIELD_PID, FIELD_TID, FIELD_CPU, FIELD_PERIOD, FIELD_IP,
	FIELD_TIME,
};

static bool add_block(struct sample_cache *cache, int64_t *budget)
{
	struct sample_cache_block *block;

	if (__atomic_sub_fetch(budget, BLOCK_SIZE, __ATOMIC_RELAXED) < 0)
		return false;
	block = xmalloc(sizeof(*block) + BLOCK_SIZE);
	*block = (struct sample_cache_block){ .next = cache->blocks };
	*cache = (struct sample_cache){ .blocks = block };
	return true;
}

bool sample_cache_add(struct sample_cache *cache, const struct perf_sample *sample, int64_t *budget)
{
	const uint64_t fields[SAMPLE_CACHE_FIELDS] = {
		[FIELD_EVENT] = sample->event->index, [FIELD_MODE] = sample->mode,
		[FIELD_PID] = (uint32_t)sample->pid, [FIELD_TID] = (uint32_t)sample->tid,
		[FIELD_CPU] = sample->cpu, [FIELD_PERIOD] = sample->period,
		[FIELD_IP] = sample->ip, [FIELD_TIME] = sample->time,
	};
	uint32_t lengths = 0;
	uint8_t *start, *at;

	if ((!cache->blocks || cache->blocks->size + SAMPLE_ROOM > BLOCK_SIZE) &&
	    !add_block(cache, budget))
		return false;
	start = cache->blocks->bytes + cache->blocks->size;
	at = start + sizeof(lengths);
#pragma GCC unroll 8
	for (int i = 0; i < SAMPLE_CACHE_FIELDS; i++) {
		uint64_t change = fields[i] ^ cache->previous[i], stored = htole64(change);
		uint32_t length = (64 + 7 - __builtin_clzll(change | 1)) / 8 - !change;

		memcpy(at, &stored, sizeof(stored));
		at += length;
		lengths |= length << LENGTH_BITS * i;
		cache->previous[i] = fields[i];
	}
	memcpy(start, &lengths, sizeof(lengths));
	cache->blocks->size += at - start;
	return true;
}

void sample_cache_release(struct sample_cache *cache)
{
	while (cache->blocks) {
		struct sample_cache_block *block = cache->blocks;

		cache->blocks = block->next;
		free(block);
	}
}

bool sample_cache_next(struct sample_cache_reader *reader, struct perf_sample *sample)
{
	static const uint64_t masks[] = {
		0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff,
		0xffffffffffffff, 0xffffffffffffffff,
	};
	const uint8_t *at = reader->block->bytes + reader->at;
	uint64_t *fields = reader->previous;
	uint32_t lengths;

	if (reader->at == reader->block->size)
		return false;
	lengths = load_u32(at, false);
	at += sizeof(lengths);
#pragma GCC unroll 8
	for (int i = 0; i < SAMPLE_CACHE_FIELDS; i++, lengths >>= LENGTH_BITS) {
		uint32_t length = lengths % (1 << LENGTH_BITS);

		fields[i] ^= le64toh(load_u64(at, false)) & masks[length];
		at += length;
	}
	reader->at = at - reader->block->bytes;

	sample->event = &reader->events->list[fields[FIELD_EVENT]];
	sample->mode = fields[FIELD_MODE];
	sample->pid = fields[FIELD_PID];
	sample->tid = fields[FIELD_TID];
	sample->cpu = fields[FIELD_CPU];
	sample->period = fields[FIELD_PERIOD];
	sample->ip = fields[FIELD_IP];
	sample->time = fields[FIELD_TIME];
	return true;
}
