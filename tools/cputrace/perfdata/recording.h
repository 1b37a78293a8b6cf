/* SPDX-License-Identifier: GPL-2.0 */
/* What one run of `perf record` left: a file, a directory of files, or a pipe. */
#ifndef CPUTRACE_PERFDATA_RECORDING_H
#define CPUTRACE_PERFDATA_RECORDING_H

#include <time.h>

#include "header.h"

/**
 * struct perf_recording - an open recording
 * @name: for messages
 * @header: its events and features
 * @streams: the first is the file that has the header
 * @nr_streams: the length of @streams
 * @kallsyms: the copy that `perf record --kcore` makes, or NULL
 * @modified: the latest time of its files
 *
 * It is read-only from perf_recording_open() to perf_recording_close(), so threads share it.
 */
struct perf_recording {
	const char *name;
	struct perf_header header;
	struct perf_stream *streams;
	size_t nr_streams;
	char *kallsyms;
	time_t modified;
};

/*
 * @path is borrowed; "-" is standard input. What cannot be mapped, a pipe above
 * all, is first copied to an unnamed temporary file. Returns 0, or -1 after a
 * message. Either way @recording has to be closed.
 */
int perf_recording_open(struct perf_recording *recording, const char *path);
void perf_recording_close(struct perf_recording *recording);

#endif
