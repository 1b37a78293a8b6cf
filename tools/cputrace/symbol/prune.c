// SPDX-License-Identifier: GPL-2.0
#include "prune.h"

#include <stdlib.h>

#include "base/util.h"
#include "history_internal.h"

/* Before every real change, but after what /proc says, which has the time 0 and is less exact. */
#define SUMMARY_TIME 1

/* The notes and the task names that are to replace those of a history. */
struct summary {
	struct note *notes;
	size_t nr_notes;
	struct hash_index comms;
};

struct addresses {
	uint64_t *list;
	size_t count;
};

uint64_t history_time_of_last(const struct history *history, size_t count)
{
	return history->nr_notes > count ? history->notes[history->nr_notes - count - 1].time : 0;
}

void history_note_exits(struct history *history, uint64_t time, bool (*exists)(int32_t tid))
{
	const struct task *task;

	hash_index_for_each(task, &history->tasks)
		if (!task->states[task->nr_states - 1].exited && !exists(task->tid))
			history_note(history, &(struct change){
				.kind = CHANGE_EXIT, .time = time, .tid = task->tid,
			});
}

static void add_note(struct summary *summary, struct note note)
{
	if (note.kind == CHANGE_EXEC || note.kind == CHANGE_COMM)
		note.comm = hash_index_intern(&summary->comms, note.comm);
	else if (note.kind != CHANGE_FORK && note.kind != CHANGE_EXIT)
		note.image->in_use = true;
	note.order = summary->nr_notes;
	*APPEND(summary->notes, summary->nr_notes) = note;
}

/* The program before an exec matters only while the task is in execve(). */
static const struct space *inherited(const struct space *space)
{
	return space->by_exec ? NULL : space->parent;
}

static const struct mapping *visible_mapping(const struct space *space, uint64_t address,
					     uint64_t time)
{
	const struct mapping *mapping = NULL;
	uint64_t ignored = FOREVER;

	for (; space && !mapping; time = space->born, space = inherited(space))
		mapping = space_find_mapping(space, address, time, &ignored);
	return mapping;
}

static int compare_addresses(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return COMPARE(*a, *b);
}

/* Sorted. Between two neighbours, all addresses belong to one mapping. */
static struct addresses list_boundaries(const struct space *space, uint64_t time)
{
	struct addresses boundaries = { 0 };

	for (; space; time = space->born, space = inherited(space)) {
		for (size_t i = 0; i < space->nr_mappings; i++) {
			if (space->mappings[i].since > time)
				continue;
			*APPEND(boundaries.list, boundaries.count) = space->mappings[i].start;
			*APPEND(boundaries.list, boundaries.count) = space->mappings[i].end;
		}
	}
	SORT(boundaries.list, boundaries.count, compare_addresses);
	return boundaries;
}

/*
 * Unmapping is not reported, so the pieces that a JIT compiler maps would pile up.
 * Neighbours that continue one image become one mapping, even across a gap.
 */
static void add_mappings(struct summary *summary, int32_t pid, const struct space *space,
			 uint64_t time)
{
	struct addresses boundaries = list_boundaries(space, time);
	struct note *last = NULL;

	for (size_t i = 1; i < boundaries.count; i++) {
		uint64_t start = boundaries.list[i - 1], end = boundaries.list[i], offset;
		const struct mapping *mapping;

		mapping = start < end ? visible_mapping(space, start, time) : NULL;
		if (!mapping)
			continue;
		offset = mapping->offset + (start - mapping->start);
		if (!last || last->image != mapping->image || last->inode != mapping->inode ||
		    offset - last->offset != start - last->start) {
			add_note(summary, (struct note){
				.kind = CHANGE_MAP, .time = SUMMARY_TIME, .pid = pid, .tid = pid,
				.start = start, .offset = offset, .image = mapping->image,
				.inode = mapping->inode,
			});
			last = &summary->notes[summary->nr_notes - 1];
		}
		last->size = end - last->start;
	}
	free(boundaries.list);
}

static void add_task(struct summary *summary, int32_t tid, const struct task_state *state,
		     uint64_t time)
{
	if (state->exited || state->born > time)
		return;
	if (state->comm)
		add_note(summary, (struct note){
			.kind = CHANGE_COMM, .time = SUMMARY_TIME, .pid = state->pid, .tid = tid,
			.comm = state->comm,
		});
	add_mappings(summary, tid, state->space, time);
}

void history_prune(struct history *history, uint64_t time)
{
	struct summary summary = { 0 };
	const struct task *task;

	time = MAX(time, SUMMARY_TIME);
	hash_index_for_each(task, &history->tasks)
		add_task(&summary, task->tid, history_task(history, task->tid, time), time);
	for_each_item(note, history->notes, history->nr_notes)
		if (note->time > time || note->kind == CHANGE_KERNEL_MAP ||
		    note->kind == CHANGE_KERNEL_CODE)
			add_note(&summary, *note);
	history_forget_replay(history);
	free(history->notes);
	hash_index_clear(&history->comms, free);
	history->notes = summary.notes;
	history->nr_notes = summary.nr_notes;
	history->nr_sorted = 0;
	history->comms = summary.comms;
	images_drop_unused(&history->images);
}
