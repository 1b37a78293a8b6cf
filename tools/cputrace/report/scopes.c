// SPDX-License-Identifier: GPL-2.0
/*
 * Pairs the begins and the ends of scopes, in the order of time. An open scope
 * keeps its whole first sample, and its values are read only when it ends.
 * Logs need that order too, so their single hits also pass through here.
 */
#include <stdlib.h>

#include "query.h"
#include "scan.h"

#define SWITCH			"sched:sched_switch"
#define NO_TASK			0
#define NO_PLACE		CPT_MATCH_MAX
/* In sched_switch, a task that has none of these bits was preempted or yielded. */
#define SLEEPING_STATES		0xff
#define DEAD_STATES		0x30
/* In common_flags: a hard interrupt, a soft one and an NMI. */
#define CONTEXT_FLAGS		0x58

struct open_scope {
	struct open_scope *outer;	/* the open scope with the same match before this one */
	uint64_t hash;
	const struct link *link;
	struct hit *begin;
	int32_t task;			/* whose death abandons it */
	uint64_t switches;		/* of the task that began it, until then */
	uint64_t skipped;		/* inner begins that opened nothing, and have yet to end */
	size_t nr_words;
	uint64_t words[];
};

/* The fields of one recording's sched_switch. Their op is VALUE_NONE if it has none. */
struct switch_fields {
	struct value prev_pid, prev_state;
};

struct pairing {
	const struct report_query *query;
	struct report_log *log;
	struct worker_stats *by_answer;
	size_t *task_places;		/* by answer: the place in match= that names a task */
	struct switch_fields *switch_fields;	/* by input */
	struct row_table deaths;	/* the time of each tid's latest last switch */
	struct hash_index open;		/* the latest open scope of each match */
	struct row_table switches;	/* how often each task was switched out */
	bool counts_switches;
	struct key match, key;
	uint64_t hash;			/* of @match */
	int32_t task;			/* that @match names */
};

static bool is_switch(const struct hit *hit)
{
	return !strcmp(hit->sample.event->name, SWITCH);
}

static uint64_t *switches_of(struct pairing *pairing, const struct hit *hit)
{
	const uint64_t key[] = { hit->input->boot, hit->sample.tid ?: -1LL - hit->sample.cpu };

	return row_table_get(&pairing->switches, key, ARRAY_SIZE(key));
}

static void add_word(struct pairing *pairing, uint64_t word)
{
	pairing->match.words[pairing->match.nr_words++] = word;
}

/* The idle tasks all have the id 0, so they are told apart by their CPU. */
static void add_task(struct pairing *pairing, const struct hit *hit, int32_t tid)
{
	add_word(pairing, tid ? (uint64_t)(int64_t)tid : 1ULL << 32 | hit->sample.cpu);
	pairing->task = tid;
}

/* Numbers go in bare: a field may be signed at one end and not at the other. */
static void make_match(struct pairing *pairing, const struct link *link, const struct hit *hit)
{
	const struct occurrence occurrence = { { link, link }, { hit, hit } };
	size_t nr_match = answer_request(link->answer)->nr_match;
	size_t task_place = pairing->task_places[link->answer->number];
	u64 number;

	pairing->match.nr_words = 0;
	pairing->task = NO_TASK;
	add_word(pairing, link->answer->number << 32 | hit->input->boot);
	if (!nr_match)
		add_task(pairing, hit, hit->sample.tid);
	/* An interrupt neither ends nor replaces the scope of the task that it falls on. */
	if (!nr_match && !link->answer->task_state)
		add_word(pairing, link->flags.op && value_number(&link->flags, hit, &number) ?
				  number & CONTEXT_FLAGS : 0);
	for (size_t i = 0; i < nr_match; i++) {
		const struct evaluation value = evaluation_of(&occurrence, SLOT_MATCH + i);
		const struct cpt_type *type = link_type(link, SLOT_MATCH + i);

		if (type->shape != CPT_NUMBER || type->grouping || cpt_is_symbol(type) ||
		    type->style == CPT_STYLE_IP || !evaluate(&value, &number))
			key_add(&pairing->match, &value);
		else if (i == task_place)
			add_task(pairing, hit, number);
		else
			add_word(pairing, number);
	}
	pairing->hash = 0;
	for (size_t i = 0; i < pairing->match.nr_words; i++)
		pairing->hash = hash_number(pairing->hash, pairing->match.words[i]);
}

