// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "rescue.h"
#include "writer.h"

/* Returns the path of the file, to be freed; or NULL. Only its owner can read it. */
static char *save_in(const char *directory, const struct buffer *text)
{
	auto_string path = xasprintf("%s/cputrace-unwritten-XXXXXX", directory);
	int fd = mkostemp(path, O_CLOEXEC), err;

	if (fd < 0)
		return NULL;
	err = write_all(fd, text->data, text->length);
	if (!close(fd) && !err)
		return no_free_ptr(path);
	unlink(path);
	return NULL;
}

void rescue_text(const struct buffer *text)
{
	const char *const directories[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "/dev/shm" };
	auto_string path = NULL;

	for (size_t i = 0; !path && i < ARRAY_SIZE(directories); i++)
		if (directories[i] && *directories[i])
			path = save_in(directories[i], text);
	if (path) {
		print_error("the results that were not written are saved in %s", path);
	} else {
		print_error("no temporary directory has room either, so here are the results:");
		fwrite(text->data, 1, text->length, stderr);
	}
}

void rescue_snapshot(const struct snapshot *snap)
{
	auto_buffer text = {};
	struct output out = { .file.stream = must_have(open_memstream(&text.data, &text.length)) };

	write_json(&out, snap);
	fclose(out.file.stream);
	rescue_text(&text);
	print_cure("'cputrace dump -i FILE' turns them into any format.");
}

void print_not_reset(void)
{
	print_error("the dump was not written whole, so nothing was reset");
}
