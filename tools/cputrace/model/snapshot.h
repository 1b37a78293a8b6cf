/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A snapshot: what the module, the library or a recording counted. Every
 * subcommand reads or builds one, and every output format only prints one.
 *
 * Numbers that may be signed or unsigned are __int128, which holds both.
 * Strings are raw bytes; the writers escape them. A snapshot owns all that it
 * points to, and its strings live until it is freed: to set a string member,
 * assign a literal or the result of snapshot_intern().
 *
 * Nothing here locks. Threads build a snapshot each and merge them. Running
 * out of memory ends the program with a message.
 */
#ifndef CPUTRACE_MODEL_SNAPSHOT_H
#define CPUTRACE_MODEL_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/index.h"
#include "base/util.h"
#include "histogram.h"

#define SNAPSHOT_VERSION 1
#define SNAP_NR_PERCENTILES 3	/* 50, 90 and 99 */
/* The keys, values or reasons for losses of one event: far more than any producer has. */
#define SNAP_NAMES_MAX 64

/* The text of an open scope's key that only its end will tell; null in JSON. */
#define SNAP_KEY_PENDING "(not ended)"

enum snap_key_type {
	SNAP_KEY_NUMBER,
	SNAP_KEY_TEXT,		/* addresses too, as "0x..." */
	SNAP_KEY_STACK,
};

/**
 * struct snap_key - one key of one row, which owns it
 * @type: which member of the union is valid
 * @nr_frames: the length of @frames
 * @number: signed or unsigned
 * @text: interned
 * @frames: interned, leaf first
 */
struct snap_key {
	enum snap_key_type type;
	unsigned int nr_frames;
	union {
		__int128 number;
		const char *text;
		const char **frames;
	};
};

/**
 * struct snap_value - one summed value of one row, which owns it
 * @sum: of the measured calls
 * @min: the least of them
 * @max: the greatest
 * @measured: calls in the sum
 * @unmeasured: calls for which the counter was lost
 * @hist: empty unless it was asked for
 * @supported: the producer could measure it
 * @has_percentiles: the producer's own estimates stand, until the histogram changes
 * @percentiles: those estimates
 *
 * All zeros means "not supported" (null).
 */
struct snap_value {
	__int128 sum, min, max;
	uint64_t measured;
	uint64_t unmeasured;
	struct histogram hist;
	bool supported;
	bool has_percentiles;
	__int128 percentiles[SNAP_NR_PERCENTILES];
};

/**
 * struct snap_row - the figures for one combination of keys
 * @keys: event->nr_keys of them; NULL in (other)
 * @values: event->nr_values of them
 * @count: its hits, or completed scopes
 * @switched: the scopes that were switched out
 * @last_hit_ns: kept by totals.c alone
 * @ustack_pid: 0 for none; part of the row's identity
 * @ustack_files: with @ustack_pid, likewise: what the module says of the files in the stack
 * @other: it is the (other) row
 *
 * Its event owns it. It does not move, and is freed by regrouping or dropping rows.
 */
struct snap_row {
	struct snap_key *keys;
	struct snap_value *values;
	uint64_t count;
	uint64_t switched;
	uint64_t last_hit_ns;
	uint32_t ustack_pid, ustack_files;
	bool other;
};

/**
 * struct snap_cpu - an event's count on one CPU
 * @cpu: its number
 * @count: the hits
 */
struct snap_cpu {
	unsigned int cpu;
	uint64_t count;
};

/**
 * struct snap_loss - the hits that an event lost for one reason
 * @reason: interned
 * @count: the hits
 */
struct snap_loss {
	const char *reason;
	uint64_t count;
};

/**
 * struct snap_column - what a key, a sum or the histogram holds, as its producer describes it
 * @name: its heading
 * @is_key: false for a sum or the histogram
 * @value: the expression, in the module's plain form
 * @type: such as "s32", "string" or "ustack"
 *
 * All the columns of a log are the values that it shows, and none is a key.
 */
struct snap_column {
	const char *name;
	bool is_key;
	const char *value;
	const char *type;
};

