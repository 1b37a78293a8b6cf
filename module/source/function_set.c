// SPDX-License-Identifier: GPL-2.0
/* The kernel functions that a glob or a list stands for. */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "../lib/memory.h"
#include "function_set.h"

static const char *take_prefix(struct cpt_span *text)
{
	if (cpt_span_take(text, "kretprobe:"))
		return "kretprobe:";
	return cpt_span_take(text, "kprobe:") ? "kprobe:" : NULL;
}

/* Whether its source is a glob or a list, and can be one of kernel functions. */
bool cpt_names_functions(const struct cpt_request *request)
{
	struct cpt_span text = request->source[CPT_BEGIN];

	return !request->source[CPT_END].text && (cpt_is_glob(text) || cpt_span_has(text, ",")) &&
	       (take_prefix(&text) || !cpt_span_has(text, ":/"));
}

static struct cpt_span base_of(const struct cpt_symbol *symbol)
{
	return (struct cpt_span){ symbol->name, symbol->base_len };
}

/* A function comes right before its copies and parts. */
static int compare_symbols(const void *left, const void *right)
{
	const struct cpt_symbol *a = left, *b = right;

	return strncmp(a->name, b->name, min(a->base_len, b->base_len)) ?:
	       a->base_len - b->base_len ?: strcmp(a->name + a->base_len, b->name + b->base_len) ?:
	       (a->address > b->address) - (a->address < b->address);
}

/* Two items of a list may match the same symbol. */
static void sort_symbols(struct cpt_symbols *symbols)
{
	struct cpt_symbol *items = symbols->items;
	unsigned int count = 0;

	sort(items, symbols->count, sizeof(*items), compare_symbols, NULL);
	for (unsigned int i = 0; i < symbols->count; i++) {
		if (count && items[count - 1].name == items[i].name &&
		    items[count - 1].address == items[i].address) {
			items[count - 1].matches_whole |= items[i].matches_whole;
			module_put(items[i].module);
		} else {
			items[count++] = items[i];
		}
	}
	symbols->count = count;
}

static int find_calls(struct cpt_symbols *symbols)
{
	unsigned long *ips = kvmalloc_array(symbols->count, sizeof(*ips), CPT_GFP_MODEST);
	unsigned int count = 0;
	int err;

	if (!ips)
		return -ENOMEM;
	for (unsigned int i = 0; i < symbols->count; i++) {
		symbols->items[i].call = cpt_ftrace_call_of(symbols->items[i].address);
		if (symbols->items[i].call)
			ips[count++] = symbols->items[i].call;
	}
	err = cpt_ftrace_check(ips, count);
	for (unsigned int i = symbols->count; i--;)
		if (symbols->items[i].call)
			symbols->items[i].call = ips[--count];
	kvfree(ips);
	return err;
}

static bool reads_values(struct cpt_span options)
{
	struct cpt_span before;

	while (cpt_span_cut(&options, '$', &before))
		if (cpt_span_take(&options, "arg") || cpt_span_take(&options, "retval"))
			return true;
	return false;
}

static int find_items(struct cpt_function_set *set, struct cpt_span list)
{
	int err = 0;

	while (!err && list.len) {
		unsigned int count_before = set->symbols.count;
		struct cpt_span item;

		cpt_span_cut(&list, ',', &item);
		err = cpt_symbols_find(&set->symbols, item);
		if (item.len && set->symbols.count == count_before)
			cpt_putf(&set->unmatched, "%.*s%c", (int)item.len, item.text, '\0');
		cond_resched();
	}
	return err ?: set->unmatched.failed ? -ENOMEM : 0;
}

/* For a request that cpt_names_functions(). Free the set even after a failure. */
int cpt_function_set_find(struct cpt_function_set *set, const struct cpt_request *request,
			  struct cpt_error *error)
{
	struct cpt_span list = request->source[CPT_BEGIN];
	int err;

