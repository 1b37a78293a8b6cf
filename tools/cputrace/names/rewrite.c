// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cgroup.h"
#include "own_hits.h"
#include "probe/probes.h"
#include "rewrite.h"
#include "skipped.h"
#include "tracefs.h"
#include "values.h"

/* Leaves room for "~N". */
#define LABEL_MAX (CPT_NAME_MAX - 8)

/* One of the user's commands on its way into a plan. */
struct expansion {
	struct plan *plan;
	struct names *names;
	const struct rewrite_target *target;
	size_t origin;
	struct line line;
	struct probes probes[2];	/* by side */
	char *set;			/* for set=; or NULL */
	char *condition;		/* to add to the filter; or NULL */
};

/* The matches of a kernel glob whose lines differ in nothing but their function. */
struct same_lines {
	char *text;			/* without a source */
	const struct probe **probes;
	size_t count;
};

static void add_command(struct expansion *expansion, struct plain_line plain, const char *match)
{
	struct plan *plan = expansion->plan;

	plan->commands = must_grow(plan->commands, plan->count, sizeof(*plan->commands));
	plan->commands[plan->count++] = (struct planned_command){
		plain.text.data, plain, match ? xstrdup(match) : NULL, expansion->origin
	};
}

/* A name that the module accepts, numbered as it numbers its own. The plan owns it. */
static const char *unique_label(struct plan *plan, char *wanted)
{
	char *label;

	for (char *bad = wanted; (bad = strpbrk(bad, "*?[\"\t"));)
		*bad = '_';
	label = xstrndup(wanted, LABEL_MAX);
	for (int n = 2; hash_index_find_text(&plan->labels, label); n++) {
		free(label);
		label = xasprintf("%.*s~%d", LABEL_MAX, wanted, n);
	}
	hash_index_add(&plan->labels, hash_text(0, label), label);
	free(wanted);
	return label;
}

static const char *label_of(const struct probe *probe)
{
	return probe->label ?: probe->source;
}

static bool chooses_tasks(const struct cpt_request *request)
{
	return request->pid || request->tid || request->cgroup.text;
}

/* Options such as entries= have a part for each side. One that the user typed is kept. */
static void add_probe_options(const struct cpt_request *request, struct buffer *text,
			      const struct probe *begin, const struct probe *end)
{
	static const char *const names[NR_PROBE_OPTIONS] = {
		"entries", "semaphores", "returns", "jumps", "abi", "operands",
	};

	for (int option = 0; option < NR_PROBE_OPTIONS; option++) {
		const char *first = begin->options[option];
		const char *second = end ? end->options[option] : NULL;

		if ((first || second) && !cpt_request_has(request, CPT_OPT_ENTRIES + option))
			buffer_printf(text, " %s=%s%s%s", names[option], first ?: "",
				      second ? ".." : "", second ?: "");
	}
}

static void add_options(struct expansion *expansion, struct buffer *text, const struct probe *begin,
			const struct probe *end)
{
	const struct cpt_request *request = &expansion->line.command.request;
	const struct rewrite_target *target = expansion->target;

	add_probe_options(request, text, begin, end);
	/* A system call is sent as a pair, but typed and named as one source. */
	end = request->source[CPT_END].text ? end : NULL;
	if (!request->name.text && (begin->label || (end && end->label)))
		buffer_printf(text, " name=\"%s\"",
			      unique_label(expansion->plan,
					   xasprintf("%s%s%s", label_of(begin), end ? ".." : "",
						     end ? label_of(end) : "")));
	if (expansion->set)
		buffer_printf(text, " set=\"%s\"", expansion->set);
	if (target->task && !chooses_tasks(request))
		buffer_printf(text, " %s", target->task);
	if (target->cgroup && !request->cgroup.text) {
		char *path = cgroup_normal_path(target->cgroup);

		buffer_printf(text, " cgroup=\"%s\"", path);
		free(path);
	}
	if (target->cpus && !request->cpus.text)
		buffer_printf(text, " cpus=%s", target->cpus);
}

