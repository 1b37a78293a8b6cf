/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading the module's JSON. Every snapshot passes check_invariants() on the way in.
 * Snapshots last until the test ends; a loop frees them with json_decref().
 */
#ifndef SELFTESTS_SNAPSHOT_H
#define SELFTESTS_SNAPSHOT_H

#include <jansson.h>

#include "verdict.h"

/* Integers beyond INT64_MAX become strings. "exact": it comes from dump reset. */
json_t *parse_snapshot(const char *text, bool exact);
/* The reply to "dump json ARGUMENTS". */
json_t *dump(int session, const char *arguments);
/* Stops the session first, which makes the numbers exact. */
json_t *finish(int session);
/* The only event of finish(). */
json_t *finish_one(int session);
/* One event, while the session runs on. */
json_t *peek(int session, const char *name);
long long count_now(int session, const char *name);

json_t *event(const json_t *snapshot, const char *name);
/* The names of the events, sorted, with spaces between. */
const char *event_names(const json_t *snapshot);

/* A path is keys and indices with slashes between: "rows/0/values/time_ns/sum". */
json_t *lookup(const json_t *object, const char *path);
long long number(const json_t *object, const char *path);
double real(const json_t *object, const char *path);
const char *string(const json_t *object, const char *path);
int length(const json_t *object, const char *path);

long long count(const json_t *event_or_row);
long long on_cpu(const json_t *event, int cpu);
long long lost(const json_t *event, const char *reason);
long long lost_in_all(const json_t *event);

/* A row's key as text: commas between its parts, semicolons between frames. */
const char *key_text(const json_t *row);
json_t *find_row(const json_t *event, const char *key);
json_t *row(const json_t *event, const char *key);
/* The counts of the rows whose key contains this. */
long long count_with(const json_t *event, const char *part);
/* Every row as KEY=COUNT, sorted as text, with spaces between. */
const char *rows(const json_t *event);

/* NULL after the last. */
json_t *nth_row(const json_t *event, int index);

/* invariants.c: fails the test unless the snapshot is whole and its hits add up. */
void check_invariants(const json_t *snapshot, bool exact);

#endif
