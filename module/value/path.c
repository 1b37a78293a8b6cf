// SPDX-License-Identifier: GPL-2.0
/*
 * The paths of files and cgroups.
 *
 * d_path() takes locks, calls into file systems and trusts its pointers. A hit may
 * already hold those locks, and its line may have named any address. So this walk takes
 * no lock and no reference, makes every load a checked one, and has a budget of steps.
 * A dentry's sequence count shows a rename during the walk, which then starts again.
 */
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/nospec.h>

#include "../lib/cgroups.h"
#include "path.h"
#include "read.h"

/* For names and mounts together, over all attempts at one path. */
#define STEPS_MAX	512
#define ATTEMPTS_MAX	3
/* Of a superblock's mounts, for a dentry that comes without one. */
#define MOUNTS_MAX	16
#define LINK_AT_MAX	256
#define TYPE_NAME_MAX	16

/* The start of the kernel's private struct mount. cpt_path_view_init() checks it. */
struct mount_head {
	struct hlist_node hash;
	struct mount_head *parent;
	struct dentry *mountpoint;
	struct vfsmount vfs;
};

/* Newer kernels have a pointer to the first mount, in place of a list's head. */
#define MOUNTS_ARE_LISTED __same_type(((struct super_block *)0)->s_mounts, struct list_head)

/* The path grows from the end of @text towards its beginning. */
struct walk {
	const struct cpt_path_view *view;
	char *text;
	size_t start;
	unsigned int steps;
};

/* Where a walk has ended. */
enum top {
	TOP_UNREADABLE,
	TOP_OF_VIEW,
	TOP_OF_MOUNTS,		/* of another namespace, or of a tree that was unmounted */
	TOP_OF_FILE_SYSTEM,	/* without passing the root of the mount */
	TOP_TOO_FAR,
};

/* With page faults disabled. Both give 0 for missing memory, and a NULL fails the next load. */
static __always_inline u32 peek_u32(const void *from)
{
	u32 loaded;

	if (!cpt_is_plain_kernel_address((unsigned long)from))
		return 0;
	__get_kernel_nofault(&loaded, from, u32, fault);
	return loaded;
fault:
	return 0;
}

static __always_inline u64 peek_u64(const void *from)
{
	u64 loaded;

	if (!cpt_is_plain_kernel_address((unsigned long)from))
		return 0;
	__get_kernel_nofault(&loaded, from, u64, fault);
	return loaded;
fault:
	return 0;
}

#define peek_pointer(from) ((void *)(unsigned long)peek_u64((const void __force *)(from)))

/* Like any other string, a path that is too long loses its end. */
static char *make_room(struct walk *walk, size_t len)
{
	if (len > walk->start) {
		memmove(walk->text + len, walk->text + walk->start, CPT_COMPARE_MAX - len);
		walk->start = len;
	}
	walk->start -= len;
	return walk->text + walk->start;
}

static void prepend(struct walk *walk, const char *text)
{
	size_t len = strnlen(text, NAME_MAX);

	memcpy(make_room(walk, len), text, len);
}

static struct cpt_span path_so_far(const struct walk *walk)
{
	return cpt_span_between(walk->text + walk->start, walk->text + CPT_COMPARE_MAX);
}

static bool prepend_name(struct walk *walk, const struct dentry *dentry)
{
	size_t len = min_t(size_t, peek_u32(&dentry->d_name.len), CPT_COMPARE_MAX);

	return cpt_read_kernel(make_room(walk, len), peek_pointer(&dentry->d_name.name), len);
}

/* Prepends "/NAME", unless @dentry is its own parent. Gives the parent, or NULL to try again. */
static const struct dentry *step_up(struct walk *walk, const struct dentry *dentry)
{
	u32 sequence = peek_u32(&dentry->d_seq);
	const struct dentry *parent;

	smp_rmb();	/* as in read_seqcount_begin(), which would wait for the writer */
	parent = peek_pointer(&dentry->d_parent);
	if (parent == dentry)
		return parent;
	if (!prepend_name(walk, dentry))
		return NULL;
	*make_room(walk, 1) = '/';
	smp_rmb();	/* as in read_seqcount_retry() */
	return sequence & 1 || sequence != peek_u32(&dentry->d_seq) ? NULL : parent;
}

/* @mount may be NULL. */
static enum top climb(struct walk *walk, const struct mount_head *mount,
		      const struct dentry *dentry)
{
	for (; dentry; walk->steps++) {
		const struct dentry *child = dentry;

		if (mount == walk->view->mount && dentry == walk->view->dentry)
			return TOP_OF_VIEW;
		if (walk->steps >= STEPS_MAX)
			return TOP_TOO_FAR;
		if (dentry == peek_pointer(&mount->vfs.mnt_root)) {
			const struct mount_head *parent = peek_pointer(&mount->parent);

			if (parent == mount)
				return TOP_OF_MOUNTS;
			dentry = parent ? peek_pointer(&mount->mountpoint) : NULL;
			mount = parent;
			continue;
		}
		dentry = step_up(walk, child);
		if (dentry == child)
			return TOP_OF_FILE_SYSTEM;
	}
	return TOP_UNREADABLE;
}

