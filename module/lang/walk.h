/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The walk of a user stack by unwind tables, with frame pointers where there is no rule. The
 * module walks the running task with it, and `cputrace report` the copies in a recording.
 *
 * The file that includes this defines the four functions that are only declared here, so that
 * they are inlined. Registers, stack and table may all hold anything: each step adds a frame, so
 * a walk ends, and a caller's address is kept only if it lies in executable memory.
 */
#ifndef CPT_WALK_H
#define CPT_WALK_H

#include "walk_cache.h"
#include "walk_end.h"

/**
 * struct cpt_walk - the registers of the frame that a walk has reached; one walker owns it
 * @regs: by DWARF number
 * @pc: where the frame's function is
 * @known: a bit for each of @regs that holds its value
 * @saved: a bit for each that holds the address of its value, which is read only if needed
 * @at_entry: @pc is a function's first instruction
 * @steps: a cache that starts as zeros and outlasts the walk; or NULL
 * @files: the walk adds each frame's @file of struct cpt_code
 *
 * The caller sets all of these for the innermost frame.
 */
struct cpt_walk {
	u64 regs[CPT_UNWIND_REGS], pc;
	u32 known, saved;
	bool at_entry;
	union cpt_step *steps;
	u64 files;
};

/**
 * struct cpt_code - a range of executable memory; valid during one walk
 * @start: its address
 * @size: its length
 * @bias: an address minus this is a position in the file
 * @table: of that file, or NULL
 * @is_generated: it is no program's file, so no table is missing
 * @key_bias: an address plus this is its key among cached steps: at least CPT_STEPS, and never
 *	that of a position in another table
 * @file: any number that stands for this mapping
 */
struct cpt_code {
	u64 start, size, bias;
	const struct cpt_unwind_table *table;
	bool is_generated;
	u64 key_bias, file;
};

static enum cpt_machine cpt_walk_machine(const struct cpt_walk *walk);
static bool cpt_walk_read(struct cpt_walk *walk, u64 address, u64 *word);
/* Fills @code and gives CPT_END_NONE, or else gives CPT_END_BAD_FRAME or CPT_END_BUSY. */
static enum cpt_walk_end cpt_walk_find_code(struct cpt_walk *walk, u64 address,
					    struct cpt_code *code);
/*
 * The return address that @word stands for, which may be signed or a return probe's. The function
 * that will return there was entered with a stack pointer from @low to @high.
 */
static u64 cpt_walk_return_address(struct cpt_walk *walk, u64 word, u64 low, u64 high);

static inline bool cpt_walk_is_x86(const struct cpt_walk *walk)
{
	return cpt_walk_machine(walk) == CPT_X86_64;
}

static inline unsigned int cpt_walk_sp(const struct cpt_walk *walk)
{
	return cpt_walk_is_x86(walk) ? CPT_X86_SP : CPT_ARM64_SP;
}

static inline unsigned int cpt_walk_fp(const struct cpt_walk *walk)
{
	return cpt_walk_is_x86(walk) ? CPT_X86_BP : CPT_ARM64_FP;
}

static inline enum cpt_walk_end cpt_walk_get(struct cpt_walk *walk, unsigned int reg, u64 *value)
{
	if (walk->known >> reg & 1) {
		*value = walk->regs[reg];
		return CPT_END_NONE;
	}
	if (!(walk->saved >> reg & 1))
		return CPT_END_NO_RULE;
	return cpt_walk_read(walk, walk->regs[reg], value) ? CPT_END_NONE : CPT_END_UNREADABLE;
}

/* Make @reg the caller's, as the rule's place number @which says. */
static __always_inline void cpt_walk_restore(struct cpt_walk *walk, unsigned int reg,
					     const struct cpt_unwind_rule *rule,
					     enum cpt_saved which, u64 cfa)
{
	u64 address = cfa + rule->offsets[which], word;
	u32 bit = 1u << reg;

