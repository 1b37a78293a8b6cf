// SPDX-License-Identifier: GPL-2.0
#include "tracker.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/util.h"
#include "gaps.h"
#include "jit.h"
#include "procfs.h"
#include "stack_names.h"
#include "symbol/prune.h"
#include "tables.h"
#include "watcher.h"

/* History is kept this much longer, for late records and for stacks taken during an exec. */
#define MARGIN_NS	NS_PER_SECOND
/* How many changes are kept for the sake of open scopes: those of some 10,000 processes. */
#define OLD_NOTES_MAX	100000
/* Between looks at the maps of JIT compilers while there is none. */
#define IDLE_MS		1000
/* A compiler that keeps replacing code makes naming take at most one part in so many of a CPU. */
#define REST_FACTOR	10

/* The watcher's thread and the caller's take turns at @history and @tables by @lock. */
struct tracker {
	pthread_mutex_t lock;
	struct history history;
	struct hash_index scanned;	/* the pids whose mappings were read from /proc */
	struct watcher *watcher;
	struct tables tables;
	struct gaps gaps;
	size_t pins_max;
	uint64_t named_ns;		/* when the last snapshot was named */
	uint64_t open_since_ns;		/* no pair that was open in it is older */
	uint64_t polled_ns;		/* when the maps of JIT compilers were last read */
	int poll_ms;			/* and how long until they are again */
	int replaced_fd;		/* an eventfd, or -1; see tracker_replacements() */
	uint64_t rest_ns;		/* it stays quiet until then */
	bool pruned_early;		/* an open scope may have lost its process's mappings */
	bool is_started, warned;
	bool tells_gaps;
};

/* Opens the image's file now, since it may be deleted or its container gone when it is read. */
static void pin(struct tracker *tracker, struct image *image, const struct change *mapping)
{
	ino_t inode;

	if (image->kind == IMAGE_JIT) {
		jit_follow(image, !mapping->time);
		tracker->poll_ms = JIT_PERIOD_MS;
	} else if (image->kind == IMAGE_FILE && image->fd < 0) {
		image->fd = procfs_open_mapped(mapping, image->path);
		image->images->nr_open += image->fd >= 0;
	}
	inode = tables_give_mapped(&tracker->tables, image, mapping);
	if (inode)
		history_set_inode(&tracker->history, inode);
}

static int tick(void *context)
{
	struct tracker *tracker = context;
	uint64_t now = monotonic_ns();
	enum jit_state state;
	int wait_ms;

	pthread_mutex_lock(&tracker->lock);
	if (now - tracker->polled_ns >= tracker->poll_ms * NS_PER_MS) {
		state = jit_poll(&tracker->history.images);
		if (state == JIT_REPLACED && tracker->replaced_fd >= 0 && now >= tracker->rest_ns)
			eventfd_write(tracker->replaced_fd, 1);
		/* Until the first scan is over, a compiler may be found without a wake-up. */
		tracker->poll_ms = state || !tracker->is_started ? JIT_PERIOD_MS : IDLE_MS;
		tracker->polled_ns = now;
	}
	wait_ms = tracker->poll_ms - (now - tracker->polled_ns) / NS_PER_MS;
	pthread_mutex_unlock(&tracker->lock);
	return wait_ms;
}

static void take_change(const struct change *change, void *context)
{
	struct tracker *tracker = context;
	struct image *image;

	/* The other threads of a process may outlive its leader, so prune() finds the exits. */
	if (change->kind == CHANGE_EXIT)
		return;
	pthread_mutex_lock(&tracker->lock);
	image = history_note(&tracker->history, change);
	if (image && image->images->nr_open < tracker->pins_max)
		pin(tracker, image, change);
	pthread_mutex_unlock(&tracker->lock);
}

static bool same_pointer(const void *item, const void *wanted)
{
	return item == wanted;
}

static void scan(pid_t pid, void *context)
{
	struct tracker *tracker = context;
	void *item = (void *)(intptr_t)pid;

	if (pid <= 0 || hash_index_find(&tracker->scanned, hash_number(0, pid), same_pointer, item))
		return;
	hash_index_add(&tracker->scanned, hash_number(0, pid), item);
	procfs_read_process(pid, take_change, tracker);
}

static struct tracker *tracker_new(void)
{
	struct tracker *tracker = xcalloc(1, sizeof(*tracker));
	struct rlimit files;

	pthread_mutex_init(&tracker->lock, NULL);
	history_init(&tracker->history);
	tracker->history.images.live = true;
	tracker->tables.device = -1;
	tracker->replaced_fd = -1;
	if (!getrlimit(RLIMIT_NOFILE, &files))
		tracker->pins_max = files.rlim_cur / 2;
	return tracker;
}

static struct tracker *start(pid_t pid, bool has_stacks)
{
	struct tracker *tracker;

	raise_file_limit();
	tracker = tracker_new();
	tracker->tells_gaps = true;
	if (has_stacks)
		tables_open(&tracker->tables);
	/* In this order, so that nothing is mapped unseen between the two. */
	tracker->watcher = watcher_start(take_change, tick, tracker);
	if (pid < 0)
		procfs_each_process(scan, tracker);
	else
		scan(procfs_process_of(pid), tracker);
	pthread_mutex_lock(&tracker->lock);
	tracker->is_started = true;
	pthread_mutex_unlock(&tracker->lock);
	return tracker;
}

