// SPDX-License-Identifier: GPL-2.0
/* The kernel exports no safe walk over its trace events, so read a private mount of tracefs. */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/fs_context.h>
#include <linux/mount.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "../lib/memory.h"
#include "tracefs.h"

/* Adds "PREFIXname" and a NUL for each folder that matches. */
struct listing {
	struct dir_context context;
	struct cpt_span glob;
	const char *prefix;
	struct cpt_name_list *found;
};

static bool add_folder(struct dir_context *context, const char *name, int len, loff_t offset,
		       u64 inode, unsigned int type)
{
	struct listing *listing = container_of(context, struct listing, context);

	if (type == DT_DIR && *name != '.' &&
	    cpt_glob_matches(listing->glob, (struct cpt_span){ name, len })) {
		cpt_putf(&listing->found->text, "%s%s%.*s%c", listing->prefix,
			 *listing->prefix ? ":" : "", len, name, '\0');
		listing->found->count++;
	}
	return true;
}

/* List the events of @system, or with an empty one the systems. */
static int read_folder(struct vfsmount *mount, const char *system, struct cpt_span glob,
		       struct cpt_name_list *found)
{
	struct listing listing = { { .actor = add_folder }, glob, system, found };
	char *path = kasprintf(GFP_KERNEL, "events/%s", system);
	struct file *folder;
	int err;

	if (!path)
		return -ENOMEM;
	folder = file_open_root_mnt(mount, path, O_RDONLY | O_DIRECTORY, 0);
	kfree(path);
	err = PTR_ERR_OR_ZERO(folder);
	if (!err) {
		/* Some kernels give 1 at the end of a folder. */
		err = iterate_dir(folder, &listing.context);
		err = min(err, 0);
		fput(folder);
	}
	/* Its module may have gone since the system was listed. */
	if (*system && err != -ENOMEM)
		err = 0;
	return found->text.failed ? -ENOMEM : err;
}

static int read_events(struct vfsmount *mount, struct cpt_span system_glob,
		       struct cpt_span name_glob, struct cpt_name_list *list)
{
	struct cpt_name_list systems = {};
	int err = read_folder(mount, "", system_glob, &systems);
	const char *system = systems.text.text;

	/* The events under "ftrace" are the tracers' own record types, which never fire. */
	for (unsigned int i = 0; !err && i < systems.count; i++, system += strlen(system) + 1)
		if (strcmp(system, "ftrace"))
			err = read_folder(mount, system, name_glob, list);
	cpt_name_list_free(&systems);
	return err;
}

static int refuse_new_superblock(struct super_block *superblock, struct fs_context *context)
{
	return -ENODEV;
}

/*
 * All mounts of tracefs share one superblock, and an ordinary mount resets its uid=,
 * gid= and mode=. So take the superblock that the kernel keeps, without telling tracefs.
 */
static struct vfsmount *mount_unchanged(struct file_system_type *type)
{
	struct fs_context *context = fs_context_for_mount(type, SB_KERNMOUNT);
	struct vfsmount *mount;
	int err;

	if (IS_ERR(context))
		return ERR_CAST(context);
	err = get_tree_single(context, refuse_new_superblock);
	if (err) {
		mount = ERR_PTR(err);
	} else {
		up_write(&context->root->d_sb->s_umount);
		mount = vfs_create_mount(context);
	}
	put_fs_context(context);
	return mount;
}

/* CAP_PERFMON is enough to count events, but not to look into tracefs. */
static int read_as_kernel(struct cpt_span system_glob, struct cpt_span name_glob,
			  struct cpt_name_list *list)
{
	struct file_system_type *type = get_fs_type("tracefs");
	const struct cred *callers;
	struct vfsmount *mount;
	struct cred *kernels;
	int err;

	if (!type)
		return -ENODEV;
	/* That pinned no module: tracefs is always built in. */
	kernels = prepare_kernel_cred(&init_task);
	if (!kernels)
		return -ENOMEM;
	callers = override_creds(kernels);
	mount = mount_unchanged(type);
	err = PTR_ERR_OR_ZERO(mount);
	if (!err) {
		err = read_events(mount, system_glob, name_glob, list);
		mntput(mount);
	}
	revert_creds(callers);
	put_cred(kernels);
	return err;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int cpt_list_events(struct cpt_name_list *list, struct cpt_span system_glob,
		    struct cpt_span name_glob, struct cpt_error *error)
{
	int err = read_as_kernel(system_glob, name_glob, list);
	const char *name = list->text.text;

	if (err && err != -ENOMEM && error)
		cpt_error_set(error, NULL,
			      "tracefs cannot be listed (%pe); name the event in full, as system:name",
			      ERR_PTR(err));
	if (err || !list->count)
		return err;
	list->names = kvcalloc(list->count, sizeof(*list->names), CPT_GFP_MODEST);
	if (!list->names)
		return -ENOMEM;
	for (unsigned int i = 0; i < list->count; i++, name += strlen(name) + 1)
		list->names[i] = name;
	sort(list->names, list->count, sizeof(*list->names), compare_names, NULL);
	return 0;
}

void cpt_name_list_free(struct cpt_name_list *list)
{
	kvfree(list->names);
	cpt_strbuf_free(&list->text);
}

static struct cpt_span without_system(struct cpt_span name)
{
	struct cpt_span rest = name, system;

	return cpt_span_cut(&rest, ':', &system) ? rest : name;
}

/* Add the nearest event's name to @error, if any is near. A wrong system counts as one edit. */
void cpt_suggest_event(struct cpt_span typed, struct cpt_error *error)
{
	unsigned int best = 1 + max_t(size_t, 2, without_system(typed).len / 3);
	struct cpt_name_list all = {};
	const char *nearest = NULL;
	int err = cpt_list_events(&all, cpt_span_of("*"), cpt_span_of("*"), NULL);

	for (unsigned int i = 0; !err && i < all.count; i++) {
		struct cpt_span name = cpt_span_of(all.names[i]);
		unsigned int distance = cpt_edit_distance(without_system(typed),
							  without_system(name));

		if (distance < best)
			distance++;
		distance = min(distance, cpt_edit_distance(typed, name));
		if (distance < best) {
			best = distance;
			nearest = all.names[i];
		}
		cond_resched();
	}
	if (nearest)
		cpt_error_add(error, "; did you mean %s?", nearest);
	cpt_name_list_free(&all);
}
