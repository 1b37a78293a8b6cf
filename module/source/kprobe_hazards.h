/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which a kprobe that the kernel accepts can still harm it. */
#ifndef CPT_KPROBE_HAZARDS_H
#define CPT_KPROBE_HAZARDS_H

#include <linux/kprobes.h>

const char *cpt_return_hazard(const char *name);
bool cpt_kprobe_overruns(unsigned long address, char *buffer);
const char *cpt_kprobe_hazard(const struct kprobe *kprobe, const char *name, bool at_return);

#endif