	if (rule->places[which] == CPT_PLACE_SAME)
		return;
	if (rule->places[which] == CPT_PLACE_AT_FP &&
	    !cpt_walk_get(walk, cpt_walk_fp(walk), &word)) {
		address = word + rule->offsets[which];
	} else if (rule->places[which] != CPT_PLACE_AT_CFA) {
		walk->known &= ~bit;
		walk->saved &= ~bit;
		return;
	}
	/* An epilogue's pops are not noted, and perf copies nothing below the stack pointer. */
	if (address < walk->regs[cpt_walk_sp(walk)] && !cpt_walk_read(walk, address, &word))
		return;
	walk->regs[reg] = address;
	walk->known &= ~bit;
	walk->saved |= bit;
}

static __always_inline enum cpt_walk_end
cpt_walk_find_cfa(struct cpt_walk *walk, const struct cpt_unwind_rule *rule, u64 *cfa)
{
	enum cpt_walk_end end = cpt_walk_get(walk, rule->base, cfa);
	u64 index = 0;

	/* On arm64 a step by frame pointer loses the stack pointer, but finds the record. */
	if (end && !cpt_walk_is_x86(walk) && rule->base == CPT_ARM64_SP &&
	    rule->places[CPT_SAVED_FP] == CPT_PLACE_AT_CFA &&
	    !cpt_walk_get(walk, CPT_ARM64_FP, cfa)) {
		*cfa -= rule->offsets[CPT_SAVED_FP];
		return CPT_END_NONE;
	}
	if (end)
		return end;
	*cfa += rule->offset;
	if (rule->kind == CPT_RULE_PLAIN || rule->kind == CPT_RULE_CLONE)
		return CPT_END_NONE;
	if (rule->kind == CPT_RULE_INDEXED && cpt_walk_get(walk, rule->index, &index))
		return CPT_END_NO_RULE;
	if (!cpt_walk_read(walk, *cfa + 8 * index, cfa))
		return CPT_END_UNREADABLE;
	*cfa += rule->addend;
	return CPT_END_NONE;
}

static __always_inline enum cpt_walk_end cpt_walk_by_rule(struct cpt_walk *walk,
							  const struct cpt_unwind_rule *rule)
{
	unsigned int sp = cpt_walk_sp(walk), fp = cpt_walk_fp(walk);
	u64 cfa = 0, pc = 0, entry_sp;
	enum cpt_walk_end end = cpt_walk_find_cfa(walk, rule, &cfa);

	if (end)
		return end;
	if (rule->places[CPT_SAVED_PC] == CPT_PLACE_AT_CFA) {
		if (!cpt_walk_read(walk, cfa + rule->offsets[CPT_SAVED_PC], &pc))
			return CPT_END_UNREADABLE;
	} else if (rule->places[CPT_SAVED_PC] != CPT_PLACE_REGISTER ||
		   cpt_walk_get(walk, rule->offsets[CPT_SAVED_PC], &pc)) {
		return CPT_END_NO_RULE;
	}
	if (cpt_walk_is_x86(walk))
		cpt_walk_restore(walk, CPT_X86_BX, rule, CPT_SAVED_BX, cfa);
	cpt_walk_restore(walk, fp, rule, CPT_SAVED_FP, cfa);
	walk->known &= 1u << fp | (cpt_walk_is_x86(walk) ? 1u << CPT_X86_BX : 0);
	walk->known |= 1u << sp;
	walk->regs[sp] = cfa;
	entry_sp = cpt_walk_is_x86(walk) ? cfa - 8 : cfa;
	walk->pc = cpt_walk_return_address(walk, pc, entry_sp, entry_sp);
	return CPT_END_NONE;
}

