/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Values as the words of a key, and back. Each part says what it is, so keys
 * from recordings whose formats differ can share a table.
 */
#ifndef CPUTRACE_REPORT_KEY_H
#define CPUTRACE_REPORT_KEY_H

#include "expression.h"

#define KEY_WORDS_MAX (CPT_KEYS_MAX * (1 + CPT_FRAMES_MAX))

struct key {
	size_t nr_words;
	uint64_t words[KEY_WORDS_MAX];
	const struct function *frames[SYMBOLIZER_FRAMES_MAX];	/* scratch */
};

/* At most CPT_KEYS_MAX times after nr_words was set to 0. */
void key_add(struct key *key, const struct evaluation *evaluation);
/* The row of @event that these words stand for. */
struct snap_row *key_row(struct snap_event *event, const uint64_t *words);

#endif
