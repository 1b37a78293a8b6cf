// SPDX-License-Identifier: GPL-2.0
/* The begin and the end of a call. All that is not COLD runs for each one. */
#include <pthread.h>
#include <sched.h>

#include "listen.h"
#include "registry.h"

/* A shard's counts have 32 bits. From here on its thread drains it, once the lock is free. */
#ifndef SHARD_DRAIN_CALLS
#define SHARD_DRAIN_CALLS (1U << 31)
#endif

/* What struct cputrace_call holds. */
struct call {
	struct slot *slot;	/* freed if its thread has ended */
	struct scope *scope;
	uint64_t serial;	/* of the thread */
	uint64_t run;
	unsigned int asked, measured;	/* flags */
	struct reading begin;
} __attribute__((may_alias));

_Static_assert(sizeof(struct call) <= sizeof(struct cputrace_call), "a call must fit the ABI");

/* Counters that failed to open get another try in each run. */
static void open_counters(struct thread *thread, unsigned int flags, uint64_t run)
{
	int cancel_state;

	if (thread->run != run)
		counters_forget_failures(&thread->counters);
	thread->run = run;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	counters_open(&thread->counters, flags);
	pthread_setcancelstate(cancel_state, NULL);
}

static struct slot *make_slot(struct scope *scope)
{
	struct slot *slot = slot_find(this_thread, scope);

	/* After a fork the lock is needed, to clear the parent's figures first. */
	if (slot && this_thread->run != NO_RUN)
		return slot;
	if (registry_lock())
		return NULL;
	slot = slot_get(scope);
	if (!slot) {
		scope->hits_offset++;
		scope->totals->summary.lost[LOST_MEMORY]++;
	}
	registry_unlock();
	return slot;
}

/* Returns this thread's slot with the counters open, or NULL if the call is not to be measured. */
static COLD struct slot *prepare(struct scope *scope, unsigned int flags, uint64_t run)
{
	int saved_errno = errno;
	struct slot *slot = NULL;

	listen_resume();
	if (run & 1)
		slot = make_slot(scope);
	if (slot)
		open_counters(slot->thread, flags, run);
	errno = saved_errno;
	return slot;
}

static COLD struct scope *make_scope(const char *name)
{
	int saved_errno = errno;
	struct scope *scope = NULL;

	if (name && !registry_lock()) {
		scope = scope_get(name);
		registry_unlock();
	}
	errno = saved_errno;
	return scope;
}

/* The hardware is read last here and first at the end, so it counts the least of this code. */
static inline HOT bool begin(struct call *call, struct scope *scope, unsigned int flags)
{
	uint64_t run = load_relaxed(&registry.run);
	struct thread *thread = this_thread;
	struct slot *slot = slot_find(thread, scope);
	struct counters *counters;

	if (unlikely(!slot || thread->run != run || (flags & ~thread->counters.tried))) {
		slot = prepare(scope, flags, run);
		if (!slot)
			return false;
		thread = slot->thread;
	}
	counters = &thread->counters;
	call->slot = slot;
	call->scope = scope;
	call->serial = thread->serial;
	call->run = run;
	call->asked = flags;

	flags = read_switches_and_faults(counters, flags & counters->working, &call->begin);
	read_clocks(counters, flags, &call->begin);
	if (likely(slot->begun == slot->ended) ||
	    slot->begun - slot->ended == load_relaxed(&slot->migrated))
		store_relaxed(&slot->busy_since_ns, call->begin.time_ns);
	store_release(&slot->begun, slot->begun + 1);
	call->measured = read_hardware(counters, flags, &call->begin);
	return true;
}

struct cputrace_call *cputrace_enter_cached(struct cputrace_call *call, const char *name,
					    unsigned int flags, void **cache)
{
	struct scope *scope = load_acquire(cache);

	if (unlikely(!scope)) {
		scope = make_scope(name);
		if (!scope)
			return NULL;
		store_release(cache, scope);
	}
	return begin((struct call *)call, scope, flags) ? call : NULL;
}

int cputrace_enter(struct cputrace_call *call, const char *name, unsigned int flags)
{
	struct scope *scope;

	if (!call)
		return -EINVAL;
	call->state = NULL;
	if (!name)
		return -EINVAL;
	if (!load_relaxed(&cputrace_active))
		return 0;
	scope = scope_find(name) ?: make_scope(name);
	if (!scope)
		return -ENOMEM;
	return begin((struct call *)call, scope, flags) || !cputrace_running() ? 0 : -ENOMEM;
}

