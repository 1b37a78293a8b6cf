// SPDX-License-Identifier: GPL-2.0
/* An assembler for eBPF, and the step from there to native code. */
#include "emit.h"

#define NO_LABEL U16_MAX

void cpt_emit_insns(struct cpt_emitter *out, const struct bpf_insn *insns, size_t count)
{
	out->failed |= out->count + count > CPT_INSNS_MAX;
	if (out->failed)
		return;
	memcpy(out->insns + out->count, insns, count * sizeof(*insns));
	out->count += count;
}

/* Gives the first of @count labels in a row. */
unsigned int cpt_new_labels(struct cpt_emitter *out, unsigned int count)
{
	out->failed |= out->nr_labels + count > CPT_LABELS_MAX;
	if (out->failed)
		return 0;
	memset16(out->labels + out->nr_labels, NO_LABEL, count);
	out->nr_labels += count;
	return out->nr_labels - count;
}

void cpt_emit_label(struct cpt_emitter *out, unsigned int label)
{
	if (!out->failed)
		out->labels[label] = out->count;
}

void cpt_emit_number(struct cpt_emitter *out, u8 reg, u64 number)
{
	if (number == (s32)number)
		cpt_emit(out, BPF_MOV64_IMM(reg, number));
	else
		cpt_emit(out, BPF_LD_IMM64(reg, number));
}

/* The arguments go in registers 1 to 5, which do not survive; the result comes in 0. */
void cpt_emit_call(struct cpt_emitter *out, const void *function)
{
	long distance = function - (const void *)__bpf_call_base;

	out->failed |= distance != (s32)distance;
	cpt_emit(out, BPF_RAW_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, distance));
}

/* As cpt_narrow(). */
void cpt_emit_narrow(struct cpt_emitter *out, u8 to, u8 from, unsigned int size, bool is_signed)
{
	unsigned int spare_bits = 64 - 8 * size;

#ifdef BPF_MEMSX
	if (is_signed && spare_bits) {
		cpt_emit(out, BPF_RAW_INSN(BPF_ALU64 | BPF_MOV | BPF_X, to, from, 8 * size, 0));
		return;
	}
#endif
	if (size == 4 && !is_signed)
		cpt_emit(out, BPF_MOV32_REG(to, from));
	else if (to != from)
		cpt_emit(out, BPF_MOV64_REG(to, from));
	if (is_signed && spare_bits)
		cpt_emit(out, BPF_ALU64_IMM(BPF_LSH, to, spare_bits),
			 BPF_ALU64_IMM(BPF_ARSH, to, spare_bits));
	else if (size < 4)
		cpt_emit(out, BPF_ALU64_IMM(BPF_AND, to, U64_MAX >> spare_bits));
}

/* Load a number of 1, 2, 4 or 8 bytes, and widen it by its sign. */
void cpt_emit_load(struct cpt_emitter *out, u8 to, u8 base, int offset, unsigned int size,
		   bool is_signed)
{
	static const u8 widths[] = { BPF_B, BPF_H, BPF_W, BPF_DW };
	u8 width = widths[ilog2(size)];

	out->failed |= offset != (s16)offset;
#ifdef BPF_MEMSX
	if (is_signed && size < 8) {
		cpt_emit(out, BPF_RAW_INSN(BPF_LDX | BPF_MEMSX | width, to, base, offset, 0));
		return;
	}
#endif
	cpt_emit(out, BPF_LDX_MEM(width, to, base, offset));
	if (is_signed)
		cpt_emit_narrow(out, to, to, size, true);
}

static bool is_jump(const struct bpf_insn *insn)
{
	return BPF_CLASS(insn->code) == BPF_JMP && BPF_OP(insn->code) != BPF_CALL &&
	       BPF_OP(insn->code) != BPF_EXIT;
}

/* Gives false for a jump that has no opposite. */
static bool invert(struct bpf_insn *jump)
{
	static const u8 opposites[] = {
		BPF_JEQ, BPF_JNE, BPF_JLT, BPF_JGE, BPF_JLE, BPF_JGT,
		BPF_JSLT, BPF_JSGE, BPF_JSLE, BPF_JSGT,
	};

	for (size_t i = 0; i < ARRAY_SIZE(opposites); i++) {
		if (BPF_OP(jump->code) == opposites[i]) {
			jump->code ^= opposites[i] ^ opposites[i ^ 1];
			return true;
		}
	}
	return false;
}

/* Give each jump the index of its target, and mark the targets in out->moved_to. */
static bool find_targets(struct cpt_emitter *out)
{
	memset16(out->moved_to, 0, out->count + 1);
	for (struct bpf_insn *insn = out->insns; insn < out->insns + out->count; insn++) {
		if (!is_jump(insn))
			continue;
		if (WARN_ON_ONCE(out->labels[insn->off] >= out->count))
			return false;
		insn->off = out->labels[insn->off];
		out->moved_to[insn->off] = true;
	}
	return true;
}

/*
 * Conditions are emitted as a jump for true and one for false. Drop whichever
 * leads to the next instruction, and then turn the targets into offsets.
 */
static void resolve_jumps(struct cpt_emitter *out)
{
	struct bpf_insn *insns = out->insns;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < out->count; i++) {
		struct bpf_insn insn = insns[i];

		out->moved_to[i] = kept;
		if (is_jump(&insn) && insn.off == i + 1)
			continue;
		if (is_jump(&insn) && insn.off == i + 2 && !out->moved_to[i + 1] &&
		    insns[i + 1].code == (BPF_JMP | BPF_JA) && invert(&insn))
			insn.off = insns[++i].off;
		insns[kept++] = insn;
	}
	out->count = kept;
	for (unsigned int i = 0; i < kept; i++)
		if (is_jump(&insns[i]))
			insns[i].off = out->moved_to[insns[i].off] - (i + 1);
}

/* Gives a program for bpf_prog_free(), or NULL if the kernel makes no native code of it. */
struct bpf_prog *cpt_emitter_load(struct cpt_emitter *out, unsigned int stack_size)
{
	struct bpf_prog *prog;
	int err = 0;

	if (!IS_ENABLED(CONFIG_BPF_JIT) || out->failed || !find_targets(out))
		return NULL;
	resolve_jumps(out);
	prog = bpf_prog_alloc(bpf_prog_size(out->count), __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	if (!prog)
		return NULL;
	prog->len = out->count;
	prog->aux->stack_depth = stack_size;
	memcpy(prog->insnsi, out->insns, out->count * sizeof(*out->insns));
	prog = bpf_prog_select_runtime(prog, &err);
	/* The kernel's interpreter would pass only the first argument. */
	if (!err && prog->jited)
		return prog;
	bpf_prog_free(prog);
	return NULL;
}
