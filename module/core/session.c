// SPDX-License-Identifier: GPL-2.0
/* The commands of a session. */
#include <linux/kref.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "../lib/compat.h"
#include "../lib/cpus.h"
#include "../lib/memory.h"
#include "addition.h"
#include "event_list.h"
#include "event_read.h"
#include "session.h"

/*
 * A "dump reset" whose text has been handed out, but whose numbers are still in
 * the session. The client and the session each own a reference.
 *
 * Whoever exchanges @snapshot for NULL decides the outcome, and frees it. The
 * session commits before it resets or removes any event, so no number is dumped
 * twice, and @events are alive for as long as @snapshot is set.
 */
struct cpt_held_reset {
	struct kref ref;
	struct cpt_session *session;
	struct cpt_snapshot *snapshot;
	bool whole;			/* the dump had no glob */
	struct cpt_event *events[];	/* one for each result of @snapshot */
};

struct cpt_session {
	/* Covers all below, and the events. Only a client's lock is taken before it. */
	struct mutex lock;
	struct cpt_event_list event_list;
	bool starts_events;		/* as they are added */
	bool running;			/* that, or some event was started by name */
	struct cpt_stopwatch time;
	struct cpt_held_reset *held;	/* the latest, or NULL */
	struct cpt_log *log;		/* constant */
	struct cpt_teardown closing;
};

static void update_running(struct cpt_session *session)
{
	bool running = session->starts_events;
	const struct cpt_event *event;

	list_for_each_entry(event, &session->event_list.events, node)
		running |= event->running;
	if (running != session->running)
		cpt_stopwatch_toggle(&session->time, ktime_get_ns());
	session->running = running;
}

static u64 elapsed_ns(const struct cpt_session *session)
{
	return cpt_stopwatch_read(&session->time, session->running, ktime_get_ns());
}

static void free_held(struct kref *ref)
{
	kvfree(container_of(ref, struct cpt_held_reset, ref));
}

bool cpt_held_reset_rollback(struct cpt_held_reset *held)
{
	struct cpt_snapshot *snapshot = xchg(&held->snapshot, NULL);
	bool in_time = snapshot;

	cpt_snapshot_free(snapshot);
	kref_put(&held->ref, free_held);
	return in_time;
}

/* Unless it was rolled back, take the numbers of the held reset off the session. */
static void commit_held(struct cpt_session *session)
{
	struct cpt_held_reset *held = session->held;
	struct cpt_snapshot *snapshot = held ? xchg(&held->snapshot, NULL) : NULL;

	if (snapshot) {
		struct cpt_event **event = held->events;
		const struct cpt_result *result;

		list_for_each_entry(result, &snapshot->results, node)
			cpt_event_subtract(*event++, result);
		while (event > held->events)
			cpt_event_commit_reset(*--event, true);
		if (held->whole)
			cpt_stopwatch_subtract(&session->time, session->running,
					       snapshot->elapsed_ns);
		cpt_snapshot_free(snapshot);
	}
	if (held)
		kref_put(&held->ref, free_held);
	session->held = NULL;
}

int cpt_held_reset_commit(struct cpt_held_reset *held)
{
	struct cpt_session *session = held->session;
	int err = mutex_lock_killable(&session->lock);

	if (!err) {
		if (session->held == held)
			commit_held(session);
		mutex_unlock(&session->lock);
	}
	/* A caller that was killed leaves the reset held, and the next one commits it. */
	kref_put(&held->ref, free_held);
	return err;
}

/* Without a @name, the receipt is about the session. */
static int put_receipt(const struct cpt_receipts *receipts, const char *word, const char *name)
{
	cpt_putf(receipts->out, "%s %u%s%s\n", word, receipts->line, name ? " " : "", name ?: "");
	return receipts->out->failed ? -ENOMEM : 0;
}

