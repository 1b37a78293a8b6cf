// SPDX-License-Identifier: GPL-2.0
/* The life of sets, and what their events share. */
#include <linux/pid_namespace.h>

#include "../lib/memory.h"
#include "../lib/strbuf.h"
#include "set.h"

/* A set whose events come one by one starts with the room for so many. */
#define EXPECTED_SIZE 2048

/* With @is_whole, the request's source names all its functions. Gives NULL without memory. */
struct cpt_set *cpt_set_new(const struct cpt_request *request, bool is_whole)
{
	struct cpt_span source = request->source[CPT_BEGIN];
	struct cpt_set *set = cpt_alloc(sizeof(*set));

	if (!set)
		return NULL;
	refcount_set(&set->users, 1);
	set->name = cpt_copy_span(request->set.text ? request->set : source);
	set->source = is_whole ? cpt_copy_span(source) : NULL;
	if (set->name && (set->source || !is_whole))
		return set;
	cpt_set_put(set);
	return NULL;
}

/* Ignores NULL. The last event puts it a grace period after leaving. */
void cpt_set_put(struct cpt_set *set)
{
	if (!set || !refcount_dec_and_test(&set->users))
		return;
	cpt_sink_put(set->sink);
	cpt_free(set->note);
	cpt_free(set->signature);
	cpt_free(set->source);
	cpt_free(set->name);
	cpt_free(set);
}

/* All that a sink is made from, as text. */
static void put_signature(struct cpt_strbuf *out, const struct cpt_sink_desc *desc)
{
	const unsigned long own = BIT(CPT_OPT_NAME) | GENMASK(CPT_OPT_JUMPS, CPT_OPT_ENTRIES);
	const struct cpt_source_caps *caps = desc->both_caps.begin;
	const struct cpt_request *request = desc->request;

	cpt_putf(out, "%s %d %d %lx %d %u %d %d %d", cpt_request_verb(request), request->is_scope,
		 desc->kind, (unsigned long)task_active_pid_ns(current), caps->may_dereference,
		 caps->nr_args, caps->retval, caps->at_entry, caps->user_pointers);
	for (int id = 0; id < CPT_NR_OPTIONS; id++)
		if (!(own & BIT(id)) && cpt_request_has(request, id))
			cpt_putf(out, " %.*s", (int)request->word[id].len, request->word[id].text);
	cpt_putf(out, " if %.*s%c", (int)request->filter.len, request->filter.text ?: "", '\0');
}

/* For an event with set=: holds @latest, which may be NULL, if that suits; else a new set. */
struct cpt_set *cpt_set_for(struct cpt_set *latest, const struct cpt_sink_desc *desc)
{
	struct cpt_strbuf signature = {};
	struct cpt_set *set = NULL;

	put_signature(&signature, desc);
	if (signature.failed)
		goto free;
	if (latest && latest->signature && !strcmp(latest->signature, signature.text)) {
		set = cpt_set_hold(latest);
		goto free;
	}
	set = cpt_set_new(desc->request, false);
	if (set)
		set->signature = cpt_printf("%s", signature.text);
	if (set && !set->signature) {
		cpt_set_put(set);
		set = NULL;
	}
free:
	cpt_strbuf_free(&signature);
	return set;
}

/* As cpt_sink_create(), for an event of @set. With desc->nr_members 0, the size is not known. */
int cpt_set_make_sink(struct cpt_set *set, struct cpt_sink **sink, struct cpt_sink_desc *desc,
		      struct cpt_error *error)
{
	struct cpt_source_caps *begin = desc->both_caps.begin, *end = desc->both_caps.end;
	const struct cpt_request *request = desc->request;

	/* Room that is fixed cannot be divided among an unknown number. */
	if (cpt_is_plain_count(request) || (!set->source && (request->rows || request->max_open))) {
		desc->nr_members = 0;
		return cpt_sink_create(sink, desc, error);
	}
	if (!set->sink) {
		int err;

		desc->nr_members = desc->nr_members ?: EXPECTED_SIZE;
		err = cpt_sink_create(&set->sink, desc, error);
		if (err)
			return err;
		if (begin->entry_values)
			return cpt_refuse(error, -EINVAL, request->source[CPT_BEGIN].text,
					  "entry.VALUE is for one function; a scope on a set has the entry's values and $retval");
		set->args_used = begin->args_used;
		set->retval_used = begin->retval_used || (end && end->retval_used);
	}
	begin->args_used = set->args_used;
	begin->retval_used = set->retval_used;
	return cpt_sink_share(sink, set->sink);
}
