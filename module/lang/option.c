// SPDX-License-Identifier: GPL-2.0
/* The options of "count", "scope" and "log". Builds in user space too. */
#include "operand.h"
#include "option.h"

#define ID_MAX 0x7fffffff
#define PERIOD_MAX ((1ULL << 63) - 1)

static const char *const option_names[CPT_NR_OPTIONS] = {
	[CPT_OPT_NAME] = "name=",
	[CPT_OPT_SET] = "set=",
	[CPT_OPT_CPUS] = "cpus=",
	[CPT_OPT_PID] = "pid=",
	[CPT_OPT_TID] = "tid=",
	[CPT_OPT_CGROUP] = "cgroup=",
	[CPT_OPT_MODE] = "mode=",
	[CPT_OPT_ON_EXEC] = "on_exec",
	[CPT_OPT_BY] = "by=",
	[CPT_OPT_SUM] = "sum=",
	[CPT_OPT_HIST] = "hist=",
	[CPT_OPT_ROWS] = "rows=",
	[CPT_OPT_SHOW] = "show=",
	[CPT_OPT_RING_KB] = "ring_kb=",
	[CPT_OPT_TAP] = "tap=",
	[CPT_OPT_WAIT] = "wait",
	[CPT_OPT_HZ] = "hz=",
	[CPT_OPT_PERIOD] = "period=",
	[CPT_OPT_ENTRIES] = "entries=",
	[CPT_OPT_SEMAPHORES] = "semaphores=",
	[CPT_OPT_RETURNS] = "returns=",
	[CPT_OPT_JUMPS] = "jumps=",
	[CPT_OPT_ABI] = "abi=",
	[CPT_OPT_OPERANDS] = "operands=",
	[CPT_OPT_COUNTERS] = "counters=",
	[CPT_OPT_MATCH] = "match=",
	[CPT_OPT_AGAIN] = "again=",
	[CPT_OPT_MAX_OPEN] = "max_open=",
};

/* One option on its way into a request. */
struct option_text {
	const char *name;
	struct cpt_span value;
	struct cpt_error *error;
};

static int parse_count(const struct option_text *option, u64 max, u64 *count)
{
	if (!cpt_parse_number(option->value, 10, count) || !*count)
		return cpt_refuse(option->error, -EINVAL, option->value.text,
				  "%s needs a whole number from 1 to %llu", option->name, max);
	if (*count > max)
		return cpt_refuse(option->error, -E2BIG, option->value.text,
				  "%s is above its limit of %llu", option->name, max);
	return 0;
}

/* Gives the place of the value among @choices, which are joined by '|'. */
static int parse_choice(const struct option_text *option, const char *choices)
{
	struct cpt_span rest = cpt_span_of(choices), choice;

	for (int place = 0; rest.len; place++) {
		cpt_span_cut(&rest, '|', &choice);
		if (cpt_spans_equal(choice, option->value))
			return place;
	}
	return cpt_refuse(option->error, -EINVAL, option->value.text,
			  "unknown choice '%.*s': write %s%s", CPT_QUOTE(option->value),
			  option->name, choices);
}

static bool is_listed(const struct cpt_item *items, unsigned int count, struct cpt_span name)
{
	while (count--)
		if (cpt_spans_equal(items[count].name, name))
			return true;
	return false;
}

/* Step over " as " and any further blanks. */
static bool take_as(struct cpt_span *rest)
{
	struct cpt_span after = *rest;

	cpt_span_skip_blanks(&after);
	if (after.text == rest->text || !cpt_span_take(&after, "as") ||
	    (after.len && !cpt_is_blank(*after.text)))
		return false;
	cpt_span_skip_blanks(&after);
	*rest = after;
	return true;
}

/* Step over one character, or over all that a quote or a parenthesis encloses. */
static void skip_enclosed(struct cpt_span *rest)
{
	unsigned int depth = 0;

	do {
		char c = *rest->text;
		const char *closer = c == '"' || c == '\'' ?
				     memchr(rest->text + 1, c, rest->len - 1) : NULL;

		depth += (c == '(') - (c == ')' && depth);
		cpt_span_skip(rest, closer ? closer + 1 - rest->text : 1);
	} while (depth && rest->len);
}

