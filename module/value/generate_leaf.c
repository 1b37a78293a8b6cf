// SPDX-License-Identifier: GPL-2.0
/* Generating the code for leaves and tests: what fetch.c and compare.c do, but for one value. */
#include <linux/cgroup.h>
#include <linux/cred.h>

#include "generate.h"

#define VALUE	CPT_REG_VALUE
#define TEMP	CPT_REG_TEMP

/* As many as both architectures pass in registers. */
#define REGISTER_ARGS 6

/* Keep the arguments before those of a cpt_generate_pure_call() take their registers. */
void cpt_generate_spill(struct cpt_generator *gen)
{
	if (gen->needs != CPT_NEEDS_SCRATCH)
		cpt_emit(&gen->out, CPT_SPILL(buffer, CPT_REG_BUFFER), CPT_SPILL(second, BPF_REG_2),
			 CPT_SPILL(third, BPF_REG_3), CPT_SPILL(task, CPT_REG_TASK));
}

/* Call a function that runs nothing outside the module, and so cannot cause a hit. */
void cpt_generate_pure_call(struct cpt_generator *gen, const void *function)
{
	cpt_emit_call(&gen->out, function);
	if (gen->needs != CPT_NEEDS_SCRATCH)
		cpt_emit(&gen->out, CPT_RELOAD(CPT_REG_BUFFER, buffer),
			 CPT_RELOAD(BPF_REG_2, second), CPT_RELOAD(BPF_REG_3, third),
			 CPT_RELOAD(CPT_REG_TASK, task));
}

/* Call function(@first, hit, scratch), with register 4 as it stands. */
void cpt_generate_hit_call(struct cpt_generator *gen, const void *function, const void *first)
{
	gen->found = CPT_NEEDS_SCRATCH;
	cpt_emit_number(&gen->out, BPF_REG_1, (unsigned long)first);
	cpt_emit(&gen->out, BPF_MOV64_REG(BPF_REG_2, CPT_REG_KEPT_HIT),
		 BPF_MOV64_REG(BPF_REG_3, CPT_REG_SCRATCH));
	cpt_emit_call(&gen->out, function);
}

static struct cpt_place in_hit(struct cpt_generator *gen, int at)
{
	gen->found = max_t(int, gen->found, CPT_NEEDS_HIT);
	return (struct cpt_place){ gen->needs == CPT_NEEDS_SCRATCH ? CPT_REG_KEPT_HIT : BPF_REG_2,
				   at };
}

/* The place @at bytes from where the word at @pointer points. */
static struct cpt_place follow(struct cpt_generator *gen, struct cpt_place pointer, int at)
{
	cpt_emit_load(&gen->out, VALUE, pointer.reg, pointer.at, sizeof(void *), false);
	return (struct cpt_place){ VALUE, at };
}

static struct cpt_place in_subject(struct cpt_generator *gen, const struct cpt_value *value, int at)
{
	if (value->of_subject)
		return follow(gen, in_hit(gen, offsetof(struct cpt_hit, subject)), at);
	if (gen->needs == CPT_NEEDS_SCRATCH)
		return follow(gen, (struct cpt_place){ BPF_REG_FP, CPT_FRAME(task) }, at);
	return (struct cpt_place){ CPT_REG_TASK, at };
}

/* Where a task's name or a field of the record lies. The place may be counted from the value. */
struct cpt_place cpt_generate_array(struct cpt_generator *gen, const struct cpt_value *value)
{
	if (value->op == CPT_OP_COMM)
		return in_subject(gen, value, offsetof(struct task_struct, comm));
	return follow(gen, in_hit(gen, offsetof(struct cpt_hit, record)), value->position);
}

/* Asks the kernel's own accessors, with registers that hold their offsets. */
static int register_offset(const struct cpt_value *value)
{
	unsigned long words[sizeof(struct pt_regs) / sizeof(long)];
	struct pt_regs regs;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = i * sizeof(long);
	memcpy(&regs, words, sizeof(regs));
	return value->op == CPT_OP_REGS_ARG ? regs_get_kernel_argument(&regs, value->position) :
					      regs_return_value(&regs);
}

