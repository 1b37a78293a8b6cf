// SPDX-License-Identifier: GPL-2.0
/* What the text of a SOURCE means. */
#include <linux/slab.h>

#include "sample.h"
#include "source_desc.h"

/* The arguments that come in registers. */
#define REGISTER_ARGS (IS_ENABLED(CONFIG_ARM64) ? 8 : 6)

struct search {
	struct cpt_place *place;
	const struct cpt_request *request;
	bool is_whole_scope;		/* it stands for both ends */
	struct cpt_error *error;
};

static const struct probe_prefix {
	const char *text;
	enum cpt_place_kind kind;
	enum cpt_function_part part;
} probe_prefixes[] = {
	{ "kprobe:", CPT_PLACE_KPROBE, CPT_AT_ENTRY },
	{ "kretprobe:", CPT_PLACE_KPROBE, CPT_AT_RETURN },
	{ "uprobe:", CPT_PLACE_UPROBE, CPT_AT_ENTRY },
	{ "uretprobe:", CPT_PLACE_UPROBE, CPT_AT_RETURN },
};

static const struct probe_prefix *find_probe_prefix(struct cpt_span text)
{
	for (size_t i = 0; i < ARRAY_SIZE(probe_prefixes); i++)
		if (cpt_span_take(&text, probe_prefixes[i].text))
			return &probe_prefixes[i];
	return NULL;
}

/* Without this the events would only be unknown. */
static int check_system(struct cpt_span system, const char *at, struct cpt_error *error)
{
	if (!IS_ENABLED(CONFIG_FTRACE_SYSCALLS) && cpt_span_is(system, "syscalls"))
		return cpt_refuse(error, -EOPNOTSUPP, at,
				  "syscalls:* need a kernel with CONFIG_FTRACE_SYSCALLS; count raw_syscalls:sys_enter by=id");
	return 0;
}

/* Gives 1 with the events that a glob stands for, 0 if @text is none, or a negative errno. */
int cpt_expand_source(struct cpt_listing *matches, struct cpt_span text, struct cpt_error *error)
{
	struct cpt_span system, name = text;
	int err;

	if (!cpt_is_glob(text) || find_probe_prefix(text))
		return 0;
	if (!cpt_span_cut(&name, cpt_span_has(text, ":") ? ':' : '/', &system)) {
		name = system;
		system = cpt_span_of("*");
	}
	err = check_system(system, text.text, error) ?:
	      cpt_list_events(matches, system, name, error);
	if (!err && !matches->count)
		return cpt_refuse(error, -ENOENT, text.text,
				  "the glob '%.*s' matches no tracepoint; 'cputrace list' shows them, and those of a module that is not loaded need full names and 'wait'",
				  CPT_QUOTE(text));
	return err ?: 1;
}

static __printf(2, 3) int set_label(struct cpt_place *place, const char *format, ...)
{
	va_list args;
	char *label;

	va_start(args, format);
	label = kvasprintf(GFP_KERNEL, format, args);
	va_end(args);
	kfree(place->label);
	place->label = label;
	place->origin.name = label;
	return label ? 0 : -ENOMEM;
}

static void describe_function(struct cpt_place *place, bool at_return)
{
	struct cpt_origin *origin = &place->origin;

	origin->args = CPT_ARGS_IN_REGS;
	origin->nr_args = at_return ? 0 : REGISTER_ARGS;
	origin->retval = at_return ? CPT_ARGS_IN_REGS : CPT_ARGS_NONE;
	origin->user_pointers = place->kind == CPT_PLACE_UPROBE;
	origin->at_entry = !at_return && (origin->user_pointers || !place->function.offset);
	/* The kernel's own stack holds the later ones. */
	if (IS_ENABLED(CONFIG_X86) && !at_return && !origin->user_pointers)
		origin->nr_args = CPT_ARGS_MAX;
	place->mode = origin->user_pointers ? CPT_MODE_USER : CPT_MODE_KERNEL;
}

