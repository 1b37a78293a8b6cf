/* SPDX-License-Identifier: GPL-2.0 */
/* A session's numbers at one moment, collated. Text and JSON only print this. */
#ifndef CPT_SNAPSHOT_H
#define CPT_SNAPSHOT_H

#include <linux/cpumask.h>
#include <linux/list.h>

#include "../lang/histogram.h"
#include "../lang/loss.h"
#include "../lang/type.h"
#include "../lang/walk_end.h"

/* Histograms are kept in chunks, made when first hit. Negative values come second. */
#define CPT_CHUNK_BUCKETS	16
#define CPT_CHUNKS		DIV_ROUND_UP(CPT_BUCKETS, CPT_CHUNK_BUCKETS)
#define CPT_NEGATIVE_BUCKETS	(CPT_CHUNKS * CPT_CHUNK_BUCKETS)

enum cpt_cell_type {
	CPT_CELL_NULL,
	CPT_CELL_UNSIGNED,
	CPT_CELL_SIGNED,
	CPT_CELL_ADDRESS,
	CPT_CELL_TEXT,		/* len raw bytes */
	CPT_CELL_STACK,		/* len names */
	CPT_CELL_USTACK,	/* len addresses */
};

/**
 * struct cpt_cell - one key of one row
 * @type: says which member holds it
 * @len: see enum cpt_cell_type
 * @number: of the numeric types
 * @text: not terminated
 * @names: of kernel frames, leaf first
 * @addresses: of user frames, likewise
 */
struct cpt_cell {
	enum cpt_cell_type type;
	unsigned int len;
	union {
		u64 number;
		const char *text;
		const char *const *names;
		const u64 *addresses;
	};
};

/**
 * struct cpt_column - one key of by=; what it points to belongs to the event
 * @name: of the column
 * @text: the expression as typed
 * @type: of that expression
 */
struct cpt_column {
	const char *name, *text;
	const struct cpt_type *type;
};

/**
 * struct cpt_measure - something that each row sums; its strings belong to the event
 * @name: of the column
 * @text: the expression as typed; NULL for a scope's time and counters
 * @is_signed: its values are
 * @is_time: they are nanoseconds
 * @has_hist: they have a histogram
 * @unsupported: a counter that this machine lacks
 * @hidden: the dump asked for another
 */
struct cpt_measure {
	const char *name, *text;
	bool is_signed, is_time, has_hist, unsupported, hidden;
};

/**
 * struct cpt_stat - one measure of one row, in a buffer or in a snapshot
 * @sum: modulo 2^64
 * @min: the least value
 * @max: the greatest
 * @unmeasured: how many of the row's count have no value
 */
struct cpt_stat {
	u64 sum, min, max, unmeasured;
};

/**
 * struct cpt_summary - one measure of one row, on all CPUs
 * @stat: its figures
 * @chunks: of a histogram: 2 * CPT_CHUNKS, each NULL or CPT_CHUNK_BUCKETS counts
 */
struct cpt_summary {
	struct cpt_stat stat;
	u64 **chunks;
};

/**
 * struct cpt_result_row - the hits of one key on all CPUs
 * @node: in its result's rows
 * @cells: one for each column; NULL for (other)
 * @count: of hits or finished scopes
 * @switched: how many of those scopes saw their task switched out
 * @ustack_pid: the process of a user stack among @cells
 * @ustack_end: why the walk of that stack by tables ended; of several, one that was cut
 * @ustack_files: tells which files that walk crossed; of several, their sum
 * @summaries: one for each measure
 */
struct cpt_result_row {
	struct list_head node;
	struct cpt_cell *cells;
	u64 count, switched;
	pid_t ustack_pid;
	enum cpt_walk_end ustack_end;
	u32 ustack_files;
	struct cpt_summary summaries[];
};

/* Why a table or a pool has the size that it has. */
enum cpt_room {
	CPT_ROOM_FIXED,		/* an option sets it, or could raise it */
	CPT_ROOM_GROWS,
	CPT_ROOM_AT_CAP,	/* of max_mb */
	CPT_ROOM_LARGEST,
};

/*
 * One event. Its members are the JSON keys of the same names in docs/snapshots.md. Its
 * strings belong to the event, so print it under the session's lock.
 */
struct cpt_result {
	struct list_head node;
	const char *name, *source, *state;
	const char *set;		/* NULL unless it is in one */
	const char *tap;		/* NULL unless it is a tracepoint */
	const char *error;		/* NULL unless it has failed */
	const char *note;		/* what a reader of its numbers must know, or NULL */
	bool is_scope, is_log, is_sampled, knows_missed, has_open_rows, sorts_by_sum;
	bool has_table, is_native;	/* the latter: generated code takes its hits */
	u64 elapsed_ns;
	u64 hits, filtered, open, lost[CPT_NR_LOSSES], count;
	u64 missed, unmatched, unfollowed, throttled, oldest_open_ns;
	u64 hz, period, max_rows, max_open;
	enum cpt_room rows_room, open_room;

	const struct cpumask *cpus;	/* where it can count */
	u64 *counts;			/* by CPU */
	void *receipt;			/* what a reset must take off; only the event knows */

	unsigned int nr_columns, nr_measures;
	struct cpt_column *columns;
	struct cpt_measure *measures;
	struct list_head rows;		/* largest first, then (other) */
	struct cpt_result_row *other;	/* NULL unless some hits went there */
};

/**
 * struct cpt_snapshot - one reader owns it, and it owns every structure above
 * @id: never 0, and never used again
 * @running: the session is
 * @elapsed_ns: how long the session has run
 * @cpus: those that have been online
 * @results: of struct cpt_result
 * @blocks: all its memory, which cpt_snapshot_free() frees
 */
struct cpt_snapshot {
	u64 id;
	bool running;
	u64 elapsed_ns;
	struct cpumask cpus;
	struct list_head results;
	struct cpt_block *blocks;
};

/**
 * struct cpt_bar - one bucket of a histogram; plain data
 * @min: its least value
 * @max: its greatest
 * @count: how many it holds
 */
struct cpt_bar {
	u64 min, max, count;
};

struct cpt_snapshot *cpt_snapshot_new(void);
void *cpt_snapshot_alloc(struct cpt_snapshot *snapshot, size_t size);
void *cpt_snapshot_copy(struct cpt_snapshot *snapshot, const void *data, size_t size);
void cpt_snapshot_free(struct cpt_snapshot *snapshot);

const char *cpt_loss_name(enum cpt_loss loss);
u64 cpt_result_lost(const struct cpt_result *result);
bool cpt_next_bar(const struct cpt_summary *summary, unsigned int *position, struct cpt_bar *bar);
u64 cpt_percentile(const struct cpt_summary *summary, bool is_signed, u64 measured,
		   unsigned int percent);

static inline unsigned int cpt_bucket_index(u64 value, bool is_signed)
{
	if (is_signed && (s64)value < 0)
		return CPT_NEGATIVE_BUCKETS + cpt_bucket_of(-value);
	return cpt_bucket_of(value);
}

static inline bool cpt_is_less(u64 a, u64 b, bool is_signed)
{
	return is_signed ? (s64)a < (s64)b : a < b;
}

static inline void cpt_stat_add(struct cpt_stat *stat, u64 sum, u64 min, u64 max, bool is_signed)
{
	stat->sum += sum;
	if (cpt_is_less(min, stat->min, is_signed))
		stat->min = min;
	if (cpt_is_less(stat->max, max, is_signed))
		stat->max = max;
}

#endif
