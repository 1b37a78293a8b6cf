// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <traceevent/event-parse.h>
#include <unistd.h>

#include "tables.h"
#include "tracefs.h"

/* A mount that hangs nowhere and ends with the process, for machines that have none. */
static int mount_privately(void)
{
	int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	int root = -1;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	close(context);
	return root;
}

static int find_root(void)
{
	static const char *const places[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		int root = open(places[i], O_PATH | O_DIRECTORY | O_CLOEXEC);

		if (root < 0)
			continue;
		if (!faccessat(root, "events", F_OK, AT_EACCESS))
			return root;
		close(root);
	}
	return mount_privately();
}

static int open_below_root(const char *path, int flags)
{
	static bool searched;
	static int root;
	int fd;

	if (!searched)
		root = find_root();
	searched = true;
	if (root < 0)
		return -EACCES;
	fd = openat(root, path, O_RDONLY | O_CLOEXEC | flags);
	return fd < 0 ? -errno : fd;
}

/* Appends the file at @path below tracefs. Returns 0 or -errno, without a message. */
static int tracefs_read(struct buffer *text, const char *path)
{
	int fd = open_below_root(path, 0);
	int err;

	if (fd < 0)
		return fd;
	err = buffer_read_fd(text, fd);
	close(fd);
	return err;
}

static int match_quietly(struct strings *found, const char *glob)
{
	char *pattern = strpbrk(glob, ":/") ? xstrdup(glob) : xasprintf("*:%s", glob);
	struct buffer all = {};
	int err = tracefs_read(&all, "available_events");
	char *rest = all.data, *line;

	*strpbrk(pattern, ":/") = ':';
	while (!err && (line = strsep(&rest, "\n")))
		if (!fnmatch(pattern, line, 0))
			strings_add(found, xstrdup(line));
	strings_sort(found);
	free(all.data);
	free(pattern);
	return err;
}

int tracefs_match(struct strings *found, const char *glob)
{
	int err = match_quietly(found, glob);

	if (!err)
		return 0;
	print_error("cannot read the list of tracepoints from tracefs: %s", strerror(-err));
	print_cure("Run as root (sudo), or mount it on /sys/kernel/tracing, readable by you.");
	return -1;
}

bool tracefs_lacks(const char *tracepoint)
{
	auto_string path = xasprintf("events/%s", tracepoint);
	auto_fd fd = -1;

	if (strchr(path, ':'))
		*strchr(path, ':') = '/';
	fd = open_below_root(path, O_PATH);
	return fd == -ENOENT;
}

struct tep_handle *tracefs_new_formats(void)
{
	struct tep_handle *formats = must_have(tep_alloc());

	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(formats, sizeof(long));
	return formats;
}

static struct tep_event *load_format(struct tep_handle *formats, const char *system,
				     const char *name, struct kernel_types *types)
{
	char *path = xasprintf("events/%s/%s/format", system, name);
	struct tep_event *event = NULL;
	struct buffer text = {};

	/* An event whose print format is not understood is kept, with its fields. */
	if (!tracefs_read(&text, path)) {
		char *resolved = format_resolve_enums(text.data, types);

		tep_parse_event(formats, resolved, strlen(resolved), system);
		free(resolved);
		event = tep_find_event_by_name(formats, system, name);
	}
	free(text.data);
	free(path);
	return event;
}

static struct tep_event *event_in_system(struct tep_handle *formats, const char *tracepoint,
					 struct kernel_types *types)
{
	size_t length = strcspn(tracepoint, ":/");
	const char *name = tracepoint + length + 1;
	char *system = xstrndup(tracepoint, length);
	struct tep_event *event = tep_find_event_by_name(formats, system, name);

	if (!event && types)
		event = load_format(formats, system, name, types);
	free(system);
	return event;
}

struct tep_event *tracefs_event(struct tep_handle *formats, const char *tracepoint,
				struct kernel_types *types)
{
	struct strings found = {};
	struct tep_event *event;

	if (strpbrk(tracepoint, ":/"))
		return event_in_system(formats, tracepoint, types);
	event = tep_find_event_by_name(formats, NULL, tracepoint);
	if (!event && types && !match_quietly(&found, tracepoint) && found.count)
		event = event_in_system(formats, found.items[0], types);
	strings_release(&found);
	return event;
}
