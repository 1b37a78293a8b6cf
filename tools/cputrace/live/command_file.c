// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <iconv.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command_file.h"

#define UTF8_NO_BREAK_SPACE "\xc2\xa0"

/* Copies of the files in tools/questions, for a command that was not installed. */
static const struct {
	const char *name, *text;
} built_in[] = {
#include "questions.inc"
};

static void question_directories(struct strings *directories)
{
	char self[PATH_MAX];
	ssize_t length = readlink("/proc/self/exe", self, sizeof(self));
	const char *slash = length > 0 ? memrchr(self, '/', length) : NULL;

	strings_split(directories, getenv("CPUTRACE_PATH") ?: "", ":");
	if (slash)
		strings_add(directories, xasprintf("%.*s/../share/cputrace/questions",
						   (int)(slash - self), self));
}

/* Windows editors and PowerShell's > write UTF-16, which they mark with a BOM. */
static int decode_utf16(struct buffer *file)
{
	size_t in_left = file->length, room = 2 * file->length + 1, out_left = room - 1;
	char *text = xcalloc(room, 1), *in = file->data, *out = text;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	bool failed = converter == (iconv_t)-1;

	if (!failed) {
		failed = iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1;
		iconv_close(converter);
	}
	free(file->data);
	*file = (struct buffer){ .data = text, .length = out - text, .room = room };
	return failed ? -EILSEQ : 0;
}

/* Returns 0 or -errno. */
static int read_text(struct buffer *file, const char *path)
{
	int err = buffer_read_text(file, path);

	if (!err && is_utf16(file->data))
		err = decode_utf16(file);
	return err ?: strlen(file->data) < file->length ? -EILSEQ : 0;
}

char *command_file_text(const char *path)
{
	auto_buffer file = {};
	int err = read_text(&file, path);

	if (err == -EILSEQ)
		print_error("%s is not text; save the commands as UTF-8", path);
	else if (err)
		print_error("cannot read %s: %s", path, strerror(-err));
	return err ? NULL : no_free_ptr(file.data);
}

char *question_text(const char *name)
{
	auto_strings directories = {};

	question_directories(&directories);
	for_each_string(directory, &directories) {
		auto_string path = xasprintf("%s/%s" QUESTION_SUFFIX, directory, name);
		auto_buffer file = {};
		int err = read_text(&file, path);

		if (!err)
			return no_free_ptr(file.data);
		if (err != -ENOENT && err != -ENOTDIR)
			print_warning("cannot read %s: %s", path, strerror(-err));
	}
	for (size_t i = 0; i < ARRAY_SIZE(built_in); i++)
		if (!strcmp(built_in[i].name, name))
			return xstrdup(built_in[i].text);
	return NULL;
}

void question_names(struct strings *names)
{
	auto_strings directories = {}, files = {};

	for (size_t i = 0; i < ARRAY_SIZE(built_in); i++)
		strings_add(names, xstrdup(built_in[i].name));
	question_directories(&directories);
	for_each_string(directory, &directories)
		list_folder(&files, directory);
	for_each_string(file, &files)
		if (ends_with(file, QUESTION_SUFFIX))
			strings_add(names, xstrndup(file, strlen(file) - strlen(QUESTION_SUFFIX)));
	strings_sort(names);
}

/* Text copied from web pages and documents holds spaces that only look ordinary. */
static void plain_spaces(char *line)
{
	bool quoted = false;
	char *out = line;

	for (const char *in = line; *in; in++) {
		quoted ^= *in == '"';
		if (!quoted && starts_with(in, UTF8_NO_BREAK_SPACE)) {
			*out++ = ' ';
			in++;
		} else {
			*out++ = *in;
		}
	}
	while (out > line && strchr(BLANKS, out[-1]))
		out--;
	*out = '\0';
}

void split_lines(struct strings *lines, const char *text, bool keep_empty)
{
	while (*text) {
		size_t length = strcspn(text, "\r\n");
		auto_string copy = xstrndup(text, length);
		char *line = copy;

		/* Files that were joined have a mark on more than their first line. */
		if (starts_with(line, UTF8_BOM))
			line += strlen(UTF8_BOM);
		plain_spaces(line);
		line += strspn(line, BLANKS);
		if (keep_empty || (*line && *line != '#'))
			strings_add(lines, xstrdup(*line == '#' ? "" : line));
		text += length;
		text += *text == '\r';
		text += *text == '\n';
	}
}
