// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "util.h"

static void *checked(void *memory)
{
	if (!memory) {
		fputs("cputrace: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

PRINTF_LIKE(1, 0) static char *format_text(const char *format, va_list args)
{
	char *text;

	return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

/* One write, so that a measured program's output cannot land inside the line. */
PRINTF_LIKE(2, 0) static void print_line(const char *prefix, const char *format, va_list args)
{
	int saved_errno = errno;
	char *text = format_text(format, args);

	fprintf(stderr, "%s%s\n", prefix, text);
	free(text);
	errno = saved_errno;
}

void print_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line("cputrace: ", format, args);
	va_end(args);
}

void print_cure(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line("  ", format, args);
	va_end(args);
}

void print_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line("cputrace: warning: ", format, args);
	va_end(args);
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ?: 1));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ?: 1, size ?: 1));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ?: 1, size ?: 1));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = format_text(format, args);
	va_end(args);
	return text;
}

static void buffer_reserve(struct buffer *buffer, size_t more)
{
	if (buffer->data && buffer->room - buffer->length > more)
		return;
	buffer->room = 2 * buffer->length + more + 1;
	buffer->data = checked(realloc(buffer->data, buffer->room));
	buffer->data[buffer->length] = '\0';
}

void buffer_add(struct buffer *buffer, const char *bytes, size_t length)
{
	buffer_reserve(buffer, length);
	memcpy(buffer->data + buffer->length, bytes, length);
	buffer->length += length;
	buffer->data[buffer->length] = '\0';
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = format_text(format, args);
	va_end(args);
	buffer_add(buffer, text, strlen(text));
	free(text);
}

int buffer_read_fd(struct buffer *buffer, int fd)
{
	for (;;) {
		ssize_t got;

		buffer_reserve(buffer, 4096);
		got = read(fd, buffer->data + buffer->length, buffer->room - buffer->length - 1);
		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return got ? -errno : 0;
		buffer->length += got;
		buffer->data[buffer->length] = '\0';
	}
}

int buffer_read_file(struct buffer *buffer, const char *path)
{
	int fd, err;

	buffer_reserve(buffer, 0);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = buffer_read_fd(buffer, fd);
	close(fd);
	return err;
}

void strings_add(struct strings *list, char *text)
{
	/* The room is the count rounded up to a power of two. */
	if (!(list->count & (list->count - 1)))
		list->items = xreallocarray(list->items, 2 * list->count, sizeof(*list->items));
	list->items[list->count++] = text;
}

void strings_split(struct strings *list, const char *text, const char *separators)
{
	while (*(text += strspn(text, separators))) {
		size_t length = strcspn(text, separators);

		strings_add(list, xstrndup(text, length));
		text += length;
	}
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
	size_t kept = 1;

	if (!list->count)
		return;
	qsort(list->items, list->count, sizeof(*list->items), compare_strings);
	for (size_t i = 1; i < list->count; i++) {
		if (strcmp(list->items[i], list->items[kept - 1]))
			list->items[kept++] = list->items[i];
		else
			free(list->items[i]);
	}
	list->count = kept;
}

void strings_release(struct strings *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strings){};
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool is_glob(const char *text)
{
	return strpbrk(text, "*?[");
}

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

bool raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return !setrlimit(RLIMIT_NOFILE, &limit);
}

int parse_number(const char *option, const char *text, uint64_t min, uint64_t max,
		 uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || *number < min || *number > max)
		return fail("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			    option, min, max, text);
	return 0;
}

int parse_duration(const char *option, const char *text, uint64_t unit_ns, uint64_t *ns)
{
	const struct {
		const char *suffix;
		uint64_t ns;
	} units[] = {
		{ "", unit_ns }, { "us", 1000 }, { "ms", NS_PER_MS }, { "s", NS_PER_SECOND },
		{ "m", 60 * NS_PER_SECOND }, { "h", 3600 * NS_PER_SECOND },
	};
	char *end;
	double amount = strtod(text, &end);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double total = amount * units[i].ns;

		if (!strcmp(end, units[i].suffix) && total >= 1 && total < 1e18) {
			*ns = total + 0.5;
			return 0;
		}
	}
	return fail("%s takes a time above zero, such as 500ms, 1.5s or 2m, not '%s'",
		    option, text);
}
