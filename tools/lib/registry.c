// SPDX-License-Identifier: GPL-2.0
/* Makes and ends scopes, threads and slots. registry.h has the rules. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "registry.h"

#define NAME_CHAINS 4096
#define FIRST_TABLE_SIZE 16

struct registry registry;

static struct slot *no_slots[1];
static struct thread no_thread = { .table = no_slots };
__thread FAST_TLS struct thread *this_thread = &no_thread;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static __thread FAST_TLS bool holding;
static int holder_cancel_state;

/* Scopes are only ever pushed on a chain, so it can be walked without the lock. */
static struct scope *chains[NAME_CHAINS];
static struct scope **last_scope = &registry.scopes;

static struct thread *threads;
static uint64_t last_serial;
static pthread_key_t exit_key;
static bool has_exit_key, unloaded;
static __thread FAST_TLS unsigned int times_retired;

static unsigned int generation;
static __thread FAST_TLS bool locked_for_fork;
/* In a child that still has its parent's figures: the thread that forked. */
static struct thread *forking_thread;

static void forget_parent(void);

static int take_lock(int (*lock)(pthread_mutex_t *mutex))
{
	if (holding)
		return -EDEADLK;
	holding = true;
	if (lock(&mutex)) {
		holding = false;
		return -EBUSY;
	}
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holder_cancel_state);
	if (forking_thread)
		forget_parent();
	return 0;
}

int registry_lock(void)
{
	return take_lock(pthread_mutex_lock);
}

int registry_trylock(void)
{
	return take_lock(pthread_mutex_trylock);
}

void registry_unlock(void)
{
	int cancel_state = holder_cancel_state;

	pthread_mutex_unlock(&mutex);
	holding = false;
	pthread_setcancelstate(cancel_state, NULL);
}

uint64_t registry_elapsed_ns(uint64_t now)
{
	return registry.earlier_ns + (registry.run & 1 ? now - registry.started_ns : 0);
}

