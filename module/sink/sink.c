// SPDX-License-Identifier: GPL-2.0
/* The kinds of sink. */
#include "../lib/memory.h"
#include "sink.h"

/* The last takes whatever is left. */
static const struct cpt_sink_ops *const kinds[] = {
	&cpt_plain_count_sink,
	&cpt_scope_sink,
	&cpt_count_sink,
};

/* *@sink is set as soon as there is one: leave and put it even after a failure. */
int cpt_sink_create(struct cpt_sink **sink, const struct cpt_sink_desc *desc,
		    struct cpt_error *error)
{
	const struct cpt_sink_ops *const *kind = kinds;

	while (kind < &kinds[ARRAY_SIZE(kinds) - 1] && !(*kind)->takes(desc->request))
		kind++;
	*sink = cpt_alloc((*kind)->size);
	if (!*sink)
		return -ENOMEM;
	(*sink)->ops = *kind;
	refcount_set(&(*sink)->users, 1);
	return (*kind)->init ? (*kind)->init(*sink, desc, error) : 0;
}

/* An event puts its sink a grace period after leaving. Ignores NULL. */
void cpt_sink_put(struct cpt_sink *sink)
{
	if (!sink || !refcount_dec_and_test(&sink->users))
		return;
	if (sink->ops->free)
		sink->ops->free(sink);
	cpt_free(sink);
}