/* Gives the size of the base if it can be loaded from @place, else 0. */
static unsigned int locate_base(struct cpt_generator *gen, const struct cpt_value *value,
				struct cpt_place *place)
{
	switch (value->op) {
	case CPT_OP_RECORD:
		*place = cpt_generate_array(gen, value);
		return value->field_size;
	case CPT_OP_ARG:
		*place = in_hit(gen,
				offsetof(struct cpt_hit, args) + value->position * sizeof(long));
		return sizeof(long);
	case CPT_OP_REGS_ARG:
	case CPT_OP_REGS_RETVAL:
		/* What a 32-bit Arm task returns has to be widened. */
		if (value->position >= REGISTER_ARGS ||
		    (IS_ENABLED(CONFIG_ARM64) && value->user_reads))
			return 0;
		*place = follow(gen, in_hit(gen, offsetof(struct cpt_hit, regs)),
				register_offset(value));
		return sizeof(long);
	case CPT_OP_PID:
	case CPT_OP_TID:
		if (value->pid_ns)
			return 0;
		*place = in_subject(gen, value, value->op == CPT_OP_PID ?
					     offsetof(struct task_struct, tgid) :
					     offsetof(struct task_struct, pid));
		return sizeof(pid_t);
	case CPT_OP_UID:
		*place = follow(gen,
				in_subject(gen, value, offsetof(struct task_struct, real_cred)),
				offsetof(struct cred, uid));
		return sizeof(kuid_t);
#ifdef CONFIG_CGROUPS
	case CPT_OP_CGROUP:
		*place = follow(gen, in_subject(gen, value, offsetof(struct task_struct, cgroups)),
				offsetof(struct css_set, dfl_cgrp));
		*place = follow(gen, *place, offsetof(struct cgroup, kn));
		*place = follow(gen, *place, offsetof(struct kernfs_node, id));
		return sizeof(u64);
#endif
#ifdef CONFIG_SMP
	case CPT_OP_CPU:
		*place = in_subject(gen, value, offsetof(struct task_struct, thread_info.cpu));
		return sizeof_field(struct thread_info, cpu);
#endif
	case CPT_OP_PERIOD:
		*place = in_hit(gen, offsetof(struct cpt_hit, period));
		return sizeof(u64);
	case CPT_OP_MEMBER:
		*place = in_hit(gen, offsetof(struct cpt_hit, member));
		return sizeof(void *);
	case CPT_OP_TIME:
		*place = (struct cpt_place){ CPT_REG_SCOPE, offsetof(struct cpt_entry, values) };
		return sizeof(u64);
	default:
		return 0;
	}
}

/* As cpt_fetch_base(), then cut to @size. */
static void generate_base(struct cpt_generator *gen, const struct cpt_value *value,
			  unsigned int size, bool is_signed)
{
	struct cpt_emitter *out = &gen->out;
	struct cpt_place place;
	unsigned int stored;

	if (value->op == CPT_OP_ARG && value->position < 2 && gen->needs == CPT_NEEDS_ARGS) {
		cpt_emit_narrow(out, VALUE, BPF_REG_2 + value->position, size, is_signed);
		return;
	}
	stored = locate_base(gen, value, &place);
	if (stored) {
		cpt_emit_load(out, VALUE, place.reg, place.at, min(size, stored),
			      is_signed && size <= stored);
	} else if (value->op == CPT_OP_CONSTANT) {
		cpt_emit_number(out, VALUE, cpt_narrow(value->position, size, is_signed));
	} else if (value->op == CPT_OP_CURRENT) {
		cpt_emit_narrow(out, VALUE, in_subject(gen, value, 0).reg, size, is_signed);
	} else {
		cpt_generate_hit_call(gen, cpt_fetch_base, value);
		cpt_emit_narrow(out, VALUE, VALUE, size, is_signed);
	}
}