/*
 * If @rest starts with an option that lists values, step over it and give it as @word.
 * Unlike other words it goes on over blanks in parentheses, and over "as NAME".
 */
bool cpt_option_take_values(struct cpt_span *rest, struct cpt_span *word)
{
	struct cpt_span after;

	cpt_span_skip_blanks(rest);
	after = *rest;
	if (!cpt_span_take(&after, "by=") && !cpt_span_take(&after, "sum=") &&
	    !cpt_span_take(&after, "hist=") && !cpt_span_take(&after, "match=") &&
	    !cpt_span_take(&after, "show="))
		return false;
	while (after.len && (!cpt_is_blank(*after.text) || take_as(&after)))
		if (after.len)
			skip_enclosed(&after);
	*word = cpt_span_between(rest->text, after.text);
	*rest = after;
	return true;
}

static int parse_column_name(struct cpt_span *list, struct cpt_span *name, struct cpt_error *error)
{
	const char *start = list->text;

	if (list->len && (*start == '"' || *start == '\'')) {
		skip_enclosed(list);
		*name = cpt_span_between(start + 1, list->text - (list->text > start + 1));
	} else {
		*name = cpt_span_take_word(list);
	}
	if (!name->len || (list->len && *list->text != ',') || cpt_span_has(*name, "\t"))
		return cpt_refuse(error, -EINVAL, start,
				  "'as' needs a name: letters, digits and _, or any text in quotes");
	return 0;
}

/* Gives how many values the list holds. */
static int parse_values(const struct option_text *option, struct cpt_span list,
			struct cpt_item *items, unsigned int max)
{
	unsigned int count = 0;

	do {
		struct cpt_item item;
		bool is_named = false;
		const char *start, *end;

		cpt_span_skip_blanks(&list);
		for (start = end = list.text; list.len && *list.text != ','; end = list.text) {
			is_named = take_as(&list);
			if (is_named)
				break;
			skip_enclosed(&list);
		}
		item.text = cpt_span_bare(cpt_span_between(start, end));
		item.name = item.text;
		if (is_named && parse_column_name(&list, &item.name, option->error))
			return -EINVAL;
		if (count == max)
			return cpt_refuse(option->error, -E2BIG, item.text.text,
					  "%s has more values than its limit of %u",
					  option->name, max);
		if (item.name.len && is_listed(items, count, item.name))
			return cpt_refuse(option->error, -EINVAL, item.name.text,
					  "%s names '%.*s' twice; drop one", option->name,
					  CPT_QUOTE(item.name));
		items[count++] = item;
	} while (cpt_span_take(&list, ","));
	return count;
}

/* Splits BEGIN..END, where either may be empty. Without the dots, the end is. */
static void cut_sides(struct cpt_span text, struct cpt_span *begin, struct cpt_span *end)
{
	*begin = text;
	for (*end = text; end->len; cpt_span_skip(end, 1)) {
		if (cpt_span_take(end, "..")) {
			*begin = cpt_span_between(text.text, end->text - 2);
			return;
		}
	}
}

/* A list that was not given, or is "kernel", gets a NULL text; "none" is an empty list. */
static int parse_offsets(const struct option_text *option, bool takes_words, struct cpt_span *sides)
{
	cut_sides(option->value, &sides[CPT_BEGIN], &sides[CPT_END]);
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		struct cpt_span rest = sides[side], item;
		bool more = rest.len;
		u64 offset;

		if (!rest.len || (takes_words && cpt_span_is(rest, "kernel"))) {
			sides[side] = (struct cpt_span){};
			continue;
		}
		if (takes_words && cpt_span_is(rest, "none")) {
			sides[side].len = 0;
			continue;
		}
		while (more) {
			more = cpt_span_cut(&rest, ',', &item);
			if (!cpt_parse_number(item, 0, &offset))
				return cpt_refuse(option->error, -EINVAL, item.text,
						  "%s takes offsets in the file, with commas between%s",
						  option->name,
						  takes_words ? "; or none, or kernel" : "");
		}
	}
	return 0;
}

