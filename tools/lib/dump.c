// SPDX-License-Identifier: GPL-2.0
/* Dumps to a stream or a string. */
#include <stdio_ext.h>
#include <stdlib.h>

#include "dump.h"
#include "host.h"
#include "print.h"

/* Returns 0 or -errno. The stream's error flag may be set already, and is not cleared. */
static int print_report(const struct report *report, bool json)
{
	bool failed_before;
	int error = 0;

	flockfile(report->stream);
	failed_before = ferror(report->stream);
	errno = 0;
	if (json)
		print_json(report);
	else
		print_text(report);
	if (fflush(report->stream) || (!failed_before && ferror(report->stream)))
		error = errno ? -errno : -EIO;
	funlockfile(report->stream);
	return error;
}

static void roll_back(struct session_snapshot *snapshot, unsigned int format)
{
	if (format & CPUTRACE_RESET)
		session_restore(snapshot);
	session_release(snapshot);
}

/* On success, @snapshot is to be released. */
static int dump_to_stream(struct session_snapshot *snapshot, FILE *stream, unsigned int format,
			  const char *scopes, const char *counter)
{
	const struct report report = {
		.stream = stream,
		.snapshot = snapshot,
		.values = counter ? value_flag(counter) : ALL_VALUES,
	};
	struct host_state host;
	int error;

	if (!stream || !report.values || (format & ~(CPUTRACE_JSON | CPUTRACE_RESET)))
		return -EINVAL;
	if (!__fwritable(stream))
		return -EBADF;
	host_protect(&host);
	error = session_snapshot(snapshot, scopes, format & CPUTRACE_RESET);
	if (!error) {
		error = print_report(&report, format & CPUTRACE_JSON);
		if (error)
			roll_back(snapshot, format);
	}
	host_restore(&host);
	return error;
}

int cputrace_dump(FILE *stream, unsigned int format, const char *scopes, const char *counter)
{
	struct session_snapshot snapshot;
	int error = dump_to_stream(&snapshot, stream, format, scopes, counter);

	if (!error)
		session_release(&snapshot);
	return error;
}

char *dump_to_string(struct session_snapshot *snapshot, unsigned int format, const char *scopes,
		     const char *counter)
{
	char *text = NULL;
	size_t length;
	FILE *stream = open_memstream(&text, &length);
	int error;

	if (!stream)
		return NULL;
	error = dump_to_stream(snapshot, stream, format, scopes, counter);
	if (!fclose(stream) && !error && text)
		return text;
	if (!error)
		roll_back(snapshot, format);
	free(text);
	errno = error ? -error : ENOMEM;
	return NULL;
}

char *cputrace_dump_string(unsigned int format, const char *scopes, const char *counter)
{
	struct session_snapshot snapshot;
	char *text = dump_to_string(&snapshot, format, scopes, counter);

	if (text)
		session_release(&snapshot);
	return text;
}