	set->prefix = take_prefix(&list) ?: request->is_scope ? "" : "kprobe:";
	set->uses_values = reads_values(request->after_source);
	err = find_items(set, cpt_span_bare(list));
	if (!err && !set->symbols.count)
		return cpt_refuse(error, -ENOENT, list.text,
				  "no kernel function matches '%.*s'; /proc/kallsyms has those that are not inlined",
				  CPT_QUOTE(list));
	if (err)
		return err;
	sort_symbols(&set->symbols);
	cpt_function_set_rewind(set);
	while (cpt_function_set_next(set))
		set->count++;
	cpt_function_set_rewind(set);
	set->is_vast = set->count > CPT_EVENTS_MAX;
	return find_calls(&set->symbols);
}

/* Start again, once all sources that were attached with the set are detached. */
void cpt_function_set_rewind(struct cpt_function_set *set)
{
	set->group_end = 0;
	set->next_copy = 0;
	INIT_LIST_HEAD(&set->sites);
	cpt_fprobe_put(set->fprobe);
	set->fprobe = NULL;
}

static void choose(struct cpt_function_set *set, unsigned int first, unsigned int end,
		   bool is_exact)
{
	struct cpt_symbol *symbol = &set->symbols.items[first];

	set->namesakes = (struct cpt_symbols){ symbol, end - first };
	set->is_exact = is_exact;
	set->was_refused = false;
	snprintf(set->source, sizeof(set->source), "%s%.*s", set->prefix,
		 is_exact ? KSYM_NAME_LEN - 1 : symbol->base_len, symbol->name);
}

/* Step over the symbols of one function. Says whether its name gets an event. */
static bool next_group(struct cpt_function_set *set)
{
	const struct cpt_symbol *items = set->symbols.items;
	unsigned int first = set->group_end;
	bool any_matches_whole = false;

	while (set->group_end < set->symbols.count &&
	       cpt_spans_equal(base_of(&items[first]), base_of(&items[set->group_end])))
		any_matches_whole |= items[set->group_end++].matches_whole;
	return !items[first].kind || !any_matches_whole;
}

/*
 * Makes the next function the present one, if there is any. A name stands for the function
 * and its copies. Those that it cannot stand for have names of their own, if they match.
 */
bool cpt_function_set_next(struct cpt_function_set *set)
{
	struct cpt_symbol *items = set->symbols.items;

	while (set->next_copy < set->symbols.count) {
		unsigned int first = set->next_copy;

		if (first == set->group_end && next_group(set)) {
			choose(set, first, set->group_end, false);
			/* The function itself, and the copies that count as it, are dealt with. */
			for (unsigned int i = first; i < set->group_end; i++)
				items[i].is_served = !cpt_clone_why_left_out(items[i].kind,
									     set->uses_values);
			return true;
		}
		while (++set->next_copy < set->group_end &&
		       !strcmp(items[first].name, items[set->next_copy].name))
			;
		if (items[first].matches_whole && !items[first].is_served) {
			choose(set, first, set->next_copy, true);
			return true;
		}
	}
	return false;
}

/* Has ftrace patch all the functions. A fatal signal ends that early. */
int cpt_function_set_arm(struct cpt_function_set *set, struct cpt_error *error)
{
	int err = set->fprobe ? cpt_fprobe_arm(set->fprobe) : 0;

	while (!err && !list_empty(&set->sites))
		err = fatal_signal_pending(current) ? -EINTR : cpt_ftrace_arm(&set->sites);
	if (err && err != -ENOMEM && err != -EINTR)
		cpt_error_set(error, NULL,
			      "ftrace cannot patch these functions (%pe); its log may say why",
			      ERR_PTR(err));
	return err;
}

void cpt_function_set_free(struct cpt_function_set *set)
{
	cpt_fprobe_put(set->fprobe);
	cpt_strbuf_free(&set->unmatched);
	cpt_symbols_put(&set->symbols);
}