/* A product's high bits are the best mixed, and callers use the low ones, so fold them down. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

/* Hashes a word at a time, since a scope with a run-time name is hashed on each call. */
static uint32_t hash_name(const char *name)
{
	size_t left = strlen(name);
	uint64_t hash = 0, word;

	for (; left >= sizeof(word); left -= sizeof(word), name += sizeof(word)) {
		memcpy(&word, name, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; left; left--)
		word = word << 8 | (unsigned char)*name++;
	return mix(hash, word);
}

struct scope *scope_find(const char *name)
{
	uint32_t hash = hash_name(name);
	struct scope *scope = load_acquire(&chains[hash % NAME_CHAINS]);

	while (scope && (scope->hash != hash || strcmp(scope->name, name)))
		scope = scope->chain;
	return scope;
}

static struct scope *scope_new(const char *name)
{
	size_t size = strlen(name) + 1;
	struct scope *scope = calloc(1, sizeof(*scope) + size);
	struct totals *totals = totals_new();

	if (!registry.spare)
		registry.spare = shard_new();
	if (!scope || !totals || !registry.spare) {
		free(totals);
		free(scope);
		return NULL;
	}
	memcpy(scope->name, name, size);
	scope->hash = hash_name(name);
	scope->totals = totals;
	scope->zero_ns = registry.zero_ns;
	scope->chain = chains[scope->hash % NAME_CHAINS];
	store_release(&chains[scope->hash % NAME_CHAINS], scope);
	*last_scope = scope;
	last_scope = &scope->next;
	registry.nr_scopes++;
	return scope;
}

struct scope *scope_get(const char *name)
{
	struct scope *scope = scope_find(name);

	if (!scope && registry.nr_scopes >= MAX_SCOPES) {
		name = OVERFLOW_SCOPE;
		scope = scope_find(name);
	}
	return scope ?: scope_new(name);
}

/*
 * The load is sequentially consistent, like the exchange in end(): either this drain sees the shard
 * taken or used, or the thread sees the stop that came before the drain.
 */
bool slot_drain(struct slot *slot)
{
	uintptr_t handle = __atomic_load_n(&slot->handle, __ATOMIC_SEQ_CST);
	struct totals *totals = slot->scope->totals;
	struct shard *used = slot->shard;

	if (!(handle & HANDLE_USED))
		return handle;
	if (!__atomic_compare_exchange_n(&slot->handle, &handle, (uintptr_t)registry.spare, false,
					 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		return false;
	slot->shard = registry.spare;
	totals_absorb(totals, used);
	registry.spare = used;
	totals->summary.lost[LOST_NESTED] +=
		__atomic_exchange_n(&slot->nested, 0, __ATOMIC_RELAXED);
	return true;
}

/* @begun and @ended are readings of those members of @slot. */
static uint64_t slot_open(const struct slot *slot, uint64_t begun, uint64_t ended)
{
	int64_t open = begun - ended - slot->migrated;

	/* The count is negative only if a struct cputrace_call was copied and ended twice. */
	return open > 0 ? open : 0;
}

/*
 * A thread counts an end while it holds the shard. So if the shard is found
 * unused after ->ended was read, the totals have exactly those ends. If it is
 * not, some are left for the next drain, and hits is the sum of what was read.
 */
struct call_stats scope_stats(const struct scope *scope, uint64_t now)
{
	struct call_stats stats = { .hits = scope->hits_offset };
	bool quiet = true;

	for (const struct slot *slot = scope->slots; slot; slot = slot->next) {
		/* In the other order, calls that came and went between the two would look open. */
		uint64_t begun = load_acquire(&slot->begun), ended = load_acquire(&slot->ended);
		uint64_t open = slot_open(slot, begun, ended);
		int64_t age = now - load_relaxed(&slot->busy_since_ns);

		quiet &= load_acquire(&slot->handle) == (uintptr_t)slot->shard;
		stats.hits += begun;
		stats.open += open;
		if (open && age > (int64_t)stats.oldest_open_ns)
			stats.oldest_open_ns = age;
	}
	if (!quiet)
		stats.hits = totals_count(scope->totals) + totals_lost(scope->totals) + stats.open;
	return stats;
}

void scope_zero(struct scope *scope, const struct call_stats *stats)
{
	scope->hits_offset -= stats->hits - stats->open;
	totals_clear(scope->totals);
}

static void slot_retire(struct slot *slot)
{
	struct scope *scope = slot->scope;

	slot_drain(slot);
	scope->totals->summary.lost[LOST_ABANDONED] += slot_open(slot, slot->begun, slot->ended);
	scope->hits_offset += slot->begun;
	*slot->link = slot->next;
	if (slot->next)
		slot->next->link = slot->link;
	free(slot->shard);
	free(slot);
}

/* Leaves the caller to deal with the counters and free @thread. */
static void thread_retire(struct thread *thread)
{
	for (uint32_t i = 0; i <= thread->table_mask; i++) {
		if (thread->table[i])
			slot_retire(thread->table[i]);
	}
	if (thread->table != no_slots)
		free(thread->table);
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
}

static void thread_exit(void *data)
{
	struct thread *thread = data;
	struct counters counters;
	int cancel_state;

	if (registry_lock())
		return;
	this_thread = &no_thread;
	times_retired++;
	thread_retire(thread);
	counters = thread->counters;
	free(thread);
	registry_unlock();
	/* This can take a grace period, which other threads should not have to wait for. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	counters_close(&counters);
	pthread_setcancelstate(cancel_state, NULL);
}

/*
 * Other keys' destructors may use scopes after thread_exit(). They get a new thread only while
 * pthreads has a round of destructors left to free it.
 */
static struct thread *thread_new(void)
{
	struct thread *thread;

	if (unloaded || times_retired >= PTHREAD_DESTRUCTOR_ITERATIONS - 1)
		return NULL;
	if (!has_exit_key && pthread_key_create(&exit_key, thread_exit))
		return NULL;
	has_exit_key = true;
	thread = calloc(1, sizeof(*thread));
	if (!thread || pthread_setspecific(exit_key, thread)) {
		free(thread);
		return NULL;
	}
	thread->table = no_slots;
	thread->run = NO_RUN;
	thread->serial = ++last_serial;
	thread->first_serial = thread->serial;
	thread->next = threads;
	thread->link = &threads;
	if (threads)
		threads->link = &thread->next;
	threads = thread;
	this_thread = thread;
	return thread;
}

static void table_insert(struct slot **table, uint32_t mask, struct slot *slot)
{
	uint32_t i = slot->scope->hash;

	while (table[i & mask])
		i++;
	table[i & mask] = slot;
}

/* At most a quarter full, so that nearly every lookup hits at once. */
static bool table_reserve(struct thread *thread)
{
	uint32_t size = thread->table_mask + 1;
	struct slot **table;

	if (thread->nr_slots < size / 4)
		return true;
	size = thread->table == no_slots ? FIRST_TABLE_SIZE : 2 * size;
	table = calloc(size, sizeof(*table));
	if (!table)
		return false;
	for (uint32_t i = 0; i <= thread->table_mask; i++) {
		if (thread->table[i])
			table_insert(table, size - 1, thread->table[i]);
	}
	if (thread->table != no_slots)
		free(thread->table);
	thread->table = table;
	thread->table_mask = size - 1;
	return true;
}

static struct slot *slot_new(struct thread *thread, struct scope *scope)
{
	struct slot *slot = allocate_lines(sizeof(*slot));
	struct shard *shard = shard_new();

	if (!slot || !shard || !table_reserve(thread)) {
		free(shard);
		free(slot);
		return NULL;
	}
	*slot = (struct slot){
		.handle = (uintptr_t)shard,
		.scope = scope,
		.thread = thread,
		.shard = shard,
		.next = scope->slots,
		.link = &scope->slots,
	};
	if (slot->next)
		slot->next->link = &slot->next;
	scope->slots = slot;
	table_insert(thread->table, thread->table_mask, slot);
	thread->nr_slots++;
	return slot;
}

struct slot *slot_get(struct scope *scope)
{
	struct thread *thread = this_thread == &no_thread ? thread_new() : this_thread;

	if (!thread)
		return NULL;
	return slot_find(thread, scope) ?: slot_new(thread, scope);
}

/*
 * Zeroes the figures in the child of a fork. That is put off until the child first takes the lock,
 * which every begin and end leads to, since most children only exec.
 */
static void forget_parent(void)
{
	for (struct thread *thread = threads, *next; thread; thread = next) {
		next = thread->next;
		if (thread != forking_thread) {
			thread_retire(thread);
			free(thread);
		}
	}
	for (struct scope *scope = registry.scopes; scope; scope = scope->next) {
		struct call_stats stats;

		if (scope->slots)
			slot_drain(scope->slots);
		stats = scope_stats(scope, 0);
		scope_zero(scope, &stats);
		scope->zero_ns = 0;
	}
	forking_thread = NULL;
}

unsigned int registry_generation(void)
{
	return generation;
}

void registry_before_fork(void)
{
	locked_for_fork = !registry_lock();
}

static void enter_child(void)
{
	generation++;
	for (struct thread *thread = threads; thread; thread = thread->next) {
		counters_close_inherited(&thread->counters);
		thread->serial = ++last_serial;
		thread->run = NO_RUN;
	}
	registry.started_ns = now_ns();
	registry.earlier_ns = 0;
	registry.zero_ns = 0;
	forking_thread = this_thread;
}

void registry_after_fork(bool in_child)
{
	if (in_child)
		enter_child();
	if (locked_for_fork)
		registry_unlock();
}

void registry_unload(void)
{
	if (registry_lock())
		return;
	if (has_exit_key)
		pthread_key_delete(exit_key);
	unloaded = true;
	registry_unlock();
}
