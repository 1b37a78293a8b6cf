/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing the program of an event. What was typed chooses constants, operations on
 * registers, and the offsets of checked loads. Every other load, every store and every
 * call has an address that the module chose. Each result must equal the evaluator's.
 */
#ifndef CPT_GENERATE_H
#define CPT_GENERATE_H

#include "emit.h"
#include "plan.h"
#include "program.h"

/*
 * Registers 1 to 5 arrive as the arguments of struct cpt_program's code. A program that
 * needs scratch moves them out of the way of its calls; any other leaves them there.
 */
#define CPT_REG_VALUE		BPF_REG_0
#define CPT_REG_BUFFER		BPF_REG_1
#define CPT_REG_TEMP		BPF_REG_4	/* x86 shifts by it, and otherwise saves it first */
#define CPT_REG_TASK		BPF_REG_5
#define CPT_REG_KEPT_HIT	BPF_REG_6
#define CPT_REG_SCRATCH		BPF_REG_7
#define CPT_REG_SCOPE		BPF_REG_8	/* a begin's saved words, or an end's entry */
#define CPT_REG_CURSOR		BPF_REG_9	/* into a key */

/* Longer keys are hashed and compared by a loop. */
#define CPT_FIXED_KEY_WORDS_MAX 16
/* A deeper address is left to the evaluator, for want of stack. */
#define CPT_ADDRESS_OPERANDS 4

/**
 * struct cpt_frame - the stack of a program
 * @entry: of a count
 * @key: of a count, if it is fixed
 * @waiting: left operands, by their nodes' depth; then those of an address
 * @loaded: the result of a checked load
 * @buffer: the first argument, across a call
 * @second: the second, likewise
 * @third: the third
 * @task: the fifth
 */
struct cpt_frame {
	struct cpt_entry entry;
	u64 key[CPT_FIXED_KEY_WORDS_MAX], waiting[CPT_OPERANDS_MAX + CPT_ADDRESS_OPERANDS];
	u64 loaded, buffer, second, third, task;
};

#define CPT_FRAME(member) ((int)offsetof(struct cpt_frame, member) - (int)sizeof(struct cpt_frame))
#define CPT_SPILL(member, from) BPF_STX_MEM(BPF_DW, BPF_REG_FP, from, CPT_FRAME(member))
#define CPT_RELOAD(to, member) BPF_LDX_MEM(BPF_DW, to, BPF_REG_FP, CPT_FRAME(member))

/**
 * struct cpt_place - an address in a program
 * @reg: the register that it is counted from
 * @at: in bytes
 */
struct cpt_place {
	u8 reg;
	int at;
};

/**
 * struct cpt_key_word - where a program has one word of a fixed key
 * @place: in the frame, or counted from CPT_REG_TASK
 * @size: of what is stored there
 * @is_signed: how that is widened
 * @bits: how many the word can have, apart from copies of its sign
 */
struct cpt_key_word {
	struct cpt_place place;
	u8 size;
	bool is_signed;
	u8 bits;
};

/**
 * struct cpt_generator - a program being written; one task owns it
 * @out: the instructions
 * @needs: what this attempt takes the program to be given
 * @found: what it turns out to need; if that is more, it is written again
 * @at_end: it is a scope's end, so the leaves of the begin are saved ones
 * @if_true: for each node of the current expression that is a condition, where to go on
 * @if_false: likewise
 */
struct cpt_generator {
	struct cpt_emitter out;
	enum cpt_needs needs, found;
	bool at_end;
	u16 if_true[CPT_LINE_MAX + 2], if_false[CPT_LINE_MAX + 2];
};

/* generate_leaf.c. Numbers end up in CPT_REG_VALUE, and CPT_REG_TEMP does not survive. */
void cpt_generate_spill(struct cpt_generator *gen);
void cpt_generate_pure_call(struct cpt_generator *gen, const void *function);
void cpt_generate_hit_call(struct cpt_generator *gen, const void *function, const void *first);
struct cpt_place cpt_generate_array(struct cpt_generator *gen, const struct cpt_value *value);
bool cpt_locate_in_task(struct cpt_generator *gen, const struct cpt_value *value,
			struct cpt_key_word *word);
void cpt_generate_number(struct cpt_generator *gen, const struct cpt_value *value,
			 unsigned int if_unreadable);
void cpt_generate_test(struct cpt_generator *gen, const struct cpt_value *value,
		       unsigned int if_true, unsigned int if_false, unsigned int if_unreadable);

/* generate_expr.c */
void cpt_generate_value(struct cpt_generator *gen, const struct cpt_bound_expr *expr,
			unsigned int if_unreadable);
bool cpt_generate_address(struct cpt_generator *gen, const struct cpt_bound_expr *expr,
			  unsigned int if_unreadable);
void cpt_generate_filter(struct cpt_generator *gen, const struct cpt_bound_expr *filter,
			 unsigned int if_refused);

/* generate_plan.c */
unsigned int cpt_fixed_key_words(const struct cpt_plan *plan);
bool cpt_sums_may_fail(const struct cpt_plan *plan);
struct cpt_place cpt_generate_entry(struct cpt_generator *gen, const struct cpt_plan *plan,
				    unsigned int if_refused, struct cpt_key_word *words);

#endif
