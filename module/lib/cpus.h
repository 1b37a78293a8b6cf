/* SPDX-License-Identifier: GPL-2.0 */
/* The CPUs that have been online since the module was loaded. */
#ifndef CPT_CPUS_H
#define CPT_CPUS_H

#include <linux/cpumask.h>
#include <linux/notifier.h>

#include "../lang/lex.h"

/* This mask only grows. A CPU is in it before its first tracepoint fires. */
extern struct cpumask cpt_seen_cpus;

int cpt_cpus_init(void);
void cpt_cpus_exit(void);

/* Subscribers get the CPU as their action, before it starts, under the hotplug lock. */
void cpt_cpus_subscribe(struct notifier_block *subscriber);
void cpt_cpus_unsubscribe(struct notifier_block *subscriber);

struct cpumask *cpt_cpus_parse(struct cpt_span list, struct cpt_error *error);

#endif
