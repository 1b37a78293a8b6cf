// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "util.h"

void close_descriptor(int *fd)
{
	int saved_errno = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved_errno;
}

char *file_contents(const char *format, ...)
{
	auto_string path = NULL;
	struct buffer text = {};
	va_list args;

	va_start(args, format);
	path = xvasprintf(format, args);
	va_end(args);
	errno = -buffer_read_file(&text, path);
	if (errno)
		buffer_release(&text);
	return text.data;
}

int list_folder(struct strings *names, const char *path)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return -errno;
	while ((entry = readdir(folder)))
		if (*entry->d_name != '.')
			strings_add(names, xstrdup(entry->d_name));
	closedir(folder);
	return 0;
}

int write_all(int fd, const char *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, bytes + done, size - done);

		if (written >= 0)
			done += written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int status_number(const char *status, const char *label)
{
	const char *line = strstr(status, label), *tab;

	if (!line)
		return 0;
	tab = memrchr(line, '\t', strchrnul(line + 1, '\n') - line);
	return tab ? strtol(tab, NULL, 10) : 0;
}

bool raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return !setrlimit(RLIMIT_NOFILE, &limit);
}
