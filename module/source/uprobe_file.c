// SPDX-License-Identifier: GPL-2.0
/* A program or library with uprobes in it, and what has become of it since they were added. */
#include <linux/fs.h>
#include <linux/namei.h>

#include "../lib/compat.h"
#include "uprobe_file.h"

static const char overwritten[] = {
	"the file was overwritten, so the offsets no longer hold; remove the event and add it again"
};

static const char replaced[] = {
	"the file was replaced, moved or deleted, and only processes that run the old one are counted; add the event again"
};

static const char never_mapped[] = {
	"no process that the event covers has mapped this file; /proc/PID/maps shows which a process runs"
};

static struct cpt_uprobe_file *file_of(const struct cpt_source *source)
{
	return container_of(source, struct cpt_uprobe_file, source);
}

static int attach_file(struct cpt_source *source, const void *data, struct cpt_error *error)
{
	struct cpt_uprobe_file *file = file_of(source);
	const struct path *path = data;

	file->path = *path;
	path_get(&file->path);
	file->inode = d_real_inode(path->dentry);
	file->size = i_size_read(file->inode);
	file->modified = cpt_inode_mtime(file->inode);
	file->name_hash = READ_ONCE(path->dentry->d_name.hash_len);
	file->was_unlinked = d_unlinked(path->dentry);
	return 0;
}

static void release_file(struct cpt_source *source)
{
	path_put(&file_of(source)->path);
}

/* Why no breakpoint may be set any more, or NULL. One in changed code could corrupt it. */
const char *cpt_uprobe_file_failure(const struct cpt_uprobe_file *file)
{
	struct timespec64 modified = cpt_inode_mtime(file->inode);

	if (i_size_read(file->inode) == file->size && timespec64_equal(&modified, &file->modified))
		return NULL;
	return overwritten;
}

static bool is_replaced(const struct cpt_uprobe_file *file)
{
	struct dentry *dentry = file->path.dentry;

	return d_unlinked(dentry) != file->was_unlinked || d_real_inode(dentry) != file->inode ||
	       READ_ONCE(dentry->d_name.hash_len) != file->name_hash;
}

/* Why the counts of a probe that has run may not be the ones that the user wanted, or NULL. */
const char *cpt_uprobe_file_note(const struct cpt_uprobe_file *file)
{
	if (is_replaced(file))
		return replaced;
	if (!READ_ONCE(file->is_mapped))
		return never_mapped;
	return NULL;
}

/* New events do not share a file that has changed. */
static const char *file_failure(const struct cpt_source *source)
{
	const struct cpt_uprobe_file *file = file_of(source);

	return is_replaced(file) ? replaced : cpt_uprobe_file_failure(file);
}

static const struct cpt_source_ops file_ops = {
	.size = sizeof(struct cpt_uprobe_file),
	.attach = attach_file,
	.release = release_file,
	.failure = file_failure,
};

/* @name is a path of the caller's. Gives an ERR_PTR, or a file whose source is to be put. */
struct cpt_uprobe_file *cpt_uprobe_file_get(const char *name, const struct cpt_target *target,
					    struct cpt_error *error)
{
	struct cpt_source *source;
	struct path path;
	int err = kern_path(name, LOOKUP_FOLLOW, &path);

	if (err)
		return ERR_PTR(cpt_refuse(error, err, NULL,
					  "no such file to probe: '%s' (%pe); give its full path",
					  name, ERR_PTR(err)));
	source = cpt_source_get(&file_ops, &path, error, "%lx %lx", (unsigned long)path.dentry,
				(unsigned long)target);
	path_put(&path);
	return IS_ERR(source) ? ERR_CAST(source) : file_of(source);
}
