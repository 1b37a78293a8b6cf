/* SPDX-License-Identifier: GPL-2.0 */
/* The taps: the ways of attaching to a trace event, which differ in what a hit carries. */
#ifndef CPT_TAP_H
#define CPT_TAP_H

#include "kind.h"

/**
 * struct cpt_tap_ops - one tap
 * @check: gives 0 if the tap has all that the command asks of the event, or refuses
 * @get: gives the attached source, from cpt_source_get(), or an ERR_PTR
 */
struct cpt_tap_ops {
	int (*check)(const struct cpt_source_desc *desc, struct cpt_error *error);
	struct cpt_source *(*get)(const struct cpt_source_desc *desc, struct cpt_error *error);
};

/* In the order of enum cpt_tap, cheapest first. tap=auto takes the first that can serve. */
#define CPT_TAPS(X) X(direct) X(typed) X(perf)

#define CPT_DECLARE_TAP(name) extern const struct cpt_tap_ops cpt_##name##_tap;
CPT_TAPS(CPT_DECLARE_TAP)

/* The direct tap of syscalls:*. Exists only with CONFIG_FTRACE_SYSCALLS. */
struct cpt_source *cpt_syscall_get(const struct cpt_trace_event *event, struct cpt_error *error);

/* cpt_modules_exit() undoes the first of these, and the typed tap needs no init. */
int cpt_direct_tap_init(void);
void cpt_typed_tap_exit(void);

#endif
