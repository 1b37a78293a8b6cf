/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which a kprobe that the kernel accepts can still harm it. */
#ifndef CPT_KPROBE_HAZARDS_H
#define CPT_KPROBE_HAZARDS_H

#include <linux/kprobes.h>

bool cpt_kprobe_overruns(unsigned long address, char *buffer);
const char *cpt_kprobe_hazard(const struct kprobe *kprobe, const char *name, bool at_return);

/* These exist only with CONFIG_KPROBES_ON_FTRACE. */
int cpt_ftrace_hold(void);
void cpt_ftrace_release(void);

#endif
