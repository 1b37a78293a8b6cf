/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each task was called, and what it had mapped, at any time. Changes are
 * noted in any order and then replayed in the order of their times. After that
 * the history is read-only, so threads can name samples in whatever order they
 * come upon them.
 */
#ifndef CPUTRACE_SYMBOL_HISTORY_H
#define CPUTRACE_SYMBOL_HISTORY_H

#include "image.h"
#include "unwind/ends.h"

/**
 * struct time_span - the times for which an answer holds
 * @from: the first
 * @until: the first for which it no longer does
 */
struct time_span {
	uint64_t from, until;
};

/* One address space over its whole life. */
struct space;

/**
 * struct task_state - a task between two changes
 * @span: when it holds
 * @comm: one pointer for each text; NULL if never seen
 * @space: NULL in all but the leader of a process
 * @born: 0 for a task that is older than the history
 * @pid: its process
 * @parent_pid: that process's parent
 * @exited: it may still run a little, on its way out
 *
 * It is valid until the next history_replay() or history_prune().
 */
struct task_state {
	struct time_span span;
	const char *comm;
	struct space *space;
	uint64_t born;
	int32_t pid, parent_pid;
	bool exited;
};

/**
 * struct history - the tasks and mappings of one machine
 * @images: all that was mapped
 * @kernel: the kernel's address space, once replayed
 * @copied_ends: of the walks of recorded stacks, to which any thread adds atomically
 *
 * The caller serializes notes, replays and pruning. Between them, lookups need no lock.
 */
struct history {
	struct images images;
	struct space *kernel;
	struct walk_ends *copied_ends;

	/* private: */
	struct note *notes;
	size_t nr_notes, nr_sorted;
	struct hash_index comms, tasks;
	struct space *spaces;
};

void history_init(struct history *history);
void history_release(struct history *history);

/* Copies what it needs. Returns the image that a mapping shows, else NULL. */
struct image *history_note(struct history *history, const struct change *change);
/* Of the mapping that was just noted, whose record has no inode if it has a build id. */
void history_set_inode(struct history *history, uint32_t inode);
/* After the first, the second gives the time of the last change up to @time, or 0. */
void history_sort(struct history *history);
uint64_t history_last_change(const struct history *history, uint64_t time);
/* May be called again after more notes, which ends the life of every state and space. */
void history_replay(struct history *history);

/* NULL for a task that the history knows nothing of. */
const struct task_state *history_task(const struct history *history, int32_t tid, uint64_t time);
/* The latest state in which the task was called @comm; failing that, or for NULL, its latest. */
const struct task_state *history_task_called(const struct history *history, int32_t tid,
					     const char *comm);
/* What held @address, and the @position in it that image_symbol() takes; or NULL. */
struct image *space_image(const struct space *space, uint64_t address, uint64_t time,
			  struct time_span *span, uint64_t *position);
/* What a frame at @address adds to the module's "ustack_files"; see cpt_file_hash(). */
uint64_t space_file_hash(const struct space *space, uint64_t address, uint64_t time,
			 struct time_span *span);
/* As image_frames(), for an address. @space may be NULL. */
size_t space_frames(const struct space *space, uint64_t address, uint64_t time,
		    const struct symbol **frames, size_t room);
/* Whether the file at @address at @time took the place of another after @since. */
bool space_was_reused(const struct space *space, uint64_t address, uint64_t time, uint64_t since);
/* Never NULL. @space may be. */
const struct symbol *space_symbol(const struct space *space, uint64_t address, uint64_t time,
				  struct time_span *span);

#endif