static bool has_match(const void *item, const void *wanted)
{
	const struct open_scope *scope = item;
	const struct key *match = wanted;

	return scope->nr_words == match->nr_words &&
	       !memcmp(scope->words, match->words, match->nr_words * sizeof(uint64_t));
}

/* The latest open scope of the current match, or NULL. */
static struct open_scope *find_open(const struct pairing *pairing)
{
	return hash_index_find(&pairing->open, pairing->hash, has_match, &pairing->match);
}

static void open_scope(struct pairing *pairing, const struct link *link, const struct hit *hit)
{
	size_t size = pairing->match.nr_words * sizeof(uint64_t);
	struct open_scope *scope = xmalloc(sizeof(*scope) + size);

	*scope = (struct open_scope){
		.outer = find_open(pairing), .hash = pairing->hash, .link = link,
		.begin = hit_copy(hit), .task = pairing->task, .nr_words = pairing->match.nr_words,
	};
	if (pairing->counts_switches)
		scope->switches = *switches_of(pairing, hit);
	memcpy(scope->words, pairing->match.words, size);
	if (scope->outer)
		hash_index_remove(&pairing->open, scope->hash, scope->outer);
	hash_index_add(&pairing->open, scope->hash, scope);
}

static void drop(struct pairing *pairing, struct open_scope *scope)
{
	hash_index_remove(&pairing->open, scope->hash, scope);
	if (scope->outer)
		hash_index_add(&pairing->open, scope->hash, scope->outer);
	free(scope->begin);
	free(scope);
}

static void lose(struct pairing *pairing, struct open_scope *scope, const char *reason)
{
	snap_event_add_lost(scope->link->answer->event, reason, 1);
	drop(pairing, scope);
}

/*
 * A task runs on after its exit is recorded. It is surely dead only after its
 * last switch, or once its id is reused; any recording of that boot may say so.
 * With @exit_suffices, no hit is to come that the exiting task could still cause.
 */
static bool has_died(const struct pairing *pairing, const struct open_scope *scope, uint64_t now,
		     bool exit_suffices)
{
	const struct inputs *inputs = pairing->query->inputs;
	const uint64_t key[] = { scope->begin->input->boot, scope->task };
	uint64_t begun = scope->begin->sample.time;
	const uint64_t *death;

	if (scope->task == NO_TASK)
		return false;
	death = row_table_find(&pairing->deaths, key, ARRAY_SIZE(key));
	if (death && *death >= begun)
		return true;
	for (const struct input *input = inputs->list; input < inputs->list + inputs->count;
	     input++) {
		const struct task_state *task;

		if (input->boot != scope->begin->input->boot || !input->timed)
			continue;
		task = history_task(&input->history, scope->task, now);
		if (task && task->born > begun && task->born <= now)
			return true;
		if (task && task->exited && exit_suffices &&
		    (input == scope->begin->input || task->span.from > begun))
			return true;
	}
	return false;
}

static struct open_scope *find_living(struct pairing *pairing, uint64_t now)
{
	for (;;) {
		struct open_scope *scope = find_open(pairing);

		if (!scope || !has_died(pairing, scope, now, false))
			return scope;
		lose(pairing, scope, "abandoned");
	}
}

static void begin_scope(struct pairing *pairing, const struct link *link, const struct hit *hit)
{
	const struct occurrence occurrence = { { link, link }, { hit, hit } };
	const struct answer *answer = link->answer;
	struct hit_stats *stats = &pairing->by_answer[answer->number].stats;
	struct open_scope *scope;

	if (!link_covers(link, hit))
		return;
	make_match(pairing, link, hit);
	scope = find_living(pairing, hit->sample.time);
	/* A preempted task can be woken too, and has been waiting since before. */
	if (scope && answer->task_state == STATE_RUNQ && !is_switch(hit))
		return;
	stats->hits++;
	if (!link_type(link, SLOT_FILTER)->at_end && !occurrence_passes(&occurrence)) {
		stats->filtered++;
		if (scope && answer->again == CPT_AGAIN_NEST)
			scope->skipped++;
		return;
	}
	if (scope && answer->again == CPT_AGAIN_FIRST) {
		snap_event_add_lost(answer->event, "replaced", 1);
		return;
	}
	if (scope && answer->again == CPT_AGAIN_LAST)
		lose(pairing, scope, "replaced");
	open_scope(pairing, link, hit);
}

static bool was_switched(struct pairing *pairing, const struct open_scope *scope,
			 const struct hit *end)
{
	if (scope->link->answer->task_state)
		return scope->link->answer->task_state == STATE_OFFCPU;
	return scope->begin->sample.tid == end->sample.tid &&
	       scope->switches != *switches_of(pairing, end);
}

