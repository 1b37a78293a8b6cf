// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util.h"

static void buffer_reserve(struct buffer *buffer, size_t more)
{
	if (buffer->data && buffer->room - buffer->length > more)
		return;
	buffer->room = 2 * buffer->length + more + 1;
	buffer->data = must_have(realloc(buffer->data, buffer->room));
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
	auto_string text = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	buffer_add(buffer, text, strlen(text));
}

void buffer_release(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){};
}

bool is_utf16(const char *text)
{
	return starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff");
}

static int read_to_end(struct buffer *buffer, int fd, bool text_only)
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
		if (text_only && memchr(buffer->data + buffer->length - got, '\0', got) &&
		    !is_utf16(buffer->data))
			return 0;
	}
}

int buffer_read_fd(struct buffer *buffer, int fd)
{
	return read_to_end(buffer, fd, false);
}

static int read_path(struct buffer *buffer, const char *path, bool text_only)
{
	auto_fd fd = open(path, O_RDONLY | O_CLOEXEC);
	int err = fd < 0 ? -errno : 0;

	buffer_reserve(buffer, 0);
	return err ?: read_to_end(buffer, fd, text_only);
}

int buffer_read_file(struct buffer *buffer, const char *path)
{
	return read_path(buffer, path, false);
}

int buffer_read_text(struct buffer *buffer, const char *path)
{
	return strcmp(path, "-") ? read_path(buffer, path, true) :
				   read_to_end(buffer, STDIN_FILENO, true);
}