/* @target is SYMBOL[+OFFSET] or PATH:OFFSET. */
static int find_function(const struct search *search, const struct probe_prefix *prefix,
			 char *target)
{
	struct cpt_place *place = search->place;
	const char *user_form = "PATH:OFFSET; the cputrace command finds offsets by name";
	bool is_user = prefix->kind == CPT_PLACE_UPROBE;
	char *offset = strrchr(target, is_user ? ':' : '+');

	if (search->is_whole_scope && prefix->part == CPT_AT_RETURN)
		return cpt_refuse(search->error, -EINVAL, place->at,
				  "a scope has its function's return anyway; write kprobe: or uprobe:");
	if (!is_user && cpt_is_glob(cpt_span_of(target)))
		return cpt_refuse(search->error, -EINVAL, place->at,
				  "the module takes one function at a time; the cputrace command expands globs over functions");
	if (offset)
		*offset++ = '\0';
	if (!*target || (is_user && !offset) ||
	    (offset && !cpt_parse_number(cpt_span_of(offset), 0, &place->function.offset)) ||
	    (!is_user && place->function.offset > INT_MAX))
		return cpt_refuse(search->error, -EINVAL, place->at, "write %s%s", prefix->text,
				  is_user ? user_form : "FUNCTION, or FUNCTION+OFFSET");
	place->kind = prefix->kind;
	place->function.name = target;
	place->function.part = search->is_whole_scope ? CPT_WHOLE_CALL : prefix->part;
	place->function.max_calls = search->is_whole_scope ?
				    cpt_request_max_open(search->request) : CPT_OPEN_DEFAULT;
	describe_function(place, prefix->part == CPT_AT_RETURN);
	return 0;
}

static bool is_identifier(const char *text)
{
	while (cpt_is_word(*text) || *text == '-')
		text++;
	return !*text;
}

/* Gives a bare -ENOENT if there is no such event, and none to wait for. */
static int find_event(const struct search *search, const char *system, const char *name)
{
	struct cpt_place *place = search->place;
	const struct cpt_trace_event *event = &place->event;
	int err = cpt_catalog_find(&place->event, system, name);

	if (err && cpt_request_has(search->request, CPT_OPT_WAIT) && *name &&
	    is_identifier(system) && is_identifier(name)) {
		place->event.is_tracepoint = true;
		err = 0;
	}
	if (err)
		return err;
	place->kind = CPT_PLACE_EVENT;
	place->system = system;
	place->name = name;
	/* A system call lies between the two, and perf counts it for either. */
	place->mode = event->is_syscall ? CPT_MODE_ANY :
		      event->is_uprobe ? CPT_MODE_USER : CPT_MODE_KERNEL;
	return cpt_catalog_describe(event, &place->origin);
}

static int replace_words(struct cpt_place *place, char *words)
{
	kfree(place->words);
	place->words = words;
	return words ? 0 : -ENOMEM;
}

/* The tracepoints that include/linux/cputrace.h makes. */
static int find_anchor(const struct search *search, enum cpt_side side)
{
	struct cpt_place *place = search->place;
	const char *name = place->label + strlen("anchor:");
	int err = replace_words(place, kasprintf(GFP_KERNEL, "cputrace_%s_%s",
						 side == CPT_BEGIN ? "begin" : "end", name));

	place->is_anchor = true;
	err = err ?: find_event(search, "", place->words);
	place->origin.nr_args = 0;
	place->origin.has_period = false;
	if (err == -ENOENT)
		cpt_error_set(search->error, place->at,
			      "no such anchor '%s' in the kernel or a loaded module; add 'wait' if its module comes later",
			      name);
	return err;
}

static int find_task_state(const struct search *search, enum cpt_task_state state)
{
	struct cpt_place *place = search->place;

	if (!search->is_whole_scope)
		return cpt_refuse(search->error, -EINVAL, place->at,
				  "%s is a scope by itself: write 'scope %s'", place->label,
				  place->label);
	place->kind = CPT_PLACE_TASK_STATE;
	place->state = state;
	place->mode = CPT_MODE_KERNEL;
	place->origin.has_subject = true;
	place->origin.subject_is_elsewhere = state != CPT_STATE_OFFCPU;
	return 0;
}

/* @separator is in place->words, between the system and the name. */
static int find_qualified(const struct search *search, char *separator)
{
	struct cpt_place *place = search->place;
	const char *system = place->words, *name = separator + 1;
	int err;

	*separator = '\0';
	err = check_system(cpt_span_of(system), place->at, search->error) ?:
	      set_label(place, "%s:%s", system, name);
	if (err)
		return err;
	if (!strcmp(system, "anchor"))
		return find_anchor(search, CPT_BEGIN);
	if (!strcmp(system, "task") && cpt_task_state_named(name) >= 0)
		return find_task_state(search, cpt_task_state_named(name));
	if (search->is_whole_scope)
		return cpt_refuse(search->error, -EINVAL, place->at,
				  "a scope needs two tracepoints, as in BEGIN..END, or a function, anchor:NAME, task:runq, task:offcpu or task:oncpu");

	err = find_event(search, system, name);
	if (err == -ENOENT) {
		cpt_error_set(search->error, place->at,
			      "unknown event '%s' (if its module comes later, add 'wait')",
			      place->label);
		cpt_suggest_event(cpt_span_of(place->label), search->error);
	}
	return err;
}

