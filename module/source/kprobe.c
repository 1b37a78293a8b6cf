// SPDX-License-Identifier: GPL-2.0
/*
 * Probes on the kernel's functions. One name may stand for several. Each gets a kprobe, by
 * which the kernel checks the place. Where only entries are wanted and ftrace can give them,
 * that kprobe is never enabled. In a set, a function that ftrace knows gets none at all.
 */
#include "../lib/call_in_worker.h"
#include "../lib/memory.h"
#include "function.h"
#include "function_set.h"
#include "kprobe_hazards.h"
#include "kprobe_site.h"
#include "tracefs.h"

#ifdef CONFIG_KRETPROBES

#define NAMESAKES_MAX 512

/* Without an fprobe, each function of a set has a pool of its own. They divide this among them. */
#define SET_CALLS	262144
#define SET_CALLS_MIN	32

struct traced_site {
	struct cpt_ftrace_site ftrace;
	struct traced_site *next;
};

/* Constant between attach and release, but for growth, which adds kprobes at the front. */
struct probe {
	struct cpt_source source;
	struct cpt_kprobe *kprobes;
	struct traced_site *traced;
	bool is_in_set;
	bool shows_sets_misses;		/* those of its fprobe, which belong to no function */
};

/* The state of one attach. */
struct attempt {
	struct probe *probe;
	const struct cpt_source_desc *desc;	/* whose variant is the offset */
	struct cpt_error *error;
	struct cpt_kprobe_place place;
	unsigned int nr_probed, nr_refused;
	const struct cpt_symbol *left_out;	/* one of those that are not the same function */
};

static struct probe *probe_of(const struct cpt_source *source)
{
	return container_of(source, struct probe, source);
}

static int add_traced(struct attempt *attempt, unsigned long ip, struct cpt_fprobe *fprobe,
		      struct list_head *batch)
{
	struct traced_site *site = cpt_alloc(sizeof(*site));
	int err;

	if (!site)
		return -ENOMEM;
	site->ftrace.ip = ip;
	site->ftrace.entries = attempt->place.entries;
	site->ftrace.returns = attempt->place.returns;
	site->ftrace.fprobe = fprobe;
	err = cpt_ftrace_add(&site->ftrace);
	if (err) {
		cpt_free(site);
		return err;
	}
	if (fprobe)
		cpt_fprobe_hold(fprobe);
	else
		list_add_tail(&site->ftrace.batch, batch);
	site->next = attempt->probe->traced;
	attempt->probe->traced = site;
	return 0;
}

/* Gives the entries at @kprobe through ftrace. -ENOENT means that the kprobe has to. */
static int trace_instead(struct attempt *attempt, const struct kprobe *kprobe)
{
	unsigned long address = (unsigned long)kprobe->addr, ip = 0;
	LIST_HEAD(batch);

	if (kprobe->flags & KPROBE_FLAG_FTRACE)
		ip = address;
	else if (!IS_ENABLED(CONFIG_X86) && !kprobe->offset)
		ip = cpt_ftrace_call_of(address);
	if (attempt->place.returns || !ip || cpt_ftrace_check(&ip, 1) || !ip ||
	    add_traced(attempt, ip, NULL, &batch))
		return -ENOENT;
	return cpt_ftrace_arm(&batch);
}

/* For a worker. */
static int add_kprobe(void *data)
{
	struct attempt *attempt = data;
	struct cpt_kprobe *kprobe = cpt_kprobe_add(&attempt->place, attempt->error);
	int err;

	if (IS_ERR(kprobe))
		return PTR_ERR(kprobe);
	err = trace_instead(attempt, &kprobe->kernel.kp);
	if (err == -ENOENT)
		err = cpt_kprobe_enable(kprobe, attempt->desc->name, attempt->error);
	if (err) {
		cpt_kprobe_disable(kprobe);
		cpt_kprobes_remove(kprobe);
		return err;
	}
	kprobe->next = attempt->probe->kprobes;
	attempt->probe->kprobes = kprobe;
	return 0;
}

/* -EEXIST means that the function needs a kprobe. */
static int add_to_set(struct attempt *attempt, struct cpt_function_set *set,
		      const struct cpt_symbol *symbol)
{
	const struct cpt_request *request = attempt->desc->request;
	bool with_returns = attempt->place.returns;
	const char *hazard = with_returns ? cpt_return_hazard(symbol->name) : NULL;
	int err;

	if (!symbol->call || (with_returns && !CPT_HAVE_FPROBE))
		return -EEXIST;
	if (hazard)
		return cpt_refuse(attempt->error, -EINVAL, NULL, "it cannot be probed safely: %s",
				  hazard);
	if (with_returns && !set->fprobe) {
		set->fprobe = cpt_fprobe_new(max_t(u64, request->max_open, CPT_OPEN_MATCH_DEFAULT));
		if (!set->fprobe)
			return -ENOMEM;
		attempt->probe->shows_sets_misses = true;
	}
	err = add_traced(attempt, symbol->call, set->fprobe, &set->sites);
	if (err == -EBUSY)
		cpt_error_set(attempt->error, NULL, CPT_FTRACE_IS_OFF, attempt->desc->name);
	return err;
}