static void enter(struct pairing *pairing, const struct occurrence *occurrence, bool switched)
{
	const struct answer *answer = occurrence->links[CPT_BEGIN]->answer;
	struct worker_stats *counted = &pairing->by_answer[answer->number];

	if (answer->event->log) {
		hit_stats_count(&counted->stats, occurrence->hits[CPT_END]->sample.cpu);
		report_log_write(pairing->log, occurrence, &pairing->key);
	} else {
		worker_stats_enter(counted, occurrence, switched, &pairing->key);
	}
}

static void log_hit(struct pairing *pairing, const struct link *link, const struct hit *hit)
{
	const struct occurrence occurrence = { { link, link }, { hit, hit } };
	struct hit_stats *stats = &pairing->by_answer[link->answer->number].stats;

	if (!link_covers(link, hit))
		return;
	stats->hits++;
	if (occurrence_passes(&occurrence))
		enter(pairing, &occurrence, false);
	else
		stats->filtered++;
}

static void end_scope(struct pairing *pairing, const struct link *link, struct hit *hit)
{
	const struct answer *answer = link->answer;
	struct worker_stats *counted = &pairing->by_answer[answer->number];
	struct occurrence occurrence;
	struct open_scope *scope;

	make_match(pairing, link, hit);
	scope = find_living(pairing, hit->sample.time);
	if (!scope) {
		/* Every switch ends some task's state, whether that task was chosen or not. */
		answer->event->unmatched += !answer->task_state;
		return;
	}
	if (scope->skipped) {
		scope->skipped--;
		return;
	}
	occurrence = (struct occurrence){ { scope->link, link }, { scope->begin, hit } };
	hit->duration = hit->sample.time - scope->begin->sample.time;
	if (link_type(link, SLOT_FILTER)->at_end && !occurrence_passes(&occurrence))
		counted->stats.filtered++;
	else
		enter(pairing, &occurrence, was_switched(pairing, scope, hit));
	drop(pairing, scope);
}

/* A task that leaves a CPU was not waiting for one: it had been woken before it could sleep. */
static void cancel_wakeup(struct pairing *pairing, const struct link *link, const struct hit *hit)
{
	struct open_scope *scope;

	make_match(pairing, link, hit);
	scope = find_living(pairing, hit->sample.time);
	if (scope) {
		pairing->by_answer[link->answer->number].stats.hits--;
		drop(pairing, scope);
	}
}

/* Makes the hit one of the task whose state changes. False if no scope begins or ends. */
static bool turn_to_subject(struct pairing *pairing, const struct link *link, struct hit *hit)
{
	u64 tid, state;

	if (!value_number(&link->subject, hit, &tid) || !tid)
		return false;
	if (hit->sample.tid != (int32_t)tid) {
		const struct task_state *task = hit_task(hit, tid);

		hit->sample.tid = tid;
		hit->sample.pid = task ? task->pid : (int32_t)tid;
	}
	if (link->side == CPT_END || link->answer->task_state == STATE_ONCPU ||
	    !link->prev_state.op || !value_number(&link->prev_state, hit, &state))
		return true;
	if (link->answer->task_state == STATE_OFFCPU)
		return !(state & DEAD_STATES);
	cancel_wakeup(pairing, link, hit);
	return !(state & SLEEPING_STATES);
}

static void note_switch(struct pairing *pairing, const struct hit *hit)
{
	const struct switch_fields *fields = &pairing->switch_fields[hit->input->index];
	u64 key[] = { hit->input->boot, 0 }, state;

	++*switches_of(pairing, hit);
	if (fields->prev_pid.op && fields->prev_state.op &&
	    value_number(&fields->prev_state, hit, &state) && state & DEAD_STATES &&
	    value_number(&fields->prev_pid, hit, &key[1]))
		*(uint64_t *)row_table_get(&pairing->deaths, key, ARRAY_SIZE(key)) =
			hit->sample.time;
}

static void take_hit(void *context, const struct hit *sampled, unsigned int worker)
{
	struct pairing *pairing = context;
	const struct link *link;

	for (link = report_query_links(pairing->query, sampled); link; link = link->next) {
		struct hit hit = *sampled;

		if (!link_needs_order(link) ||
		    (link->origin.subject_tid && !turn_to_subject(pairing, link, &hit)))
			continue;
		if (!link->origin.in_scope)
			log_hit(pairing, link, &hit);
		else if (link->side == CPT_BEGIN)
			begin_scope(pairing, link, &hit);
		else
			end_scope(pairing, link, &hit);
	}
	if (pairing->counts_switches && is_switch(sampled))
		note_switch(pairing, sampled);
}

