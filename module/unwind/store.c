// SPDX-License-Identifier: GPL-2.0
/*
 * A table is found by the inode that a mapping shows, so it serves every process that maps the
 * file, from that process's first instruction. The table pins its inode, whose address therefore
 * cannot come to mean another file. Each holder has a descriptor, and the last to close removes it.
 *
 * An event walks by tables only while the process that added it holds one. Otherwise one command's
 * tables would change the keys of every other session.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "../lang/walk_cache.h"
#include "../lib/compat.h"
#include "../lib/defer_free.h"
#include "../lib/memory.h"
#include "store.h"

#define STORE_BITS 10

/* Constant once it is in the store, but for @node and @nr_holders. */
struct stored_table {
	struct hlist_node node;
	struct inode *inode;		/* NULL for the vDSO */
	loff_t file_size;		/* these two show whether the file was rewritten in place */
	struct timespec64 modified;
	struct cpt_unwind_table table;
	u64 first_key;			/* of its positions among cached steps */
	struct path path;		/* keeps the inode's file system mounted */
	unsigned int nr_holders;
	size_t size;
	struct cpt_deferred deferred;
	u32 bytes[];
};

/* What one descriptor stands for. Constant but for @node. */
struct holder {
	struct hlist_node node;
	pid_t process;
	struct stored_table *stored;
	struct cpt_deferred deferred;
};

/* Covers changes to these, and each table's nr_holders. Hits read the store with preemption off. */
static DEFINE_MUTEX(store_lock);
static DEFINE_HASHTABLE(store, STORE_BITS);
static DEFINE_HASHTABLE(holders, STORE_BITS);	/* by process */
static size_t stored_bytes;
/* Keys are never given twice, so the steps of a table that has gone need not be cleared. */
static u64 next_key = CPT_STEPS;

static bool is_current(const struct stored_table *stored)
{
	struct timespec64 modified;

	if (!stored->inode)
		return true;
	modified = cpt_inode_mtime(stored->inode);
	return i_size_read(stored->inode) == stored->file_size &&
	       timespec64_equal(&modified, &stored->modified);
}

static struct stored_table *find(const struct inode *inode)
{
	struct stored_table *stored;

	hash_for_each_possible_rcu_notrace(store, stored, node, (unsigned long)inode)
		if (stored->inode == inode && is_current(stored))
			return stored;
	return NULL;
}

/**
 * cpt_unwind_store_find() - the table of a file, in any context with preemption off
 * @inode: only compared, so it may have been freed. NULL stands for the vDSO
 * @first_key: if there is a table, gets the key of its position 0 among cached steps
 *
 * Return: NULL, or a table that lasts until preemption is turned on.
 */
const struct cpt_unwind_table *cpt_unwind_store_find(const struct inode *inode, u64 *first_key)
{
	struct stored_table *stored = find(inode);

	if (!stored)
		return NULL;
	*first_key = stored->first_key;
	return &stored->table;
}

/**
 * cpt_unwind_store_serves() - whether a process holds a table; any context with preemption off
 * @process: its id in the initial namespace
 *
 * Return: true if so.
 */
bool cpt_unwind_store_serves(pid_t process)
{
	struct holder *holder;

	hash_for_each_possible_rcu_notrace(holders, holder, node, process)
		if (holder->process == process)
			return true;
	return false;
}

static void free_table(struct cpt_deferred *deferred)
{
	struct stored_table *stored = container_of(deferred, struct stored_table, deferred);

	iput(stored->inode);
	path_put(&stored->path);
	cpt_free(stored);
}

static void put_table(struct stored_table *stored)
{
	mutex_lock(&store_lock);
	if (!--stored->nr_holders) {
		hash_del_rcu(&stored->node);
		WRITE_ONCE(stored_bytes, stored_bytes - stored->size);
		cpt_defer_free(&stored->deferred, free_table);
	}
	mutex_unlock(&store_lock);
}

/* Tables leave half of max_mb to events, since a command adds them unasked. */
static bool has_room(size_t size)
{
	return READ_ONCE(stored_bytes) + size <= ((size_t)READ_ONCE(cpt_max_mb) << 20) / 2;
}

/* Gives a checked copy that is not in the store yet, or an ERR_PTR. */
static struct stored_table *copy_table(const struct cpt_unwind_request *request)
{
	struct stored_table *stored;
	int err = 0;

