/* SPDX-License-Identifier: GPL-2.0 */
/* Something that happened to a task or to the kernel, and that bears on names. */
#ifndef CPUTRACE_SYMBOL_CHANGE_H
#define CPUTRACE_SYMBOL_CHANGE_H

#include "build_id.h"

enum change_kind {
	CHANGE_FORK,		/* a new process or thread */
	CHANGE_EXIT,
	CHANGE_EXEC,		/* a new name and a new address space */
	CHANGE_COMM,		/* a new name */
	CHANGE_MAP,
	CHANGE_KERNEL_MAP,	/* the kernel's text, or a module */
	CHANGE_KERNEL_CODE,	/* one generated function, such as a BPF program */
};

/**
 * struct change - one record of a fork, exit, exec, name or mapping
 * @kind: what happened
 * @existed: a fork from before the recording, which inherits no mappings
 * @time: 0: since before the recording
 * @pid: the process
 * @tid: the thread
 * @parent_pid: of a fork or exit
 * @parent_tid: likewise
 * @start: the address of a mapping
 * @size: its length
 * @offset: its position in the file
 * @name: of the task, the file or the function
 * @build_id: of the mapped file
 * @inode: 0 if not known
 *
 * @name is borrowed, so a handler copies what it keeps.
 */
struct change {
	enum change_kind kind;
	bool existed;
	uint64_t time;
	int32_t pid, tid;
	int32_t parent_pid, parent_tid;
	uint64_t start, size, offset;
	const char *name;
	struct build_id build_id;
	uint64_t inode;
};

typedef void change_handler(const struct change *change, void *context);

#endif
