/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An output file that replaces an older one only once it is written. Devices,
 * FIFOs and the standard streams are written in place. Functions that return
 * int give 0, or -1 after a message that names the cause and the cure.
 *
 * A pipe whose reader has gone fails the write without a message. The caller
 * cleans up as after any failure, and main() then ends the program by SIGPIPE.
 */
#ifndef CPUTRACE_FORMAT_OUTFILE_H
#define CPUTRACE_FORMAT_OUTFILE_H

#include <stdbool.h>
#include <stdio.h>

/**
 * struct outfile - an open output file
 * @stream: close-on-exec; write freely, errors show at flush or close
 * @terminal: it is a terminal
 * @colour: a terminal, not a dumb one, and no NO_COLOR
 * @is_told_to_end: if set, a write that a pipe's reader does not take for some seconds fails once
 *     this is true. It is for endless output, written while the signals that end it are blocked
 *
 * It belongs to one thread, from outfile_open() to outfile_close() or outfile_discard().
 */
struct outfile {
	FILE *stream;
	bool terminal;
	bool colour;
	bool (*is_told_to_end)(void);

	/* private: */
	FILE *standard;		/* if that is where the output goes */
	const char *name;
	char *final_path;	/* until the file is in place */
	char *temporary_path;	/* NULL while it has no name at all */
	int fd, error;
	bool explained, is_pipe;
};

/* A @path of NULL or "-" means @standard: stdout or stderr. @file must not move while open. */
int outfile_open(struct outfile *file, const char *path, FILE *standard);
/* The same as fwrite() to the stream, but a large block is neither copied nor split. */
void outfile_write(struct outfile *file, const char *bytes, size_t size);
/* For output that is followed as it grows: the first flush puts the file in place. */
int outfile_flush(struct outfile *file);
/* Both release @file whatever happens, and do nothing to one that is already released. */
int outfile_close(struct outfile *file);
void outfile_discard(struct outfile *file);
/* Whether any flush has failed because the reader of its pipe had gone. */
bool outfile_reader_left(void);

#endif