/* The whole word, with any quotes around it. */
static struct cpt_span source_word(const struct line *line)
{
	const char *start = line->typed;

	start += strspn(start, " \t");
	start += strcspn(start, " \t");
	start += strspn(start, " \t");
	return cpt_span_between(start, line->command.request.after_source.text);
}

/* A comma in a path is quoted, but one between kernel functions makes a list. */
static void add_source(struct plain_line *plain, struct cpt_span typed, const char *source)
{
	bool needs_quotes = strpbrk(source, strchr(source, '/') ? " \t," : " \t") ||
			    strstr(source, "..");
	const char *quote = needs_quotes ? "\"" : "";
	size_t start = plain->text.length;

	buffer_printf(&plain->text, "%s%s%s", quote, source, quote);
	plain_mark(plain, start, typed, false);
}

static struct user_source in_program(const struct expansion *expansion, const struct probe *probe)
{
	if (!name_is_among(probe->source, "uprobe:* uretprobe:* usdt:*"))
		return (struct user_source){};
	return (struct user_source){
		.probe = probe, .is_from_glob = expansion->probes[CPT_BEGIN].from_glob,
	};
}

static struct resolver resolver_for(struct expansion *expansion, const struct probe *begin,
				    const struct probe *end)
{
	return (struct resolver){
		.names = expansion->names, .error = &expansion->line.error,
		.sources = { begin->source, end ? end->source : begin->source },
		.bare_is_function = expansion->line.command.request.is_scope && !end,
		.in_program = { in_program(expansion, begin), in_program(expansion, end ?: begin) },
	};
}

/* An argument on the stack needs operands=, which comes before the values that show the need. */
static void add_stack_operands(struct expansion *expansion, struct resolver *resolver,
			       struct probe sides[2])
{
	const struct user_source *begin = &resolver->in_program[CPT_BEGIN],
				 *end = &resolver->in_program[CPT_END];
	struct plain_line trial = { .typed = expansion->line.typed };
	bool is_one_source = !strcmp(sides[CPT_BEGIN].source, sides[CPT_END].source);

	if (!begin->probe && !end->probe)
		return;
	values_print(resolver, &expansion->line.command.request, NULL, &trial);
	plain_release(&trial);
	if (begin->operands || (is_one_source && end->operands))
		sides[CPT_BEGIN].options[PROBE_OPERANDS] =
			(char *)(begin->operands ?: end->operands);
	if (end->operands)
		sides[CPT_END].options[PROBE_OPERANDS] = (char *)end->operands;
}

/*
 * Fills @plain with the line for @begin and @end, but with @sent in the place of the first.
 * Returns 0, or a negative errno with the line's error and nothing to release.
 */
static int print_event(struct expansion *expansion, struct plain_line *plain, const char *sent,
		       const struct probe *begin, const struct probe *end)
{
	struct line *line = &expansion->line;
	const struct cpt_request *request = &line->command.request;
	const struct probe *unfit = end && end->unfit ? end : begin;
	struct resolver resolver = resolver_for(expansion, begin, end);
	struct probe sides[2] = { *begin, *(end ?: begin) };
	struct cpt_span source = source_word(line);
	int err;

	*plain = (struct plain_line){ .typed = line->typed };
	if (unfit->unfit)
		return cpt_refuse(&line->error, -EINVAL, source.text, "%s", unfit->unfit);
	plain_copy(plain, cpt_span_between(line->typed, source.text));
	add_source(plain, request->source[CPT_BEGIN], sent);
	if (end) {
		buffer_printf(&plain->text, "..");
		add_source(plain, request->source[CPT_END].text ? request->source[CPT_END] : source,
			   end->source);
	}
	add_stack_operands(expansion, &resolver, sides);
	add_options(expansion, &plain->text, &sides[CPT_BEGIN], end ? &sides[CPT_END] : NULL);
	err = values_print(&resolver, request, expansion->condition, plain);
	if (err)
		plain_release(plain);
	return err;
}

