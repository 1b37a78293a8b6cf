// SPDX-License-Identifier: GPL-2.0
/* Building and freeing the native code of an event. */
#include <linux/slab.h>

#include "../lib/memory.h"
#include "generate.h"

static size_t footprint(const struct bpf_prog *prog)
{
	return prog->pages * PAGE_SIZE + sizeof(*prog->aux) + prog->jited_len;
}

/* What a program needs decides where it keeps things, and shows only in writing it. */
static void write_program(struct cpt_generator *gen, cpt_program_writer *write, const void *data)
{
	gen->found = CPT_NEEDS_ARGS;
	do {
		gen->needs = gen->found;
		gen->out.count = 0;
		gen->out.nr_labels = 0;
		gen->out.failed = false;
		gen->at_end = false;
		if (gen->needs == CPT_NEEDS_SCRATCH)
			cpt_emit(&gen->out, CPT_SPILL(buffer, CPT_REG_BUFFER),
				 CPT_SPILL(task, CPT_REG_TASK),
				 BPF_MOV64_REG(CPT_REG_KEPT_HIT, BPF_REG_2),
				 BPF_MOV64_REG(CPT_REG_SCRATCH, BPF_REG_3));
		write(gen, data);
	} while (gen->found != gen->needs);
}

/* May sleep. It is no failure if the kernel has no JIT, or the program is too long for it. */
int cpt_program_build(struct cpt_program *program, cpt_program_writer *write, const void *data)
{
	struct cpt_generator *gen;
	struct bpf_prog *prog;

	BUILD_BUG_ON(sizeof(struct cpt_frame) > MAX_BPF_STACK);
	program->needs = CPT_NEEDS_SCRATCH;
	if (!IS_ENABLED(CONFIG_BPF_JIT))
		return 0;
	gen = kvmalloc(sizeof(*gen), CPT_GFP_MODEST);
	if (!gen)
		return -ENOMEM;
	write_program(gen, write, data);
	prog = cpt_emitter_load(&gen->out, sizeof(struct cpt_frame));
	if (prog && !cpt_charge(footprint(prog)))
		*program = (struct cpt_program){ (void *)prog->bpf_func, gen->needs, prog };
	else if (prog)
		bpf_prog_free(prog);
	kvfree(gen);
	return prog && !program->prog ? -ENOMEM : 0;
}

void cpt_program_free(const struct cpt_program *program)
{
	if (IS_ENABLED(CONFIG_BPF_JIT) && program->prog) {
		cpt_uncharge(footprint(program->prog));
		bpf_prog_free(program->prog);
	}
}
