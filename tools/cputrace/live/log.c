// SPDX-License-Identifier: GPL-2.0
/*
 * Each session gives its records in time order. Those of several are merged in rounds, in which
 * every session is read once. A record that was seen in one round is older than any that the
 * next round has missed, so it waits for just that round, and no clock is needed.
 */
#include <inttypes.h>
#include <poll.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "log.h"
#include "log_stacks.h"

#define BLOCK_SIZE (256 << 10)
#define RECORD_SIZE_MAX (16 << 20)
/* Lets records gather, so that the system calls of a round are shared by many. */
#define NAP_NS (5 * NS_PER_MS)
/* Naming user stacks has a large cost for each round. */
#define STACKS_NAP_NS (50 * NS_PER_MS)
/* The tracker forgets dead processes only as it names stacks, which a log may lack for days. */
#define FORGET_SECONDS 10
/* Of an interval's catching up, so that a flood cannot put off the interval for ever. */
#define CATCH_UP_NS (100 * NS_PER_MS)
/* How soon a shared log that was replaced under the same name gets its new columns. */
#define DESCRIPTION_NS NS_PER_SECOND

/* What has been read from one session. Its records from @start to @end are not yet written. */
struct backlog {
	char *block;
	size_t start, end, room;
	uint64_t latest;	/* timestamp */
	bool is_behind;		/* the session may have more */
};

struct log_reader {
	struct log_options options;
	struct record_writer *writer;
	struct tracker *tracker;	/* if a log has user stacks to name */
	int timer;			/* for the tracker to forget by; or -1 */
	struct buffer merged, named;
	uint64_t described_ns, latest;
	uint64_t lost_told, lost_counted;
	bool is_behind;
	struct backlog backlogs[];
};

static int describe(struct log_reader *reader)
{
	const struct log_options *options = &reader->options;
	auto_snapshot snap = device_dump(options->sessions, "");

	if (!snap)
		return -1;
	records_describe(reader->writer, snap);
	if (!reader->tracker && options->names && logs_have_user_stacks(snap)) {
		reader->tracker = tracker_start(options->process);
		tracker_expect(reader->tracker, options->program);
	}
	reader->described_ns = monotonic_ns();
	return 0;
}

struct log_reader *log_open(const struct log_options *options)
{
	struct log_reader *reader =
		xcalloc(1, sizeof(*reader) + options->nr_sessions * sizeof(*reader->backlogs));

	reader->options = *options;
	reader->writer = records_open(options->out, options->names);
	reader->timer = -1;
	options->out->file.is_told_to_end = is_told_to_end;
	if (!describe(reader))
		return reader;
	log_close(reader);
	return NULL;
}

void log_close(struct log_reader *reader)
{
	if (!reader)
		return;
	for (size_t i = 0; i < reader->options.nr_sessions; i++)
		free(reader->backlogs[i].block);
	buffer_release(&reader->merged);
	buffer_release(&reader->named);
	close_descriptor(&reader->timer);
	tracker_stop(reader->tracker);
	records_close(reader->writer);
	free(reader);
}

void log_watch(struct log_reader *reader, struct measure *measure)
{
	const struct timespec period = { .tv_sec = FORGET_SECONDS };

	for_each_item(session, reader->options.sessions, reader->options.nr_sessions)
		measure_watch(measure, session->fd);
	if (!reader->tracker)
		return;
	reader->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	timerfd_settime(reader->timer, 0, &(struct itimerspec){ period, period }, NULL);
	measure_watch(measure, reader->timer);
}

int log_write_heading(struct log_reader *reader)
{
	return records_flush(reader->writer);
}

/* Reading */

/* Returns how many bytes were added, or -1 after a message. */
static ssize_t read_more(struct backlog *backlog, struct device *session, size_t size)
{
	ssize_t got;

	if (backlog->room - backlog->end < size) {
		backlog->room = backlog->end + size;
		backlog->block = xreallocarray(backlog->block, backlog->room, 1);
	}
	got = device_read_log(session, backlog->block + backlog->end, size);
	backlog->end += MAX(got, 0);
	return got;
}

static int read_up_to(struct backlog *backlog, struct device *session, size_t end)
{
	while (backlog->end < end) {
		ssize_t got = read_more(backlog, session, end - backlog->end);

		if (got <= 0)
			return got ? -1 : fail("the module's log ends in the middle of a record");
	}
	return 0;
}

/* The last record is read to its end, since the next use of the descriptor may be a command. */
static int read_block(struct backlog *backlog, struct device *session)
{
	size_t offset = backlog->end - backlog->start;
	ssize_t got;

	backlog->is_behind = true;
	if (offset >= BLOCK_SIZE)
		return 0;
	if (offset)
		memmove(backlog->block, backlog->block + backlog->start, offset);
	backlog->start = 0;
	backlog->end = offset;
	got = read_more(backlog, session, BLOCK_SIZE);
	backlog->is_behind = got == BLOCK_SIZE;
	while (got > 0 && offset < backlog->end) {
		struct cpt_record header;

		if (read_up_to(backlog, session, offset + sizeof(header)))
			return -1;
		header = *record_at(backlog->block, offset);
		if (header.size < sizeof(header) || header.size > RECORD_SIZE_MAX ||
		    header.size % 8)
			return fail("the module's log has a record of %u bytes", header.size);
		offset += header.size;
		if (read_up_to(backlog, session, offset))
			return -1;
		backlog->latest = MAX(backlog->latest, header.timestamp);
	}
	return got < 0 ? -1 : 0;
}