/* Says whether a key needs no code, as the running task holds it. If so, fills in @word. */
bool cpt_locate_in_task(struct cpt_generator *gen, const struct cpt_value *value,
			struct cpt_key_word *word)
{
	const struct cpt_type *type = &value->type;

	if (gen->needs == CPT_NEEDS_SCRATCH || value->of_subject)
		return false;
	if (value->op == CPT_OP_COMM) {
		word->place = cpt_generate_array(gen, value);
		return true;
	}
	if ((value->op != CPT_OP_PID && value->op != CPT_OP_TID) || value->pid_ns ||
	    type->size > sizeof(pid_t) || type->may_fail || type->grouping || type->is_big_endian ||
	    type->bits)
		return false;
	word->size = type->size;
	word->is_signed = type->is_signed;
	return locate_base(gen, value, &word->place);
}

/* Gives whether the value is one that the begin saved. If so, it is loaded. */
static bool load_saved(struct cpt_generator *gen, const struct cpt_value *value,
		       unsigned int if_unreadable)
{
	int at = value->saved_at * sizeof(u64);

	if (!gen->at_end || value->type.at_end)
		return false;
	cpt_emit(&gen->out, CPT_LOAD(VALUE, CPT_REG_SCOPE, 0, struct cpt_entry, saved));
	if (cpt_saves_failure(value))
		cpt_emit(&gen->out, BPF_LDX_MEM(BPF_DW, TEMP, VALUE, at + sizeof(u64)),
			 BPF_JMP_IMM(BPF_JNE, TEMP, 0, if_unreadable));
	cpt_emit(&gen->out, BPF_LDX_MEM(BPF_DW, VALUE, VALUE, at));
	return true;
}

/* Likewise for one that a function's entry saved. */
static bool load_entry_value(struct cpt_generator *gen, const struct cpt_value *value,
			     unsigned int if_unreadable)
{
	struct cpt_place place;

	if (value->op != CPT_OP_ENTRY)
		return false;
	place = follow(gen, in_hit(gen, offsetof(struct cpt_hit, entry_values)),
		       value->position * sizeof(u64));
	if (value->type.may_fail)
		cpt_emit(&gen->out, BPF_LDX_MEM(BPF_DW, TEMP, VALUE, place.at + sizeof(u64)),
			 BPF_JMP_IMM(BPF_JEQ, TEMP, 0, if_unreadable));
	cpt_emit(&gen->out, BPF_LDX_MEM(BPF_DW, VALUE, VALUE, place.at));
	return true;
}

