/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An assembler for eBPF, which the kernel's JIT turns into native code. No verifier
 * sees these instructions, so their safety is that of the code which emits them.
 */
#ifndef CPT_EMIT_H
#define CPT_EMIT_H

#include <linux/filter.h>

/* Even with each constant blinded by two more instructions, a jump's offset fits 16 bits. */
#define CPT_INSNS_MAX	8192
#define CPT_LABELS_MAX	16384

/**
 * struct cpt_emitter - a program being written; one task owns it
 * @count: of @insns
 * @nr_labels: how many were handed out
 * @failed: the program is too long, or calls a function that is out of reach
 * @insns: a jump has a label in place of its offset
 * @labels: the instruction that each stands before
 * @moved_to: working room for cpt_emitter_load()
 */
struct cpt_emitter {
	unsigned int count, nr_labels;
	bool failed;
	struct bpf_insn insns[CPT_INSNS_MAX];
	u16 labels[CPT_LABELS_MAX], moved_to[CPT_INSNS_MAX + 1];
};

void cpt_emit_insns(struct cpt_emitter *out, const struct bpf_insn *insns, size_t count);
unsigned int cpt_new_labels(struct cpt_emitter *out, unsigned int count);
void cpt_emit_label(struct cpt_emitter *out, unsigned int label);
void cpt_emit_number(struct cpt_emitter *out, u8 reg, u64 number);
void cpt_emit_call(struct cpt_emitter *out, const void *function);
void cpt_emit_narrow(struct cpt_emitter *out, u8 to, u8 from, unsigned int size, bool is_signed);
void cpt_emit_load(struct cpt_emitter *out, u8 to, u8 base, int offset, unsigned int size,
		   bool is_signed);
struct bpf_prog *cpt_emitter_load(struct cpt_emitter *out, unsigned int stack_size);

#define cpt_emit(out, ...) do {						\
	const struct bpf_insn insns__[] = { __VA_ARGS__ };		\
									\
	cpt_emit_insns(out, insns__, ARRAY_SIZE(insns__));		\
} while (0)

/* Load or store a member of the structure that lies @at bytes from the register @base. */
#define CPT_LOAD(to, base, at, type, member) \
	BPF_LDX_MEM(BPF_FIELD_SIZEOF(type, member), to, base, (at) + offsetof(type, member))
#define CPT_STORE(base, at, type, member, from) \
	BPF_STX_MEM(BPF_FIELD_SIZEOF(type, member), base, from, (at) + offsetof(type, member))
#define CPT_SET(base, at, type, member, number) \
	BPF_ST_MEM(BPF_FIELD_SIZEOF(type, member), base, (at) + offsetof(type, member), number)

#endif
