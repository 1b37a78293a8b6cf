/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that a perf.data file says about itself, in the file or the pipe format. */
#ifndef CPUTRACE_PERFDATA_HEADER_H
#define CPUTRACE_PERFDATA_HEADER_H

#include "features.h"

struct perf_header {
	struct perf_events events;
	struct perf_features features;
	bool pipe;
	bool unfinished;	/* perf did not live to complete the header */
	bool truncated;		/* the file is shorter than its header says */
	bool features_damaged;
};

/*
 * @stream comes with its descriptor, and with the size of the file in @end; it
 * is narrowed to the records. Returns NULL, or what is wrong with the file as a
 * phrase that follows its name. Either way @header has to be released.
 *
 * Every size is checked against the file before anything is allocated for it.
 */
const char *perf_header_read(struct perf_header *header, struct perf_stream *stream);
void perf_header_release(struct perf_header *header);

#endif
