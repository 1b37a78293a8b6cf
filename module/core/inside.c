// SPDX-License-Identifier: GPL-2.0
/* The scopes that a command names in inside(). A hidden one runs for as long as it exists. */
#include <linux/slab.h>

#include "../lang/command.h"
#include "../lib/memory.h"
#include "../sink/scope_service.h"
#include "inside.h"

struct named_scope {
	struct named_scope *next;
	const char *name;
	struct cpt_sink *sink;		/* held; NULL if it could not be had */
	struct cpt_event *hidden;	/* or NULL */
};

/* Constant once the command's first event is made. */
struct scope_list {
	struct cpt_insides base;
	struct named_scope *first;
	struct list_head hidden;	/* events */
	struct cpt_deferred deferred;
};

static struct scope_list *list_of(const struct cpt_insides *insides)
{
	return container_of(insides, struct scope_list, base);
}

static void free_list(struct cpt_deferred *deferred)
{
	struct scope_list *list = container_of(deferred, struct scope_list, deferred);

	while (list->first) {
		struct named_scope *scope = list->first;

		list->first = scope->next;
		cpt_sink_put(scope->sink);
		cpt_free(scope->name);
		cpt_free(scope);
	}
	cpt_free(list);
}

static void release_list(struct cpt_insides *insides)
{
	struct scope_list *list = list_of(insides);

	cpt_events_leave(&list->hidden);
	cpt_events_destroy(&list->hidden);
	cpt_defer_free(&list->deferred, free_list);
}

/* Only a name that the user chose counts, so that a function's name always means all its calls. */
static struct cpt_sink *hold_named(const struct cpt_inside_finder *finder, struct cpt_span name)
{
	const struct cpt_event *event;
	struct cpt_sink *sink;

	if (finder->lock)
		mutex_lock(finder->lock);
	event = cpt_event_list_find(finder->event_list, name);
	sink = event && event->has_own_name ? event->sink : NULL;
	if (sink)
		refcount_inc(&sink->users);
	if (finder->lock)
		mutex_unlock(finder->lock);
	return sink;
}

static struct cpt_event *create_hidden(const struct cpt_inside_finder *finder, const char *name,
				       struct cpt_error *error)
{
	struct cpt_command *command = kzalloc(sizeof(*command), GFP_KERNEL);
	char *line = kasprintf(GFP_KERNEL, "scope %s", name);
	int err = command && line ? cpt_command_parse(command, cpt_span_of(line), error) : -ENOMEM;
	struct cpt_event *event = ERR_PTR(err);

	/* With match=, the end may ask about any task. */
	if (!err)
		event = cpt_event_create(&(struct cpt_event_desc){
			.request = &command->request, .source = command->request.source[CPT_BEGIN],
			.target = finder->request->nr_match ? NULL : finder->target,
		}, error);
	kfree(line);
	kfree(command);
	return event;
}

static int add_hidden(const struct cpt_inside_finder *finder, struct named_scope *scope,
		      struct cpt_span name, struct cpt_error *error)
{
	struct cpt_event *event;

	if (strstr(scope->name, "uprobe:") || strstr(scope->name, "uretprobe:"))
		return cpt_refuse(error, -EINVAL, name.text,
				  "for a user function, first add 'scope %s name=NAME', and write inside(NAME)",
				  scope->name);
	event = create_hidden(finder, scope->name, error);
	if (IS_ERR(event)) {
		error->at = name.text;
		if (event == ERR_PTR(-ENOENT))
			cpt_error_add(error, "; and no earlier scope has this name=");
		return PTR_ERR(event);
	}
	list_add(&event->node, &list_of(finder->found)->hidden);
	cpt_event_run(event, true);
	scope->hidden = event;
	scope->sink = event->sink;
	refcount_inc(&scope->sink->users);
	return 0;
}

static struct named_scope *scope_named(struct cpt_inside_finder *finder, struct cpt_span name)
{
	struct scope_list *list = finder->found ? list_of(finder->found) : cpt_alloc(sizeof(*list));
	struct named_scope *scope;

	if (!list)
		return NULL;
	if (!finder->found) {
		refcount_set(&list->base.users, 1);
		list->base.release = release_list;
		INIT_LIST_HEAD(&list->hidden);
		finder->found = &list->base;
	}
	for (scope = list->first; scope; scope = scope->next)
		if (scope->name && cpt_span_is(name, scope->name))
			return scope;
	scope = cpt_alloc(sizeof(*scope));
	if (!scope)
		return NULL;
	scope->next = list->first;
	list->first = scope;
	scope->name = cpt_copy_span(name);
	return scope->name ? scope : NULL;
}

/* The find() of struct cpt_scope_finder. */
const struct cpt_inside *cpt_inside_find(struct cpt_scope_finder *base, struct cpt_span name,
					 struct cpt_error *error)
{
	struct cpt_inside_finder *finder = container_of(base, struct cpt_inside_finder, base);
	struct named_scope *scope = scope_named(finder, name);
	int err;

	if (!scope)
		return ERR_PTR(-ENOMEM);
	scope->sink = scope->sink ?: hold_named(finder, name);
	err = scope->sink ? 0 : add_hidden(finder, scope, name, error);
	if (!err && !cpt_sink_inside(scope->sink))
		err = cpt_refuse(error, -EINVAL, name.text,
				 "no task is inside '%s': that takes one scope on a function, an anchor or a pair, without match=, and not in Go",
				 scope->name);
	return err ? ERR_PTR(err) : cpt_sink_inside(scope->sink);
}

/* Adds why inside() may have been false wrongly. Under the session's lock. */
void cpt_insides_note(const struct cpt_insides *insides, bool runs, struct cpt_strbuf *notes)
{
	for (const struct named_scope *scope = insides ? list_of(insides)->first : NULL; scope;
	     scope = scope->next) {
		const char *before = notes->len ? "; " : "";
		u64 unseen;

		if (runs && scope->sink && !scope->sink->running)
			cpt_putf(notes, "%sinside(%s) is false, because that scope does not run",
				 before, scope->name);
		if (!scope->hidden)
			continue;
		unseen = cpt_event_gauge_total(scope->hidden, CPT_GAUGE_SKIPPED) +
			 cpt_sink_unseen(scope->sink);
		if (cpt_event_failure(scope->hidden))
			cpt_putf(notes, "%sinside(%s) is false, because %s", before, scope->name,
				 cpt_event_failure(scope->hidden));
		else if (unseen)
			cpt_putf(notes, "%sinside(%s) has missed %llu calls", before, scope->name,
				 unseen);
	}
}
