// SPDX-License-Identifier: GPL-2.0
/* Dumps to a stream or a string. */
#include <stdio_ext.h>
#include <stdlib.h>

#include "host.h"
#include "print.h"

/* The error flag of @stream is the caller's, and may be set already. */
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

int cputrace_dump(FILE *stream, unsigned int format, const char *scopes, const char *counter)
{
	struct session_snapshot snapshot;
	const struct report report = {
		.stream = stream,
		.snapshot = &snapshot,
		.values = counter ? value_flag(counter) : ALL_VALUES,
	};
	struct host_state host;
	int error;

	if (!stream || !report.values || (format & ~(CPUTRACE_JSON | CPUTRACE_RESET)))
		return -EINVAL;
	if (!__fwritable(stream))
		return -EBADF;
	host_protect(&host);
	error = session_snapshot(&snapshot, scopes, format & CPUTRACE_RESET);
	if (!error) {
		error = print_report(&report, format & CPUTRACE_JSON);
		if (error && (format & CPUTRACE_RESET))
			session_restore(&snapshot);
		session_release(&snapshot);
	}
	host_restore(&host);
	return error;
}

char *cputrace_dump_string(unsigned int format, const char *scopes, const char *counter)
{
	char *text = NULL;
	size_t length;
	FILE *stream = open_memstream(&text, &length);
	int error;

	if (!stream)
		return NULL;
	error = cputrace_dump(stream, format, scopes, counter);
	if (!fclose(stream) && !error && text)
		return text;
	free(text);
	errno = error ? -error : ENOMEM;
	return NULL;
}