static void skip(struct expansion *expansion, const struct probe *probe)
{
	strings_add(&expansion->plan->skipped,
		    xasprintf("%s: %s", label_of(probe), expansion->line.error.reason));
}

static void add_event(struct expansion *expansion, const struct probe *begin)
{
	struct plain_line plain;

	if (print_event(expansion, &plain, begin->source, begin, expansion->probes[CPT_END].items))
		skip(expansion, begin);
	else
		add_command(expansion, plain,
			    expansion->probes[CPT_BEGIN].from_glob ? label_of(begin) : NULL);
}

/* Adds one line for as many of the functions from @first on as it holds. Returns the next. */
static size_t add_list(struct expansion *expansion, const struct same_lines *same, size_t first)
{
	const struct probe *probe = same->probes[first];
	auto_string match = NULL;
	struct plain_line plain;
	auto_buffer list = {};
	size_t next;

	buffer_printf(&list, "%s", probe->source);
	for (next = first + 1; next < same->count; next++) {
		const char *source = same->probes[next]->source;
		const char *name = strchr(source, ':') ? strchr(source, ':') + 1 : source;

		if (strlen(same->text) + list.length + strlen(name) + 1 >= CPT_LINE_MAX - 1)
			break;
		buffer_printf(&list, ",%s", name);
	}
	match = next - first > 1 ? xasprintf("%s and %zu more", probe->source, next - first - 1) :
				   xstrdup(probe->source);
	if (print_event(expansion, &plain, list.data, probe, NULL))
		skip(expansion, probe);
	else
		add_command(expansion, plain, match);
	return next;
}

/* The module attaches a list of kernel functions in a batch, with one program for them all. */
static void add_lists(struct expansion *expansion)
{
	const struct probes *probes = &expansion->probes[CPT_BEGIN];
	struct same_lines *groups = NULL;
	size_t nr_groups = 0;

	for_each_item(probe, probes->items, probes->count) {
		struct plain_line plain;
		size_t i = 0;

		if (print_event(expansion, &plain, "", probe, NULL)) {
			skip(expansion, probe);
			continue;
		}
		while (i < nr_groups && strcmp(groups[i].text, plain.text.data))
			i++;
		if (i == nr_groups)
			APPEND(groups, nr_groups)->text = no_free_ptr(plain.text.data);
		*APPEND(groups[i].probes, groups[i].count) = probe;
		plain_release(&plain);
	}
	for_each_item(same, groups, nr_groups) {
		for (size_t first = 0; first < same->count;)
			first = add_list(expansion, same, first);
		free(same->text);
		free(same->probes);
	}
	free(groups);
}

/*
 * Whether the line's values can be resolved without any function's prototype. $retval always can,
 * but unless it is given a type it has the width and sign of each function's result.
 */
static bool suits_any_function(struct expansion *expansion, const struct probe *set)
{
	const struct cpt_request *request = &expansion->line.command.request;
	struct resolver resolver = resolver_for(expansion, set, NULL);
	struct plain_line plain = { .typed = expansion->line.typed };
	int err;

	for (const char *at = request->after_source.text; (at = strstr(at, "$retval")); at++)
		if (at[strlen("$retval")] != ':')
			return false;
	resolver.looked_up[CPT_BEGIN] = true;
	resolver.looked_up[CPT_END] = true;
	err = values_print(&resolver, request, NULL, &plain);
	plain_release(&plain);
	return !err;
}

static struct probe_use use_of_probes(const struct expansion *expansion)
{
	const struct cpt_request *request = &expansion->line.command.request;
	const char *rest = request->after_source.text;
	struct probe_use use = {
		.is_whole_scope = request->is_scope && !request->source[CPT_END].text,
		.is_one_event = request->source[CPT_END].text || request->name.text,
		.reads_entry = strstr(rest, "entry."),
		.lists_returns = cpt_request_has(request, CPT_OPT_RETURNS),
		.target = expansion->target->files,
	};

