// SPDX-License-Identifier: GPL-2.0
#include "tracker.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/util.h"
#include "procfs.h"
#include "symbol/prune.h"
#include "watcher.h"

/* History is kept this much longer, for late records and for stacks taken during an exec. */
#define MARGIN_NS	NS_PER_SECOND
/* How many changes are kept for the sake of open scopes: those of some 10,000 processes. */
#define OLD_NOTES_MAX	100000

/* The watcher's thread and the caller's take turns at @history by @lock. */
struct tracker {
	pthread_mutex_t lock;
	struct history history;
	struct hash_index scanned;	/* the pids whose mappings were read from /proc */
	struct watcher *watcher;
	size_t pins_max;
	uint64_t named_ns;		/* when the last snapshot was named */
	uint64_t open_since_ns;		/* no pair that was open in it is older */
	bool pruned_early;		/* an open scope may have lost its process's mappings */
	bool warned;
};

/* Opens the image's file now, since it may be deleted or its container gone when it is read. */
static void pin(struct tracker *tracker, struct image *image, const struct change *mapping)
{
	if (image->fd >= 0 || image->images->nr_open >= tracker->pins_max)
		return;
	if (image->kind == IMAGE_FILE)
		image->fd = procfs_open_mapped(mapping, image->path);
	else if (image->kind == IMAGE_JIT)
		image->fd = procfs_open_jit_map(mapping->pid);
	image->images->nr_open += image->fd >= 0;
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
	if (image)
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
	if (!getrlimit(RLIMIT_NOFILE, &files))
		tracker->pins_max = files.rlim_cur / 2;
	return tracker;
}

struct tracker *tracker_start(pid_t pid)
{
	struct tracker *tracker;

	raise_file_limit();
	tracker = tracker_new();
	/* In this order, so that nothing is mapped unseen between the two. */
	tracker->watcher = watcher_start(take_change, tracker);
	if (pid < 0)
		procfs_each_process(scan, tracker);
	else
		scan(procfs_process_of(pid), tracker);
	return tracker;
}

void tracker_stop(struct tracker *tracker)
{
	if (!tracker)
		return;
	watcher_stop(tracker->watcher);
	hash_index_clear(&tracker->scanned, NULL);
	history_release(&tracker->history);
	pthread_mutex_destroy(&tracker->lock);
	free(tracker);
}

static bool is_user_stack(const struct snap_event *event, const struct snap_row *row, size_t key)
{
	return row->keys && row->keys[key].type == SNAP_KEY_STACK &&
	       snap_key_is_ustack(event, key);
}

/* A row has no time, so only its comm tells which of a process's programs it belongs to. */
static const struct task_state *state_of(const struct tracker *tracker,
					 const struct snap_event *event, const struct snap_row *row)
{
	int column = snap_event_find_builtin(event, "comm");
	const char *comm = NULL;

	if (column >= 0 && row->keys[column].type == SNAP_KEY_TEXT)
		comm = row->keys[column].text;
	return history_task_called(&tracker->history, row->ustack_pid, comm);
}

static const char *frame_name(struct snapshot *snap, const struct task_state *state,
			      const char *frame, bool leaf)
{
	const struct symbol *symbol;
	struct time_span span;
	auto_string name = NULL;

	if (!starts_with(frame, "0x"))
		return frame;
	/* A return address follows its call, which may be the last thing in its function. */
	symbol = space_symbol(state->space, strtoull(frame, NULL, 16) - !leaf,
			      state->span.until - 1, &span);
	name = symbol_frame_name(symbol);
	return snapshot_intern(snap, name);
}

static void name_row(struct tracker *tracker, struct snap_event *event, struct snap_row *row)
{
	const struct task_state *state = row->keys ? state_of(tracker, event, row) : NULL;

	if (!state && event->scope && tracker->pruned_early && !tracker->warned) {
		print_warning("some scopes ended so long after their processes that their user stacks have no names");
		tracker->warned = true;
	}
	/* Addresses of an unknown process stay as they are, and so must its pid. */
	if (!state || !state->space)
		return;
	for (size_t key = 0; key < event->nr_keys; key++) {
		struct snap_key *stack = &row->keys[key];

		for (size_t i = 0; is_user_stack(event, row, key) && i < stack->nr_frames; i++)
			stack->frames[i] = frame_name(event->snapshot, state, stack->frames[i], !i);
	}
	row->ustack_pid = 0;
}

/* Reads /proc for each row's process, which may predate the tracker or have had a record lost. */
static void scan_processes_of(struct tracker *tracker, const struct snapshot *snap)
{
	for_each_event(event, snap)
		for_each_row(row, event)
			scan(row->ustack_pid, tracker);
}

static void name_event(struct tracker *tracker, struct snap_event *event)
{
	bool any = false;

	for (size_t i = 0; i < event->nr_rows; i++) {
		if (!event->rows[i]->ustack_pid)
			continue;
		name_row(tracker, event, event->rows[i]);
		any = true;
	}
	if (any)
		snap_event_regroup(event);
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
	bool temporary = !tracker;

	if (temporary)
		tracker = tracker_new();
	watcher_catch_up(tracker->watcher);
	scan_processes_of(tracker, snap);
	pthread_mutex_lock(&tracker->lock);
	images_forget_jit(&tracker->history.images);
	history_replay(&tracker->history);
	for (size_t i = 0; i < snap->nr_events; i++)
		name_event(tracker, snap->events[i]);
	if (!temporary)
		prune(tracker, snap);
	pthread_mutex_unlock(&tracker->lock);
	if (temporary)
		tracker_stop(tracker);
}
