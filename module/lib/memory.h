/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that counts against max_mb. Allocations are zeroed, and may sleep. */
#ifndef CPT_MEMORY_H
#define CPT_MEMORY_H

#include <linux/gfp.h>
#include <linux/percpu.h>

#include "../lang/lex.h"

/* Fails rather than invoke the OOM killer: a refused command does less harm. */
#define CPT_GFP_MODEST (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Snapshots and replies are outside max_mb, so that a full session can still be read. */
#define CPT_GFP_READER (CPT_GFP_MODEST | __GFP_ACCOUNT)

extern unsigned int cpt_max_mb;

/* What memory is for, so that a refusal can say what took it. */
enum cpt_purpose { CPT_FOR_EVENTS, CPT_FOR_ROWS, CPT_FOR_OPEN, CPT_FOR_RINGS, CPT_NR_PURPOSES };

/* For memory that the kernel allocates on the module's behalf. None of these takes a lock. */
size_t cpt_memory_used(void);
size_t cpt_memory_used_for(enum cpt_purpose purpose);
bool cpt_memory_has_room(size_t size);
bool cpt_memory_may_grow(size_t size);
int cpt_charge_for(enum cpt_purpose purpose, size_t size);
void cpt_uncharge_for(enum cpt_purpose purpose, size_t size);

#define cpt_charge(size) cpt_charge_for(CPT_FOR_EVENTS, size)
#define cpt_uncharge(size) cpt_uncharge_for(CPT_FOR_EVENTS, size)

/* These give NULL, or an object for cpt_free(), which remembers its size. */
void *cpt_alloc(size_t size);
char *cpt_copy_span(struct cpt_span span);
char *cpt_printf(const char *format, ...) __printf(1, 2);
void cpt_free(const void *object);

/* Memory that one CPU writes, on @node and in cache lines of its own. Freed with the same size. */
void *cpt_alloc_buffer(enum cpt_purpose purpose, size_t size, int node);
void cpt_free_buffer(enum cpt_purpose purpose, void *buffer, size_t size);

void __percpu *__cpt_alloc_percpu(size_t size);
void __cpt_free_percpu(void __percpu *area, size_t size);

#define cpt_alloc_percpu(type) ((typeof(type) __percpu *)__cpt_alloc_percpu(sizeof(type)))
#define cpt_free_percpu(area) ({				\
	typeof(area) area__ = (area);				\
	__cpt_free_percpu(area__, sizeof(*area__));		\
})

#endif
