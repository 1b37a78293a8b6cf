// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "names.h"
#include "state.h"
#include "user_symbols.h"

/* Keeps the memory of an endless log flat. */
#define KNOWN_NUMBERS_MAX 4096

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
	for (size_t i = 0; i < names->nr_keys; i++) {
		free(names->keys[i].probe);
		free(names->keys[i].value);
	}
	free(names->keys);
	tracker_stop(names->tracker);
	kernel_variables_release(&names->variables);
	kernel_types_release(&names->types);
	user_types_release(&names->user_types);
	catalog_release(&names->catalog);
	free(names);
}

void names_widen_func(struct names *names)
{
	names->func_means_sym = true;
}

void names_follow_processes(struct names *names)
{
	if (names->has_user_symbols)
		names->tracker = tracker_start_for_names();
}

const char *probe_name(const char *source)
{
	const char *separator = strrchr(source, ':') ?: strrchr(source, '/');

	return separator ? separator + 1 : source;
}

void names_learn_key(struct names *names, const char *source, const char *value,
		     struct meaning meaning)
{
	/* A line on a set of functions is resolved once, and means the same for them all. */
	bool is_for_any = strstr(value, "$current") || is_glob(source) ||
			  (strchr(source, ',') && !strchr(source, '/'));
	const char *probe = is_for_any ? "" : probe_name(source);

	names->keys = must_grow(names->keys, names->nr_keys, sizeof(*names->keys));
	names->keys[names->nr_keys++] =
		(struct learnt_key){ xstrdup(probe), xstrdup(value), meaning };
}

static bool is_return(const char *source)
{
	return name_is_among(source, "kretprobe:* uretprobe:* *sys_exit_* *__return");
}

bool operand_is_at_end(const struct cpt_spec *spec, const char *begin, const char *end)
{
	return spec->at_end ||
	       (spec->base == CPT_BASE_RETVAL && (is_return(end) || !is_return(begin)));
}

/* The source that gives the value @spec, to be freed: one side, if the event has a pair. */
static char *source_of(const struct snap_event *event, const struct cpt_spec *spec)
{
	const char *dots = strstr(event->source, "..");
	auto_string begin = NULL;

	/* Those in the path of a program do not make a pair. */
	while (dots && dots[2] == '/')
		dots = strstr(dots + 2, "..");
	if (!dots)
		return xstrdup(event->source);
	begin = xstrndup(event->source, dots - event->source);
	return xstrdup(operand_is_at_end(spec, begin, dots + 2) ? dots + 2 : begin);
}

static const struct learnt_key *find_learnt(const struct names *names, const char *source,
					    const char *value)
{
	for (const struct learnt_key *key = names->keys; key < names->keys + names->nr_keys; key++)
		if (!strcmp(key->value, value) &&
		    (!*key->probe || !strcmp(key->probe, probe_name(source))))
			return key;
	return NULL;
}

/* The result of arithmetic is just a number, unless a suffix says otherwise. */
static struct meaning meaning_of_key(struct names *names, const struct snap_event *event,
				     const char *value)
{
	struct cpt_span rest = cpt_span_of(value);
	const struct learnt_key *learnt;
	struct meaning meaning;
	struct cpt_error error;
	struct cpt_spec spec;
	char *source;

	if (cpt_spec_parse(&spec, &rest, false, &error) || rest.len)
		return meaning_of_ending(&names->catalog, cpt_span_of(value));
	source = source_of(event, &spec);
	learnt = names->keys ? find_learnt(names, source, value) : NULL;
	meaning = learnt ? learnt->meaning : meaning_of(&names->catalog, source, &spec);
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
			meaning = meaning_of_key(names, event, snap_key_value(event, column));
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
	if (!names->catalog.recorded)
		user_symbols_name(names->tracker, snap);
	for (size_t i = 0; i < snap->nr_events; i++) {
		struct snap_event *event = snap->events[i];
		bool changed = false;

		for (size_t column = 0; column < event->nr_keys; column++)
			changed |= name_column(names, event, column);
		if (changed)
			snap_event_regroup(event);
	}
}

struct known_number {
	int64_t number;
	char *name;	/* or NULL */
};

struct number_namer {
	struct catalog *catalog;
	struct meaning meaning;
	struct hash_index known;
};

struct number_namer *namer_new(struct names *names, const struct snap_event *event,
			       const char *value)
{
	struct number_namer namer = {
		.catalog = &names->catalog, .meaning = meaning_of_key(names, event, value),
	};

	if (namer.meaning.kind == MEANS_NOTHING || namer.meaning.kind == MEANS_USER_RESULT)
		return NULL;
	return xcopy(&namer, sizeof(namer));
}

static bool has_number(const void *item, const void *number)
{
	return ((const struct known_number *)item)->number == *(const int64_t *)number;
}

static void free_known(void *item)
{
	free(((struct known_number *)item)->name);
	free(item);
}

const char *namer_name(struct number_namer *namer, int64_t number)
{
	uint64_t hash = hash_number(0, number);
	struct known_number *known;

	/* Descriptors and sizes would fill the table. */
	if (namer->meaning.kind == MEANS_ERROR && number >= 0)
		return NULL;
	known = hash_index_find(&namer->known, hash, has_number, &number);
	if (known)
		return known->name;
	if (namer->known.nr_items == KNOWN_NUMBERS_MAX)
		hash_index_clear(&namer->known, free_known);
	namer->catalog->cgroups_are_fresh = false;
	known = xmalloc(sizeof(*known));
	*known = (struct known_number){
		number, meaning_name(namer->catalog, &namer->meaning, number),
	};
	if (known->name && strlen(known->name) > NAMER_LENGTH_MAX)
		free(no_free_ptr(known->name));
	hash_index_add(&namer->known, hash, known);
	return known->name;
}

size_t namer_width(const struct number_namer *namer)
{
	switch (namer ? namer->meaning.kind : MEANS_NOTHING) {
	case MEANS_NOTHING:
		return 0;
	case MEANS_ERROR:
	case MEANS_SIGNAL:
	case MEANS_DEVICE:
		return 9;
	case MEANS_CGROUP:
		return 32;
	default:
		return 18;
	}
}

void namer_free(struct number_namer *namer)
{
	if (namer)
		hash_index_clear(&namer->known, free_known);
	free(namer);
}