/* @in_chain: the last step was by frame pointer too, so a zero is the chain's proper end. */
static inline enum cpt_walk_end cpt_walk_by_frame_pointer(struct cpt_walk *walk, bool in_chain)
{
	unsigned int sp = cpt_walk_sp(walk), fp = cpt_walk_fp(walk);
	u64 frame, next, pc;

	if (cpt_walk_get(walk, fp, &frame))
		return CPT_END_NO_RULE;
	if (!frame && in_chain)
		return CPT_END_COMPLETE;
	if (frame < walk->regs[sp] || frame % 8 || !cpt_walk_read(walk, frame, &next) ||
	    !cpt_walk_read(walk, frame + 8, &pc))
		return CPT_END_NO_RULE;
	if (!pc && !next && in_chain)
		return CPT_END_COMPLETE;
	walk->regs[fp] = next;
	/* On arm64 the record may be anywhere in its frame, so this is only a lower bound. */
	walk->regs[sp] = frame + 16;
	walk->known = 1u << fp | (cpt_walk_is_x86(walk) ? 1u << sp : 0);
	walk->saved = 0;
	walk->pc = cpt_walk_return_address(walk, pc, frame + 8,
					   cpt_walk_is_x86(walk) ? frame + 8 : next);
	return CPT_END_NONE;
}

/* Take all registers from the struct rt_sigframe that the kernel made for a handler. */
static inline enum cpt_walk_end cpt_walk_out_of_signal(struct cpt_walk *walk)
{
	static const u8 x86_order[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7 };
	bool is_x86 = cpt_walk_is_x86(walk);
	unsigned int count = is_x86 ? sizeof(x86_order) : CPT_UNWIND_REGS;
	u64 at;

	if (cpt_walk_get(walk, cpt_walk_sp(walk), &at))
		return CPT_END_NO_RULE;
	at += is_x86 ? 40 : 312;
	for (unsigned int i = 0; i < count; i++, at += 8)
		if (!cpt_walk_read(walk, at, &walk->regs[is_x86 ? x86_order[i] : i]))
			return CPT_END_UNREADABLE;
	walk->known = (1ull << count) - 1;
	walk->saved = 0;
	return cpt_walk_read(walk, at, &walk->pc) ? CPT_END_NONE : CPT_END_UNREADABLE;
}

/* A step by any rule but a plain one. */
static inline enum cpt_walk_end cpt_walk_unusual_step(struct cpt_walk *walk,
						      const struct cpt_unwind_rule *rule,
						      bool is_leaf, bool in_chain)
{
	struct cpt_unwind_rule entry = cpt_entry_rule(cpt_walk_machine(walk));

	switch (rule->kind) {
	case CPT_RULE_NONE:
		if (is_leaf && walk->at_entry)
			return cpt_walk_by_rule(walk, &entry);
		return cpt_walk_by_frame_pointer(walk, in_chain);
	case CPT_RULE_SIGNAL:
		return cpt_walk_out_of_signal(walk);
	case CPT_RULE_OUTERMOST:
		return CPT_END_COMPLETE;
	case CPT_RULE_UNKNOWN:
		return CPT_END_NO_RULE;
	default:
		if (rule->kind == CPT_RULE_CLONE && !walk->regs[CPT_X86_AX])
			return CPT_END_COMPLETE;
		return cpt_walk_by_rule(walk, rule);
	}
}

static __always_inline void cpt_walk_saved_below(struct cpt_walk *walk, unsigned int reg, u64 cfa,
						 u64 words)
{
	if (words) {
		walk->regs[reg] = cfa - 8 * words;
		walk->known &= ~(1u << reg);
		walk->saved |= 1u << reg;
	}
}

/*
 * The same as cpt_walk_by_rule(), without a search of the table. It goes on from the return
 * address in @walk, which has just been reached by a rule, while frames are in @code and in the
 * cache, and there is room before @limit. Gives the place for the next frame.
 */