/**
 * struct snap_event - one event's figures, named as in the JSON
 * @snapshot: the owner
 * @name: unique in the snapshot
 * @source: the name, unless set
 * @state: "stopped", unless set
 * @tap: how a tracepoint is attached, or NULL
 * @error: why it failed, or NULL
 * @note: a caveat, or NULL
 * @set: the set of functions that it is one of, or NULL
 * @scope: it pairs begins with ends
 * @log: it has records instead of rows. Its kind is "log", else "scope", else "count"
 * @open_rows: the rows are the scopes still open
 * @jit: whether it runs as native code, if the producer says
 * @missed_unknown: "missed": null
 * @switched_unknown: "switched": null, in any row
 * @elapsed_ns: how long it counted
 * @hits: counted, filtered, open and lost together
 * @filtered: hits that the filter refused
 * @open: scopes that have not ended
 * @missed: hits that the kernel did not deliver
 * @unmatched: ends without a begin
 * @count: counted hits, or completed scopes
 * @max_rows: the table's capacity
 * @max_open: the capacity for open scopes
 * @oldest_open_ns: the age of the oldest
 * @unfollowed: children that were not followed
 * @hz: a sampler's rate
 * @period: or else its period
 * @throttled: how often the kernel throttled it
 * @cpus: in CPU order
 * @nr_cpus: the length of @cpus
 * @lost: by reason
 * @nr_lost: the length of @lost
 * @key_names: in the order of each row's keys
 * @nr_keys: the length of @key_names
 * @value_names: in the order of each row's values
 * @nr_values: the length of @value_names
 * @columns: keys first; none from release 1.0
 * @nr_columns: the length of @columns
 * @rows: in no order until they are sorted
 * @nr_rows: the length of @rows
 *
 * Its snapshot owns it. The members from @max_rows to @throttled are left out of the output while
 * they are 0.
 */
struct snap_event {
	struct snapshot *snapshot;
	const char *name;
	const char *source;
	const char *state;
	const char *tap, *error, *note, *set;
	bool scope, log;
	bool open_rows;
	enum { SNAP_JIT_UNSAID, SNAP_JIT_OFF, SNAP_JIT_ON } jit;
	bool missed_unknown;
	bool switched_unknown;
	uint64_t elapsed_ns, hits, filtered, open, missed, unmatched, count;
	uint64_t max_rows, max_open, oldest_open_ns, unfollowed, hz, period, throttled;

	struct snap_cpu *cpus;
	size_t nr_cpus;
	struct snap_loss *lost;
	size_t nr_lost;
	const char **key_names;
	size_t nr_keys;
	const char **value_names;
	size_t nr_values;
	struct snap_column *columns;
	size_t nr_columns;
	struct snap_row **rows;
	size_t nr_rows;

	/* private: */
	struct hash_index row_index;
};

/**
 * struct snapshot - a session's events at one moment
 * @running: the session was counting
 * @elapsed_ns: for how long
 * @events: in the order in which they were added
 * @nr_events: the length of @events
 *
 * It lives until snapshot_free(), and its owner does any locking.
 */
struct snapshot {
	bool running;
	uint64_t elapsed_ns;
	struct snap_event **events;
	size_t nr_events;

	/* private: */
	struct hash_index strings, event_index;
};

/* Both declare their first argument. Nothing may be added to the second meanwhile. */
#define for_each_event(event, snap) for_each_value(event, (snap)->events, (snap)->nr_events)
#define for_each_row(row, event) for_each_value(row, (event)->rows, (event)->nr_rows)

/* Building: snapshot.c */

struct snapshot *snapshot_new(void);
void snapshot_free(struct snapshot *snap);	/* accepts NULL */
const char *snapshot_intern(struct snapshot *snap, const char *text);
struct snap_event *snapshot_find(const struct snapshot *snap, const char *name);
/* Finds the event, or adds an empty one. Its name must not be changed later. */
struct snap_event *snapshot_event(struct snapshot *snap, const char *name);

/* Keys are declared before the first row, values at any time. Both return the position. */
size_t snap_event_add_key(struct snap_event *event, const char *name);
size_t snap_event_add_value(struct snap_event *event, const char *name);
/* Copies @column and its strings. */
void snap_event_add_column(struct snap_event *event, const struct snap_column *column);
/* The expression that a key holds, whatever "as" has named it. */
const char *snap_key_value(const struct snap_event *event, size_t key);
bool snap_key_is_ustack(const struct snap_event *event, size_t key);
/* The position of the key that holds a built-in value, such as comm or task.comm; or -1. */
int snap_event_find_builtin(const struct snap_event *event, const char *builtin);
/* The position, or -1. */
int snap_event_find_key(const struct snap_event *event, const char *name);
int snap_event_find_value(const struct snap_event *event, const char *name);
int snap_event_timestamp_key(const struct snap_event *event);

/* These add to one figure alone: the caller keeps hits and count. */
void snap_event_add_cpu(struct snap_event *event, unsigned int cpu, uint64_t count);
void snap_event_add_lost(struct snap_event *event, const char *reason, uint64_t count);
uint64_t snap_event_lost(const struct snap_event *event);
bool snap_event_failed(const struct snap_event *event);
/* How many of the events are logs. */
size_t snapshot_nr_logs(const struct snapshot *snap);

static inline void snapshot_free_variable(struct snapshot **snap)
{
	snapshot_free(*snap);
}

/* The type of a local pointer whose snapshot is freed with it; see auto_string. */
#define auto_snapshot CLEANUP(snapshot_free_variable) typeof(struct snapshot *)

/* Rows: row.c */

/*
 * Finds the row, or adds an empty one with a copy of @keys (strings included).
 * @keys may be NULL if the event has none. Rows never move in memory.
 */
