/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scopes of the process, its threads, and a slot for each pair in use.
 *
 * One lock covers all of it, except where a member says otherwise. A thread
 * takes it for its first use of a scope and when it ends, but not to record a
 * call: it takes the shard out of its slot, adds to it and puts it back. To
 * read figures, a drain swaps each shard for an empty one while it is in its
 * slot. So a shard has one user at a time, and a recording thread never waits.
 */
#ifndef LIBCPUTRACE_REGISTRY_H
#define LIBCPUTRACE_REGISTRY_H

#include "totals.h"

/* Further names share one scope, so a program that makes them up cannot fill its memory. */
#define MAX_SCOPES 65536
#define OVERFLOW_SCOPE "(other)"

/* The run of a thread that is new, or new to the child of a fork. */
#define NO_RUN UINT64_MAX

/* Set in a slot's handle by its thread, and clear in a shard that a drain put there. */
#define HANDLE_USED 1UL

/* Never freed, so call sites may cache it. @hash, @chain and @name do not change. */
struct scope {
	uint32_t hash;
	struct scope *chain;
	struct scope *next;		/* in the order of first use */
	struct slot *slots;
	struct totals *totals;		/* drained so far */
	uint64_t zero_ns;		/* registry_elapsed_ns() at its last reset */
	uint64_t hits_offset;		/* its hits, less the ->begun of its slots; modulo 2^64 */
	char name[];
};

/* Freed when its thread ends. Its thread writes the first five without the lock. */
struct slot {
	uintptr_t handle;		/* the shard; 0 while its thread is using it */
	uint64_t begun, ended;		/* calls in this thread; a reset leaves them alone */
	uint64_t busy_since_ns;		/* when a call last began with none open */
	uint64_t nested;		/* LOST_NESTED, not yet drained */
	uint64_t migrated;		/* calls begun here that ended elsewhere */
	struct scope *scope;
	struct thread *thread;
	struct shard *shard;		/* what @handle names, or will again */
	uint64_t drained;		/* the latest round that reached it */
	struct slot *next, **link;	/* in its scope */
};

/* Only the thread itself changes this, so it reads it without the lock. */
struct thread {
	struct slot **table;		/* open addressing by the scope's hash; never full */
	uint32_t table_mask;
	uint32_t nr_slots;
	uint64_t run;			/* for which @counters were last opened */
	uint64_t serial;		/* unique; renewed when a fork takes the counters away */
	uint64_t first_serial;
	struct counters counters;
	struct thread *next, **link;
};

/* Counts of a scope's calls that are kept apart from its totals, and so can check them. */
struct call_stats {
	uint64_t hits;			/* begins since the last reset, and calls open at it */
	uint64_t open, oldest_open_ns;
};

struct registry {
	uint64_t run;			/* atomic; counts starts and stops, so odd is running */
	uint64_t started_ns;		/* when this run began */
	uint64_t earlier_ns;		/* the length of earlier runs */
	uint64_t zero_ns;		/* registry_elapsed_ns() at the last full reset */
	struct scope *scopes;
	unsigned int nr_scopes;
	struct shard *spare;		/* empty; there once any scope is */
};

extern struct registry registry HIDDEN;
/* Never NULL: until a thread has its own, this is one with no slots and no run. */
extern __thread FAST_TLS struct thread *this_thread HIDDEN;

/*
 * Fails with -EDEADLK if this thread holds the lock already, as when malloc()
 * has a scope of its own. The holder cannot be cancelled.
 */
int registry_lock(void);
int registry_trylock(void);
void registry_unlock(void);

/* These need no lock. */
struct scope *scope_find(const char *name);
/* Goes up in the child of each fork. */
unsigned int registry_generation(void);

static inline HOT struct slot *slot_find(const struct thread *thread, const struct scope *scope)
{
	for (uint32_t i = scope->hash; ; i++) {
		struct slot *slot = thread->table[i & thread->table_mask];

		if (unlikely(!slot) || likely(slot->scope == scope))
			return slot;
	}
}

/* These need the lock. The first two find or make one, and return NULL if they cannot. */
struct scope *scope_get(const char *name);
struct slot *slot_get(struct scope *scope);
/* False if the slot's thread is using the shard. */
bool slot_drain(struct slot *slot);
/* Drain the scope's slots first. */
struct call_stats scope_stats(const struct scope *scope, uint64_t now);
/* Zeroes the figures. The calls that are open in @stats stay among the hits. */
void scope_zero(struct scope *scope, const struct call_stats *stats);
/* The time spent running, up to @now. */
uint64_t registry_elapsed_ns(uint64_t now);

void registry_before_fork(void);
void registry_after_fork(bool in_child);
/* From here on no thread's end runs code of the library. */
void registry_unload(void);

#endif
