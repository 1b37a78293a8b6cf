// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cgroup.h"
#include "probe/probes.h"
#include "rewrite.h"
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
	static const char *const names[NR_PROBE_OPTIONS] = { "entries", "returns", "jumps", "abi" };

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
	if (!request->name.text && (begin->label || (end && end->label)))
		buffer_printf(text, " name=\"%s\"",
			      unique_label(expansion->plan,
					   xasprintf("%s%s%s", label_of(begin), end ? ".." : "",
						     end ? label_of(end) : "")));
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

static void add_source(struct plain_line *plain, struct cpt_span typed, const struct probe *probe)
{
	const char *quote = strpbrk(probe->source, " \t,") || strstr(probe->source, "..") ? "\"" :
											    "";
	size_t start = plain->text.length;

	buffer_printf(&plain->text, "%s%s%s", quote, probe->source, quote);
	plain_mark(plain, start, typed, false);
}

/* Returns 0, or a negative errno with the line's error. */
static int add_event(struct expansion *expansion, const struct probe *begin,
		     const struct probe *end)
{
	struct line *line = &expansion->line;
	const struct cpt_request *request = &line->command.request;
	const struct probe *unfit = end && end->unfit ? end : begin;
	struct plain_line plain = { .typed = line->typed };
	struct cpt_span source = source_word(line);
	struct resolver resolver = {
		.names = expansion->names, .error = &line->error,
		.sources = { begin->source, end ? end->source : begin->source },
		.bare_is_function = request->is_scope && !end,
	};
	int err;

	if (unfit->unfit)
		return cpt_refuse(&line->error, -EINVAL, source.text, "%s", unfit->unfit);
	plain_copy(&plain, cpt_span_between(line->typed, source.text));
	add_source(&plain, request->source[CPT_BEGIN], begin);
	if (end) {
		buffer_printf(&plain.text, "..");
		add_source(&plain, request->source[CPT_END], end);
	}
	add_options(expansion, &plain.text, begin, end);
	err = values_print(&resolver, request, &plain);
	if (err)
		plain_release(&plain);
	else
		add_command(expansion, plain,
			    expansion->probes[CPT_BEGIN].from_glob ? label_of(begin) : NULL);
	return err;
}

static struct probe_use use_of_probes(const struct expansion *expansion)
{
	const struct cpt_request *request = &expansion->line.command.request;
	const char *rest = request->after_source.text;
	struct probe_use use = {
		.is_whole_scope = request->is_scope && !request->source[CPT_END].text,
		.is_one_event = request->source[CPT_END].text || request->name.text,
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

static int find_probes(struct expansion *expansion)
{
	const struct cpt_request *request = &expansion->line.command.request;
	struct probe_use use = use_of_probes(expansion);
	bool pair = request->source[CPT_END].text;

	for (int side = CPT_BEGIN; side <= pair; side++) {
		char *source = span_unquoted(request->source[side]);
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
	for (unsigned int i = 0; i < request->nr_keys; i++) {
		struct cpt_span key = request->keys[i].text;

		cpt_span_take(&key, "end.");
		plan->has_user_stacks |= cpt_span_is(key, "ustack") ||
					 cpt_span_is(key, "task.ustack");
		key = request->keys[i].text;
		plan->has_timestamps |= cpt_span_is(key, "timestamp") ||
					cpt_span_is(key, "task.timestamp");
	}
}

static int expand(struct expansion *expansion)
{
	const struct probes *begins = &expansion->probes[CPT_BEGIN];
	struct plan *plan = expansion->plan;
	struct line *line = &expansion->line;
	size_t count_before = plan->count;

	if (line->command.verb != CPT_VERB_ADD) {
		struct plain_line plain = { .typed = line->typed };

		plain_copy(&plain, cpt_span_of(line->typed));
		add_command(expansion, plain, NULL);
		return 0;
	}
	if (expansion->target->repeats && chooses_tasks(&line->command.request))
		return 0;
	note_keys(plan, &line->command.request);
	if (find_probes(expansion))
		return -1;
	for (size_t i = 0; i < begins->count; i++)
		if (add_event(expansion, &begins->items[i], expansion->probes[CPT_END].items))
			strings_add(&plan->skipped, xasprintf("%s: %s", label_of(&begins->items[i]),
							      line->error.reason));
	return plan->count == count_before ? line_refuse(line) : 0;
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
	}
	return err;
}

void plan_report_skipped(const struct plan *plan)
{
	for (size_t i = 0; i < plan->skipped.count; i++)
		print_warning("skipped %s", plan->skipped.items[i]);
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
