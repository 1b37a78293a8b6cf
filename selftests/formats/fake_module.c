// SPDX-License-Identifier: GPL-2.0
/*
 * A preloaded stand-in for /dev/cputrace, since a real event cannot be made to fail, nor a real
 * log to hold just any records. It accepts every write, and the environment says the rest:
 *
 *   FAKE_MODULE_DUMP     the reply to a dump
 *   FAKE_MODULE_ADDED    the reply to a count; by default, a receipt for an event "e0"
 *   FAKE_MODULE_LOG      with a session's number from 0 on, the file that has its binary records
 *   FAKE_MODULE_REFUSES  a write that holds this text fails with EINVAL
 *   FAKE_MODULE_WRITES   a file that gets all that is written
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FDS_MAX 1024

static struct device {
	bool is_open, gives_log;
	int log;	/* or 0 until it is read */
} devices[FDS_MAX];

static struct device *device_of(int fd)
{
	return fd >= 0 && fd < FDS_MAX && devices[fd].is_open ? &devices[fd] : NULL;
}

int open64(const char *path, int flags, ...)
{
	va_list arguments;
	int fd;

	if (!strcmp(path, "/dev/cputrace")) {
		fd = memfd_create("device", MFD_CLOEXEC);
		devices[fd] = (struct device){ .is_open = true };
		return fd;
	}
	va_start(arguments, flags);
	fd = openat(AT_FDCWD, path, flags, va_arg(arguments, int));
	va_end(arguments);
	return fd;
}

int close(int fd)
{
	if (device_of(fd))
		devices[fd].is_open = false;
	return syscall(SYS_close, fd);
}

static bool holds(const void *text, size_t size, const char *part)
{
	return part && memmem(text, size, part, strlen(part));
}

static void note_write(const void *text, size_t size)
{
	FILE *notes = fopen(getenv("FAKE_MODULE_WRITES") ?: "/dev/null", "a");

	fwrite(text, 1, size, notes);
	fputc('\n', notes);
	fclose(notes);
}

ssize_t write(int fd, const void *text, size_t size)
{
	const char *reply = "";

	if (!device_of(fd))
		return syscall(SYS_write, fd, text, size);
	note_write(text, size);
	devices[fd].gives_log = holds(text, size, "session log binary");
	if (holds(text, size, "dump json"))
		reply = getenv("FAKE_MODULE_DUMP");
	else if (holds(text, size, "\ncount "))
		reply = getenv("FAKE_MODULE_ADDED") ?: "added 2 e0\n";
	if (ftruncate(fd, 0) || pwrite(fd, reply, strlen(reply), 0) < 0 || lseek(fd, 0, SEEK_SET))
		abort();
	errno = EINVAL;
	return holds(text, size, getenv("FAKE_MODULE_REFUSES")) ? -1 : (ssize_t)size;
}

ssize_t read(int fd, void *bytes, size_t size)
{
	struct device *device = device_of(fd);
	static int nr_logs;
	char path[256];
	ssize_t got;

	if (!device || !device->gives_log)
		return syscall(SYS_read, fd, bytes, size);
	if (!device->log) {
		snprintf(path, sizeof(path), "%s%d", getenv("FAKE_MODULE_LOG"), nr_logs++);
		device->log = openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	}
	got = syscall(SYS_read, device->log, bytes, size);
	if (!got)
		errno = EAGAIN;
	return got ?: -1;
}
