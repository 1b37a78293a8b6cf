// SPDX-License-Identifier: GPL-2.0
/* The CPUs that have been online since the module was loaded. */
#include <linux/cpuhotplug.h>

#include "cpus.h"
#include "memory.h"

struct cpumask cpt_seen_cpus;
static BLOCKING_NOTIFIER_HEAD(subscribers);
static int hotplug_state;

/* Never fails: a CPU that gets no buffer shows its hits as lost. */
static int prepare_cpu(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &cpt_seen_cpus);
	blocking_notifier_call_chain(&subscribers, cpu, NULL);
	return 0;
}

void cpt_cpus_subscribe(struct notifier_block *subscriber)
{
	blocking_notifier_chain_register(&subscribers, subscriber);
}

void cpt_cpus_unsubscribe(struct notifier_block *subscriber)
{
	blocking_notifier_chain_unregister(&subscribers, subscriber);
}

/* Gives a mask for cpt_free(), or an ERR_PTR. A range may span holes in the numbering. */
struct cpumask *cpt_cpus_parse(struct cpt_span list, struct cpt_error *error)
{
	struct cpumask *cpus = cpt_alloc(cpumask_size());
	int err;

	if (!cpus)
		return ERR_PTR(-ENOMEM);
	err = cpt_parse_cpus(list, cpumask_bits(cpus), nr_cpu_ids, error);
	if (!err && !cpumask_and(cpus, cpus, cpu_possible_mask))
		err = cpt_refuse(error, -EINVAL, list.text,
				 "bad CPU list: this machine can only have CPUs %*pbl",
				 cpumask_pr_args(cpu_possible_mask));
	if (err) {
		cpt_free(cpus);
		return ERR_PTR(err);
	}
	return cpus;
}

int cpt_cpus_init(void)
{
	hotplug_state = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "cputrace:prepare", prepare_cpu,
					  NULL);
	return min(hotplug_state, 0);
}

void cpt_cpus_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
