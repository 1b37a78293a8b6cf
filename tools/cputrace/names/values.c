// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "values.h"

struct rewriter {
	struct names *names;
	struct line *line;
	const char *const *sources;
	struct prototype prototypes[2];
	bool looked_up[2];
};

static struct prototype find_prototype(struct kernel_types *types, const char *source,
				       bool bare_is_function)
{
	static const char *const untyped[] = { "uprobe:", "uretprobe:", "task:runq", "task:offcpu",
					       "task:oncpu", "anchor:", "syscalls:" };
	const char *name = probe_name(source);
	struct prototype prototype = {};

	for (size_t i = 0; i < ARRAY_SIZE(untyped); i++)
		if (starts_with(source, untyped[i]))
			return prototype;
	if (starts_with(source, "kprobe:") || starts_with(source, "kretprobe:") ||
	    (name == source && bare_is_function))
		return prototype_of_function(types, name);
	prototype = prototype_of_tracepoint(types, name);
	return prototype.type.btf || name != source ? prototype :
						      prototype_of_function(types, name);
}

static struct prototype prototype_at(struct rewriter *rewriter, enum cpt_side side)
{
	const struct cpt_request *request = &rewriter->line->command.request;

	if (!rewriter->looked_up[side])
		rewriter->prototypes[side] =
			find_prototype(&rewriter->names->types, rewriter->sources[side],
				       request->is_scope && !request->source[CPT_END].text);
	rewriter->looked_up[side] = true;
	return rewriter->prototypes[side];
}

/* The expression inside @spec as it was typed; empty if the module can read the value as it is. */
static struct cpt_span expression_in(const struct line *line, const struct cpt_spec *spec)
{
	struct cpt_span typed;

	/* An int is returned in half a register; untyped, its -1 would not be negative. */
	if (spec->base == CPT_BASE_RETVAL && !spec->cast && !spec->nr_derefs) {
		typed = line_typed(line, spec->text);
		return (struct cpt_span){ strchr(typed.text, '$'), strlen("$retval") };
	}
	if (spec->base != CPT_BASE_NAME)
		return (struct cpt_span){};
	typed = line_typed(line, spec->name);
	return *typed.text == '$' ? typed : (struct cpt_span){};
}

static enum expression_use use_of(const struct cpt_spec *spec)
{
	if (spec->nr_derefs)
		return EXPRESSION_AS_NUMBER;
	if (spec->cast == CPT_CAST_STRING || spec->cast == CPT_CAST_USTRING)
		return EXPRESSION_AS_TEXT;
	return spec->cast || spec->suffix ? EXPRESSION_AS_NUMBER : EXPRESSION_AS_TYPED;
}

static enum cpt_side side_of(const struct cpt_spec *spec, struct cpt_span expression)
{
	return spec->at_end || (expression.len && starts_with(expression.text, "$retval")) ?
		CPT_END : CPT_BEGIN;
}

static char *splice_in(struct cpt_span typed, struct cpt_span expression,
		       const struct cpt_spec *spec, const struct translation *translation)
{
	const char *after = expression.text + expression.len;
	/* A suffix says how to show a pointer, so it gets no second say. */
	bool casts = !spec->cast && !spec->nr_derefs && *translation->cast &&
		     (!spec->suffix || (strcmp(translation->cast, "x64") &&
					strcmp(translation->cast, "symbol")));

	return xasprintf("%.*s%s%s%s%.*s", (int)(expression.text - typed.text), typed.text,
			 translation->fetch, casts ? ":" : "", casts ? translation->cast : "",
			 (int)(typed.text + typed.len - after), after);
}

/* Gives the value's text for the module in *@sent, to be freed; NULL if it needs no change. */
static int translate(struct rewriter *rewriter, const struct cpt_spec *spec, enum cpt_side side,
		     char **sent, struct meaning *meaning)
{
	struct line *line = rewriter->line;
	struct cpt_span expression = expression_in(line, spec);
	bool optional = spec->base == CPT_BASE_RETVAL;
	struct prototype prototype = {};
	struct translation translation;
	int err;

	*sent = NULL;
	if (!expression.len)
		return 0;
	if (!starts_with(expression.text, "$current->"))
		prototype = prototype_at(rewriter, side);
	err = expression_translate(&rewriter->names->types, prototype, expression, use_of(spec),
				   &translation, &line->error);
	if (err)
		return optional ? 0 : err;
	/* A returned pointer stays a number, which a filter can compare with 0. */
	if (!optional || translation_is_number(&translation))
		*sent = splice_in(line_typed(line, spec->text), expression, spec, &translation);
	*meaning = (struct meaning){ .array_size = translation.array_size };
	if (!spec->suffix && !spec->nr_derefs && spec->cast <= CPT_CAST_SIGNED)
		*meaning = meaning_of_translation(&translation, rewriter->sources[side],
						  expression);
	free(translation.fetch);
	return 0;
}