static int parse_abi(const struct option_text *option, bool *is_go)
{
	struct cpt_span sides[2];

	cut_sides(option->value, &sides[CPT_BEGIN], &sides[CPT_END]);
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		struct option_text part = { option->name, sides[side], option->error };
		int choice = part.value.len ? parse_choice(&part, "c|go") : 0;

		if (choice < 0)
			return choice;
		is_go[side] = choice;
	}
	return 0;
}

static int parse_operands(const struct option_text *option, struct cpt_span *sides)
{
	struct cpt_operand operands[CPT_ARGS_MAX];
	int result = 0;

	cut_sides(option->value, &sides[CPT_BEGIN], &sides[CPT_END]);
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		struct cpt_span rest = sides[side];

		if (!rest.len)
			sides[side].text = NULL;
		while (rest.len && result >= 0)
			result = cpt_operands_take(&rest, operands, option->error);
	}
	return result;
}

static int parse_match(const struct option_text *option, struct cpt_request *request)
{
	struct cpt_span begin, end;
	int nr_begin, nr_end;

	cut_sides(option->value, &begin, &end);
	if (!end.len) {
		begin = option->value;
		end = begin;
	}
	nr_begin = parse_values(option, begin, request->match[CPT_BEGIN], CPT_MATCH_MAX);
	if (nr_begin < 0)
		return nr_begin;
	nr_end = parse_values(option, end, request->match[CPT_END], CPT_MATCH_MAX);
	if (nr_end >= 0 && nr_end != nr_begin)
		return cpt_refuse(option->error, -EINVAL, end.text,
				  "the sides of match= have different shapes: %d values at the begin, %d at the end",
				  nr_begin, nr_end);
	return nr_end;
}

/* Gives the enum cpt_counter that either spelling names, or -1. */
int cpt_counter_named(struct cpt_span name)
{
	static const char *const perf_names[CPT_NR_COUNTERS] = {
		"cycles", "instructions", "cache-misses", "branch-misses",
		"context-switches", "page-faults", "cpu-time",
	};

	for (int counter = 0; counter < CPT_NR_COUNTERS; counter++)
		if (cpt_span_is(name, perf_names[counter]) ||
		    cpt_span_is(name, cpt_counter_name(counter)))
			return counter;
	return -1;
}

static int parse_counters(const struct option_text *option, unsigned int *counters)
{
	struct cpt_span list = option->value, name;
	bool more;

	do {
		int counter;

		cpt_span_skip_blanks(&list);
		more = cpt_span_cut(&list, ',', &name);
		counter = cpt_counter_named(name);
		if (counter < 0)
			return cpt_refuse(option->error, -EINVAL, name.text,
					  "unknown counter '%.*s': there are cycles, instructions, cache-misses, branch-misses, context-switches, page-faults and cpu-time",
					  CPT_QUOTE(name));
		*counters |= 1U << counter;
	} while (more);
	return 0;
}

static int check_name(const struct option_text *option)
{
	struct cpt_span name = option->value;

	if (cpt_span_is(name, "json") || cpt_span_is(name, "reset") || cpt_span_is(name, "open"))
		return cpt_refuse(option->error, -EINVAL, name.text,
				  "'%.*s' is a word of dump, so it cannot be a name; choose another",
				  CPT_QUOTE(name));
	if (cpt_is_glob(name) || cpt_span_has(name, "\"\t"))
		return cpt_refuse(option->error, -EINVAL, name.text,
				  "a name cannot hold *, ?, [, a double quote or a tab");
	if (name.len > CPT_NAME_MAX)
		return cpt_refuse(option->error, -E2BIG, name.text,
				  "the name is longer than the limit of %d bytes", CPT_NAME_MAX);
	return 0;
}