/* Without a @symbol, the kernel looks the name up. */
static int add_site(struct attempt *attempt, const struct cpt_symbol *symbol)
{
	struct cpt_function_set *set = attempt->desc->set;
	int err = set ? add_to_set(attempt, set, symbol) : -EEXIST;

	attempt->place.address = symbol ? symbol->address : 0;
	if (err == -EEXIST && set && set->is_vast)
		return cpt_refuse(attempt->error, -EINVAL, NULL,
				  "it needs a kprobe, and a set of over %d functions takes none",
				  CPT_EVENTS_MAX);
	if (err == -EEXIST)
		err = cpt_call_in_worker(add_kprobe, attempt);
	attempt->nr_probed += !err;
	return err;
}

static bool uses_values(const struct cpt_source_desc *desc)
{
	return desc->caps.args_used || desc->caps.retval_used;
}

/* An offset is right for only one function, and $argN or $retval for no altered copy. */
static bool is_wanted(const struct attempt *attempt, const struct cpt_symbol *function)
{
	const struct cpt_source_desc *desc = attempt->desc;
	bool is_itself = !strcmp(function->name, strchr(desc->name, ':') ?
						 strchr(desc->name, ':') + 1 : desc->name);

	if (desc->variant)
		return is_itself && !attempt->nr_probed;
	return is_itself || !cpt_clone_why_left_out(function->kind, uses_values(desc));
}

static const char *why_left_out(const struct attempt *attempt)
{
	if (attempt->desc->variant)
		return "the offset is for one function";
	return cpt_clone_why_left_out(attempt->left_out->kind, true);
}

/* Notes what the name stands for, unless that is just one function. */
static int write_note(const struct attempt *attempt)
{
	struct cpt_strbuf note = {};

	if (attempt->nr_probed > 1)
		cpt_putf(&note, "; %u functions or copies have this name, and are counted together",
			 attempt->nr_probed);
	if (attempt->nr_refused)
		cpt_putf(&note, "; %u more of this name cannot be probed", attempt->nr_refused);
	if (attempt->left_out)
		cpt_putf(&note, "; calls of %s are left out: %s",
			 attempt->left_out->name, why_left_out(attempt));
	if (!note.len && !note.failed)
		return 0;
	if (!note.failed)
		attempt->probe->source.note = cpt_printf("%.*s", (int)note.len - 2, note.text + 2);
	cpt_strbuf_free(&note);
	return attempt->probe->source.note ? 0 : -ENOMEM;
}

static int add_namesakes(struct attempt *attempt, const struct cpt_symbols *found)
{
	const char *name = attempt->desc->name;
	int err = 0;

	if (found->count > NAMESAKES_MAX)
		return cpt_refuse(attempt->error, -E2BIG, NULL,
				  "over %d functions are called '%s'; write MODULE:%s, or try a caller",
				  NAMESAKES_MAX, name, name);
	for (unsigned int i = 0; i < found->count; i++) {
		if (!is_wanted(attempt, &found->items[i])) {
			attempt->left_out = &found->items[i];
			continue;
		}
		err = add_site(attempt, &found->items[i]);
		if (err && err != -EINVAL && err != -EILSEQ)
			return err;
		attempt->nr_refused += !!err;
	}
	if (attempt->nr_probed)
		return write_note(attempt);
	/* The kernel knows names that the search does not, such as those of init code. */
	err = err ?: attempt->desc->set ? -ENOENT : add_site(attempt, NULL);
	if (err == -ENOENT && attempt->left_out)
		return cpt_refuse(attempt->error, -EINVAL, NULL,
				  "the kernel has '%s' only as %s, and %s; name that symbol to probe it as it is",
				  name, attempt->left_out->name, why_left_out(attempt));
	return err;
}

static int disable_kprobes(void *list)
{
	for (struct cpt_kprobe *kprobe = list; kprobe; kprobe = kprobe->next)
		cpt_kprobe_disable(kprobe);
	return 0;
}

