/* SPDX-License-Identifier: GPL-2.0 */
/* What history.c, which replays a history, shares with prune.c, which shortens it. */
#ifndef CPUTRACE_SYMBOL_HISTORY_INTERNAL_H
#define CPUTRACE_SYMBOL_HISTORY_INTERNAL_H

#include "history.h"

#define FOREVER UINT64_MAX

struct mapping {
	uint64_t start, end, offset;
	uint64_t since;
	uint64_t reach;		/* the highest end among this one and those that start lower */
	size_t order;
	struct image *image;
	uint32_t inode;
};

/*
 * The kernel does not report unmapping, so mappings only pile up, and the latest
 * one that holds an address wins. A fork copies nothing: the child looks in its
 * parent as of the time of its birth. So does the space that an exec makes, as
 * the user stack of a task in execve() still belongs to the old program.
 */
struct space {
	struct mapping *mappings;	/* by start, once replayed */
	size_t nr_mappings;
	const struct space *parent;
	uint64_t born;
	bool by_exec;
	struct space *next;
};

struct task {
	int32_t tid;
	struct task_state *states;	/* by time; never empty */
	size_t nr_states;
};

struct note {
	uint64_t time;
	size_t order;
	enum change_kind kind;
	int32_t pid, tid;
	union {
		const char *comm;
		struct {
			int32_t parent_pid, parent_tid;
			bool existed;
		};
		struct {
			uint64_t start, size, offset;
			struct image *image;
			uint32_t inode;
		};
	};
};

/* Frees every state and space. The notes stay. */
void history_forget_replay(struct history *history);
/*
 * The mapping of @space itself that held @address at @time; or NULL. Lowers
 * *@until to the time when a later mapping takes the address over.
 */
const struct mapping *space_find_mapping(const struct space *space, uint64_t address,
					 uint64_t time, uint64_t *until);

#endif