struct tracker *tracker_start(pid_t pid)
{
	return start(pid, true);
}

struct tracker *tracker_start_for_names(void)
{
	return start(-1, false);
}

void tracker_expect(struct tracker *tracker, char *const *program)
{
	if (!tracker || !program)
		return;
	pthread_mutex_lock(&tracker->lock);
	tables_give_program(&tracker->tables, *program);
	pthread_mutex_unlock(&tracker->lock);
}

int tracker_replacements(struct tracker *tracker)
{
	pthread_mutex_lock(&tracker->lock);
	tracker->replaced_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	pthread_mutex_unlock(&tracker->lock);
	return tracker->replaced_fd;
}

void tracker_catch_up(struct tracker *tracker)
{
	watcher_catch_up(tracker->watcher);
	pthread_mutex_lock(&tracker->lock);
	history_sort(&tracker->history);
	pthread_mutex_unlock(&tracker->lock);
}

uint64_t tracker_last_change(struct tracker *tracker, uint64_t time)
{
	pthread_mutex_lock(&tracker->lock);
	time = history_last_change(&tracker->history, time);
	pthread_mutex_unlock(&tracker->lock);
	return time ?: 1;
}

void tracker_stop(struct tracker *tracker)
{
	if (!tracker)
		return;
	watcher_stop(tracker->watcher);
	if (tracker->tells_gaps)
		gaps_warn(&tracker->gaps);
	gaps_warn_of_reuse(&tracker->gaps);
	close_descriptor(&tracker->replaced_fd);
	gaps_release(&tracker->gaps);
	tables_close(&tracker->tables);
	hash_index_clear(&tracker->scanned, NULL);
	history_release(&tracker->history);
	pthread_mutex_destroy(&tracker->lock);
	free(tracker);
}

/* Reads /proc for each row's process, which may predate the tracker or have had a record lost. */
static void scan_processes_of(struct tracker *tracker, const struct snapshot *snap)
{
	for_each_event(event, snap)
		for_each_row(row, event)
			scan(row->ustack_pid, tracker);
}

/* Tasks outside our pid namespace all have the id 0. */
static bool task_exists(int32_t tid)
{
	return tid > 0 && (!kill(tid, 0) || errno != ESRCH);
}

static void forget_dead_scans(struct tracker *tracker)
{
	struct hash_index living = { 0 };

	for_each_item(slot, tracker->scanned.slots, tracker->scanned.nr_slots)
		if (task_exists((intptr_t)slot->item))
			hash_index_add(&living, slot->hash, slot->item);
	hash_index_clear(&tracker->scanned, NULL);
	tracker->scanned = living;
}

/* A pair of sources can end after the process whose stack it took at its begin has gone. */
static uint64_t oldest_open_pair_ns(const struct snapshot *snap)
{
	uint64_t oldest = 0;

	for_each_event(event, snap) {
		for (size_t key = 0; strstr(event->source, "..") && key < event->nr_keys; key++) {
			if (snap_key_is_ustack(event, key))
				oldest = MAX(oldest, event->oldest_open_ns);
		}
	}
	return oldest;
}

static uint64_t earlier_by(uint64_t time, uint64_t ns)
{
	return time > ns ? time - ns : 0;
}

/*
 * The tables were reset for @snap at some time after the snapshot before it was
 * named. No later row has an older stack, unless it is of a scope that was open.
 * One that ends just after the reset has neither a row nor an age in @snap, so
 * the ages in the snapshot before count too.
 */
static void prune(struct tracker *tracker, const struct snapshot *snap)
{
	uint64_t unneeded = earlier_by(tracker->named_ns, MARGIN_NS);
	uint64_t open_since = earlier_by(unneeded, oldest_open_pair_ns(snap));
	uint64_t wanted = MIN(open_since, tracker->open_since_ns);
	uint64_t affordable = history_time_of_last(&tracker->history, OLD_NOTES_MAX);
	uint64_t time = MIN(unneeded, MAX(wanted, affordable));

	tracker->pruned_early |= time > wanted;
	tracker->open_since_ns = open_since;
	tracker->named_ns = monotonic_ns();
	history_note_exits(&tracker->history, tracker->named_ns, task_exists);
	history_prune(&tracker->history, time);
	forget_dead_scans(tracker);
}

void tracker_name_stacks(struct tracker *tracker, struct snapshot *snap)
{
	uint64_t start_ns = monotonic_ns();
	bool temporary = !tracker;

	if (temporary)
		tracker = tracker_new();
	watcher_catch_up(tracker->watcher);
	scan_processes_of(tracker, snap);
	pthread_mutex_lock(&tracker->lock);
	if (tracker->replaced_fd >= 0)
		eventfd_read(tracker->replaced_fd, &(eventfd_t){ 0 });
	jit_begin_naming(&tracker->history.images, tracker->replaced_fd >= 0);
	history_replay(&tracker->history);
	if (!name_user_stacks(snap, &tracker->history, tracker->named_ns, &tracker->gaps) &&
	    tracker->pruned_early && !tracker->warned) {
		print_warning("some scopes ended so long after their processes that their user stacks have no names");
		tracker->warned = true;
	}
	jit_end_naming(&tracker->history.images);
	if (!temporary)
		prune(tracker, snap);
	tracker->rest_ns = start_ns + REST_FACTOR * (monotonic_ns() - start_ns);
	pthread_mutex_unlock(&tracker->lock);
	if (temporary)
		tracker_stop(tracker);
}
