// SPDX-License-Identifier: GPL-2.0
/*
 * A filter can tell only which task is running, and not whether an interrupt has fallen on it.
 * Leaving the reader out of every log would drop some of the packets and disk completions of
 * other tasks unseen, so it is left out only where the hits are the running task's own doing.
 */
#include <fnmatch.h>

#include "own_hits.h"
#include "state.h"

#define SOURCES \
	"syscalls[:/]* raw_syscalls[:/]* uprobe:* uretprobe:* usdt:* task:runq task:offcpu " \
	"task:oncpu ext4[:/]* xfs[:/]* btrfs[:/]* filemap[:/]*"

#define FUNCTIONS \
	"sys_* *_sys_* ksys_* do_syscall* syscall_* vfs_* rw_verify_area *file_permission " \
	"*fdget* *fsnotify* *_read_iter *_write_iter *_write_begin *_write_end *perform_write " \
	"*pipe_write tty_write n_tty_write do_filp_open *nanosleep schedule *copy_to_user " \
	"*copy_from_user ring_buffer_* ext4_* xfs_* btrfs_*"

/* A glob that matches one of these takes in the reader's own work, whatever else it matches. */
#define SAMPLES "vfs_read vfs_write ksys_write sys_enter sys_exit _copy_to_user schedule"

bool reader_feeds(const char *source)
{
	bool is_in_system = strpbrk(source, ":/") &&
			    !name_is_among(source, "kprobe:* kretprobe:* [*]*");

	if (name_is_among(source, SOURCES))
		return true;
	for_each_word(item, is_in_system ? "" : source, ",") {
		if (name_is_among(probe_name(item), FUNCTIONS))
			return true;
		for_each_word(sample, SAMPLES, " ")
			if (!fnmatch(probe_name(item), sample, 0))
				return true;
	}
	return false;
}
