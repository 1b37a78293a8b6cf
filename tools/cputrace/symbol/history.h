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

/* An answer holds for the times from @from up to, but not including, @until. */
struct time_span {
	uint64_t from, until;
};

/* One address space over its whole life. */
struct space;

struct task_state {
	struct time_span span;
	const char *comm;	/* one pointer for each text; NULL if never seen */
	struct space *space;	/* NULL in all but the leader of a process */
	uint64_t born;		/* 0 for a task that is older than the history */
	int32_t pid, parent_pid;
	bool exited;		/* it may still run a little, on its way out */
};

struct history {
	struct images images;
	struct space *kernel;	/* once replayed */

	/* private */
	struct note *notes;
	size_t nr_notes;
	struct hash_index comms, tasks;
	struct space *spaces;
};

void history_init(struct history *history);
void history_release(struct history *history);

/* Copies what it needs. Returns the image that a mapping shows, else NULL. */
struct image *history_note(struct history *history, const struct change *change);
/* May be called again after more notes, which ends the life of every state and space. */
void history_replay(struct history *history);

/* NULL for a task that the history knows nothing of. */
const struct task_state *history_task(const struct history *history, int32_t tid, uint64_t time);
/* The latest state in which the task was called @comm; failing that, or for NULL, its latest. */
const struct task_state *history_task_called(const struct history *history, int32_t tid,
					     const char *comm);
/* Never NULL. @space may be. */
const struct symbol *space_symbol(const struct space *space, uint64_t address, uint64_t time,
				  struct time_span *span);

#endif
