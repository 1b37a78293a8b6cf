/* SPDX-License-Identifier: GPL-2.0 */
/* The count and scope commands of a report, bound to the recordings. */
#ifndef CPUTRACE_REPORT_QUERY_H
#define CPUTRACE_REPORT_QUERY_H

#include "tap.h"
#include "tracepoints.h"

/* The taps on the events of one recording, by event. Those that end scopes come first. */
struct tapped_input {
	struct tap **taps;
};

/* All zeros is an empty one. */
struct inquiry {
	struct line *lines;
	size_t nr_lines;
	const struct inputs *inputs;
	struct tracepoints tracepoints;
	struct catalog catalog;
	struct snapshot *snap;
	struct answer **answers;
	size_t nr_answers;
	struct tapped_input *tapped;
};

/* These two return 0, or -1 after a message. @commands and @inputs are borrowed. */
int inquiry_parse(struct inquiry *inquiry, const struct strings *commands);
int inquiry_bind(struct inquiry *inquiry, const struct inputs *inputs);
/* Fills inquiry->snap. Unless @numeric, numbers such as errors and system calls are named. */
void inquiry_answer(struct inquiry *inquiry, bool numeric);
void inquiry_release(struct inquiry *inquiry);

static inline const struct tap *inquiry_taps(const struct inquiry *inquiry, const struct hit *hit)
{
	return inquiry->tapped[hit->input->index].taps[hit->sample.event->index];
}

/* sources.c: adds the answers and taps of one command. 0, or a negative errno in @line. */
int inquiry_add_sources(struct inquiry *inquiry, struct line *line);
/* scopes.c */
void inquiry_pair_scopes(const struct inquiry *inquiry);

#endif