/* A negative result is an errno. What is stored along with one is never used. */
static int parse_value(struct cpt_request *request, enum cpt_option id,
		       const struct option_text *option)
{
	int result = 0;

	switch (id) {
	case CPT_OPT_NAME:
		request->name = option->value;
		return check_name(option);
	case CPT_OPT_SET:
		request->set = option->value;
		if (cpt_span_has(option->value, "\"\t"))
			return cpt_refuse(option->error, -EINVAL, option->value.text,
					  "the name of a set cannot hold a double quote or a tab");
		break;
	case CPT_OPT_CPUS:
		request->cpus = option->value;
		break;
	case CPT_OPT_CGROUP:
		request->cgroup = option->value;
		break;
	case CPT_OPT_PID:
		return parse_count(option, ID_MAX, &request->pid);
	case CPT_OPT_TID:
		return parse_count(option, ID_MAX, &request->tid);
	case CPT_OPT_ROWS:
		return parse_count(option, CPT_ROWS_MAX, &request->rows);
	case CPT_OPT_RING_KB:
		return parse_count(option, CPT_RING_KB_MAX, &request->ring_kb);
	case CPT_OPT_HZ:
		return parse_count(option, CPT_HZ_MAX, &request->hz);
	case CPT_OPT_PERIOD:
		return parse_count(option, PERIOD_MAX, &request->period);
	case CPT_OPT_MAX_OPEN:
		return parse_count(option, CPT_OPEN_MAX, &request->max_open);
	case CPT_OPT_MODE:
		result = parse_choice(option, "user|kernel");
		request->mode = CPT_MODE_USER + result;
		break;
	case CPT_OPT_TAP:
		result = parse_choice(option, "auto|direct|typed|perf");
		request->tap = CPT_TAP_AUTO + result;
		break;
	case CPT_OPT_AGAIN:
		result = parse_choice(option, "nest|first|last");
		request->again = CPT_AGAIN_NEST + result;
		break;
	case CPT_OPT_BY:
	case CPT_OPT_SHOW:
		result = parse_values(option, option->value, request->keys,
				      id == CPT_OPT_BY ? CPT_KEYS_MAX : CPT_SHOW_MAX);
		request->nr_keys = result;
		break;
	case CPT_OPT_SUM:
		result = parse_values(option, option->value, request->sums, CPT_SUMS_MAX);
		request->nr_sums = result;
		break;
	case CPT_OPT_HIST:
		return parse_values(option, option->value, &request->hist, 1);
	case CPT_OPT_MATCH:
		result = parse_match(option, request);
		request->nr_match = result;
		break;
	case CPT_OPT_ENTRIES:
		return parse_offsets(option, false, request->entries);
	case CPT_OPT_SEMAPHORES:
		return parse_offsets(option, false, request->semaphores);
	case CPT_OPT_OPERANDS:
		return parse_operands(option, request->operands);
	case CPT_OPT_RETURNS:
		return parse_offsets(option, true, request->returns);
	case CPT_OPT_JUMPS:
		return parse_offsets(option, false, request->jumps);
	case CPT_OPT_ABI:
		return parse_abi(option, request->is_go);
	case CPT_OPT_COUNTERS:
		return parse_counters(option, &request->counters);
	default:
		break;
	}
	return result;
}

int cpt_option_parse(struct cpt_request *request, struct cpt_span word, struct cpt_error *error)
{
	for (int id = 0; id < CPT_NR_OPTIONS; id++) {
		struct option_text option = { option_names[id], cpt_span_bare(word), error };
		bool is_flag = !strchr(option.name, '=');
		int result;

		if (!cpt_span_take(&option.value, option.name) || (is_flag && option.value.len))
			continue;
		if (cpt_request_has(request, id))
			return cpt_refuse(error, -EINVAL, word.text,
					  "%s is given twice; give it once", option.name);
		option.value = cpt_span_bare(option.value);
		if (!is_flag && !option.value.len)
			return cpt_refuse(error, -EINVAL, option.value.text,
					  "%s needs a value, with no space before it", option.name);
		request->word[id] = word;
		result = parse_value(request, id, &option);
		return result < 0 ? result : 0;
	}

	cpt_error_set(error, word.text, "unknown option '%.*s': there are", CPT_QUOTE(word));
	for (int id = 0; id < CPT_NR_OPTIONS; id++)
		cpt_error_add(error, " %s", option_names[id]);
	cpt_error_add(error, " and 'if FILTER'");
	return -EINVAL;
}