static void finish_closing(struct work_struct *work)
{
	struct cpt_session *session = container_of(work, struct cpt_session, closing.work);

	if (session->held)
		cpt_held_reset_rollback(session->held);
	cpt_events_leave(&session->event_list.events);
	cpt_events_destroy(&session->event_list.events);
	cpt_log_close(session->log);
	cpt_teardown_done(&session->closing);
	kvfree(session);
}

/* Gives a running session without events, or NULL. */
struct cpt_session *cpt_session_new(void)
{
	struct cpt_session *session = kvzalloc(sizeof(*session), CPT_GFP_READER);

	if (session)
		session->log = cpt_log_new();
	if (!session || !session->log) {
		kvfree(session);
		return NULL;
	}
	mutex_init(&session->lock);
	cpt_event_list_init(&session->event_list);
	session->starts_events = true;
	update_running(session);
	return session;
}

/* Returns at once. Nothing may use the session any more. */
void cpt_session_close(struct cpt_session *session)
{
	if (session)
		cpt_teardown_queue(&session->closing, finish_closing);
}

/* It lasts as long as the session. */
struct cpt_log *cpt_session_log(const struct cpt_session *session)
{
	return session->log;
}

static int put_added(struct cpt_session *session, const struct list_head *last,
		     const struct cpt_strbuf *skipped, const struct cpt_receipts *receipts)
{
	size_t len_before = receipts->out->len;
	int err = 0;

	for (struct list_head *node = last->next; !err && node != &session->event_list.events;
	     node = node->next)
		err = put_receipt(receipts, "added",
				  list_entry(node, struct cpt_event, node)->name);
	for (size_t at = 0; !err && at < skipped->len; at += strlen(skipped->text + at) + 1)
		err = put_receipt(receipts, "skipped", skipped->text + at);
	if (err)
		cpt_strbuf_cut(receipts->out, len_before);
	return err;
}

static int check_addition(const struct cpt_session *session, const struct cpt_addition *addition,
			  struct cpt_error *error)
{
	return cpt_event_list_check(&session->event_list, addition->request, addition->count,
				    addition->is_set, error);
}

/* Names and starts the events. After a failure the addition has them again, and they have left. */
static int take_events(struct cpt_session *session, struct cpt_addition *addition,
		       const struct cpt_receipts *receipts, struct cpt_error *error)
{
	struct list_head *events = &session->event_list.events, *last = events->prev;
	int err = check_addition(session, addition, error);

	while (!err && !list_empty(&addition->events)) {
		err = cpt_event_list_add(&session->event_list,
					 list_first_entry(&addition->events, struct cpt_event,
							  node),
					 addition->request->name);
		cond_resched();
	}
	if (!err && receipts)
		err = put_added(session, last, &addition->skipped, receipts);
	while (err && !list_is_last(last, events))
		cpt_event_list_remove(&session->event_list,
				      list_entry(last->next, struct cpt_event, node),
				      &addition->events);
	if (err == -ENOMEM)
		cpt_explain_memory(addition, error);
	if (err)
		cpt_events_leave(&addition->events);
	for (struct list_head *node = last->next; node != events; node = node->next) {
		cpt_event_run(list_entry(node, struct cpt_event, node), session->starts_events);
		cond_resched();
	}
	return err;
}

static int make_events(struct cpt_session *session, struct cpt_addition *addition,
		       struct cpt_set *latest, struct cpt_error *error)
{
	int err = cpt_addition_make(addition, session->log, latest, error);

	/* What was removed or closed a moment ago may still hold its memory. */
	if (err == -ENOMEM)
		err = cpt_wait_for_teardown() ?:
		      cpt_addition_make(addition, session->log, latest, error);
	if (err == -ENOMEM)
		cpt_wait_for_teardown();
	return err;
}

