// SPDX-License-Identifier: GPL-2.0
#include "history_internal.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

void history_init(struct history *history)
{
	*history = (struct history){ .copied_ends = xcalloc(1, sizeof(*history->copied_ends)) };
	images_init(&history->images);
}

static void free_task(void *item)
{
	struct task *task = item;

	free(task->states);
	free(task);
}

void history_forget_replay(struct history *history)
{
	hash_index_clear(&history->tasks, free_task);
	while (history->spaces) {
		struct space *space = history->spaces;

		history->spaces = space->next;
		free(space->mappings);
		free(space);
	}
}

void history_release(struct history *history)
{
	history_forget_replay(history);
	free(history->notes);
	free(history->copied_ends);
	hash_index_clear(&history->comms, free);
	images_release(&history->images);
}

struct image *history_note(struct history *history, const struct change *change)
{
	struct note note = {
		.time = change->time, .order = history->nr_notes, .kind = change->kind,
		.pid = change->pid, .tid = change->tid,
	};
	struct image *image = NULL;

	if (change->kind == CHANGE_FORK || change->kind == CHANGE_EXIT) {
		note.parent_pid = change->parent_pid;
		note.parent_tid = change->parent_tid;
		note.existed = change->existed;
	} else if (change->kind == CHANGE_EXEC || change->kind == CHANGE_COMM) {
		note.comm = hash_index_intern(&history->comms, change->name);
	} else {
		image = images_add(&history->images, change);
		if (!image)
			return NULL;
		note.image = image;
		note.inode = change->inode;
		note.start = change->start;
		note.size = change->size;
		note.offset = image_takes_offsets(image) ? change->offset : change->start;
	}
	*APPEND(history->notes, history->nr_notes) = note;
	return image;
}

void history_set_inode(struct history *history, uint32_t inode)
{
	history->notes[history->nr_notes - 1].inode = inode;
}

/* Replaying */

static bool has_tid(const void *item, const void *tid)
{
	return ((const struct task *)item)->tid == *(const int32_t *)tid;
}

static struct task *find_task(const struct history *history, int32_t tid)
{
	return hash_index_find(&history->tasks, hash_number(0, tid), has_tid, &tid);
}

static struct task_state current_state(const struct history *history, int32_t tid)
{
	const struct task *task = find_task(history, tid);

	return task ? task->states[task->nr_states - 1] : (struct task_state){ .pid = tid };
}

/* The first state of a task also stands for the time before it. */
static void set_state(struct history *history, int32_t tid, uint64_t time, struct task_state state)
{
	struct task *task = find_task(history, tid);

	if (!task) {
		task = xcalloc(1, sizeof(*task));
		task->tid = tid;
		hash_index_add(&history->tasks, hash_number(0, tid), task);
		time = 0;
	} else if (task->states[task->nr_states - 1].span.from == time) {
		task->nr_states--;
	} else {
		task->states[task->nr_states - 1].span.until = time;
	}
	state.span = (struct time_span){ time, FOREVER };
	*APPEND(task->states, task->nr_states) = state;
}

static struct space *new_space(struct history *history, const struct space *parent, uint64_t born)
{
	struct space *space = xmalloc(sizeof(*space));

	*space = (struct space){ .parent = parent, .born = born, .next = history->spaces };
	history->spaces = space;
	return space;
}

static void replay_fork(struct history *history, const struct note *note)
{
	struct task_state parent = current_state(history, note->parent_pid);
	struct task_state child = {
		.comm = current_state(history, note->parent_tid).comm,
		.born = note->existed ? 0 : note->time,
		.pid = note->pid,
		.parent_pid = note->pid == note->parent_pid ? parent.parent_pid : note->parent_pid,
	};

	if (note->pid == note->tid)
		child.space = new_space(history, note->existed ? NULL : parent.space, note->time);
	set_state(history, note->tid, note->time, child);
}

static void replay_exit(struct history *history, const struct note *note)
{
	struct task_state state = current_state(history, note->tid);

	state.exited = true;
	set_state(history, note->tid, note->time, state);
}

static void replay_comm(struct history *history, const struct note *note)
{
	struct task_state state = current_state(history, note->tid);

	state.comm = note->comm;
	state.pid = note->pid;
	/* A thread that execs takes the id of its leader, which has just exited. */
	state.exited = false;
	if (note->kind == CHANGE_EXEC) {
		state.space = new_space(history, state.space, note->time);
		state.space->by_exec = true;
	}
	set_state(history, note->tid, note->time, state);
}

static struct space *space_to_map_in(struct history *history, const struct note *note)
{
	struct task_state state;

	if (note->kind != CHANGE_MAP)
		return history->kernel;
	state = current_state(history, note->pid);
	if (!state.space) {
		state.space = new_space(history, NULL, note->time);
		set_state(history, note->pid, note->time, state);
	}
	return state.space;
}

static void replay_map(struct history *history, const struct note *note)
{
	struct space *space = space_to_map_in(history, note);
	uint64_t end = note->start + note->size;

	/* Perf writes an empty mapping when the kernel hides its addresses. */
	if (end < note->start || (!end && note->kind == CHANGE_KERNEL_MAP))
		end = UINT64_MAX;
	*APPEND(space->mappings, space->nr_mappings) = (struct mapping){
		.start = note->start, .end = end, .offset = note->offset, .since = note->time,
		.order = note - history->notes, .image = note->image, .inode = note->inode,
	};
}