static inline HOT void record_time(struct shard *shard, uint64_t time_ns)
{
	unsigned int cpu = sched_getcpu();

	value_record(&shard->summary.value[VALUE_TIME], time_ns);
	shard->buckets[cpt_bucket_of(time_ns)]++;
	shard->cpus[likely(cpu < nr_cpus) ? cpu : 0]++;
}

static inline HOT void record_counters(struct summary *summary, unsigned int flags,
				       const struct reading *begin, const struct reading *end)
{
	if (unlikely(end->off_ns != begin->off_ns)) {
		summary->multiplexed |= flags & HARDWARE_FLAGS;
		flags &= ~HARDWARE_FLAGS;
	}
#pragma GCC unroll 8
	for (int i = 0; i < CPT_NR_COUNTERS; i++) {
		uint64_t amount;

		if (!(flags & FLAG(i)))
			continue;
		amount = reading_difference(end, begin, i);
		value_record(&summary->value[i], amount);
		if (i == CPT_CONTEXT_SWITCHES && unlikely(amount))
			summary->switched++;
	}
}

/* The slot in which @call began, or NULL. The serial rules out a later slot at the same address. */
static struct slot *find_origin(const struct call *call)
{
	struct slot *slot = call->scope->slots;

	while (slot && slot != call->slot)
		slot = slot->next;
	return slot && slot->thread->first_serial <= call->serial ? slot : NULL;
}

/* On another thread, or in the child of a fork: time still has a meaning, the counters none. */
static COLD void end_elsewhere(const struct call *call)
{
	uint64_t time_ns = now_ns() - call->begin.time_ns;
	struct totals *totals = call->scope->totals;
	struct slot *origin;

	if (registry_lock())
		return;
	origin = find_origin(call);
	if (origin)
		store_relaxed(&origin->migrated, origin->migrated + 1);
	if (!origin) {
		totals->unmatched++;
	} else if (call->run != registry.run) {
		totals->summary.lost[LOST_STOPPED]++;
	} else {
		registry.spare->summary.asked = call->asked;
		record_time(registry.spare, time_ns);
		totals_absorb(totals, registry.spare);
	}
	registry_unlock();
}

static COLD void drain_own(struct slot *slot)
{
	if (registry_trylock())
		return;
	slot_drain(slot);
	registry_unlock();
}

static inline HOT void end(const struct call *call, struct slot *slot, struct counters *counters)
{
	struct reading now;
	unsigned int flags = read_hardware(counters, call->measured, &now);
	struct shard *shard;
	uintptr_t handle;
	bool full;

	read_clocks(counters, flags, &now);
	flags = read_switches_and_faults(counters, flags, &now);

	handle = __atomic_exchange_n(&slot->handle, 0, __ATOMIC_SEQ_CST);
	store_release(&slot->ended, slot->ended + 1);
	if (unlikely(!handle)) {
		__atomic_fetch_add(&slot->nested, 1, __ATOMIC_RELAXED);
		return;
	}
	shard = (struct shard *)(handle & ~HANDLE_USED);
	if (likely(call->run == __atomic_load_n(&registry.run, __ATOMIC_SEQ_CST))) {
		shard->summary.asked |= call->asked;
		shard->summary.user_only |= counters->user_only;
		record_counters(&shard->summary, flags, &call->begin, &now);
		record_time(shard, now.time_ns - call->begin.time_ns);
	} else {
		shard->summary.lost[LOST_STOPPED]++;
	}
	full = shard->summary.value[VALUE_TIME].measured >= SHARD_DRAIN_CALLS;
	store_release(&slot->handle, handle | HANDLE_USED);
	if (unlikely(full))
		drain_own(slot);
}

void cputrace_leave(struct cputrace_call *opaque)
{
	struct call *call = (struct call *)opaque;
	struct thread *thread = this_thread;

	if (unlikely(!call || !call->slot))
		return;
	if (likely(call->serial == thread->serial))
		end(call, call->slot, &thread->counters);
	else
		end_elsewhere(call);
	call->slot = NULL;
}
