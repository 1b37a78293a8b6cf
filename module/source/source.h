/* SPDX-License-Identifier: GPL-2.0 */
/* Where hits come from. A source is attached once, however many events use it. */
#ifndef CPT_SOURCE_H
#define CPT_SOURCE_H

#include "../dispatch/fanout.h"
#include "../lang/lex.h"

struct cpt_source;

/* Only attach is required. All may sleep. */
struct cpt_source_ops {
	size_t size;		/* of the structure that starts with the source */
	bool has_second_fanout;

	/* Under the lock in source.c. A failure must leave nothing attached. */
	int (*attach)(struct cpt_source *source, const void *args, struct cpt_error *error);
	/* Under that lock as well, so before the same source can be attached again. */
	void (*detach)(struct cpt_source *source);
	/* For what is slow to let go of: after detach, without the lock. */
	void (*release)(struct cpt_source *source);
	/* A grace period after the release, or after a failed attach. */
	void (*free)(struct cpt_source *source);

	/* For a source that has only one event. */
	void (*run)(struct cpt_source *source, bool run);
	/* Running totals. */
	u64 (*skipped)(const struct cpt_source *source);
	u64 (*throttled)(const struct cpt_source *source);
	/* Why it gives no more hits, or NULL. */
	const char *(*failure)(const struct cpt_source *source);
	/* What a reader of its counts must know just now, or NULL. */
	const char *(*note)(const struct cpt_source *source);
};

struct cpt_source {
	struct cpt_fanout fanout;
	/* The ends of a function or a task's state, or the hits that perf dropped. */
	struct cpt_fanout *second;
	const struct cpt_source_ops *ops;
	const char *note;		/* likewise, for good: from cpt_printf() in attach */
	bool waiting;			/* for its module */

	/* Under the lock in source.c: */
	const char *key;
	struct hlist_node node;
	unsigned int users;
	struct cpt_deferred deferred;
};

struct cpt_source *cpt_source_get(const struct cpt_source_ops *ops, const char *key,
				  const void *args, struct cpt_error *error);
void cpt_source_hold(struct cpt_source *source);
struct cpt_source *cpt_source_share(struct cpt_source *source);
void cpt_source_put(struct cpt_source *source);

/* Describes a hit without registers. Only for the function that a tracepoint calls. */
#define cpt_hit_from_caller(hit) do {						\
	struct cpt_hit *hit__ = (hit);						\
										\
	hit__->regs = NULL;							\
	hit__->frame = __builtin_frame_address(0);				\
	hit__->ip = _RET_IP_;							\
} while (0)

/* Likewise, from the few registers that perf fills in where nothing has trapped. */
static __always_inline void cpt_hit_from_perf_caller(struct cpt_hit *hit, struct pt_regs *regs)
{
	hit->regs = NULL;
	hit->frame = (const unsigned long *)kernel_stack_pointer(regs);
	hit->ip = instruction_pointer(regs);
}

#endif
