/* SPDX-License-Identifier: GPL-2.0 */
/* The count, scope and log commands of a report, bound to the recordings. */
#ifndef CPUTRACE_REPORT_QUERY_H
#define CPUTRACE_REPORT_QUERY_H

#include "log.h"
#include "tracepoints.h"

/* The links on the events of one recording, by event. Those that end scopes come first. */
struct input_links {
	struct link **links;
};

/**
 * struct report_query - the commands of a report; all zeros is an empty one
 * @lines: the parsed commands
 * @nr_lines: how many there are
 * @inputs: the recordings, borrowed
 * @tracepoints: their formats
 * @catalog: names the constants in expressions
 * @snap: the result, which lasts until report_query_release()
 * @answers: one for each event of @snap
 * @nr_answers: how many there are
 * @links: owns all links, in the order of their answers
 * @nr_links: how many there are
 * @by_input: the links of each recording
 *
 * Once it is bound, the counting threads only read it, so it has no lock.
 */
struct report_query {
	struct line *lines;
	size_t nr_lines;
	const struct inputs *inputs;
	struct tracepoints tracepoints;
	struct catalog catalog;
	struct snapshot *snap;
	struct answer **answers;
	size_t nr_answers;
	struct link **links;
	size_t nr_links;
	struct input_links *by_input;
};

/* Parsing and binding return 0, or -1 after a message. @commands and @inputs are borrowed. */
int report_query_parse(struct report_query *query, const struct strings *commands,
		       const struct output_options *output);
int report_query_bind(struct report_query *query, const struct inputs *inputs);
/*
 * Fills query->snap, and writes the records of logs to @out. Unless @numeric, numbers such as
 * errors and system calls are named. Returns 0, or -1 after a message.
 */
int report_query_answer(struct report_query *query, struct output *out, bool numeric);
void report_query_release(struct report_query *query);

static inline const struct link *report_query_links(const struct report_query *query,
						    const struct hit *hit)
{
	return query->by_input[hit->input->index].links[hit->sample.event->index];
}

/* sources.c: adds the answers and links of one command. 0, or a negative errno in @line. */
int report_query_add_sources(struct report_query *query, struct line *line);
/* scopes.c: answers the scopes and the logs. @log is NULL if there are none of the latter. */
void report_query_follow_time(const struct report_query *query, struct report_log *log,
			      bool shows_progress);

#endif