/* Starts the path afresh. A dentry that is still being looked up is not hashed either. */
static enum top walk_from(struct walk *walk, const struct mount_head *mount,
			  const struct dentry *dentry)
{
	bool is_deleted = !peek_pointer(&dentry->d_hash.pprev) && peek_pointer(&dentry->d_inode) &&
			  peek_pointer(&dentry->d_parent) != dentry;
	enum top top = TOP_UNREADABLE;

	for (int i = 0; i < ATTEMPTS_MAX && top == TOP_UNREADABLE; i++) {
		walk->start = CPT_COMPARE_MAX;
		if (is_deleted)
			prepend(walk, " (deleted)");
		top = climb(walk, mount, dentry);
	}
	if (walk->start == CPT_COMPARE_MAX || walk->text[walk->start] != '/')
		prepend(walk, "/");
	return top;
}

static bool prepend_type(struct walk *walk, const struct super_block *sb)
{
	const struct file_system_type *type = peek_pointer(&sb->s_type);
	unsigned long address = (unsigned long)peek_pointer(&type->name);
	char name[TYPE_NAME_MAX];
	size_t len;

	if (cpt_is_user_address(address) ||
	    !cpt_read_string(name, address, sizeof(name), false, &len))
		return false;
	memcpy(make_room(walk, len), name, len);
	return true;
}

/* For a file that is in no directory, what its file system's d_dname() would say. */
static bool describe_nameless(struct walk *walk, const struct super_block *sb,
			      const struct dentry *dentry)
{
	const struct inode *inode = peek_pointer(&dentry->d_inode);
	u64 magic = peek_u64(&sb->s_magic);
	char number[sizeof(":[18446744073709551615]")];

	if (magic == ANON_INODE_FS_MAGIC || magic == TMPFS_MAGIC || magic == HUGETLBFS_MAGIC) {
		prepend(walk, magic == ANON_INODE_FS_MAGIC ? "" : " (deleted)");
		if (!prepend_name(walk, dentry))
			return false;
		prepend(walk, magic == ANON_INODE_FS_MAGIC ? "anon_inode:" : "/");
		return true;
	}
	snprintf(number, sizeof(number), ":[%llu]", peek_u64(&inode->i_ino));
	prepend(walk, number);
	if (magic != PIPEFS_MAGIC && magic != SOCKFS_MAGIC)
		return inode && prepend_type(walk, sb);
	prepend(walk, magic == PIPEFS_MAGIC ? "pipe" : "socket");
	return inode;
}

/* The mount that a link in a superblock's chain of mounts points to or into. */
static const struct mount_head *linked_mount(const void *link, unsigned int link_at)
{
	return MOUNTS_ARE_LISTED ? link - link_at : link;
}

/* A dentry does not know its mount, so look for one through which the writer can reach it. */
static bool walk_from_any_mount(struct walk *walk, const struct super_block *sb,
				const struct dentry *dentry)
{
	const struct mount_head *mount = walk->view->mount;
	unsigned int link_at = walk->view->link_at;
	const void *link = peek_pointer(&sb->s_mounts);

	if (peek_pointer(&mount->vfs.mnt_sb) == sb && walk_from(walk, mount, dentry) == TOP_OF_VIEW)
		return true;
	for (int i = 0; link_at && i < MOUNTS_MAX; i++) {
		mount = linked_mount(link, link_at);
		if (peek_pointer(&mount->vfs.mnt_sb) != sb)
			break;
		if (walk_from(walk, mount, dentry) == TOP_OF_VIEW)
			return true;
		link = peek_pointer((const void *)mount + link_at);
	}
	return false;
}

/* @mount may be NULL. */
static bool describe(struct walk *walk, const struct mount_head *mount, const struct dentry *dentry)
{
	const struct super_block *sb = peek_pointer(&dentry->d_sb);
	enum top top;

	if (!sb)
		return false;
	if (peek_pointer(&dentry->d_parent) == dentry &&
	    peek_pointer(mount ? &mount->vfs.mnt_root : &sb->s_root) != dentry)
		return describe_nameless(walk, sb, dentry);
	if (!mount && walk_from_any_mount(walk, sb, dentry))
		return true;
	walk->steps = 0;
	top = walk_from(walk, mount, dentry);
	if (top == TOP_TOO_FAR)
		prepend(walk, "(cut)...");
	if (top != TOP_OF_FILE_SYSTEM)
		return top != TOP_UNREADABLE;
	prepend(walk, "]");
	if (!prepend_type(walk, sb))
		return false;
	prepend(walk, "[");
	return true;
}