static void release_probe(struct cpt_source *source)
{
	struct cpt_kprobe *list = probe_of(source)->kprobes;

	for (const struct cpt_kprobe *kprobe = list; kprobe; kprobe = kprobe->next) {
		if (kprobe->is_enabled) {
			cpt_call_in_worker(disable_kprobes, list);
			break;
		}
	}
}

/* For a worker. */
static int remove_probes(void *sources)
{
	const struct cpt_ftrace_site *removed;
	struct cpt_kprobe *kprobes = NULL;
	const struct cpt_source *source;
	bool holds_ftrace = false;
	LIST_HEAD(sites);

	list_for_each_entry(source, (struct list_head *)sources, batch) {
		struct cpt_kprobe **end = &probe_of(source)->kprobes;

		while (*end)
			end = &(*end)->next;
		*end = kprobes;
		kprobes = probe_of(source)->kprobes;
		for (struct traced_site *site = probe_of(source)->traced; site; site = site->next) {
			list_add(&site->ftrace.batch, &sites);
			/* An fprobe outlives its sites, and needs ftrace on until it has gone. */
			if (site->ftrace.fprobe && !holds_ftrace)
				holds_ftrace = !cpt_ftrace_hold();
		}
	}
	cpt_kprobes_remove(kprobes);
	cpt_ftrace_remove(&sites);
	list_for_each_entry(removed, &sites, batch)
		cpt_fprobe_put(removed->fprobe);
	if (holds_ftrace)
		cpt_ftrace_release();
	return 0;
}

static void release_probes(struct list_head *sources)
{
	cpt_call_in_worker(remove_probes, sources);
}

static void free_probe(struct cpt_source *source)
{
	struct probe *probe = probe_of(source);

	while (probe->traced) {
		struct traced_site *site = probe->traced;

		probe->traced = site->next;
		cpt_free(site);
	}
}

/* Runs in a worker. The kprobes of a set stay as they are: it is not known which need more. */
static int reserve_calls(struct cpt_fanout *fanout, unsigned int calls)
{
	struct probe *probe = container_of(fanout, struct probe, source.fanout);

	if (probe->traced)
		return cpt_fprobe_reserve(probe->traced->ftrace.fprobe, calls);
	for (struct cpt_kprobe *old = probe->kprobes; old && !probe->is_in_set; old = old->next) {
		struct cpt_kprobe *new;

		if (old->is_retired || old->kernel.maxactive >= calls)
			continue;
		new = cpt_kprobe_enlarge(old, calls);
		if (IS_ERR(new))
			return PTR_ERR(new);
		new->next = probe->kprobes;
		/* Pairs with first_kprobe(). */
		smp_store_release(&probe->kprobes, new);
	}
	return 0;
}

static const struct cpt_kprobe *first_kprobe(const struct probe *probe)
{
	/* Pairs with reserve_calls(). */
	return smp_load_acquire(&probe->kprobes);
}

/* Alone it is never few, since a dead task's calls come back only after a grace period. */
static unsigned int calls_for(const struct cpt_source_desc *desc)
{
	unsigned int least = CPT_OPEN_DEFAULT;

	if (desc->set)
		least = clamp_t(unsigned int, SET_CALLS / desc->set->count, SET_CALLS_MIN, least);
	return max_t(u64, least, desc->is_whole_scope ? desc->request->max_open : 0);
}

static int add_sites(struct attempt *attempt)
{
	struct cpt_function_set *set = attempt->desc->set;
	struct cpt_symbols found = {};
	int err;

	if (set) {
		err = add_namesakes(attempt, &set->namesakes);
		set->was_refused = !attempt->nr_probed &&
				   (err == -EINVAL || err == -EILSEQ || err == -E2BIG);
		return err;
	}
	err = cpt_symbols_find(&found, cpt_span_of(attempt->desc->name)) ?:
	      add_namesakes(attempt, &found);
	cpt_symbols_put(&found);
	return err;
}

static int attach_probe(struct cpt_source *source, const void *data, struct cpt_error *error)
{
	const struct cpt_source_desc *desc = data;
	enum cpt_function_part part = cpt_function_part(desc);
	struct attempt attempt = {
		probe_of(source), desc, error,
		{ .name = desc->name, .offset = desc->variant, .calls = calls_for(desc) },
	};
	LIST_HEAD(batch);
	int err;

	if (part != CPT_AT_RETURN)
		attempt.place.entries = &source->fanout;
	if (part != CPT_AT_ENTRY)
		attempt.place.returns = part == CPT_WHOLE_CALL ? source->second : &source->fanout;
	if (part == CPT_WHOLE_CALL)
		source->fanout.reserve = reserve_calls;
	attempt.probe->is_in_set = desc->set;
	err = add_sites(&attempt);
	if (err && (attempt.probe->kprobes || attempt.probe->traced)) {
		list_add(&source->batch, &batch);
		release_probe(source);
		release_probes(&batch);
	}
	return err;
}

