// SPDX-License-Identifier: GPL-2.0
#include "recording.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"

#define SPOOL_BLOCK_SIZE (64 << 10)

static int copy_input(const char *name, int from, int to, const char *folder)
{
	char block[SPOOL_BLOCK_SIZE];
	uint64_t magic = 0;
	size_t total = 0;
	ssize_t got;

	while ((got = read(from, block, sizeof(block))) > 0) {
		errno = write_all(to, block, got);
		if (errno) {
			print_error("cannot keep a copy of %s in %s: %m", name, folder);
			print_cure("set TMPDIR to a folder with room for it");
			return -1;
		}
		/* Input that is no recording may be endless, so stop at a wrong magic number. */
		if (total < sizeof(magic) && total + got >= sizeof(magic) &&
		    pread(to, &magic, sizeof(magic), 0) > 0 &&
		    magic != PERFDATA_MAGIC && magic != bswap_64(PERFDATA_MAGIC))
			return 0;
		total += got;
	}
	return got < 0 ? fail("cannot read %s: %m", name) : 0;
}

static void ignore_signal(int number)
{
}

/*
 * Ctrl-C reaches the whole of `perf record -o - | cputrace report -i -`. It is
 * meant for perf, so the first one is let pass.
 */
static int spool(const char *name, int from)
{
	const struct sigaction once = {
		.sa_handler = ignore_signal, .sa_flags = SA_RESETHAND | SA_RESTART,
	};
	const char *folder = getenv("TMPDIR") ?: "/tmp";
	auto_string path = xasprintf("%s/cputrace-XXXXXX", folder);
	int fd = mkostemp(path, O_CLOEXEC);
	struct sigaction before;

	if (fd < 0) {
		print_error("cannot make a file in %s to keep %s in: %m", folder, name);
		print_cure("set TMPDIR to a folder that you can write to");
		return -1;
	}
	unlink(path);
	sigaction(SIGINT, &once, &before);
	if (copy_input(name, from, fd, folder))
		close_descriptor(&fd);
	sigaction(SIGINT, &before, NULL);
	return fd;
}

static int open_input(const char *path, bool standard)
{
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			    open(path, O_RDONLY | O_CLOEXEC);
	int error = errno;

	if (fd >= 0 && !isatty(fd))
		return fd;
	if (fd >= 0) {
		close(fd);
		return fail("%s is a terminal; pipe a recording into it, or name a file", path);
	}
	print_error("cannot open %s: %s", path, strerror(error));
	if (error == ENOENT)
		print_cure("name a recording with -i, or make one with `perf record`");
	if (error == EACCES)
		print_cure("perf keeps recordings private; have their owner use chmod or chown");
	return -1;
}

/* Takes over @path. */
static int add_stream(struct perf_recording *recording, char *path, bool standard)
{
	struct perf_stream *stream = APPEND(recording->streams, recording->nr_streams);
	struct stat status;

	stream->path = path;
	stream->swap = recording->streams[0].swap;
	stream->fd = open_input(path, standard);
	if (stream->fd < 0)
		return -1;
	if (!fstat(stream->fd, &status) && !S_ISREG(status.st_mode)) {
		int copy = spool(path, stream->fd);

		close(stream->fd);
		stream->fd = copy;
		if (copy < 0)
			return -1;
	}
	if (fstat(stream->fd, &status))
		return fail("cannot examine %s: %m", path);
	stream->end = status.st_size;
	recording->modified = MAX(recording->modified, status.st_mtime);
	return 0;
}

/* "data.7", but not a stray "data.bak". */
static int is_part(const struct dirent *entry)
{
	const char *number = entry->d_name + strlen("data.");

	return starts_with(entry->d_name, "data.") && *number &&
	       !number[strspn(number, "0123456789")];
}

static int add_parts(struct perf_recording *recording, const char *folder)
{
	struct dirent **parts;
	int count = scandir(folder, &parts, is_part, versionsort), err = 0;

	if (count < 0)
		return fail("cannot list %s: %m", folder);
	for (int i = 0; i < count; i++) {
		if (!err)
			err = add_stream(recording, xasprintf("%s/%s", folder, parts[i]->d_name),
					 false);
		free(parts[i]);
	}
	free(parts);
	if (!count && recording->header.features.directory)
		print_warning("%s has no data.N files, in which `perf record --threads` keeps samples",
			      folder);

	recording->kallsyms = xasprintf("%s/kcore_dir/kallsyms", folder);
	if (access(recording->kallsyms, R_OK))
		free(no_free_ptr(recording->kallsyms));
	return err;
}

static int add_siblings(struct perf_recording *recording, const char *path)
{
	auto_string copy = xstrdup(path);

	return add_parts(recording, dirname(copy));
}

int perf_recording_open(struct perf_recording *recording, const char *path)
{
	bool standard = !strcmp(path, "-"), directory;
	struct stat status;
	const char *fault;
	char *first;

	*recording = (struct perf_recording){ .name = standard ? "standard input" : path };
	directory = !standard && !stat(path, &status) && S_ISDIR(status.st_mode);
	first = directory ? xasprintf("%s/data", path) : xstrdup(recording->name);
	if (directory && stat(first, &status) && errno == ENOENT) {
		free(first);
		return fail("%s is not a perf recording: it has no file named data", path);
	}
	if (add_stream(recording, first, standard))
		return -1;
	fault = perf_header_read(&recording->header, &recording->streams[0]);
	if (fault)
		return fail("%s %s", first, fault);

	if (directory)
		return add_parts(recording, path);
	if (recording->header.features.directory && standard)
		return fail("standard input is part of a directory; give the directory with -i");
	return recording->header.features.directory ? add_siblings(recording, path) : 0;
}

void perf_recording_close(struct perf_recording *recording)
{
	for (size_t i = 0; i < recording->nr_streams; i++) {
		close_descriptor(&recording->streams[i].fd);
		free(recording->streams[i].path);
	}
	free(recording->streams);
	free(recording->kallsyms);
	perf_header_release(&recording->header);
	*recording = (struct perf_recording){ 0 };
}