/* Needs the lock, but lets go of it while a glob is attached. A single event may join a set. */
static int add_locked(struct cpt_session *session, struct cpt_addition *addition,
		      const struct cpt_receipts *receipts, struct cpt_error *error)
{
	struct cpt_span set = addition->request->set;
	int err = check_addition(session, addition, error);

	if (err)
		return err;
	addition->finder.event_list = &session->event_list;
	if (addition->count == 1) {
		err = make_events(session, addition,
				  set.text ? cpt_event_list_set(&session->event_list, set) : NULL,
				  error);
	} else {
		addition->finder.lock = &session->lock;
		mutex_unlock(&session->lock);
		err = make_events(session, addition, NULL, error);
		mutex_lock(&session->lock);
	}
	return err ?: take_events(session, addition, receipts, error);
}

int cpt_session_add(struct cpt_session *session, const struct cpt_request *request,
		    const struct cpt_receipts *receipts, struct cpt_error *error)
{
	struct cpt_addition *addition = cpt_addition_new(request, error);
	int err;

	if (IS_ERR(addition))
		return PTR_ERR(addition);
	err = mutex_lock_killable(&session->lock);
	if (!err) {
		err = add_locked(session, addition, receipts, error);
		mutex_unlock(&session->lock);
	}
	cpt_addition_free(addition);
	return err;
}

/* Take the lock and choose events, or fail with neither. */
static int lock_and_choose(struct cpt_session *session, struct cpt_span glob,
			   struct cpt_error *error)
{
	int err = mutex_lock_killable(&session->lock);

	if (err)
		return err;
	err = cpt_event_list_choose(&session->event_list, glob, error);
	if (err)
		mutex_unlock(&session->lock);
	return err;
}

int cpt_session_remove(struct cpt_session *session, struct cpt_span glob, struct cpt_error *error)
{
	int err = lock_and_choose(session, glob, error);
	struct cpt_event *event;
	LIST_HEAD(doomed);

	if (err)
		return err;
	commit_held(session);
	list_for_each_entry(event, &session->event_list.chosen, chosen_node)
		cpt_event_list_remove(&session->event_list, event, &doomed);
	cpt_events_leave(&doomed);
	update_running(session);
	mutex_unlock(&session->lock);
	cpt_events_destroy(&doomed);
	return 0;
}

static const char *state_word(bool running)
{
	return running ? "was_running" : "was_stopped";
}

/* The session comes last, so that the receipts in reverse order restore all states. */
static int put_states(const struct cpt_session *session, bool whole,
		      const struct cpt_receipts *receipts)
{
	size_t len_before = receipts->out->len;
	const struct cpt_event *event;
	int err = 0;

	list_for_each_entry(event, &session->event_list.chosen, chosen_node)
		err = err ?: put_receipt(receipts, state_word(event->running), event->name);
	if (!err && whole)
		err = put_receipt(receipts, state_word(session->starts_events), NULL);
	if (err)
		cpt_strbuf_cut(receipts->out, len_before);
	return err;
}

int cpt_session_run(struct cpt_session *session, struct cpt_span glob, bool run,
		    const struct cpt_receipts *receipts, struct cpt_error *error)
{
	int err = lock_and_choose(session, glob, error);
	struct cpt_event *event;
	bool must_wait = false;

	if (err)
		return err;
	err = receipts ? put_states(session, !glob.text, receipts) : 0;
	if (err)
		goto unlock;
	if (!glob.text)
		session->starts_events = run;
	if (run)
		update_running(session);
	list_for_each_entry(event, &session->event_list.chosen, chosen_node) {
		must_wait |= cpt_event_run(event, run);
		cond_resched();
	}
	update_running(session);
	if (must_wait)
		cpt_synchronize_hits();
unlock:
	mutex_unlock(&session->lock);
	return err;
}

/* What an earlier swap has left is kept if it is to be read, or is other events' too. */
static int prepare_reset(struct cpt_session *session, bool will_read, bool whole)
{
	struct cpt_event *event;
	int err = 0;

	list_for_each_entry(event, &session->event_list.chosen, chosen_node)
		err = err ?: cpt_event_prepare_reset(event, will_read || (event->set && !whole));
	return err;
}