/* Gives 1 if place->words now holds the only event of that name, with its system. */
static int add_system(const struct search *search)
{
	struct cpt_place *place = search->place;
	struct cpt_listing found = {};
	int err = cpt_list_events(&found, cpt_span_of("*"), cpt_span_of(place->words),
				  search->error);

	if (!err && found.count > 1)
		err = cpt_refuse(search->error, -EINVAL, place->at,
				 "'%s' could be %s or %s; write it in full", place->words,
				 found.names[0], found.names[1]);
	else if (!err && found.count)
		err = replace_words(place, kstrdup(found.names[0], GFP_KERNEL)) ?: 1;
	cpt_listing_free(&found);
	return err;
}

/* A perf event, else a tracepoint, else a function. */
static int find_bare_word(const struct search *search)
{
	struct cpt_place *place = search->place;
	int err;

	if (search->is_whole_scope)
		return find_function(search, &probe_prefixes[0], place->words);

	place->sample = cpt_sample_kind_named(place->words);
	if (place->sample) {
		place->kind = CPT_PLACE_SAMPLE;
		place->origin.has_period = true;
		return 0;
	}
	err = add_system(search);
	if (err)
		return err < 0 ? err : find_qualified(search, strchr(place->words, ':'));
	err = find_event(search, "", place->words);
	if (err != -ENOENT)
		return err;
	place->is_guess = true;
	return set_label(place, "kprobe:%s", place->words) ?:
	       find_function(search, &probe_prefixes[0], place->words);
}

static int find_place(const struct search *search, struct cpt_span text)
{
	struct cpt_place *place = search->place;
	const struct probe_prefix *prefix;
	char *separator;
	int err = replace_words(place, kmalloc(text.len + 1, GFP_KERNEL));

	if (err)
		return err;
	text = (struct cpt_span){ place->words, cpt_span_unquote(place->words, text) };
	err = set_label(place, "%s", place->words);
	if (err)
		return err;

	prefix = find_probe_prefix(text);
	if (prefix)
		return find_function(search, prefix, place->words + strlen(prefix->text));
	if (cpt_is_glob(text))
		return cpt_refuse(search->error, -EINVAL, place->at,
				  "a scope takes no glob; the cputrace command expands those over functions");
	separator = strpbrk(place->words, ":/");
	return separator ? find_qualified(search, separator) : find_bare_word(search);
}

/* The other end of a function, an anchor or a task's state. */
static int find_own_end(struct cpt_places *places, struct search *search)
{
	const struct cpt_place *begin = &places->sides[CPT_BEGIN];
	struct cpt_place *end = search->place;
	int err = set_label(end, "%s", begin->label);

	if (err)
		return err;
	end->at = begin->at;
	end->kind = begin->kind;
	places->is_pair = begin->is_anchor;
	if (begin->is_anchor)
		return find_anchor(search, CPT_END);
	if (begin->kind == CPT_PLACE_TASK_STATE) {
		end->origin.has_subject = true;
		end->origin.subject_is_elsewhere = begin->state != CPT_STATE_ONCPU;
	} else {
		describe_function(end, true);
	}
	return 0;
}

/* @begin is the request's first source, or one match of its glob. */
int cpt_places_find(struct cpt_places *places, const struct cpt_request *request,
		    struct cpt_span begin, struct cpt_error *error)
{
	struct cpt_span end = request->source[CPT_END];
	struct search search = {
		&places->sides[CPT_BEGIN], request, request->is_scope && !end.text, error,
	};
	int err;

	places->sides[CPT_BEGIN].origin.may_dereference = request->may_dereference;
	places->sides[CPT_END].origin.may_dereference = request->may_dereference;
	search.place->at = request->source[CPT_BEGIN].text;
	err = find_place(&search, begin);
	if (err || !request->is_scope)
		return err;

	search.place = &places->sides[CPT_END];
	if (!end.text)
		return find_own_end(places, &search);
	places->is_pair = true;
	search.place->at = end.text;
	return find_place(&search, end);
}

void cpt_places_free(struct cpt_places *places)
{
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		struct cpt_place *place = &places->sides[side];

		cpt_catalog_put(&place->event);
		kfree(place->origin.fields);
		kfree(place->label);
		kfree(place->words);
	}
}
