/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Attached sources. A source turns something that happens into hits, which it emits
 * into its fanout. It is attached once for all the events that ask for it by the same
 * key, and detached when the last of them puts it.
 */
#ifndef CPT_SOURCE_H
#define CPT_SOURCE_H

#include "../dispatch/fanout.h"
#include "../lang/lex.h"

struct cpt_source;

/**
 * struct cpt_source_ops - the life of a source. Only @attach is required, and all may sleep
 * @size: of the structure that starts with the source
 * @has_second_fanout: the source gets one
 * @attach: runs under the lock of sources. A failure must leave nothing attached
 * @detach: stops new hits, under that lock, so before the same key can be attached again
 * @release: does the slow part of detaching, afterwards and without the lock
 * @release_batch: does the rest for a list of sources at once. Only one kind can have it
 * @free: frees what a hit could reach, a grace period after @release or a failed @attach
 * @run: follows start and stop, for a source that has only one event
 * @skipped: gives the running total of hits that could not be delivered
 * @throttled: gives the running total of times that perf throttled the source
 * @failure: says why the source gives no more hits, or gives NULL
 * @note: says what a reader of the counts must know at present, or gives NULL
 *
 * The lock of sources is sources_lock in source.c.
 */
struct cpt_source_ops {
	size_t size;
	bool has_second_fanout;
	int (*attach)(struct cpt_source *source, const void *args, struct cpt_error *error);
	void (*detach)(struct cpt_source *source);
	void (*release)(struct cpt_source *source);
	void (*release_batch)(struct list_head *sources);
	void (*free)(struct cpt_source *source);
	void (*run)(struct cpt_source *source, bool run);
	u64 (*skipped)(const struct cpt_source *source);
	u64 (*throttled)(const struct cpt_source *source);
	const char *(*failure)(const struct cpt_source *source);
	const char *(*note)(const struct cpt_source *source);
};

/**
 * struct cpt_source - an attached source, which lives until a grace period after its last put
 * @fanout: gets its hits
 * @second: gets the ends of a source that is a scope by itself
 * @counts_misses: @second instead counts the hits that could not be delivered
 * @waiting: its module is not loaded. Read without a lock
 * @ops: its operations
 * @note: from cpt_printf() in attach: what a reader of the counts must always know
 * @key: by which events share it, or NULL
 * @node: in the table of sources, under the lock in source.c
 * @batch: once it has no users, in a list for cpt_sources_release()
 * @users: reaches 0 only under that lock
 * @deferred: for freeing it
 */
struct cpt_source {
	struct cpt_fanout fanout;
	struct cpt_fanout *second;
	bool counts_misses, waiting;
	const struct cpt_source_ops *ops;
	const char *note, *key;
	struct hlist_node node;
	struct list_head batch;
	refcount_t users;
	struct cpt_deferred deferred;
};

struct cpt_source *cpt_source_get(const struct cpt_source_ops *ops, const void *args,
				  struct cpt_error *error, const char *key_format, ...)
	__printf(4, 5);
void cpt_source_put(struct cpt_source *source);
void cpt_source_put_into(struct cpt_source *source, struct list_head *batch);
void cpt_sources_release(struct list_head *batch);

/* Takes another reference to a source that the caller holds. */
static inline struct cpt_source *cpt_source_hold(struct cpt_source *source)
{
	refcount_inc(&source->users);
	return source;
}

/* Describes a hit without registers. Only for the function that a tracepoint calls. */
#define cpt_hit_from_caller(hit) do {						\
	struct cpt_hit *hit__ = (hit);						\
										\
	hit__->regs = NULL;							\
	hit__->frame = __builtin_frame_address(0);				\
	hit__->ip = _RET_IP_;							\
} while (0)

/* Describes a hit from the partial registers that perf fills in for a tracepoint or a switch. */
static __always_inline void cpt_hit_from_perf_caller(struct cpt_hit *hit, struct pt_regs *regs)
{
	hit->regs = NULL;
	hit->frame = (const unsigned long *)kernel_stack_pointer(regs);
	hit->ip = instruction_pointer(regs);
}

#endif