/* Says whether a grace period has to follow. */
static bool swap_chosen(struct cpt_session *session)
{
	struct cpt_event *event;
	bool must_wait = false;

	list_for_each_entry(event, &session->event_list.chosen, chosen_node)
		must_wait |= cpt_event_swap(event);
	return must_wait;
}

int cpt_session_reset(struct cpt_session *session, struct cpt_span glob, struct cpt_error *error)
{
	int err = lock_and_choose(session, glob, error);
	struct cpt_event *event;

	if (err)
		return err;
	commit_held(session);
	err = prepare_reset(session, false, !glob.text || cpt_span_is(glob, "*"));
	if (err)
		goto unlock;
	if (!glob.text)
		cpt_stopwatch_subtract(&session->time, session->running, elapsed_ns(session));
	list_for_each_entry(event, &session->event_list.chosen, chosen_node)
		cpt_event_subtract(event, NULL);
	if (swap_chosen(session))
		cpt_synchronize_hits();
	list_for_each_entry(event, &session->event_list.chosen, chosen_node)
		cpt_event_commit_reset(event, false);
unlock:
	mutex_unlock(&session->lock);
	return err;
}

static int check_counter(const struct cpt_session *session, struct cpt_span counter,
			 struct cpt_error *error)
{
	bool known = !counter.text || cpt_span_is(counter, "time_ns");
	const struct cpt_event *event;

	for (int i = 0; i < CPT_NR_COUNTERS; i++)
		known = known || cpt_span_is(counter, cpt_counter_name(i));
	list_for_each_entry(event, &session->event_list.chosen, chosen_node)
		known = known || cpt_event_measures(event, counter);
	if (!known)
		return cpt_refuse(error, -EINVAL, counter.text,
				  "unknown counter '%.*s': name one of counters=, time_ns, or a value that these events sum",
				  CPT_QUOTE(counter));
	return 0;
}

/* What is not in buffers is read right at the swap, so that all of an interval ends together. */
static int take_snapshot(struct cpt_session *session, const struct cpt_query *query,
			 struct cpt_snapshot *snapshot)
{
	struct cpt_event *event, *next;
	bool must_wait;
	int err = query->reset ? prepare_reset(session, true, false) : 0;

	must_wait = !err && query->reset && swap_chosen(session);
	snapshot->running = session->running;
	list_for_each_entry_safe(event, next, &session->event_list.chosen, chosen_node) {
		if (query->open && !event->is_scope)
			list_del(&event->chosen_node);
		else if (!err)
			err = cpt_event_read_totals(event, snapshot);
		cond_resched();
	}
	snapshot->elapsed_ns = elapsed_ns(session);
	if (must_wait)
		cpt_synchronize_hits();

	list_for_each_entry(event, &session->event_list.chosen, chosen_node)
		err = err ?: cpt_event_read_buffers(event, snapshot, query);
	cpumask_copy(&snapshot->cpus, &cpt_seen_cpus);
	return err;
}

static int print_snapshot(struct cpt_session *session, const struct cpt_query *query,
			  struct cpt_snapshot *snapshot, cpt_printer print, struct cpt_strbuf *out)
{
	size_t len_before = out->len;
	int err = take_snapshot(session, query, snapshot);

	if (!err)
		print(out, snapshot);
	if (out->failed) {
		cpt_strbuf_cut(out, len_before);
		err = -ENOMEM;
	}
	return err;
}

/* On success the reset is session->held, which has taken over *@snapshot. */
static int print_and_hold(struct cpt_session *session, const struct cpt_query *query,
			  struct cpt_snapshot **snapshot, cpt_printer print, struct cpt_strbuf *out)
{
	struct cpt_held_reset *held = kvzalloc(struct_size(held, events, session->event_list.count),
					       CPT_GFP_READER);
	unsigned int count = 0;
	struct cpt_event *event;
	int err;

