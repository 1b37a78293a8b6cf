// SPDX-License-Identifier: GPL-2.0
/* Memory that counts against max_mb. */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "memory.h"

#define SMALL_BUFFER_MAX SZ_32K

struct object {
	size_t size;
	u64 body[];
};

unsigned int cpt_max_mb;
static atomic_long_t used, used_for[CPT_NR_PURPOSES];

size_t cpt_memory_used(void)
{
	return atomic_long_read(&used);
}

size_t cpt_memory_used_for(enum cpt_purpose purpose)
{
	return atomic_long_read(&used_for[purpose]);
}

static size_t memory_limit(void)
{
	return (size_t)READ_ONCE(cpt_max_mb) << 20;
}

/* Whatever max_mb says, leave the machine half of what it has to spare. */
static bool machine_has_room(size_t size)
{
	return size <= PAGE_SIZE || size >> PAGE_SHIFT <= si_mem_available() / 2;
}

/* Lets a caller refuse a large request before it allocates any part. */
bool cpt_memory_has_room(size_t size)
{
	return cpt_memory_used() + size <= memory_limit() && machine_has_room(size);
}

/* What grows by itself leaves an eighth of max_mb, so that events can still be added. */
bool cpt_memory_may_grow(size_t size)
{
	return cpt_memory_used() + size <= memory_limit() / 8 * 7 && machine_has_room(size);
}

int cpt_charge_for(enum cpt_purpose purpose, size_t size)
{
	long before = atomic_long_read(&used);

	if (!machine_has_room(size))
		return -ENOMEM;
	do {
		if (before + size > memory_limit())
			return -ENOMEM;
	} while (!atomic_long_try_cmpxchg(&used, &before, before + size));
	atomic_long_add(size, &used_for[purpose]);
	return 0;
}

void cpt_uncharge_for(enum cpt_purpose purpose, size_t size)
{
	atomic_long_sub(size, &used_for[purpose]);
	atomic_long_sub(size, &used);
}

void *cpt_alloc(size_t size)
{
	struct object *object;

	size += sizeof(*object);
	if (cpt_charge(size))
		return NULL;
	object = kvzalloc(size, CPT_GFP_MODEST);
	if (!object) {
		cpt_uncharge(size);
		return NULL;
	}
	object->size = size;
	return object->body;
}

char *cpt_copy_span(struct cpt_span span)
{
	return cpt_printf("%.*s", (int)span.len, span.text);
}

char *cpt_printf(const char *format, ...)
{
	va_list args, again;
	size_t size;
	char *text;

	va_start(args, format);
	va_copy(again, args);
	size = vsnprintf(NULL, 0, format, args) + 1;
	text = cpt_alloc(size);
	if (text)
		vsnprintf(text, size, format, again);
	va_end(again);
	va_end(args);
	return text;
}

void cpt_free(const void *body)
{
	const struct object *object;

	if (!body)
		return;
	object = body - offsetof(struct object, body);
	cpt_uncharge(object->size);
	kvfree(object);
}

/* Buffers share no cache line. Large ones use vmalloc, as kmalloc() could nearly double them. */
static size_t buffer_footprint(size_t size)
{
	return size > SMALL_BUFFER_MAX ? PAGE_ALIGN(size) :
					 roundup_pow_of_two(max_t(size_t, size, L1_CACHE_BYTES));
}

/* Modules get no vmalloc that takes both a node and flags, so vzalloc_node() logs a failure. */
void *cpt_alloc_buffer(enum cpt_purpose purpose, size_t size, int node)
{
	void *buffer;

	size = buffer_footprint(size);
	if (cpt_charge_for(purpose, size))
		return NULL;
	if (size <= SMALL_BUFFER_MAX)
		buffer = kvzalloc_node(size, CPT_GFP_MODEST, node);
	else if (node == NUMA_NO_NODE || nr_node_ids == 1)
		buffer = __vmalloc(size, CPT_GFP_MODEST | __GFP_ZERO);
	else
		buffer = vzalloc_node(size, node);
	if (!buffer)
		cpt_uncharge_for(purpose, size);
	return buffer;
}

void cpt_free_buffer(enum cpt_purpose purpose, void *buffer, size_t size)
{
	if (!buffer)
		return;
	kvfree(buffer);
	cpt_uncharge_for(purpose, buffer_footprint(size));
}

void __percpu *__cpt_alloc_percpu(size_t size)
{
	void __percpu *area;

	if (cpt_charge(size * num_possible_cpus()))
		return NULL;
	area = __alloc_percpu_gfp(size, sizeof(long), GFP_KERNEL | __GFP_NOWARN);
	if (!area)
		cpt_uncharge(size * num_possible_cpus());
	return area;
}

void __cpt_free_percpu(void __percpu *area, size_t size)
{
	if (!area)
		return;
	free_percpu(area);
	cpt_uncharge(size * num_possible_cpus());
}
