// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "outfile.h"

#define STALL_MS 500
#define STALLS_MAX 10

static bool reader_left;

bool outfile_reader_left(void)
{
	return reader_left;
}

static const char *cure_for(int error)
{
	switch (error) {
	case ENOSPC:
	case EDQUOT:
		return "The disk is full: free some space, or write to another one with -o.";
	case EFBIG:
		return "Raise the limit on file size (ulimit -f), or ask for less with --top.";
	case ENOENT:
	case ENOTDIR:
		return "Create its directory first.";
	case EACCES:
	case EPERM:
	case EROFS:
		return "Both the file and its directory must be writable.";
	case ETIMEDOUT:
		return "Its reader has stopped, so the rest of the output is given up.";
	case EISDIR:
		return "Name a file in that directory.";
	default:
		return "Choose another file with -o.";
	}
}

static int explain(const char *name, int error)
{
	print_error("cannot write to %s: %s", name, strerror(error));
	print_cure("%s", cure_for(error));
	return -1;
}

/* Returns 0 or an errno. A pipe that polls as writable takes PIPE_BUF bytes without blocking. */
static int write_unless_stalled(const struct outfile *file, const char *bytes, size_t size)
{
	struct pollfd room = { .fd = file->fd, .events = POLLOUT };
	int err = 0;

	for (size_t done = 0; done < size && !err; done += PIPE_BUF) {
		int stalls = 0;

		while (stalls < STALLS_MAX && !poll(&room, 1, STALL_MS))
			stalls += file->is_told_to_end();
		err = stalls == STALLS_MAX ? ETIMEDOUT :
		      write_all(file->fd, bytes + done, MIN(size - done, PIPE_BUF));
	}
	return err;
}

/* stdio remembers that a write failed but not why, so writes pass through here. */
static ssize_t write_cookie(void *cookie, const char *bytes, size_t size)
{
	struct outfile *file = cookie;

	if (file->standard)
		fflush(file->standard);
	if (file->is_pipe && file->is_told_to_end)
		file->error = file->error ?: write_unless_stalled(file, bytes, size);
	else
		file->error = file->error ?: write_all(file->fd, bytes, size);
	return size;
}

void outfile_write(struct outfile *file, const char *bytes, size_t size)
{
	fflush(file->stream);
	write_cookie(file, bytes, size);
}

static int directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash - path + 1 : 0;
}

/* A hidden name without the file's suffix, so that no collector of *.prom reads the file. */
static char *temporary_name(const char *path)
{
	return xasprintf("%.*s.cputrace-%d-%llx", directory_length(path), path, getpid(),
			 (unsigned long long)monotonic_ns());
}

static int open_temporary(struct outfile *file, mode_t mode)
{
	auto_string directory = xasprintf("%.*s.", directory_length(file->final_path),
					  file->final_path);
	int fd = -1;

	/* A file without a name leaves nothing behind after SIGKILL. Naming it takes /proc. */
	if (!access("/proc/self/fd", X_OK))
		fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (fd >= 0)
		return fd;
	file->temporary_path = temporary_name(file->final_path);
	return open(file->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

static int open_replacement(struct outfile *file, const char *path, const struct stat *older)
{
	int fd;

	if (access(path, W_OK))
		return -1;
	file->final_path = realpath(path, NULL);
	if (!file->final_path)
		return -1;
	fd = open_temporary(file, 0600);
	if (fd < 0)
		return -1;
	/*
	 * Keep the old owner and group if allowed. If the group changes, drop the group's rights.
	 */
	if (fchown(fd, older->st_uid, older->st_gid) && fchown(fd, -1, older->st_gid))
		fchmod(fd, older->st_mode & 0707);
	else
		fchmod(fd, older->st_mode & 0777);
	return fd;
}

static int open_path(struct outfile *file, const char *path)
{
	struct stat older;

	/* Such paths name an open descriptor, whose file must be appended to and not replaced. */
	if (starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/") ||
	    starts_with(path, "/proc/"))
		return open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
	if (!stat(path, &older)) {
		if (S_ISREG(older.st_mode))
			return open_replacement(file, path, &older);
		return open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	}
	if (errno != ENOENT || !*path)
		return -1;
	/* A link to a file that does not exist yet: there is nothing to lose. */
	if (!lstat(path, &older))
		return open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	file->final_path = xstrdup(path);
	return open_temporary(file, 0666);
}

static void release(struct outfile *file)
{
	if (file->temporary_path && file->fd >= 0)
		unlink(file->temporary_path);
	if (!file->standard)
		close_descriptor(&file->fd);
	free(file->temporary_path);
	free(file->final_path);
	*file = (struct outfile){};
}

int outfile_open(struct outfile *file, const char *path, FILE *standard)
{
	const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
	struct stat status;

	*file = (struct outfile){ .name = path };
	if (!path || !strcmp(path, "-")) {
		file->standard = standard;
		file->name = standard == stderr ? "standard error" : "standard output";
		file->fd = fileno(standard);
	} else {
		file->fd = open_path(file, path);
	}
	if (file->fd < 0) {
		explain(file->name, errno);
		release(file);
		return -1;
	}
	file->stream = must_have(fopencookie(file, "w",
					     (cookie_io_functions_t){ .write = write_cookie }));
	file->is_pipe = !fstat(file->fd, &status) &&
			(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
	file->terminal = isatty(file->fd);
	file->colour = file->terminal && terminal && strcmp(terminal, "dumb") &&
		       !(no_colour && *no_colour);
	return 0;
}

static int put_in_place(struct outfile *file)
{
	/* Some file systems report a full disk only now. */
	if (!access(file->final_path, F_OK) && fdatasync(file->fd) && errno != EINVAL)
		return errno;
	if (!file->temporary_path) {
		char link[32];

		snprintf(link, sizeof(link), "/proc/self/fd/%d", file->fd);
		file->temporary_path = temporary_name(file->final_path);
		if (linkat(AT_FDCWD, link, AT_FDCWD, file->temporary_path, AT_SYMLINK_FOLLOW))
			return errno;
	}
	if (rename(file->temporary_path, file->final_path))
		return errno;
	free(no_free_ptr(file->temporary_path));
	free(no_free_ptr(file->final_path));
	return 0;
}

int outfile_flush(struct outfile *file)
{
	fflush(file->stream);
	if (!file->error && file->final_path)
		file->error = put_in_place(file);
	if (file->error == EPIPE)
		reader_left = true;
	else if (file->error && !file->explained)
		explain(file->name, file->error);
	file->explained = file->error;
	return file->error ? -1 : 0;
}

int outfile_close(struct outfile *file)
{
	int result = file->stream ? outfile_flush(file) : 0;

	outfile_discard(file);
	return result;
}

void outfile_discard(struct outfile *file)
{
	if (!file->stream)
		return;
	fclose(file->stream);
	release(file);
}