/* Adds up the hits inside another handler, of a kprobe or of ftrace, and those at an empty pool. */
static u64 count_skipped(const struct cpt_source *source)
{
	const struct probe *probe = probe_of(source);
	u64 total = 0;

	for (const struct cpt_kprobe *kprobe = first_kprobe(probe); kprobe; kprobe = kprobe->next)
		total += cpt_kprobe_missed(kprobe);
	for (const struct traced_site *site = probe->traced; site; site = site->next)
		total += atomic64_read(&site->ftrace.missed);
	if (probe->shows_sets_misses && probe->traced)
		total += cpt_fprobe_missed(probe->traced->ftrace.fprobe);
	return total;
}

static const char *probe_failure(const struct cpt_source *source)
{
	const struct probe *probe = probe_of(source);
	const char *failure = NULL;

	for (const struct traced_site *site = probe->traced; site; site = site->next)
		if (cpt_ftrace_is_gone(&site->ftrace))
			return cpt_function_is_gone;
	for (const struct cpt_kprobe *kprobe = first_kprobe(probe); kprobe; kprobe = kprobe->next)
		failure = failure ?: cpt_kprobe_failure(kprobe);
	return failure;
}

#define PROBE_OPS(is_whole_call) {		\
	.size = sizeof(struct probe),		\
	.has_second_fanout = (is_whole_call),	\
	.attach = attach_probe,			\
	.release = release_probe,		\
	.release_batch = release_probes,	\
	.free = free_probe,			\
	.skipped = count_skipped,		\
	.failure = probe_failure,		\
}

static const struct cpt_source_ops probe_ops = PROBE_OPS(false), call_ops = PROBE_OPS(true);

/* A scope's source is not shared, since its pool of calls is sized for it. Nor is a set's. */
static struct cpt_source *get_probe(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	if (cpt_function_part(desc) == CPT_WHOLE_CALL)
		return cpt_source_get(&call_ops, desc, error, NULL);
	if (desc->set)
		return cpt_source_get(&probe_ops, desc, error, NULL);
	return cpt_source_get(&probe_ops, desc, error, "%d %d %s+%llu", cpt_function_part(desc),
			      uses_values(desc), desc->name, desc->variant);
}

#else

static struct cpt_source *get_probe(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	return ERR_PTR(cpt_refuse(error, -EOPNOTSUPP, NULL,
				  "probing the function '%s' needs a kernel with CONFIG_KPROBES and CONFIG_KRETPROBES",
				  desc->name));
}

#endif

static int find_function(struct cpt_source_desc *desc, struct cpt_error *error)
{
	if (cpt_is_glob(cpt_span_of(desc->name)))
		return cpt_refuse(error, -EINVAL, desc->at,
				  "each side of a pair takes one function; write its name in full");
	if (!desc->prefix && !desc->is_whole_scope &&
	    cpt_source_desc_set_label(desc, kasprintf(GFP_KERNEL, "kprobe:%s", desc->name)))
		return -ENOMEM;
	if (!cpt_function_take_offset(desc, '+') || desc->variant > INT_MAX)
		return cpt_refuse(error, -EINVAL, desc->at, "write %sFUNCTION, or FUNCTION+OFFSET",
				  desc->prefix ?: "kprobe:");
	/* On x86 the later arguments are read from the kernel's stack. */
	return cpt_function_describe(desc, CPT_MODE_KERNEL,
				     IS_ENABLED(CONFIG_X86) ? CPT_ARGS_MAX : 8, error);
}

/* A bare word that names no function may have been meant as any kind of source. */
static struct cpt_source *get_function(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	struct cpt_source *source = get_probe(desc, error);
	int err = desc->prefix || desc->is_whole_scope ? 0 : PTR_ERR_OR_ZERO(source);

	if (err == -ENOENT)
		cpt_error_set(error, NULL,
			      "unknown event '%s': it is no perf event or tracepoint, and no function that is not inlined",
			      desc->name);
	if (err == -ENOENT || err == -EOPNOTSUPP)
		cpt_suggest_event(cpt_span_of(desc->name), error);
	if (source == ERR_PTR(-ENOENT) && !desc->set && !strstr(error->reason, "did you mean"))
		cpt_suggest_function(cpt_span_of(desc->name), error);
	return source;
}

const struct cpt_source_kind cpt_kprobe_kind = {
	.prefixes = { "kprobe:", "kretprobe:" },
	.find = find_function,
	.find_end = cpt_function_find_end,
	.is_function = true,
	.get = get_function,
};
