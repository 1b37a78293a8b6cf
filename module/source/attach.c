// SPDX-License-Identifier: GPL-2.0
/* Attaching the sources that a command has described, each through its kind. */
#include "attach.h"

/* Where the command gives @option to a kind of source that does not take it, or NULL. */
static const char *misplaced(const struct cpt_source_desc *desc, enum cpt_option option)
{
	return desc->kind->options & BIT(option) ? NULL : desc->request->word[option].text;
}

static int check_options(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	const struct cpt_request *request = desc->request;
	const char *rate = misplaced(desc, CPT_OPT_HZ) ?: misplaced(desc, CPT_OPT_PERIOD);

	if (rate)
		return cpt_refuse(error, -EINVAL, rate,
				  "hz= and period= are for sampled events such as cpu-clock; %s counts every hit",
				  desc->label);
	if (request->tap != CPT_TAP_AUTO && misplaced(desc, CPT_OPT_TAP))
		return cpt_refuse(error, -EINVAL, request->word[CPT_OPT_TAP].text,
				  "tap= is for tracepoints, and %s is none", desc->label);
	if (misplaced(desc, CPT_OPT_WAIT))
		return cpt_refuse(error, -EINVAL, request->word[CPT_OPT_WAIT].text,
				  "wait is for tracepoints and anchors, and %s is neither",
				  desc->label);
	return 0;
}

/* The options from entries= to operands= have a part for each side, which must be in a program. */
static int check_function_options(const struct cpt_source_descs *descs, enum cpt_side side,
				  struct cpt_error *error)
{
	const struct cpt_source_desc *desc = &descs->sides[side];
	const struct cpt_request *request = desc->request;
	const char *at = request->returns[side].text ?: request->jumps[side].text ?:
			 request->entries[side].text;

	if (request->is_go[side])
		at = request->word[CPT_OPT_ABI].text;
	if (at && (!request->source[side].text || !(desc->kind->options & BIT(CPT_OPT_ENTRIES))))
		return cpt_refuse(error, -EINVAL, at,
				  "entries=, returns=, jumps= and abi= are for uprobe: and uretprobe:; in a pair, write BEGIN..END");
	at = request->semaphores[side].text ?: request->operands[side].text;
	if (at && (!request->source[side].text || !(desc->kind->options & BIT(CPT_OPT_ENTRIES))))
		return cpt_refuse(error, -EINVAL, at,
				  "semaphores= and operands= are for usdt: and uprobe:; in a pair, write BEGIN..END");
	return 0;
}

/* Whether one hit can end a scope and begin the next. */
static bool is_loop(const struct cpt_source_descs *descs)
{
	return descs->is_pair && descs->sides[CPT_BEGIN].request->source[CPT_END].text &&
	       !strcmp(descs->sides[CPT_BEGIN].label, descs->sides[CPT_END].label);
}

static int attach_side(struct cpt_attachment *attachment, struct cpt_source_desc *desc,
		       struct cpt_error *error)
{
	int err = check_options(desc, error);
	struct cpt_source *source;

	if (!err && desc->kind->check)
		err = desc->kind->check(desc, error);
	if (err)
		return err;
	source = desc->kind->get(desc, error);
	if (IS_ERR(source)) {
		error->at = desc->at;
		return PTR_ERR(source);
	}
	attachment->sources[desc->side] = source;
	attachment->hits[desc->side] = &source->fanout;
	if (source->counts_misses && source != attachment->sources[!desc->side])
		attachment->misses[desc->side] = source->second;
	attachment->knows_missed &= desc->knows_missed;
	attachment->tap = max(attachment->tap, desc->tap);
	return 0;
}

/* Where one source serves both ends, its hits must carry what either end reads. */
static void add_needs(struct cpt_source_caps *begin, const struct cpt_source_caps *end)
{
	begin->record_used_at = begin->record_used_at ?: end->record_used_at;
	begin->args_used_at = begin->args_used_at ?: end->args_used_at;
	begin->args_used = max(begin->args_used, end->args_used);
	begin->retval_used |= end->retval_used;
	begin->header_used |= end->header_used;
}

int cpt_attach(struct cpt_attachment *attachment, struct cpt_source_descs *descs,
	       const struct cpt_request *request, const struct cpumask *cpus,
	       const struct cpt_target *target, struct cpt_error *error)
{
	struct cpt_source_desc *begin = &descs->sides[CPT_BEGIN], *end = &descs->sides[CPT_END];
	bool loops = is_loop(descs);
	int err;

	if (loops && (begin->caps.entry_values || end->caps.entry_values))
		return cpt_refuse(error, -EINVAL, end->at,
				  "a pair from one return to the next has no entry.VALUE; leave it out");
	if (loops || !descs->is_pair)
		add_needs(&begin->caps, &end->caps);
	begin->cpus = cpus;
	end->cpus = cpus;
	/* With match=, an end may come from any process. */
	begin->target = request->nr_match && loops ? NULL : target;
	end->target = request->nr_match ? NULL : target;
	attachment->knows_missed = true;
	err = check_function_options(descs, CPT_BEGIN, error) ?:
	      check_function_options(descs, CPT_END, error) ?:
	      attach_side(attachment, begin, error);
	if (err || !request->is_scope)
		return err;
	if (descs->is_pair && !loops)
		return attach_side(attachment, end, error);
	if (loops)
		attachment->sources[CPT_END] = cpt_source_hold(attachment->sources[CPT_BEGIN]);
	attachment->hits[CPT_END] = loops ? attachment->hits[CPT_BEGIN] :
					    attachment->sources[CPT_BEGIN]->second;
	return 0;
}

void cpt_detach(struct cpt_attachment *attachment, struct list_head *batch)
{
	cpt_source_put_into(attachment->sources[CPT_BEGIN], batch);
	cpt_source_put_into(attachment->sources[CPT_END], batch);
}
