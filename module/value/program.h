/* SPDX-License-Identifier: GPL-2.0 */
/* Native code that was generated for one event, and how to call it. */
#ifndef CPT_PROGRAM_H
#define CPT_PROGRAM_H

#include <linux/sched.h>

#include "../dispatch/hit.h"
#include "scratch.h"

/* What a program must be given; each includes the one before. */
enum cpt_needs {
	CPT_NEEDS_ARGS,		/* only $arg1 and $arg2 */
	CPT_NEEDS_HIT,
	CPT_NEEDS_SCRATCH,	/* it calls code that may itself be hit, or that needs the room */
};

/**
 * struct cpt_program - its sink owns it, and frees it a grace period after the last call
 * @code: NULL if there is none, so that the evaluator has to serve. Its output is a buffer,
 *	or the words that it stores. Only a scope's end has an entry
 * @needs: CPT_NEEDS_SCRATCH without @code
 * @prog: holds @code
 */
struct cpt_program {
	long (*code)(void *output, unsigned long hit_or_arg1, unsigned long scratch_or_arg2,
		     void *entry, struct task_struct *task);
	enum cpt_needs needs;
	struct bpf_prog *prog;
};

struct cpt_generator;

/* Writes a whole program. It may be called more than once, and must then do the same. */
typedef void cpt_program_writer(struct cpt_generator *gen, const void *data);

int cpt_program_build(struct cpt_program *program, cpt_program_writer *write, const void *data);
void cpt_program_free(const struct cpt_program *program);

/* Writers for a plan and for the list of one side of match=. Both store at the first argument. */
cpt_program_writer cpt_write_begin, cpt_write_match;

/* Preemption must be off. @scratch may be NULL if the program does not need it. */
static __always_inline long cpt_program_run(const struct cpt_program *program, void *output,
					    const struct cpt_hit *hit, struct cpt_scratch *scratch,
					    void *entry)
{
	if (program->needs == CPT_NEEDS_ARGS)
		return program->code(output, hit->args[0], hit->args[1], entry, current);
	return program->code(output, (unsigned long)hit, (unsigned long)scratch, entry, current);
}

#endif