	if (!held)
		return -ENOMEM;
	commit_held(session);
	err = print_snapshot(session, query, *snapshot, print, out);
	if (err) {
		kvfree(held);
		return err;
	}
	kref_init(&held->ref);
	held->session = session;
	held->whole = !query->glob.text;
	list_for_each_entry(event, &session->event_list.chosen, chosen_node)
		held->events[count++] = event;
	held->snapshot = *snapshot;
	*snapshot = NULL;
	session->held = held;
	return 0;
}

/* With a NULL @held, a reset is committed at once. */
int cpt_session_dump_held(struct cpt_session *session, const struct cpt_query *query,
			  cpt_printer print, struct cpt_strbuf *out, struct cpt_held_reset **held,
			  struct cpt_error *error)
{
	struct cpt_snapshot *snapshot = cpt_snapshot_new();
	int err = snapshot ? lock_and_choose(session, query->glob, error) : -ENOMEM;

	if (err)
		goto free;
	err = check_counter(session, query->counter, error);
	if (!err)
		err = query->reset ? print_and_hold(session, query, &snapshot, print, out) :
				     print_snapshot(session, query, snapshot, print, out);
	if (!err && query->reset && held) {
		kref_get(&session->held->ref);
		*held = session->held;
	} else if (!err && query->reset) {
		commit_held(session);
	}
	mutex_unlock(&session->lock);
free:
	cpt_snapshot_free(snapshot);
	return err;
}

/* Add a snapshot to @out. A reset takes effect only once all of it is there. */
int cpt_session_dump(struct cpt_session *session, const struct cpt_query *query, cpt_printer print,
		     struct cpt_strbuf *out, struct cpt_error *error)
{
	return cpt_session_dump_held(session, query, print, out, NULL, error);
}

static void put_word(struct cpt_strbuf *out, const char *before, const char *word)
{
	const char *quote = strpbrk(word, " \t#") ? "\"" : "";

	cpt_putf(out, "%s%s%s%s", before, quote, word, quote);
}

/* Whether @first is the first event of a glob's set, which still has them all. */
static bool starts_whole_set(const struct cpt_session *session, const struct cpt_event *first)
{
	const struct cpt_event *event = first;
	unsigned int count = 0;

	if (!first->set || !first->set->source ||
	    (!list_is_first(&first->node, &session->event_list.events) &&
	     list_prev_entry(first, node)->set == first->set))
		return false;
	list_for_each_entry_from(event, &session->event_list.events, node) {
		if (event->set != first->set)
			break;
		count++;
	}
	return count == first->set->size;
}

/* With @whole_set, the line is that of all events in its set. */
static void put_addition(struct cpt_strbuf *out, const struct cpt_event *event, bool whole_set)
{
	put_word(out, event->is_log ? "log " : event->is_scope ? "scope " : "count ",
		 whole_set ? event->set->source : event->label);
	if (!whole_set && !event->has_own_name && strcmp(event->name, event->label))
		put_word(out, " name=", event->name);
	if (!whole_set && event->set && !event->has_own_set)
		put_word(out, " set=", event->set->name);
	cpt_putf(out, "%s\n", event->options);
}

/* Add to @out the commands that would make this session again. */
int cpt_session_script(struct cpt_session *session, struct cpt_strbuf *out)
{
	const struct cpt_set *whole_set = NULL;
	const struct cpt_event *event;
	int err = mutex_lock_killable(&session->lock);

	if (err)
		return err;
	if (!session->starts_events)
		cpt_puts(out, "stop\n");
	list_for_each_entry(event, &session->event_list.events, node) {
		if (starts_whole_set(session, event)) {
			whole_set = event->set;
			put_addition(out, event, true);
		} else if (!event->set || event->set != whole_set) {
			put_addition(out, event, false);
		}
		if (event->running != session->starts_events) {
			put_word(out, event->running ? "start " : "stop ", event->name);
			cpt_puts(out, "\n");
		}
		cond_resched();
	}
	mutex_unlock(&session->lock);
	return out->failed ? -ENOMEM : 0;
}