/* Sums, the histogram and a scope's own values share one set of names. */
static int check_sum_name(const struct cpt_request *request, const struct cpt_item *sum,
			  struct cpt_error *error)
{
	const struct cpt_item *hist = &request->hist;
	int counter = cpt_counter_named(sum->name);
	bool is_taken = (request->is_scope && cpt_span_is(sum->name, "time_ns")) ||
			(counter >= 0 && request->counters >> counter & 1);

	if (!sum->text.len)
		return 0;
	if ((is_taken && !cpt_spans_equal(sum->name, sum->text)) ||
	    (cpt_spans_equal(sum->name, hist->name) && !cpt_spans_equal(sum->text, hist->text)))
		return cpt_refuse(error, -EINVAL, sum->name.text,
				  "another value is called '%.*s'; choose a different name",
				  CPT_QUOTE(sum->name));
	return 0;
}

static int check_log_options(const struct cpt_request *request, struct cpt_error *error)
{
	const struct cpt_span *word = request->word;

	for (int id = CPT_OPT_SHOW; id <= CPT_OPT_RING_KB; id++)
		if (word[id].text && !request->is_log)
			return cpt_refuse(error, -EINVAL, word[id].text,
					  "%s is for log, not for %s", option_names[id],
					  cpt_request_verb(request));
	if (!request->is_log)
		return 0;
	for (int id = CPT_OPT_BY; id <= CPT_OPT_COUNTERS; id++)
		if (word[id].text && (id <= CPT_OPT_ROWS || id == CPT_OPT_COUNTERS))
			return cpt_refuse(error, -EINVAL, word[id].text,
					  "%s is for count and scope; a log lists its values in show=",
					  option_names[id]);
	if (!request->nr_keys)
		return cpt_refuse(error, -EINVAL, request->after_source.text,
				  "a log needs its values, as in show=comm,pid");
	return 0;
}

/* Refuse options that make no sense together, whatever the source. */
int cpt_options_check(const struct cpt_request *request, struct cpt_error *error)
{
	const struct cpt_span *word = request->word;

	if (check_log_options(request, error))
		return -EINVAL;
	for (int id = CPT_OPT_COUNTERS; id <= CPT_OPT_MAX_OPEN; id++)
		if (word[id].text && !request->is_scope)
			return cpt_refuse(error, -EINVAL, word[id].text,
					  "%s is for scope, not for %s", option_names[id],
					  request->is_log ? "a log of single hits" : "count");
	if (request->pid && request->tid)
		return cpt_refuse(error, -EINVAL, word[CPT_OPT_TID].text,
				  "give pid= or tid=, not both");
	if (request->hz && request->period)
		return cpt_refuse(error, -EINVAL, word[CPT_OPT_PERIOD].text,
				  "give hz= or period=, not both");
	if (word[CPT_OPT_ON_EXEC].text && !request->pid)
		return cpt_refuse(error, -EINVAL, word[CPT_OPT_ON_EXEC].text,
				  "on_exec needs pid=");
	if (request->nr_match && !request->source[CPT_END].text)
		return cpt_refuse(error, -EINVAL, word[CPT_OPT_MATCH].text,
				  "match= needs a pair of sources: scope BEGIN..END");
	for (unsigned int i = 0; i < request->nr_sums; i++)
		if (check_sum_name(request, &request->sums[i], error))
			return -EINVAL;
	return check_sum_name(request, &request->hist, error);
}