/* Writing */

static bool needs_description(struct log_reader *reader, const char *block, size_t length)
{
	if (monotonic_ns() - reader->described_ns > DESCRIPTION_NS)
		return true;
	for_each_record(record, block, length)
		if (!record->lost && !records_event(reader->writer, record))
			return true;
	return false;
}

static int write_block(struct log_reader *reader, const char *block, size_t length)
{
	uint64_t nr_unknown = 0;

	if (!length)
		return 0;
	if (reader->options.is_shared && needs_description(reader, block, length) &&
	    describe(reader))
		return -1;
	if (reader->tracker) {
		log_name_stacks(reader->tracker, reader->writer, block, length, &reader->named);
		block = reader->named.data;
		length = reader->named.length;
	}
	log_clock_update(&reader->options.out->clock);
	for_each_record(record, block, length) {
		reader->lost_told += record->lost;
		nr_unknown += !records_put(reader->writer, record);
	}
	if (nr_unknown)
		print_warning("left out %" PRIu64 " records of logs that were removed", nr_unknown);
	return records_flush(reader->writer);
}

static const struct cpt_record *next_record(const struct backlog *backlog)
{
	return backlog->start < backlog->end ? record_at(backlog->block, backlog->start) : NULL;
}

static int write_until(struct log_reader *reader, uint64_t horizon)
{
	struct backlog *only = reader->backlogs;

	if (reader->options.nr_sessions == 1) {
		size_t start = only->start;

		only->start = only->end;
		return write_block(reader, only->block + start, only->end - start);
	}
	for (reader->merged.length = 0;;) {
		const struct cpt_record *earliest = NULL;
		struct backlog *owner = NULL;

		for_each_item(backlog, &reader->backlogs[0], reader->options.nr_sessions) {
			const struct cpt_record *record = next_record(backlog);

			if (record && (!earliest || record->timestamp < earliest->timestamp)) {
				earliest = record;
				owner = backlog;
			}
		}
		if (!earliest || earliest->timestamp > horizon)
			return write_block(reader, reader->merged.data, reader->merged.length);
		buffer_add(&reader->merged, (const char *)earliest, earliest->size);
		owner->start += earliest->size;
	}
}

static int run_round(struct log_reader *reader)
{
	uint64_t horizon = reader->latest;

	reader->is_behind = false;
	for (size_t i = 0; i < reader->options.nr_sessions; i++) {
		struct backlog *backlog = &reader->backlogs[i];

		if (read_block(backlog, &reader->options.sessions[i]))
			return -1;
		if (backlog->is_behind)
			horizon = MIN(horizon, backlog->latest);
		reader->is_behind |= backlog->is_behind;
		reader->latest = MAX(reader->latest, backlog->latest);
	}
	return write_until(reader, horizon);
}

static bool has_unread(const struct log_reader *reader)
{
	for_each_item(session, reader->options.sessions, reader->options.nr_sessions)
		if (poll(&(struct pollfd){ session->fd, POLLIN, 0 }, 1, 0))
			return true;
	return false;
}

/* If no session has more, no next round will come for the records that wait for one. */
static int write_if_idle(struct log_reader *reader)
{
	return reader->options.nr_sessions == 1 || has_unread(reader) ?
	       0 : write_until(reader, UINT64_MAX);
}

int log_serve(struct log_reader *reader)
{
	struct timespec nap = { .tv_nsec = reader->tracker ? STACKS_NAP_NS : NAP_NS };
	uint64_t ticks;

	if (run_round(reader))
		return -1;
	if (reader->timer >= 0 && read(reader->timer, &ticks, sizeof(ticks)) > 0 &&
	    !reader->is_behind)
		tracker_name_stacks(reader->tracker, &(struct snapshot){});
	if (!reader->is_behind)
		nanosleep(&nap, NULL);
	return write_if_idle(reader);
}

int log_catch_up(struct log_reader *reader, bool last)
{
	uint64_t start_ns = monotonic_ns();
	bool goes_on;

	/* A private session has been stopped by the last time, but the shared one runs on. */
	do {
		if (run_round(reader))
			return -1;
		goes_on = !last ? monotonic_ns() - start_ns < CATCH_UP_NS :
				  !reader->options.is_shared || reader->latest < start_ns;
	} while (reader->is_behind && goes_on);
	return last ? write_until(reader, UINT64_MAX) : write_if_idle(reader);
}

int log_settle_losses(struct log_reader *reader, const struct snapshot *snap, bool last)
{
	struct cpt_record loss = { sizeof(loss), RECORD_NO_CPU, .timestamp = reader->latest };

	for_each_event(event, snap)
		for_each_item(lost, event->lost, event->log ? event->nr_lost : 0)
			reader->lost_counted += strcmp(lost->reason, "full") ? 0 : lost->count;
	if (!last || reader->lost_counted <= reader->lost_told)
		return 0;
	loss.lost = reader->lost_counted - reader->lost_told;
	return write_block(reader, (const char *)&loss, sizeof(loss));
}
