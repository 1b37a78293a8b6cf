/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the history of a live machine short. Old notes are replaced by the few
 * that say how things stood after them, so a replay costs as much as the living
 * tasks and the recent changes do, however long the history has been kept.
 *
 * Each function needs a history that has been replayed.
 */
#ifndef CPUTRACE_SYMBOL_PRUNE_H
#define CPUTRACE_SYMBOL_PRUNE_H

#include "history.h"

/* The earliest time after which there are at most @count notes. */
uint64_t history_time_of_last(const struct history *history, size_t count);
/* Notes an exit at @time for each task that has not exited and that @exists denies. */
void history_note_exits(struct history *history, uint64_t time, bool (*exists)(int32_t tid));
/*
 * Forgets the tasks that had exited by @time, and the images that only they used.
 * The others keep their names and mappings from @time on, but not their birth or
 * parent. This ends the life of every state and space, and of those images' symbols.
 */
void history_prune(struct history *history, uint64_t time);

#endif
