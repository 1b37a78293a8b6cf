/* SPDX-License-Identifier: GPL-2.0 */
/* A set: events on functions that ask one question, and so share a program, a table and a pool. */
#ifndef CPT_SET_H
#define CPT_SET_H

#include "../sink/sink.h"

/**
 * struct cpt_set - each of its events holds it; constant once those of its first line are made
 * @users: see above
 * @name: by set=, or else @source. Sets that cannot share may have the same
 * @source: the glob or list that made it, or NULL if its events came one by one
 * @size: how many events @source made
 * @signature: for a set without @source: what a further event must have in common with it
 * @sink: the shared one; NULL for plain counts, or if each event needs its own
 * @insides: that @sink names, which each event holds; or NULL
 * @args_used: as that sink has left them in the caps of the first event's begin
 * @retval_used: likewise for either side
 * @note: about the matches that were left out, or NULL
 */
struct cpt_set {
	refcount_t users;
	const char *name, *source;
	unsigned int size;
	const char *signature;
	struct cpt_sink *sink;
	struct cpt_insides *insides;
	unsigned int args_used;
	bool retval_used;
	const char *note;
};

struct cpt_set *cpt_set_new(const struct cpt_request *request, bool is_whole);
struct cpt_set *cpt_set_for(struct cpt_set *latest, const struct cpt_sink_desc *desc);
int cpt_set_make_sink(struct cpt_set *set, struct cpt_sink **sink, struct cpt_sink_desc *desc,
		      struct cpt_error *error);
void cpt_set_put(struct cpt_set *set);

static inline struct cpt_set *cpt_set_hold(struct cpt_set *set)
{
	if (set)
		refcount_inc(&set->users);
	return set;
}

#endif