	stored = has_room(request->size) ? cpt_alloc(sizeof(*stored) + request->size) : NULL;
	if (!stored)
		return ERR_PTR(-ENOMEM);
	stored->size = request->size;
	if (copy_from_user(stored->bytes, u64_to_user_ptr(request->table), stored->size))
		err = -EFAULT;
	else if (!cpt_unwind_table_open(&stored->table, stored->bytes, stored->size) ||
		 stored->table.header.machine != CPT_MACHINE)
		err = -EINVAL;
	if (err)
		cpt_free(stored);
	return err ? ERR_PTR(err) : stored;
}

static void insert(struct stored_table *stored, const struct file *file, struct inode *inode)
{
	const struct cpt_unwind_header *header = &stored->table.header;

	lockdep_assert_held(&store_lock);
	if (file) {
		stored->path = file->f_path;
		path_get(&stored->path);
		ihold(inode);
		stored->inode = inode;
		stored->file_size = i_size_read(inode);
		stored->modified = cpt_inode_mtime(inode);
	}
	stored->first_key = next_key;
	/* Code may lie beyond the last row, and must not get the keys of the next table. */
	next_key += SZ_1M + max_t(u64, min_t(u64, stored->file_size, U32_MAX),
				  header->start + ((u64)header->nr_blocks << CPT_BLOCK_BITS));
	hash_add_rcu(store, &stored->node, (unsigned long)inode);
	WRITE_ONCE(stored_bytes, stored_bytes + stored->size);
}

/* Gives the file's table with one more holder, or an ERR_PTR. A NULL @file is the vDSO. */
static struct stored_table *get_table(const struct file *file,
				      const struct cpt_unwind_request *request)
{
	/* A mapping of a file in overlayfs shows the inode of the layer below. */
	struct inode *inode = file ? d_real_inode(file->f_path.dentry) : NULL;
	struct stored_table *copy = request->size ? copy_table(request) : NULL, *stored;

	if (IS_ERR(copy))
		return copy;
	mutex_lock(&store_lock);
	stored = find(inode);
	if (!stored && copy && has_room(copy->size)) {
		insert(copy, file, inode);
		stored = copy;
	}
	if (stored)
		stored->nr_holders++;
	mutex_unlock(&store_lock);
	if (stored != copy)
		cpt_free(copy);
	return stored ?: ERR_PTR(request->size ? -ENOMEM : -ENOENT);
}

static void free_holder(struct cpt_deferred *deferred)
{
	cpt_free(container_of(deferred, struct holder, deferred));
}

static void remove_holder(struct holder *holder)
{
	mutex_lock(&store_lock);
	hash_del_rcu(&holder->node);
	mutex_unlock(&store_lock);
	put_table(holder->stored);
	cpt_defer_free(&holder->deferred, free_holder);
}

static int release_holder(struct inode *inode, struct file *file)
{
	remove_holder(file->private_data);
	return 0;
}

static const struct file_operations holder_fops = {
	.owner = THIS_MODULE,
	.release = release_holder,
};

/* Takes over the caller's share in @stored, and gives a descriptor or a negative errno. */
static int add_holder(struct stored_table *stored)
{
	struct holder *holder = cpt_alloc(sizeof(*holder));
	int fd;

	if (!holder) {
		put_table(stored);
		return -ENOMEM;
	}
	holder->process = current->tgid;
	holder->stored = stored;
	mutex_lock(&store_lock);
	hash_add_rcu(holders, &holder->node, holder->process);
	mutex_unlock(&store_lock);
	fd = anon_inode_getfd("[cputrace-unwind]", &holder_fops, holder, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		remove_holder(holder);
	return fd;
}

/**
 * cpt_unwind_store_add() - keep a table, or share the one that its file has already
 * @request: from user space, whose caller may use the module
 *
 * Return: a descriptor that holds the table, or a negative errno.
 */
int cpt_unwind_store_add(const struct cpt_unwind_request *request)
{
	struct stored_table *stored;
	struct file *file = NULL;

	if (request->fd != CPT_UNWIND_VDSO) {
		file = fget(request->fd);
		if (!file)
			return -EBADF;
	}
	if (file && (!S_ISREG(file_inode(file)->i_mode) || !(file->f_mode & FMODE_READ)))
		stored = ERR_PTR(-EBADF);
	else
		stored = get_table(file, request);
	if (file)
		fput(file);
	return IS_ERR(stored) ? PTR_ERR(stored) : add_holder(stored);
}