	for (; (rest = strchr(rest, '$')); rest++) {
		if (starts_with(rest, "$retval"))
			use.reads_result = true;
		else if (!starts_with(rest, "$current") && strcmp(rest, "$comm"))
			use.reads_arguments = true;
	}
	if (chooses_tasks(request))
		use.target = (struct locate_target){ .pid = request->pid ?: request->tid };
	return use;
}

/* @begin is the first source, without quotes. */
static int find_probes(struct expansion *expansion, const char *begin)
{
	const struct cpt_request *request = &expansion->line.command.request;
	struct probe_use use = use_of_probes(expansion);
	bool pair = request->source[CPT_END].text;

	for (int side = CPT_BEGIN; side <= pair; side++) {
		char *source = side ? span_unquoted(request->source[side]) : xstrdup(begin);
		int err = probes_find(&expansion->probes[side], source, &use);
		const struct strings *warnings = &expansion->probes[side].warnings;

		free(source);
		for (size_t i = 0; i < warnings->count && !expansion->target->repeats; i++)
			print_warning("%s", warnings->items[i]);
		if (err)
			return -1;
		if (expansion->probes[side].count == 1 || !use.is_one_event)
			continue;
		cpt_error_set(&expansion->line.error, request->source[side].text,
			      "%zu functions match, and %s takes one; write its name in full",
			      expansion->probes[side].count,
			      pair ? "each side of a pair" : "an event with a name of its own");
		return line_refuse(&expansion->line);
	}
	return 0;
}

static void note_keys(struct plan *plan, const struct cpt_request *request)
{
	for (unsigned int i = 0; !request->is_log && i < request->nr_keys; i++) {
		struct cpt_span key = request->keys[i].text;

		cpt_span_take(&key, "end.");
		plan->has_user_stacks |= cpt_span_is(key, "ustack") ||
					 cpt_span_is(key, "task.ustack");
		key = request->keys[i].text;
		plan->has_timestamps |= cpt_span_is(key, "timestamp") ||
					cpt_span_is(key, "task.timestamp");
	}
}

/* Whether the line makes a set: it has several functions, and the module knows of sets. */
static bool makes_set(const struct expansion *expansion, const char *source)
{
	struct probe_use use = use_of_probes(expansion);
	bool is_several = is_glob(source) || (!strchr(source, '/') && strchr(source, ','));
	bool is_bare = !strpbrk(source, ":/");

	return !use.is_one_event && is_several &&
	       (is_bare || is_kernel_set(source, &use) ||
		name_is_among(source, "uprobe:* uretprobe:* usdt:*")) &&
	       expansion->target->takes_sets && expansion->target->takes_sets();
}

static void name_set(struct expansion *expansion, const char *source)
{
	if (expansion->line.command.request.set.text)
		return;
	expansion->set = xstrndup(source, LABEL_MAX);
	for (char *tab = expansion->set; (tab = strchr(tab, '\t'));)
		*tab = ' ';
}

static int add_each(struct expansion *expansion, const char *source)
{
	const struct probes *begins = &expansion->probes[CPT_BEGIN];

	if (find_probes(expansion, source))
		return -1;
	for_each_item(probe, begins->items, begins->count)
		add_event(expansion, probe);
	return 0;
}

/* Each becomes the pair of its events, whose fields then have their types and names. */
static int add_system_calls(struct expansion *expansion, const char *source)
{
	static const char enter[] = "syscalls:sys_enter_";
	auto_string glob = xasprintf("%s%s", enter, probe_name(source));
	struct probes *ends = &expansion->probes[CPT_END];
	auto_strings found = {};

	if (tracefs_match(&found, glob))
		return -1;
	if (!found.count) {
		cpt_error_set(&expansion->line.error, source_word(&expansion->line).text,
			      "no such system call '%s'; cputrace list '%s*' shows their names",
			      probe_name(source), enter);
		return 0;
	}
	expansion->probes[CPT_BEGIN].from_glob = is_glob(source);
	for (size_t i = 0; i < found.count; i++) {
		const char *name = found.items[i] + strlen(enter);
		auto_string label = xasprintf("syscalls:%s", name);

		probes_add(ends, xasprintf("syscalls:sys_exit_%s", name));
		add_event(expansion, &(struct probe){ .source = found.items[i], .label = label });
		probes_release(ends);
	}
	return 0;
}