static __always_inline u64 *cpt_walk_cached_frames(struct cpt_walk *walk,
						   const struct cpt_code *code, u64 *frames,
						   const u64 *limit)
{
	const unsigned int sp = cpt_walk_sp(walk), fp = cpt_walk_fp(walk);
	u64 pc = walk->pc, cfa = walk->regs[sp];

	while (frames < limit && pc - 1 - code->start < code->size) {
		u64 key = pc + code->key_bias, next = cfa, word, entry_sp;
		union cpt_step step;

		if (!cpt_step_find(walk->steps, key, &step) ||
		    (!step.size && cpt_walk_get(walk, fp, &next)))
			break;
		next += step.size ? 8 * step.size : 16;
		if (!cpt_walk_read(walk, next - 8 * step.below[CPT_SAVED_PC], &word))
			break;
		*frames++ = pc;
		cfa = next;
		cpt_walk_saved_below(walk, fp, cfa, step.below[CPT_SAVED_FP]);
		if (cpt_walk_is_x86(walk))
			cpt_walk_saved_below(walk, CPT_X86_BX, cfa, step.below[CPT_SAVED_BX]);
		entry_sp = cpt_walk_is_x86(walk) ? cfa - 8 : cfa;
		pc = cpt_walk_return_address(walk, word, entry_sp, entry_sp);
	}
	walk->pc = pc;
	walk->regs[sp] = cfa;
	return frames;
}

/* Make @code[0] the range that holds @address. A stack often returns to the range before. */
static __always_inline enum cpt_walk_end cpt_walk_enter_code(struct cpt_walk *walk, u64 address,
							     struct cpt_code code[2])
{
	struct cpt_code left;

	if (address - code[0].start < code[0].size)
		return CPT_END_NONE;
	left = code[0];
	code[0] = code[1];
	code[1] = left;
	if (address - code[0].start < code[0].size)
		return CPT_END_NONE;
	return cpt_walk_find_code(walk, address, code);
}

/**
 * cpt_walk_stack() - find the callers of the frame in @walk
 * @walk: is used up
 * @frames: gets the addresses, leaf first. The byte before each of the others is in the frame's
 *	function: it is a return address or, in a frame that made no call, one past the pc
 * @max: the room in @frames, at least 1
 * @depth: gets how many there are, at least 1
 *
 * Return: why the walk ended. Frame pointers in a file without a table may skip callers, so that
 * is the reason even if the walk went on.
 */
static __always_inline enum cpt_walk_end cpt_walk_stack(struct cpt_walk *walk, u64 *frames,
							unsigned int max, unsigned int *depth)
{
	static const struct cpt_unwind_rule no_rule;
	const struct cpt_unwind_rule *rule = NULL;
	u64 leaf = walk->pc, at = leaf;
	struct cpt_code code[2] = {};
	bool lacked_table = false;
	unsigned int count = 0;
	enum cpt_walk_end end;

	while (!(end = cpt_walk_enter_code(walk, at, code))) {
		const struct cpt_unwind_rule *last = rule;
		unsigned int first = count;

		if (count == max) {
			end = CPT_END_TOO_DEEP;
			break;
		}
		frames[count++] = at + 1;
		rule = code->table ? cpt_unwind_rule_at(code->table, at - code->bias) : &no_rule;
		if (code->table && rule->kind == CPT_RULE_PLAIN) {
			if (walk->steps && at != walk->pc)
				cpt_step_keep(walk->steps, walk->pc + code->key_bias, rule,
					      cpt_walk_sp(walk), cpt_walk_fp(walk));
			end = cpt_walk_by_rule(walk, rule);
			if (walk->steps && !end)
				count = cpt_walk_cached_frames(walk, code, frames + count,
							       frames + max) - frames;
			/* A call may be the last thing in its function. */
			at = walk->pc - 1;
		} else {
			lacked_table |= !code->table && !code->is_generated;
			/* A handler returns to the first instruction of its trampoline. */
			frames[count - 1] += rule->kind == CPT_RULE_SIGNAL;
			end = cpt_walk_unusual_step(walk, rule, !last,
						    last && last->kind == CPT_RULE_NONE);
			at = walk->pc - (rule->kind != CPT_RULE_SIGNAL);
		}
		walk->files += (count - first) * code->file;
		if (end)
			break;
	}
	frames[0] = leaf;
	*depth = count ?: 1;
	if (lacked_table)
		return CPT_END_NO_TABLE;
	if (end == CPT_END_BAD_FRAME && rule && rule->kind == CPT_RULE_NONE)
		return CPT_END_NO_RULE;
	return end;
}

#endif