static bool wants_hit(void *context, const struct hit *hit)
{
	const struct pairing *pairing = context;

	for (const struct link *link = report_query_links(pairing->query, hit); link;
	     link = link->next) {
		if (link_needs_order(link))
			return true;
	}
	return pairing->counts_switches && is_switch(hit);
}

static void settle(struct pairing *pairing, struct open_scope *scope)
{
	const struct hit *begin = scope->begin;
	uint64_t until = pairing->query->inputs->until, last = begin->input->last_time;
	struct snap_event *event = scope->link->answer->event;
	uint64_t age = (until < last ? until : last) - begin->sample.time;

	if (has_died(pairing, scope, until, true)) {
		lose(pairing, scope, "abandoned");
		return;
	}
	event->open++;
	if (age > event->oldest_open_ns)
		event->oldest_open_ns = age;
	drop(pairing, scope);
}

/* As in the module, the first place that names a task at either end does so at both. */
static void find_task_place(struct pairing *pairing, const struct link *link)
{
	size_t *place = &pairing->task_places[link->answer->number];

	for (size_t i = 0; i < answer_request(link->answer)->nr_match && i < *place; i++) {
		if (link_type(link, SLOT_MATCH + i)->names_task)
			*place = i;
	}
}

static void study_event(struct pairing *pairing, const struct input *input, size_t index)
{
	struct switch_fields *fields = &pairing->switch_fields[input->index];
	const struct report_query *query = pairing->query;
	struct origin origin = { .input = input, .event = &input_events(input)->list[index] };

	for (const struct link *link = query->by_input[input->index].links[index]; link;
	     link = link->next)
		find_task_place(pairing, link);
	if (strcmp(origin.event->name, SWITCH))
		return;
	origin.format = tracepoints_format(&query->tracepoints, query->inputs, input, index);
	fields->prev_pid = origin_number(&origin, "prev_pid");
	fields->prev_state = origin_number(&origin, "prev_state");
}

static void study_inputs(struct pairing *pairing, const struct inputs *inputs)
{
	pairing->switch_fields = xcalloc(inputs->count, sizeof(*pairing->switch_fields));
	for (size_t i = 0; i < inputs->count; i++) {
		for (size_t j = 0; j < input_events(&inputs->list[i])->count; j++)
			study_event(pairing, &inputs->list[i], j);
	}
}

void report_query_follow_time(const struct report_query *query, struct report_log *log,
			      bool shows_progress)
{
	struct pairing *pairing = xcalloc(1, sizeof(*pairing));
	struct hit_cache *cache = hit_cache_new(query->inputs);

	pairing->query = query;
	pairing->log = log;
	pairing->by_answer = xcalloc(query->nr_answers, sizeof(*pairing->by_answer));
	pairing->task_places = xcalloc(query->nr_answers, sizeof(*pairing->task_places));
	row_table_init(&pairing->switches, sizeof(uint64_t));
	row_table_init(&pairing->deaths, sizeof(uint64_t));
	for (size_t i = 0; i < query->nr_answers; i++) {
		const struct answer *answer = query->answers[i];

		worker_stats_init(&pairing->by_answer[i], answer);
		pairing->task_places[i] = NO_PLACE;
		pairing->counts_switches |= answer->event->scope && !answer->task_state;
	}
	study_inputs(pairing, query->inputs);
	scan_in_order(&(struct scan){
		query->inputs, pairing, take_hit, wants_hit,
		.gives_up = log ? &log->has_failed : NULL, .is_silent = !shows_progress,
	}, cache);

	/* Dropping a scope moves others within the table, perhaps to a slot already passed. */
	for (size_t i = 0; pairing->open.nr_items; i = (i + 1) % pairing->open.nr_slots) {
		while (pairing->open.slots[i].item)
			settle(pairing, pairing->open.slots[i].item);
	}
	for (size_t i = 0; i < query->nr_answers; i++)
		worker_stats_close(&pairing->by_answer[i], query->answers[i]);
	row_table_clear(&pairing->switches);
	row_table_clear(&pairing->deaths);
	hit_cache_free(cache);
	free(pairing->switch_fields);
	free(pairing->task_places);
	hash_index_clear(&pairing->open, NULL);
	free(pairing->by_answer);
	free(pairing);
}