/* Reading the kernel's symbols and types takes longer than attaching, so it is the last resort. */
static int add_set(struct expansion *expansion, char *source)
{
	bool is_bare = !strchr(source, ':') && !expansion->line.command.request.is_scope;
	auto_string functions = xasprintf("%s%s", is_bare ? "kprobe:" : "", source);
	struct probe whole = { .source = source };
	auto_strings tracepoints = {};

	if (name_is_among(source, "uprobe:* uretprobe:* usdt:*")) {
		name_set(expansion, source);
		return add_each(expansion, source);
	}
	if (!suits_any_function(expansion, &whole)) {
		if (is_bare && tracefs_match(&tracepoints, source))
			return -1;
		if (!tracepoints.count) {
			name_set(expansion, source);
			if (find_probes(expansion, functions))
				return -1;
			add_lists(expansion);
			return 0;
		}
	}
	add_event(expansion, &whole);
	return 0;
}

static void leave_out_reader(struct expansion *expansion, const char *source)
{
	const struct cpt_request *request = &expansion->line.command.request;
	const struct rewrite_target *target = expansion->target;
	bool has_tasks = request->pid || request->tid || (target->task && !chooses_tasks(request));

	if (request->is_log && target->reader && !has_tasks && reader_feeds(source))
		expansion->condition = xasprintf("task.pid != %d", target->reader);
}

static int add_as_typed(struct expansion *expansion)
{
	struct line *line = &expansion->line;
	struct plain_line plain = { .typed = line->typed };

	if (line->command.verb == CPT_VERB_SESSION && line->command.session_word == CPT_SESSION_LOG)
		return fail("'session log' is for programs that read the device; use dump --log");
	plain_copy(&plain, cpt_span_of(line->typed));
	add_command(expansion, plain, NULL);
	return 0;
}

static int expand(struct expansion *expansion)
{
	const struct cpt_request *request = &expansion->line.command.request;
	struct plan *plan = expansion->plan;
	size_t count_before = plan->count;
	bool had_user_symbols = expansion->names->has_user_symbols;
	auto_string source = NULL;
	int err;

	if (expansion->line.command.verb != CPT_VERB_ADD)
		return add_as_typed(expansion);
	if (expansion->target->repeats && chooses_tasks(request))
		return 0;
	note_keys(plan, request);
	source = span_unquoted(request->source[CPT_BEGIN]);
	leave_out_reader(expansion, source);
	if (request->is_scope && !request->source[CPT_END].text &&
	    cpt_names_system_call(cpt_span_of(source)))
		err = add_system_calls(expansion, source);
	else if (makes_set(expansion, source))
		err = add_set(expansion, source);
	else
		err = add_each(expansion, source);
	/* The reader of a log follows processes by itself. */
	if (request->is_log)
		expansion->names->has_user_symbols = had_user_symbols;
	if (err)
		return -1;
	return plan->count == count_before ? line_refuse(&expansion->line) : 0;
}

int plan_make(struct plan *plan, struct names *names, const struct strings *commands,
	      const struct rewrite_target *target)
{
	int err = 0;

	for (size_t i = 0; i < commands->count && !err; i++) {
		struct expansion expansion = { .plan = plan, .names = names, .target = target,
					       .origin = i };

		err = line_parse(&expansion.line, commands->items[i]) ?: expand(&expansion);
		probes_release(&expansion.probes[CPT_BEGIN]);
		probes_release(&expansion.probes[CPT_END]);
		free(expansion.set);
		free(expansion.condition);
	}
	return err;
}

void plan_report_skipped(const struct plan *plan)
{
	warn_of_skipped(&plan->skipped);
}

void plan_release(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		plain_release(&plan->commands[i].plain);
		free(plan->commands[i].match);
	}
	free(plan->commands);
	strings_release(&plan->skipped);
	hash_index_clear(&plan->labels, free);
	*plan = (struct plan){};
}
