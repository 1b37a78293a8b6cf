// SPDX-License-Identifier: GPL-2.0
/* What the text of a SOURCE means. */
#include <linux/slab.h>

#include "sample.h"
#include "source_desc.h"

/* The arguments that come in registers. */
#define REGISTER_ARGS (IS_ENABLED(CONFIG_ARM64) ? 8 : 6)

struct search {
	struct cpt_source_desc *desc;
	const struct cpt_request *request;
	bool is_whole_scope;		/* it stands for both ends */
	struct cpt_error *error;
};

static const struct probe_prefix {
	const char *text;
	enum cpt_source_kind kind;
	enum cpt_function_part part;
} probe_prefixes[] = {
	{ "kprobe:", CPT_SOURCE_KPROBE, CPT_AT_ENTRY },
	{ "kretprobe:", CPT_SOURCE_KPROBE, CPT_AT_RETURN },
	{ "uprobe:", CPT_SOURCE_UPROBE, CPT_AT_ENTRY },
	{ "uretprobe:", CPT_SOURCE_UPROBE, CPT_AT_RETURN },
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
int cpt_expand_source(struct cpt_name_list *matches, struct cpt_span text, struct cpt_error *error)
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

static __printf(2, 3) int set_label(struct cpt_source_desc *desc, const char *format, ...)
{
	va_list args;
	char *label;

	va_start(args, format);
	label = kvasprintf(GFP_KERNEL, format, args);
	va_end(args);
	kfree(desc->label);
	desc->label = label;
	desc->caps.name = label;
	return label ? 0 : -ENOMEM;
}

static void describe_function(struct cpt_source_desc *desc, bool at_return)
{
	struct cpt_source_caps *caps = &desc->caps;

	caps->args = CPT_ARGS_IN_REGS;
	caps->nr_args = at_return ? 0 : REGISTER_ARGS;
	caps->retval = at_return ? CPT_ARGS_IN_REGS : CPT_ARGS_NONE;
	caps->user_pointers = desc->kind == CPT_SOURCE_UPROBE;
	caps->at_entry = !at_return && (caps->user_pointers || !desc->function.offset);
	/* The kernel's own stack holds the later ones. */
	if (IS_ENABLED(CONFIG_X86) && !at_return && !caps->user_pointers)
		caps->nr_args = CPT_ARGS_MAX;
	desc->mode = caps->user_pointers ? CPT_MODE_USER : CPT_MODE_KERNEL;
}

/* @target is SYMBOL[+OFFSET] or PATH:OFFSET. */
static int find_function(const struct search *search, const struct probe_prefix *prefix,
			 char *target)
{
	struct cpt_source_desc *desc = search->desc;
	const char *user_form = "PATH:OFFSET; the cputrace command finds offsets by name";
	bool is_user = prefix->kind == CPT_SOURCE_UPROBE;
	char *offset = strrchr(target, is_user ? ':' : '+');

	if (search->is_whole_scope && prefix->part == CPT_AT_RETURN)
		return cpt_refuse(search->error, -EINVAL, desc->at,
				  "a scope has its function's return anyway; write kprobe: or uprobe:");
	if (!is_user && cpt_is_glob(cpt_span_of(target)))
		return cpt_refuse(search->error, -EINVAL, desc->at,
				  "the module takes one function at a time; the cputrace command expands globs over functions");
	if (offset)
		*offset++ = '\0';
	if (!*target || (is_user && !offset) ||
	    (offset && !cpt_parse_number(cpt_span_of(offset), 0, &desc->function.offset)) ||
	    (!is_user && desc->function.offset > INT_MAX))
		return cpt_refuse(search->error, -EINVAL, desc->at, "write %s%s", prefix->text,
				  is_user ? user_form : "FUNCTION, or FUNCTION+OFFSET");
	desc->kind = prefix->kind;
	desc->function.name = target;
	desc->function.part = search->is_whole_scope ? CPT_WHOLE_CALL : prefix->part;
	desc->function.max_calls = search->is_whole_scope ?
				    cpt_request_max_open(search->request) : CPT_OPEN_DEFAULT;
	describe_function(desc, prefix->part == CPT_AT_RETURN);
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
	struct cpt_source_desc *desc = search->desc;
	const struct cpt_trace_event *event = &desc->event;
	int err = cpt_trace_event_find(&desc->event, system, name);

	if (err && cpt_request_has(search->request, CPT_OPT_WAIT) && *name &&
	    is_identifier(system) && is_identifier(name)) {
		desc->event.is_tracepoint = true;
		err = 0;
	}
	if (err)
		return err;
	desc->kind = CPT_SOURCE_EVENT;
	desc->system = system;
	desc->name = name;
	/* A system call lies between the two, and perf counts it for either. */
	desc->mode = event->is_syscall ? CPT_MODE_ANY :
		      event->is_uprobe ? CPT_MODE_USER : CPT_MODE_KERNEL;
	return cpt_trace_event_describe(event, &desc->caps);
}

static int replace_words(struct cpt_source_desc *desc, char *words)
{
	kfree(desc->words);
	desc->words = words;
	return words ? 0 : -ENOMEM;
}

/* The tracepoints that include/linux/cputrace.h makes. */
static int find_anchor(const struct search *search, enum cpt_side side)
{
	struct cpt_source_desc *desc = search->desc;
	const char *name = desc->label + strlen("anchor:");
	int err = replace_words(desc, kasprintf(GFP_KERNEL, "cputrace_%s_%s",
						 side == CPT_BEGIN ? "begin" : "end", name));

	desc->is_anchor = true;
	err = err ?: find_event(search, "", desc->words);
	desc->caps.nr_args = 0;
	desc->caps.has_period = false;
	if (err == -ENOENT)
		cpt_error_set(search->error, desc->at,
			      "no such anchor '%s' in the kernel or a loaded module; add 'wait' if its module comes later",
			      name);
	return err;
}

static int find_task_state(const struct search *search, enum cpt_task_state state)
{
	struct cpt_source_desc *desc = search->desc;

	if (!search->is_whole_scope)
		return cpt_refuse(search->error, -EINVAL, desc->at,
				  "%s is a scope by itself: write 'scope %s'", desc->label,
				  desc->label);
	desc->kind = CPT_SOURCE_TASK_STATE;
	desc->state = state;
	desc->mode = CPT_MODE_KERNEL;
	desc->caps.has_subject = true;
	desc->caps.subject_is_elsewhere = state != CPT_STATE_OFFCPU;
	return 0;
}

/* @separator is in desc->words, between the system and the name. */
static int find_qualified(const struct search *search, char *separator)
{
	struct cpt_source_desc *desc = search->desc;
	const char *system = desc->words, *name = separator + 1;
	int err;

	*separator = '\0';
	err = check_system(cpt_span_of(system), desc->at, search->error) ?:
	      set_label(desc, "%s:%s", system, name);
	if (err)
		return err;
	if (!strcmp(system, "anchor"))
		return find_anchor(search, CPT_BEGIN);
	if (!strcmp(system, "task") && cpt_task_state_named(name) >= 0)
		return find_task_state(search, cpt_task_state_named(name));
	if (search->is_whole_scope)
		return cpt_refuse(search->error, -EINVAL, desc->at,
				  "a scope needs two tracepoints, as in BEGIN..END, or a function, anchor:NAME, task:runq, task:offcpu or task:oncpu");

	err = find_event(search, system, name);
	if (err == -ENOENT) {
		cpt_error_set(search->error, desc->at,
			      "unknown event '%s' (if its module comes later, add 'wait')",
			      desc->label);
		cpt_suggest_event(cpt_span_of(desc->label), search->error);
	}
	return err;
}

/* Gives 1 if desc->words now holds the only event of that name, with its system. */
static int add_system(const struct search *search)
{
	struct cpt_source_desc *desc = search->desc;
	struct cpt_name_list found = {};
	int err = cpt_list_events(&found, cpt_span_of("*"), cpt_span_of(desc->words),
				  search->error);

	if (!err && found.count > 1)
		err = cpt_refuse(search->error, -EINVAL, desc->at,
				 "'%s' could be %s or %s; write it in full", desc->words,
				 found.names[0], found.names[1]);
	else if (!err && found.count)
		err = replace_words(desc, kstrdup(found.names[0], GFP_KERNEL)) ?: 1;
	cpt_name_list_free(&found);
	return err;
}

/* A perf event, else a tracepoint, else a function. */
static int find_bare_word(const struct search *search)
{
	struct cpt_source_desc *desc = search->desc;
	int err;

	if (search->is_whole_scope)
		return find_function(search, &probe_prefixes[0], desc->words);

	desc->sample = cpt_sample_kind_named(desc->words);
	if (desc->sample) {
		desc->kind = CPT_SOURCE_SAMPLE;
		desc->caps.has_period = true;
		return 0;
	}
	err = add_system(search);
	if (err)
		return err < 0 ? err : find_qualified(search, strchr(desc->words, ':'));
	err = find_event(search, "", desc->words);
	if (err != -ENOENT)
		return err;
	desc->is_guess = true;
	return set_label(desc, "kprobe:%s", desc->words) ?:
	       find_function(search, &probe_prefixes[0], desc->words);
}

static int find_desc(const struct search *search, struct cpt_span text)
{
	struct cpt_source_desc *desc = search->desc;
	const struct probe_prefix *prefix;
	char *separator;
	int err = replace_words(desc, kmalloc(text.len + 1, GFP_KERNEL));

	if (err)
		return err;
	text = (struct cpt_span){ desc->words, cpt_span_unquote(desc->words, text) };
	err = set_label(desc, "%s", desc->words);
	if (err)
		return err;

	prefix = find_probe_prefix(text);
	if (prefix)
		return find_function(search, prefix, desc->words + strlen(prefix->text));
	if (cpt_is_glob(text))
		return cpt_refuse(search->error, -EINVAL, desc->at,
				  "a scope takes no glob; the cputrace command expands those over functions");
	separator = strpbrk(desc->words, ":/");
	return separator ? find_qualified(search, separator) : find_bare_word(search);
}

/* The other end of a function, an anchor or a task's state. */
static int find_own_end(struct cpt_source_descs *descs, struct search *search)
{
	const struct cpt_source_desc *begin = &descs->sides[CPT_BEGIN];
	struct cpt_source_desc *end = search->desc;
	int err = set_label(end, "%s", begin->label);

	if (err)
		return err;
	end->at = begin->at;
	end->kind = begin->kind;
	descs->is_pair = begin->is_anchor;
	if (begin->is_anchor)
		return find_anchor(search, CPT_END);
	if (begin->kind == CPT_SOURCE_TASK_STATE) {
		end->caps.has_subject = true;
		end->caps.subject_is_elsewhere = begin->state != CPT_STATE_ONCPU;
	} else {
		describe_function(end, true);
	}
	return 0;
}

/* @begin is the request's first source, or one match of its glob. */
int cpt_source_descs_find(struct cpt_source_descs *descs, const struct cpt_request *request,
			  struct cpt_span begin, struct cpt_error *error)
{
	struct cpt_span end = request->source[CPT_END];
	struct search search = {
		&descs->sides[CPT_BEGIN], request, request->is_scope && !end.text, error,
	};
	int err;

	descs->sides[CPT_BEGIN].caps.may_dereference = request->may_dereference;
	descs->sides[CPT_END].caps.may_dereference = request->may_dereference;
	search.desc->at = request->source[CPT_BEGIN].text;
	err = find_desc(&search, begin);
	if (err || !request->is_scope)
		return err;

	search.desc = &descs->sides[CPT_END];
	if (!end.text)
		return find_own_end(descs, &search);
	descs->is_pair = true;
	search.desc->at = end.text;
	return find_desc(&search, end);
}

void cpt_source_descs_free(struct cpt_source_descs *descs)
{
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		struct cpt_source_desc *desc = &descs->sides[side];

		cpt_trace_event_put(&desc->event);
		kfree(desc->caps.fields);
		kfree(desc->label);
		kfree(desc->words);
	}
}
