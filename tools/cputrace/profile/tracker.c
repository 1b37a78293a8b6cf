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
#include "gaps.h"
#include "lang/bounds.h"
#include "procfs.h"
#include "symbol/prune.h"
#include "tables.h"
#include "watcher.h"

/* History is kept this much longer, for late records and for stacks taken during an exec. */
#define MARGIN_NS	NS_PER_SECOND
/* How many changes are kept for the sake of open scopes: those of some 10,000 processes. */
#define OLD_NOTES_MAX	100000
/* In a log, a full stack has the mark of its cut besides. */
#define NAMES_MAX	(CPT_FRAMES_MAX + 1)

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
	bool pruned_early;		/* an open scope may have lost its process's mappings */
	bool warned;
	bool tells_gaps;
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
	if (image && image->images->nr_open < tracker->pins_max)
		tables_give_mapped(&tracker->tables, image, change);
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
	if (!getrlimit(RLIMIT_NOFILE, &files))
		tracker->pins_max = files.rlim_cur / 2;
	return tracker;
}

static struct tracker *start(pid_t pid, bool has_stacks)
{
	struct tracker *tracker;

	raise_file_limit();
	tracker = tracker_new();
	tracker->tells_gaps = has_stacks;
	if (has_stacks)
		tables_open(&tracker->tables);
	/* In this order, so that nothing is mapped unseen between the two. */
	tracker->watcher = watcher_start(take_change, tracker);
	if (pid < 0)
		procfs_each_process(scan, tracker);
	else
		scan(procfs_process_of(pid), tracker);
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

void tracker_stop(struct tracker *tracker)
{
	if (!tracker)
		return;
	watcher_stop(tracker->watcher);
	if (tracker->tells_gaps)
		gaps_warn(&tracker->gaps);
	gaps_release(&tracker->gaps);
	tables_close(&tracker->tables);
	hash_index_clear(&tracker->scanned, NULL);
	history_release(&tracker->history);
	pthread_mutex_destroy(&tracker->lock);
	free(tracker);
}

static bool is_user_stack(const struct snap_event *event, const struct snap_row *row, size_t key)
{
	return row->keys && row->keys[key].type == SNAP_KEY_STACK &&
	       row->keys[key].nr_frames && row->keys[key].nr_frames <= NAMES_MAX &&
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

/* With a NULL @state, the frames stay addresses and are only counted. */
static void name_stack(struct tracker *tracker, struct snapshot *snap,
		       const struct task_state *state, struct snap_key *stack, uint64_t hits)
{
	const char *root = stack->frames[stack->nr_frames - 1], *names[NAMES_MAX];
	const struct space *space = state ? state->space : NULL;
	uint64_t time = state ? state->span.until - 1 : 0;
	size_t limit = MAX(stack->nr_frames, CPT_FRAMES_MAX), count = 0, i;

	gaps_count_stack(&tracker->gaps, root, hits);
	for (i = 0; i < stack->nr_frames && starts_with(stack->frames[i], "0x"); i++) {
		/* A return address follows a call, which may be the end of its function. */
		uint64_t address = strtoull(stack->frames[i], NULL, 16) - !!i;
		size_t room = limit - count - (stack->nr_frames - i - 1), found;
		const struct symbol *symbols[SOURCE_FRAMES_MAX];

		found = space_frames(space, address, time, symbols, MIN(room, ARRAY_SIZE(symbols)));
		/* The module could not see that frame pointers had led it outside the code. */
		if (i && *symbols == &unmapped_symbol && walk_end_of_mark(root) == CPT_END_BUSY)
			break;
		gaps_count_frame(&tracker->gaps, symbols[found - 1], hits, space &&
				 space_was_reused(space, address, time, tracker->named_ns));
		for (size_t j = 0; j < found; j++) {
			auto_string name = symbol_frame_name(symbols[j]);

			names[count++] = snapshot_intern(snap, name);
		}
	}
	if (!state || !count)
		return;
	if (i < stack->nr_frames)
		names[count++] = root;
	free(stack->frames);
	stack->frames = xcopy(names, count * sizeof(*names));
	stack->nr_frames = count;
}

static void name_row(struct tracker *tracker, struct snap_event *event, struct snap_row *row)
{
	const struct task_state *state = row->keys ? state_of(tracker, event, row) : NULL;

	if (!state && event->scope && tracker->pruned_early && !tracker->warned) {
		print_warning("some scopes ended so long after their processes that their user stacks have no names");
		tracker->warned = true;
	}
	/* Addresses of an unknown process stay as they are, and so must its pid. */
	if (state && !state->space)
		state = NULL;
	for (size_t key = 0; key < event->nr_keys; key++)
		if (is_user_stack(event, row, key))
			name_stack(tracker, event->snapshot, state, &row->keys[key], row->count);
	if (state)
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