static int compare_notes(const void *left, const void *right)
{
	const struct note *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->order, b->order);
}

static int compare_mappings(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void index_space(struct space *space)
{
	uint64_t reach = 0;

	SORT(space->mappings, space->nr_mappings, compare_mappings);
	for_each_item(mapping, space->mappings, space->nr_mappings) {
		reach = MAX(reach, mapping->end);
		mapping->reach = reach;
	}
}

void history_sort(struct history *history)
{
	SORT(history->notes, history->nr_notes, compare_notes);
	history->nr_sorted = history->nr_notes;
}

uint64_t history_last_change(const struct history *history, uint64_t time)
{
	size_t after = PARTITION_POINT(i, 0, history->nr_sorted, history->notes[i].time <= time);

	return after ? history->notes[after - 1].time : 0;
}

void history_replay(struct history *history)
{
	history_forget_replay(history);
	history->kernel = new_space(history, NULL, 0);
	history_sort(history);
	for_each_item(note, history->notes, history->nr_notes)
		if (note->kind == CHANGE_FORK)
			replay_fork(history, note);
		else if (note->kind == CHANGE_EXIT)
			replay_exit(history, note);
		else if (note->kind == CHANGE_EXEC || note->kind == CHANGE_COMM)
			replay_comm(history, note);
		else
			replay_map(history, note);
	for (struct space *space = history->spaces; space; space = space->next)
		index_space(space);
}

/* Looking up */

const struct task_state *history_task(const struct history *history, int32_t tid, uint64_t time)
{
	const struct task *task = find_task(history, tid);

	if (!task)
		return NULL;
	return task->states +
	       PARTITION_POINT(i, 1, task->nr_states, task->states[i].span.from <= time) - 1;
}

const struct task_state *history_task_called(const struct history *history, int32_t tid,
					     const char *comm)
{
	const struct task *task = find_task(history, tid);

	if (!task)
		return NULL;
	for (size_t i = task->nr_states; comm && i--;) {
		if (task->states[i].comm && !strcmp(task->states[i].comm, comm))
			return &task->states[i];
	}
	return &task->states[task->nr_states - 1];
}

const struct mapping *space_find_mapping(const struct space *space, uint64_t address,
					 uint64_t time, uint64_t *until)
{
	const struct mapping *best = NULL;
	size_t low = PARTITION_POINT(i, 0, space->nr_mappings, space->mappings[i].start <= address);

	while (low-- && space->mappings[low].reach > address) {
		const struct mapping *mapping = &space->mappings[low];

		if (address >= mapping->end)
			continue;
		if (mapping->since > time)
			*until = MIN(*until, mapping->since);
		else if (!best || mapping->order > best->order)
			best = mapping;
	}
	return best;
}

/* Also looks in the spaces that this one has come from. */
static const struct mapping *find_inherited(const struct space *space, uint64_t address,
					    uint64_t time, struct time_span *span)
{
	const struct mapping *mapping;
	uint64_t ignored = FOREVER;

	*span = (struct time_span){ 0, FOREVER };
	if (!space)
		return NULL;
	mapping = space_find_mapping(space, address, time, &span->until);
	if (mapping)
		span->from = mapping->since;
	for (; !mapping && space->parent; space = space->parent)
		mapping = space_find_mapping(space->parent, address, space->born, &ignored);
	return mapping;
}

struct image *space_image(const struct space *space, uint64_t address, uint64_t time,
			  struct time_span *span, uint64_t *position)
{
	const struct mapping *mapping = find_inherited(space, address, time, span);

	if (!mapping)
		return NULL;
	*position = address - mapping->start + mapping->offset;
	return mapping->image;
}

uint64_t space_file_hash(const struct space *space, uint64_t address, uint64_t time,
			 struct time_span *span)
{
	const struct mapping *mapping = find_inherited(space, address, time, span);

	if (!mapping || mapping->image->kind != IMAGE_FILE)
		return 0;
	return cpt_file_hash(mapping->inode, mapping->start - mapping->offset);
}

const struct symbol *space_symbol(const struct space *space, uint64_t address, uint64_t time,
				  struct time_span *span)
{
	uint64_t position;
	struct image *image = space_image(space, address, time, span, &position);

	return image ? image_symbol(image, position) : &unmapped_symbol;
}

size_t space_frames(const struct space *space, uint64_t address, uint64_t time,
		    const struct symbol **frames, size_t room)
{
	struct time_span span;
	uint64_t position;
	struct image *image = space_image(space, address, time, &span, &position);

	frames[0] = &unmapped_symbol;
	return image ? image_frames(image, position, frames, room) : 1;
}

bool space_was_reused(const struct space *space, uint64_t address, uint64_t time, uint64_t since)
{
	uint64_t ignored = FOREVER;
	const struct mapping *now = space_find_mapping(space, address, time, &ignored), *earlier;

	/* A library that is loaded again at its own place hides what came in between. */
	for (earlier = now; earlier && earlier->since > since;) {
		earlier = space_find_mapping(space, address, earlier->since - 1, &ignored);
		if (earlier && strcmp(earlier->image->path, now->image->path))
			return true;
	}
	return false;
}