/* As cpt_fetch_number(). A fault in the program itself would oops, so a loader does each read. */
void cpt_generate_number(struct cpt_generator *gen, const struct cpt_value *value,
			 unsigned int if_unreadable)
{
	const struct cpt_type *type = &value->type;
	bool is_signed = type->is_signed && !type->is_big_endian;
	struct cpt_emitter *out = &gen->out;

	if (load_saved(gen, value, if_unreadable) || load_entry_value(gen, value, if_unreadable))
		return;
	if (type->is_port) {
		cpt_generate_hit_call(gen, cpt_fetch_port, value);
		cpt_emit(out, BPF_JMP_IMM(BPF_JSLT, VALUE, 0, if_unreadable));
		return;
	}
	if (value->may_be_unread) {
		struct cpt_place unread = in_hit(gen, offsetof(struct cpt_hit, unread_args));

		cpt_emit_load(out, VALUE, unread.reg, unread.at, sizeof(u16), false);
		cpt_emit(out, BPF_JMP_IMM(BPF_JSET, VALUE, 1 << value->position, if_unreadable));
	}
	if (!value->computed || !cpt_generate_address(gen, value->computed->expr, if_unreadable))
		generate_base(gen, value, value->nr_derefs ? 8 : type->size, is_signed);
	for (unsigned int nth = value->nr_derefs; nth--;) {
		gen->found = CPT_NEEDS_SCRATCH;
		if (value->offsets[nth])
			cpt_emit(out, BPF_ALU64_IMM(BPF_ADD, VALUE, value->offsets[nth]));
		if (!nth && type->object)
			break;
		cpt_emit(out, BPF_MOV64_REG(BPF_REG_1, VALUE), BPF_MOV64_REG(BPF_REG_2, BPF_REG_FP),
			 BPF_ALU64_IMM(BPF_ADD, BPF_REG_2, CPT_FRAME(loaded)));
		cpt_emit_call(out, cpt_loader_for(value, nth));
		cpt_emit(out, BPF_JMP_IMM(BPF_JEQ, VALUE, 0, if_unreadable));
		cpt_emit_load(out, VALUE, BPF_REG_FP, CPT_FRAME(loaded), nth ? 8 : type->size,
			      is_signed);
	}
	if (type->is_big_endian)
		cpt_emit(out, BPF_ENDIAN(BPF_TO_BE, VALUE, 8 * type->size));
	if (type->is_big_endian && type->is_signed)
		cpt_emit_narrow(out, VALUE, VALUE, type->size, true);
	if (type->bits)
		cpt_emit(out, BPF_ALU64_IMM(BPF_LSH, VALUE, 64 - type->first_bit - type->bits),
			 BPF_ALU64_IMM(is_signed ? BPF_ARSH : BPF_RSH, VALUE, 64 - type->bits));
}

/* Whether it compares an array with a constant that fits it, together with its NUL. */
static bool is_short_equality(const struct cpt_value *value)
{
	const struct cpt_compare *test = value->test;

	if (test->kind != CPT_TEST_TEXT || test->symbol || test->relation == CPT_MATCHES)
		return false;
	return test->operand.len <
	       (value->op == CPT_OP_COMM ? TASK_COMM_LEN : value->type.array_size);
}

static void generate_equality(struct cpt_generator *gen, const struct cpt_value *value,
			      unsigned int if_equal, unsigned int if_unequal)
{
	struct cpt_span rest = { value->test->operand.text, value->test->operand.len + 1 };

	for (int at = 0; rest.len;) {
		unsigned int size = rounddown_pow_of_two(min_t(size_t, rest.len, 8));
		struct cpt_place array = cpt_generate_array(gen, value);

		cpt_emit_load(&gen->out, VALUE, array.reg, array.at + at, size, false);
		cpt_emit_number(&gen->out, TEMP, cpt_load_field(rest.text, size));
		cpt_emit(&gen->out, BPF_JMP_REG(BPF_JNE, VALUE, TEMP, if_unequal));
		cpt_span_skip(&rest, size);
		at += size;
	}
	cpt_emit(&gen->out, BPF_JMP_A(if_equal));
}

/* As cpt_compare_run(). */
void cpt_generate_test(struct cpt_generator *gen, const struct cpt_value *value,
		       unsigned int if_true, unsigned int if_false, unsigned int if_unreadable)
{
	bool may_fail = value->type.may_fail ||
			(value->test->kind == CPT_TEST_STRINGS && value[1].type.may_fail);
	bool is_saved = load_saved(gen, value, if_unreadable);

	if (!is_saved && is_short_equality(value)) {
		if (value->test->relation == CPT_UNEQUAL)
			swap(if_true, if_false);
		generate_equality(gen, value, if_true, if_false);
		return;
	}
	if (!is_saved)
		cpt_generate_hit_call(gen, cpt_compare_run, value);
	if (may_fail && if_unreadable != if_false)
		cpt_emit(&gen->out, BPF_JMP_IMM(BPF_JGE, VALUE, CPT_UNREADABLE, if_unreadable));
	cpt_emit(&gen->out, BPF_JMP_IMM(BPF_JEQ, VALUE, CPT_TRUE, if_true), BPF_JMP_A(if_false));
}
