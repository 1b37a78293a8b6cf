// SPDX-License-Identifier: GPL-2.0
/*
 * A preloaded stand-in for /dev/cputrace, since a real event cannot be made to
 * fail at will. It accepts every write, answers a dump with the text of
 * FAKE_MODULE_DUMP, and gives a receipt for an event "e0" after each count.
 */
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int device = -1;

int open64(const char *path, int flags, ...)
{
	va_list arguments;
	int fd;

	if (!strcmp(path, "/dev/cputrace")) {
		device = memfd_create("device", MFD_CLOEXEC);
		return device;
	}
	va_start(arguments, flags);
	fd = openat(AT_FDCWD, path, flags, va_arg(arguments, int));
	va_end(arguments);
	return fd;
}

int close(int fd)
{
	if (fd == device)
		device = -1;
	return syscall(SYS_close, fd);
}

ssize_t write(int fd, const void *text, size_t size)
{
	const char *reply = "";

	if (fd != device)
		return syscall(SYS_write, fd, text, size);
	if (memmem(text, size, "dump json", strlen("dump json")))
		reply = getenv("FAKE_MODULE_DUMP");
	else if (memmem(text, size, "\ncount ", strlen("\ncount ")))
		reply = "added 2 e0\n";
	if (ftruncate(fd, 0) || pwrite(fd, reply, strlen(reply), 0) < 0 || lseek(fd, 0, SEEK_SET))
		abort();
	return size;
}
