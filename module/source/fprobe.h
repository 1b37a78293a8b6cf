/* SPDX-License-Identifier: GPL-2.0 */
/* The calls and returns of a set of functions, with one registration and one pool. May sleep. */
#ifndef CPT_FPROBE_H
#define CPT_FPROBE_H

#include "../lib/compat.h"
#include "ftrace.h"

#define CPT_HAVE_FPROBE (CPT_HAVE_POOLED_FPROBE || CPT_HAVE_GRAPH_FPROBE)

#if CPT_HAVE_FPROBE

/* Its creator has a reference, and so has each site that names it. */
struct cpt_fprobe *cpt_fprobe_new(unsigned int calls);
struct cpt_fprobe *cpt_fprobe_hold(struct cpt_fprobe *fprobe);
void cpt_fprobe_put(struct cpt_fprobe *fprobe);

int cpt_fprobe_arm(struct cpt_fprobe *fprobe);
int cpt_fprobe_reserve(struct cpt_fprobe *fprobe, unsigned int calls);
u64 cpt_fprobe_missed(const struct cpt_fprobe *fprobe);

#else

static inline struct cpt_fprobe *cpt_fprobe_new(unsigned int calls) { return NULL; }
static inline struct cpt_fprobe *cpt_fprobe_hold(struct cpt_fprobe *fprobe) { return NULL; }
static inline void cpt_fprobe_put(struct cpt_fprobe *fprobe) {}
static inline int cpt_fprobe_arm(struct cpt_fprobe *fprobe) { return 0; }
static inline int cpt_fprobe_reserve(struct cpt_fprobe *fprobe, unsigned int calls) { return 0; }
static inline u64 cpt_fprobe_missed(const struct cpt_fprobe *fprobe) { return 0; }

#endif

#endif
