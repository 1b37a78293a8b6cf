// SPDX-License-Identifier: GPL-2.0
#include "values.h"

/* A column keeps the name that it was typed with, for every reader of the session. */
static int print_name(struct resolver *resolver, const struct cpt_item *item,
		      struct plain_line *plain)
{
	const char *quote = cpt_span_has(item->name, "\"") ? "'" : "\"";

	if (cpt_span_has(item->name, quote) || cpt_span_has(item->name, "\t"))
		return cpt_refuse(resolver->error, -EINVAL, item->text.text,
				  "this text cannot head a column; add 'as NAME' after it");
	buffer_printf(&plain->text, " as %s", quote);
	plain_copy(plain, item->name);
	buffer_printf(&plain->text, "%s", quote);
	return 0;
}

/* Returns 1 if a name was replaced, 0 if none was, or a negative errno. */
static int print_items(struct resolver *resolver, const struct cpt_item *items, size_t count,
		       enum cpt_use use, enum cpt_side side, struct plain_line *plain)
{
	bool changed = false;

	for (const struct cpt_item *item = items; item < items + count; item++) {
		int result;

		buffer_printf(&plain->text, "%s", item > items ? "," : "");
		result = resolve_expression(resolver, item->text, use, side, plain);
		if (result < 0)
			return result;
		changed |= result;
		if (use != CPT_USE_MATCH && (result || item->name.text != item->text.text) &&
		    print_name(resolver, item, plain))
			return -EINVAL;
	}
	return changed;
}

/* One list for both sides becomes two, since a name may be another argument at the end. */
static int print_match(struct resolver *resolver, const struct cpt_request *request,
		       struct plain_line *plain)
{
	int changed = 0;

	for (int side = CPT_BEGIN; side <= CPT_END && changed >= 0; side++) {
		buffer_printf(&plain->text, "%s", side == CPT_BEGIN ? "match=" : "..");
		changed = print_items(resolver, request->match[side], request->nr_match,
				      CPT_USE_MATCH, side, plain) ?: changed;
	}
	return changed;
}

static int print_list(struct resolver *resolver, const char *option, const struct cpt_item *items,
		      size_t count, enum cpt_use use, struct plain_line *plain)
{
	buffer_printf(&plain->text, "%s", option);
	return print_items(resolver, items, count, use, CPT_BEGIN, plain);
}

static int print_option(struct resolver *resolver, const struct cpt_request *request,
			enum cpt_option option, struct plain_line *plain)
{
	size_t length, nr_pieces = plain->nr_pieces;
	int changed = 0;

	buffer_printf(&plain->text, " ");
	length = plain->text.length;
	if (option == CPT_OPT_BY || option == CPT_OPT_SHOW)
		changed = print_list(resolver, option == CPT_OPT_BY ? "by=" : "show=",
				     request->keys, request->nr_keys, CPT_USE_KEY, plain);
	else if (option == CPT_OPT_SUM)
		changed = print_list(resolver, "sum=", request->sums, request->nr_sums,
				     CPT_USE_NUMBER, plain);
	else if (option == CPT_OPT_HIST)
		changed = print_list(resolver, "hist=", &request->hist, 1, CPT_USE_NUMBER, plain);
	else if (option == CPT_OPT_MATCH)
		changed = print_match(resolver, request, plain);
	if (changed)
		return changed < 0 ? changed : 0;
	/* An option without names goes to the module exactly as it was typed. */
	plain->text.length = length;
	plain->nr_pieces = nr_pieces;
	plain_copy(plain, request->word[option]);
	return 0;
}

/* The first option that was typed after @done, or -1. */
static int next_option(const struct cpt_request *request, const char *done)
{
	const struct cpt_span *word = request->word;
	int next = -1;

	for (int id = 0; id < CPT_NR_OPTIONS; id++)
		if (word[id].text && word[id].text > done &&
		    (next < 0 || word[id].text < word[next].text))
			next = id;
	return next;
}

int values_print(struct resolver *resolver, const struct cpt_request *request,
		 const char *condition, struct plain_line *plain)
{
	int result = 0;

	for (int id = next_option(request, plain->typed); id >= 0 && !result;
	     id = next_option(request, request->word[id].text))
		result = print_option(resolver, request, id, plain);
	if (!result && request->filter.text) {
		buffer_printf(&plain->text, " if %s", condition ? "(" : "");
		result = resolve_expression(resolver, request->filter, CPT_USE_FILTER, CPT_BEGIN,
					    plain);
	}
	if (condition)
		buffer_printf(&plain->text, "%s %s", request->filter.text ? ") &&" : " if",
			      condition);
	return result < 0 ? result : 0;
}