static bool describe_path(struct walk *walk, const struct path *path)
{
	const struct vfsmount *vfs = peek_pointer(&path->mnt);

	return vfs && describe(walk, container_of(vfs, struct mount_head, vfs),
			       peek_pointer(&path->dentry));
}

/* @object is CPT_CAST_FILE, CPT_CAST_PATH or CPT_CAST_DENTRY. */
bool cpt_path_of_object(const struct cpt_path_view *view, enum cpt_cast object,
			unsigned long address, struct cpt_scratch *scratch, struct cpt_span *path)
{
	struct walk walk = { view, scratch->text, CPT_COMPARE_MAX };
	bool is_read;

	if (object == CPT_CAST_FILE)
		address += offsetof(struct file, f_path);
	pagefault_disable();
	is_read = object == CPT_CAST_DENTRY ? describe(&walk, NULL, (const void *)address) :
					      describe_path(&walk, (const void *)address);
	pagefault_enable();
	*path = path_so_far(&walk);
	return is_read;
}

static bool describe_descriptor(struct walk *walk, const struct task_struct *task,
				unsigned int descriptor)
{
	const struct files_struct *files = peek_pointer(&task->files);
	const struct fdtable *table = peek_pointer(&files->fdt);
	const struct file *const *slot = peek_pointer(&table->fd);
	unsigned int count = peek_u32(&table->max_fds);
	const struct file *file = NULL;

	if (descriptor < count) {
		slot += array_index_nospec(descriptor, count);
		file = peek_pointer(slot);
	}
	if (!file) {
		prepend(walk, "(not open)");
		return true;
	}
	/* Another thread may have closed it meanwhile, and its memory may be another file's. */
	return describe_path(walk, &file->f_path) && peek_pointer(slot) == file;
}

/* AT_FDCWD stands for the working directory. */
bool cpt_path_of_descriptor(const struct cpt_path_view *view, const struct task_struct *task,
			    int descriptor, struct cpt_scratch *scratch, struct cpt_span *path)
{
	struct walk walk = { view, scratch->text, CPT_COMPARE_MAX };
	const struct fs_struct *fs = READ_ONCE(task->fs);
	bool is_read;

	pagefault_disable();
	is_read = descriptor == AT_FDCWD ? describe_path(&walk, &fs->pwd) :
					   describe_descriptor(&walk, task, descriptor);
	pagefault_enable();
	*path = path_so_far(&walk);
	return is_read;
}

/* RCU keeps a task's cgroup and its ancestors, and those of version 2 are never renamed. */
bool cpt_path_of_cgroup(const struct cpt_path_view *view, struct cgroup *cgroup,
			struct cpt_scratch *scratch, struct cpt_span *path)
{
	struct walk walk = { view, scratch->text, CPT_COMPARE_MAX };

#ifdef CONFIG_CGROUPS
	for (; cgroup_id(cgroup) != view->cgroup_id; cgroup = cgroup_parent(cgroup)) {
		if (!cgroup_parent(cgroup) || walk.steps++ == STEPS_MAX) {
			prepend(&walk, cgroup_parent(cgroup) ? "(cut)..." : "(outside)");
			break;
		}
		prepend(&walk, (const char __force *)cgroup->kn->name);
		prepend(&walk, "/");
	}
#endif
	if (walk.start == CPT_COMPARE_MAX)
		prepend(&walk, "/");
	*path = path_so_far(&walk);
	return true;
}

/* The link's place differs between kernels. In the first mount, it leads back to @sb. */
static unsigned int find_link(const struct super_block *sb)
{
	const void *link = peek_pointer(&sb->s_mounts);

	for (unsigned int at = sizeof(struct mount_head); at < LINK_AT_MAX; at += sizeof(link)) {
		/* Without a list, the link backwards comes second, and its lowest bit is a flag. */
		if (MOUNTS_ARE_LISTED ?
		    peek_pointer(&linked_mount(link, at)->vfs.mnt_sb) == sb :
		    (peek_u64(link + at + sizeof(link)) & ~1ULL) == (unsigned long)&sb->s_mounts)
			return at;
	}
	return 0;
}

/* Runs in the writer's context. Gives false if this kernel's mounts are not laid out as known. */
bool cpt_path_view_init(struct cpt_path_view *view)
{
	const struct mount_head *mount, *parent;
	const struct dentry *mountpoint;
	const struct super_block *sb;
	struct path root;
	bool is_known;

	get_fs_root(current->fs, &root);
	mount = container_of(root.mnt, struct mount_head, vfs);
	view->mount = mount;
	view->dentry = root.dentry;
	pagefault_disable();
	parent = peek_pointer(&mount->parent);
	mountpoint = peek_pointer(&mount->mountpoint);
	sb = peek_pointer(&mountpoint->d_sb);
	is_known = sb && sb == peek_pointer(&parent->vfs.mnt_sb);
	view->link_at = find_link(root.mnt->mnt_sb);
	pagefault_enable();
	path_put(&root);
	return is_known;
}