static int rewrite_column(struct rewriter *rewriter, const struct cpt_spec *spec)
{
	struct names *names = rewriter->names;
	enum cpt_side side = side_of(spec, expression_in(rewriter->line, spec));
	struct meaning meaning;
	char *sent;
	int err = translate(rewriter, spec, side, &sent, &meaning);

	if (!sent)
		return err;
	names->aliases = xreallocarray(names->aliases, names->nr_aliases + 1,
				       sizeof(*names->aliases));
	names->aliases[names->nr_aliases++] = (struct alias){
		.probe = xstrdup(strstr(sent, "$current") ? "" :
							    probe_name(rewriter->sources[side])),
		.sent = xstrdup(sent),
		.typed = line_unquoted(rewriter->line, spec->text),
		.meaning = meaning,
	};
	line_replace(rewriter->line, spec->text, sent);
	return 0;
}

/* One list for both sides becomes two, since a name may be another argument at the end. */
static int rewrite_match(struct rewriter *rewriter)
{
	const struct cpt_request *request = &rewriter->line->command.request;
	struct buffer word = {};
	bool changed = false;
	int err = 0;

	for (unsigned int i = 0; i < 2 * request->nr_match && !err; i++) {
		enum cpt_side side = i / request->nr_match;
		const struct cpt_spec *spec = &request->match[side][i % request->nr_match];
		struct meaning meaning;
		char *sent;

		err = translate(rewriter, spec, side, &sent, &meaning);
		changed |= !!sent;
		if (!sent)
			sent = line_unquoted(rewriter->line, spec->text);
		buffer_printf(&word, "%s%s",
			      !i		     ? "match=" :
			      i == request->nr_match ? ".." :
						       ",",
			      sent);
		free(sent);
	}
	if (changed && !err)
		line_replace(rewriter->line, request->word[CPT_OPT_MATCH], word.data);
	else
		free(word.data);
	return err;
}

static bool may_be_a_name(const struct cpt_predicate *predicate)
{
	struct cpt_span digits = predicate->operand;
	u64 number;

	cpt_span_take(&digits, "-");
	return predicate->relation != CPT_MATCHES && !cpt_parse_number(digits, 0, &number);
}

/* Says whether the operand was the name of a number. */
static bool rewrite_operand(struct line *line, const struct cpt_predicate *predicate,
			    const struct meaning *meaning)
{
	struct cpt_span operand = predicate->operand;
	char *name = line_unquoted(line, operand);
	int64_t number;
	bool is_name = may_be_a_name(predicate) && meaning_number(meaning, name, &number);

	if (predicate->kind == CPT_OPERAND_QUOTED)
		operand = (struct cpt_span){ operand.text - 1, operand.len + 2 };
	if (is_name)
		line_replace(line, operand, xasprintf("%" PRId64, number));
	free(name);
	return is_name;
}

static int rewrite_predicate(struct rewriter *rewriter, const struct cpt_predicate *predicate)
{
	const struct cpt_spec *spec = &predicate->value;
	enum cpt_side side = side_of(spec, expression_in(rewriter->line, spec));
	struct meaning meaning;
	char *sent;
	int err = translate(rewriter, spec, side, &sent, &meaning);

	if (sent)
		line_replace(rewriter->line, spec->text, sent);
	if (err || predicate->kind == CPT_OPERAND_CPUS || cpt_predicate_is_numeral(predicate))
		return err;
	if (!sent)
		meaning = meaning_of(&rewriter->names->catalog, rewriter->sources[side], spec);
	if (!rewrite_operand(rewriter->line, predicate, &meaning))
		predicate_warn(predicate, line_typed(rewriter->line, spec->text),
			       meaning.array_size);
	return 0;
}

int values_rewrite(struct names *names, struct line *line, const char *const sources[2])
{
	struct rewriter rewriter = { .names = names, .line = line, .sources = sources };
	const struct cpt_request *request = &line->command.request;
	int err = rewrite_match(&rewriter);

	for (unsigned int i = 0; i < request->nr_keys && !err; i++)
		err = rewrite_column(&rewriter, &request->keys[i]);
	for (unsigned int i = 0; i < request->nr_sums && !err; i++)
		err = rewrite_column(&rewriter, &request->sums[i]);
	if (cpt_request_has(request, CPT_OPT_HIST) && !err)
		err = rewrite_column(&rewriter, &request->hist);
	for (size_t i = 0; i < line->nr_predicates && !err; i++)
		err = rewrite_predicate(&rewriter, &line->predicates[i]);
	return err;
}
