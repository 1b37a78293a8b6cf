// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "names.h"
#include "state.h"

struct names *names_new(void)
{
	struct names *names = xcalloc(1, sizeof(*names));

	names->catalog.types = &names->types;
	return names;
}

struct names *names_new_recorded(struct tep_handle *formats, const char *arch)
{
	struct names *names = names_new();

	names->catalog = catalog_of_recording(formats, arch);
	return names;
}

void names_free(struct names *names)
{
	if (!names)
		return;
	for (size_t i = 0; i < names->nr_aliases; i++) {
		free(names->aliases[i].probe);
		free(names->aliases[i].sent);
		free(names->aliases[i].typed);
	}
	free(names->aliases);
	kernel_types_release(&names->types);
	catalog_release(&names->catalog);
	free(names);
}

const char *probe_name(const char *source)
{
	const char *separator = strrchr(source, ':') ?: strrchr(source, '/');

	return separator ? separator + 1 : source;
}

/* The source that gives @value, to be freed: of a pair, the end's for end.NAME. */
static char *source_of(const struct snap_event *event, const char *value)
{
	const char *dots = strstr(event->source, "..");

	/* Those in the path of a program do not make a pair. */
	while (dots && dots[2] == '/')
		dots = strstr(dots + 2, "..");
	if (!dots)
		return xstrdup(event->source);
	if (starts_with(value, "end.") || strstr(value, "$retval"))
		return xstrdup(dots + 2);
	return xstrndup(event->source, dots - event->source);
}

static const struct alias *find_alias(const struct names *names, const struct snap_event *event,
				      const char *value)
{
	const struct alias *found = NULL;
	char *source = source_of(event, value);

	for (size_t i = 0; i < names->nr_aliases && !found; i++) {
		const struct alias *alias = &names->aliases[i];

		if (!strcmp(alias->sent, value) &&
		    (!*alias->probe || !strcmp(alias->probe, probe_name(source))))
			found = alias;
	}
	free(source);
	return found;
}

static struct meaning meaning_of_key(struct names *names, const struct snap_event *event,
				     const char *key)
{
	const struct alias *alias = find_alias(names, event, key);
	struct cpt_span text = cpt_span_of(key);
	struct meaning meaning = {};
	struct cpt_error error;
	struct cpt_spec spec;
	char *source;

	if (alias)
		return alias->meaning;
	source = source_of(event, key);
	if (!cpt_spec_parse(&spec, &text, &error))
		meaning = meaning_of(&names->catalog, source, &spec);
	free(source);
	return meaning;
}

static bool name_column(struct names *names, struct snap_event *event, size_t column)
{
	struct meaning meaning;
	bool looked = false, changed = false;

	for (size_t i = 0; i < event->nr_rows; i++) {
		struct snap_key *keys = event->rows[i]->keys;
		char *name;

		if (!keys || keys[column].type != SNAP_KEY_NUMBER)
			continue;
		if (!looked)
			meaning = meaning_of_key(names, event, event->key_names[column]);
		looked = true;
		name = meaning_name(&names->catalog, &meaning, (int64_t)keys[column].number);
		if (name)
			snap_key_set_text(event, &keys[column], name);
		changed |= !!name;
		free(name);
	}
	return changed;
}

void names_apply(struct names *names, struct snapshot *snap)
{
	names->catalog.cgroups_are_fresh = false;
	for (size_t i = 0; i < snap->nr_events; i++) {
		struct snap_event *event = snap->events[i];
		bool changed = false;

		for (size_t column = 0; column < event->nr_keys; column++)
			changed |= name_column(names, event, column);
		if (changed)
			snap_event_regroup(event);
	}
}

static void restore(const struct names *names, struct snap_event *event, const char **headings,
		    size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct alias *alias = find_alias(names, event, headings[i]);

		if (alias)
			headings[i] = snapshot_intern(event->snapshot, alias->typed);
	}
}

void names_restore_headings(const struct names *names, struct snapshot *snap)
{
	for (size_t i = 0; i < snap->nr_events && names->nr_aliases; i++) {
		struct snap_event *event = snap->events[i];

		restore(names, event, event->key_names, event->nr_keys);
		restore(names, event, event->value_names, event->nr_values);
	}
}
