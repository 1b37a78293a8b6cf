// SPDX-License-Identifier: GPL-2.0
/* Sampled perf events. Each event has its own, at its rate and on its CPUs. */
#include "../lib/compat.h"
#include "../lib/memory.h"
#include "../lib/perf_set.h"
#include "kind.h"

struct sample_kind {
	const char *name;
	u32 type;
	u32 config;
	bool lacks_regs;
};

#define HARDWARE(name, config) { name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config }
#define SOFTWARE(name, config, ...) \
	{ name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config, __VA_ARGS__ }

static const struct sample_kind kinds[] = {
	SOFTWARE("cpu-clock", CPU_CLOCK),
	SOFTWARE("page-faults", PAGE_FAULTS),
	SOFTWARE("faults", PAGE_FAULTS),
	SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
	SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
	SOFTWARE("alignment-faults", ALIGNMENT_FAULTS),
	SOFTWARE("emulation-faults", EMULATION_FAULTS),
	SOFTWARE("context-switches", CONTEXT_SWITCHES, true),
	SOFTWARE("cs", CONTEXT_SWITCHES, true),
	SOFTWARE("cpu-migrations", CPU_MIGRATIONS, true),
	SOFTWARE("migrations", CPU_MIGRATIONS, true),
	HARDWARE("cycles", CPU_CYCLES),
	HARDWARE("cpu-cycles", CPU_CYCLES),
	HARDWARE("instructions", INSTRUCTIONS),
	HARDWARE("cache-references", CACHE_REFERENCES),
	HARDWARE("cache-misses", CACHE_MISSES),
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-instructions", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
	HARDWARE("bus-cycles", BUS_CYCLES),
	HARDWARE("ref-cycles", REF_CPU_CYCLES),
	HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
};

static int find_sample(struct cpt_source_desc *desc, struct cpt_error *error)
{
	char spelled[32];
	size_t i = 0;

	if (desc->system || desc->is_whole_scope ||
	    strscpy(spelled, desc->name, sizeof(spelled)) < 0)
		return CPT_OTHER_KIND;
	/* Output spells counters with underscores, so accept those too. */
	strreplace(spelled, '_', '-');
	while (strcmp(kinds[i].name, spelled))
		if (++i == ARRAY_SIZE(kinds))
			return CPT_OTHER_KIND;
	if (desc->request->is_scope)
		return cpt_refuse(error, -EINVAL, desc->at,
				  "a sample cannot begin or end a scope; counters= measures %s inside one",
				  desc->label);
	desc->variant = i;
	desc->is_sampled = true;
	desc->caps.has_period = true;
	return 0;
}

#ifdef CONFIG_PERF_EVENTS

/* What perf puts in hw.interrupts as it throttles an event. */
#define THROTTLED (~0ULL)

struct sampler {
	struct cpt_source source;
	struct cpt_perf_set set;
	const struct sample_kind *kind;
	u64 __percpu *throttles;
};

static void on_sample(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct sampler *sampler = container_of(event->overflow_handler_context, struct sampler,
					       set);
	struct cpt_hit hit __uninitialized;

	if (event->hw.interrupts == THROTTLED)
		this_cpu_inc(*sampler->throttles);
	hit.regs = regs;
	hit.trapped = false;
	if (sampler->kind->lacks_regs)
		cpt_hit_from_perf_caller(&hit, regs);
	hit.period = data->period;
	cpt_fanout_emit(&sampler->source.fanout, &hit);
}

static int attach_sampler(struct cpt_source *source, const void *data, struct cpt_error *error)
{
	struct sampler *sampler = container_of(source, struct sampler, source);
	const struct cpt_source_desc *desc = data;
	const struct cpt_request *request = desc->request;
	int err;

	sampler->kind = &kinds[desc->variant];
	sampler->set.attr = (struct perf_event_attr){
		.type = sampler->kind->type,
		.config = sampler->kind->config,
		.freq = !request->period,
		.sample_period = request->period ?: cpt_request_hz(request),
		/* With the period in the sample, perf never throttles a software event. */
		.sample_type = request->period == 1 ? PERF_SAMPLE_PERIOD : 0,
		.exclude_kernel = request->mode == CPT_MODE_USER,
		.exclude_user = request->mode == CPT_MODE_KERNEL,
		.disabled = 1,
	};
	sampler->set.handler = on_sample;
	sampler->set.cpus = desc->cpus;
	sampler->throttles = cpt_alloc_percpu(u64);
	err = sampler->throttles ? cpt_perf_set_open(&sampler->set) : -ENOMEM;
	if (err && err != -ENOMEM)
		cpt_error_set(error, NULL,
			      "%s is not supported on this machine (%pe); cpu-clock can be sampled anywhere",
			      sampler->kind->name, ERR_PTR(err));
	return err;
}

static void run_sampler(struct cpt_source *source, bool run)
{
	cpt_perf_set_enable(&container_of(source, struct sampler, source)->set, run);
}

static void release_sampler(struct cpt_source *source)
{
	cpt_perf_set_close(&container_of(source, struct sampler, source)->set);
}

static void free_sampler(struct cpt_source *source)
{
	struct sampler *sampler = container_of(source, struct sampler, source);

	cpt_perf_set_free(&sampler->set);
	cpt_free_percpu(sampler->throttles);
}

static u64 count_throttles(const struct cpt_source *source)
{
	const struct sampler *sampler = container_of(source, const struct sampler, source);
	unsigned int cpu;
	u64 total = 0;

	for_each_cpu(cpu, sampler->set.cpus)
		total += READ_ONCE(*per_cpu_ptr(sampler->throttles, cpu));
	return total;
}

static const char *sampler_failure(const struct cpt_source *source)
{
	return cpt_perf_set_failure(&container_of(source, const struct sampler, source)->set);
}

static const struct cpt_source_ops sampler_ops = {
	.size = sizeof(struct sampler),
	.attach = attach_sampler,
	.release = release_sampler,
	.free = free_sampler,
	.run = run_sampler,
	.throttled = count_throttles,
	.failure = sampler_failure,
};

#endif

static struct cpt_source *get_sample(const struct cpt_source_desc *desc, struct cpt_error *error)
{
#ifdef CONFIG_PERF_EVENTS
	return cpt_source_get(&sampler_ops, desc, error, NULL);
#else
	return ERR_PTR(cpt_refuse(error, -EOPNOTSUPP, NULL,
				  "sampling %s needs a kernel with CONFIG_PERF_EVENTS",
				  kinds[desc->variant].name));
#endif
}

const struct cpt_source_kind cpt_sample_kind = {
	.options = BIT(CPT_OPT_HZ) | BIT(CPT_OPT_PERIOD),
	.find = find_sample,
	.get = get_sample,
};
