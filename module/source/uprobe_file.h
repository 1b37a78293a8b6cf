/* SPDX-License-Identifier: GPL-2.0 */
/* A program or library with uprobes in it, and what has become of it since they were added. */
#ifndef CPT_UPROBE_FILE_H
#define CPT_UPROBE_FILE_H

#include <linux/path.h>
#include <linux/time64.h>

#include "source.h"

/**
 * struct cpt_uprobe_file - one file, as the probes of one target have found it
 * @source: gives no hits; the probes share the file through it, and put it
 * @path: pins the inode
 * @inode: the real one, below any overlay
 * @size: its size when the offsets in it were right
 * @modified: its modification time then
 * @name_hash: of @path's last part and its folder, then
 * @was_unlinked: whether it was already deleted then
 * @is_mapped: set, without a lock, once a process of the target has it mapped
 */
struct cpt_uprobe_file {
	struct cpt_source source;
	struct path path;
	struct inode *inode;
	loff_t size;
	struct timespec64 modified;
	u64 name_hash;
	bool was_unlinked, is_mapped;
};

/* Every hit calls this, so it writes only once. */
static inline void cpt_uprobe_file_seen(struct cpt_uprobe_file *file)
{
	if (!READ_ONCE(file->is_mapped))
		WRITE_ONCE(file->is_mapped, true);
}

struct cpt_uprobe_file *cpt_uprobe_file_get(const char *name, const struct cpt_target *target,
					    struct cpt_error *error);
const char *cpt_uprobe_file_failure(const struct cpt_uprobe_file *file);
const char *cpt_uprobe_file_note(const struct cpt_uprobe_file *file);

#endif