struct snap_row *snap_event_row(struct snap_event *event, const struct snap_key *keys,
				uint32_t ustack_pid);
/* The same with the identity of @like, from any event with the same keys. */
struct snap_row *snap_event_row_like(struct snap_event *event, const struct snap_row *like);
/* Likewise, but takes over its arrays of frames, which must be interned in this snapshot. */
struct snap_row *snap_event_take_row(struct snap_event *event, const struct snap_row *like);
struct snap_row *snap_event_other_row(struct snap_event *event);
/* The row with the identity of @like, from an event with the same keys; or NULL. */
struct snap_row *snap_event_find_row(const struct snap_event *event, const struct snap_row *like);

/*
 * To name numbers and addresses: replace keys, single frames (with interned
 * strings) or ustack_pid in any rows, then regroup, which merges the rows that
 * have become equal. No row may be looked up in between.
 */
void snap_key_set_text(struct snap_event *event, struct snap_key *key, const char *text);
void snap_event_regroup(struct snap_event *event);

/* Frees the rows for which @drop is true. The event's own figures stay. */
void snap_event_drop_rows(struct snap_event *event,
			  bool (*drop)(const struct snap_row *row, void *context), void *context);
/* Adds all rows after the first @nr_rows to (other). */
void snap_event_keep_first(struct snap_event *event, size_t nr_rows);

/* Adds @from to @row. Values pair up by name; those that @event lacks are left out. */
void snap_row_merge(struct snap_event *event, struct snap_row *row,
		    const struct snap_event *from_event, const struct snap_row *from);

void snap_value_record(struct snap_value *value, __int128 sample, bool with_histogram);
void snap_value_merge(struct snap_value *into, const struct snap_value *from);
double snap_value_avg(const struct snap_value *value);
/* @which counts from 0 for p50. The value must have a histogram. */
__int128 snap_value_percentile(const struct snap_value *value, size_t which);

/* Merging: merge.c */

enum snap_merge {
	SNAP_MERGE_BESIDE,	/* other machines or threads: the longest time; open adds up */
	SNAP_MERGE_AFTER,	/* the next interval: times add up; state and open are its own */
};

/*
 * Adds @from to @into, pairing events by name. Notes and errors of both are kept.
 * Returns -1 with a message, and changes nothing, if two of one name differ in
 * kind or keys.
 */
int snapshot_merge(struct snapshot *into, const struct snapshot *from, enum snap_merge how);
/* The same for one event, which must be like any of its name in @into. */
void snapshot_merge_event(struct snapshot *into, const struct snap_event *from,
			  enum snap_merge how);
/* Adds the counts, losses and times of @from, and nothing else. */
void snap_event_add_figures(struct snap_event *event, const struct snap_event *from,
			    enum snap_merge how);
struct snapshot *snapshot_copy(const struct snapshot *snap);
/* Whether their rows can be paired: the same kind and keys. */
bool snap_events_alike(const struct snap_event *a, const struct snap_event *b);

/* Sorting: sort.c */

/*
 * What rows are ranked and weighed by. A spec is "count", "switched", "key",
 * a key's name, a value's name, or [VALUE.]sum|avg|min|max|p50|p90|p99. NULL, or
 * a spec that this event lacks, means its first value's sum, else its count.
 */
enum snap_measure {
	SNAP_BY_COUNT, SNAP_BY_SWITCHED, SNAP_BY_KEY,
	SNAP_BY_SUM, SNAP_BY_AVG, SNAP_BY_MIN, SNAP_BY_MAX, SNAP_BY_P50, SNAP_BY_P90, SNAP_BY_P99,
};

struct snap_order {
	enum snap_measure measure;
	size_t column;		/* of the key or the value */
};

const char *snap_measure_name(enum snap_measure measure);
/* Whether that statistic, from SNAP_BY_SUM on, was measured. */
bool snap_value_has(const struct snap_value *value, enum snap_measure measure);
/* Always fills @order; false if it had to fall back to the default. */
bool snap_order_parse(struct snap_order *order, const struct snap_event *event, const char *spec);
__int128 snap_row_measure(const struct snap_row *row, const struct snap_order *order);
int snap_key_compare(const struct snap_key *a, const struct snap_key *b);
/*
 * Largest first, but keys ascending; ties go by key, and (other) is last.
 * Returns -1 with a message if there are rows, but no event knows @spec.
 */
int snapshot_sort(struct snapshot *snap, const char *spec);
/* The same for one event. False if it does not know @spec. */
bool snap_event_sort(struct snap_event *event, const char *spec);

/* Reading JSON: read.c. Both return NULL with a message that names @origin or @path. */

/* Several documents in a row, as intervals are written, are added up. Records are passed over. */
struct snapshot *snapshot_parse(const char *json, size_t size, const char *origin);
/* "-" is standard input. */
struct snapshot *snapshot_load(const char *path);

#endif
