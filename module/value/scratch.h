/* SPDX-License-Identifier: GPL-2.0 */
/* Working room for a hit, which is too large for the stack of whatever was hit. */
#ifndef CPT_SCRATCH_H
#define CPT_SCRATCH_H

#include <linux/percpu.h>

#include "../lang/bounds.h"
#include "../lang/loss.h"

/* The values of a log are a key too, and may be longer than those of by=. */
#define CPT_BY_WORDS_MAX	512
#define CPT_KEY_WORDS_MAX	768
#define CPT_STRING_WORDS	(1 + CPT_STRING_MAX / 8)

/* An unwinder first stores frames of its own, behind the key that they are dropped from. */
#define CPT_SPARE_FRAMES	32

/* What a scope's begin can save for its end, apart from the key. */
#define CPT_SAVED_WORDS_MAX	1024

/* The different strings that one filter can read again at a scope's end. */
#define CPT_FILTER_REREADS_MAX	8
#define CPT_REREAD_WORDS	3

/* As interrupt_context_level() numbers them. */
#define CPT_HARDIRQ_LEVEL	2
#define CPT_CONTEXT_LEVELS	4

/* What has met a string that may be read again. */
#define CPT_UNREAD_KEY		1
#define CPT_UNREAD_FILTER	2

/**
 * struct cpt_scratch - one context's working room; only its own CPU uses it, while it is @busy
 * @busy: see cpt_scratch_get()
 * @unread: cleared by a scope's begin, which then looks at it
 * @words: a key, and before it what a scope's begin saves
 * @match: the key of match=
 * @frames: for finding one caller
 * @text: the string that was fetched last
 * @first_text: the one before, while two are compared
 */
struct cpt_scratch {
	bool busy;
	u8 unread;
	u64 words[CPT_SAVED_WORDS_MAX + CPT_KEY_WORDS_MAX + CPT_SPARE_FRAMES];
	u64 match[CPT_MATCH_MAX * CPT_STRING_WORDS];
	unsigned long frames[2 + CPT_SPARE_FRAMES];
	char text[CPT_COMPARE_MAX], first_text[CPT_COMPARE_MAX];
};

DECLARE_PER_CPU(struct cpt_scratch *, cpt_scratches);

int cpt_scratch_init(void);
void cpt_scratch_exit(void);
struct cpt_scratch *cpt_scratch_borrow(void);

/*
 * Each kind of interrupt has its own, so this gives NULL only for a hit that
 * reading another hit's values has caused, or on a CPU that got no memory.
 */
static __always_inline struct cpt_scratch *cpt_scratch_get(void)
{
	struct cpt_scratch *scratch = raw_cpu_read(cpt_scratches);

	if (unlikely(!scratch))
		return NULL;
	scratch += interrupt_context_level();
	if (unlikely(READ_ONCE(scratch->busy))) {
		scratch = cpt_scratch_borrow();
		if (!scratch)
			return NULL;
	}
	WRITE_ONCE(scratch->busy, true);
	barrier();
	return scratch;
}

/* Why cpt_scratch_get() failed. */
static inline enum cpt_loss cpt_scratch_loss(void)
{
	return raw_cpu_read(cpt_scratches) ? CPT_LOST_NESTED : CPT_LOST_MEMORY;
}

static __always_inline void cpt_scratch_put(struct cpt_scratch *scratch)
{
	barrier();
	WRITE_ONCE(scratch->busy, false);
}

#endif
