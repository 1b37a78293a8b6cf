// SPDX-License-Identifier: GPL-2.0
/*
 * The x86 ORC unwinder searches its tables for every frame, at some hundreds of
 * instructions each. But the step from a return address to the next is always
 * the same, so watch the unwinder take it once and then repeat it. A stack with
 * any step that is unknown or irregular, such as an interrupt's, is left to the
 * unwinder as a whole. Every read is checked to lie in the task's stack.
 *
 * Steps are learnt only in the kernel's image and in modules, and forgotten when
 * a module comes or goes. Generated code (BPF programs, trampolines and kprobes'
 * slots) is freed without notice, so its steps count as irregular.
 */
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <asm/unwind.h>

#include "unwind.h"

#define STEP_HASH_BITS 13

/* A step is one word, so CPUs share them without a lock: address, frame size, kind. */
#define STEP_ADDRESS_SHIFT	16
#define STEP_WORDS_SHIFT	4
#define STEP_WORDS_MAX		0xfff
#define STEP_KIND_MASK		0xf

/* 1 to CALLEE_SAVED mean that the caller's bp is saved that far below the return address. */
#define CALLEE_SAVED 6

enum step_kind {
	STEP_KEEPS_BP,
	STEP_HIDES_BP = CALLEE_SAVED + 1,	/* saved, but two slots held the same value */
	STEP_BY_BP,				/* a frame of varying size */
	STEP_IRREGULAR,
};

/* The state just after a call has returned to ip. */
struct cursor {
	unsigned long ip;
	const unsigned long *sp;
	unsigned long bp;
};

static unsigned long steps[1 << STEP_HASH_BITS];

static unsigned long *step_of(unsigned long ip)
{
	return &steps[hash_32(ip, STEP_HASH_BITS)];
}

static bool is_step_for(unsigned long step, unsigned long ip)
{
	return ip && (long)step >> STEP_ADDRESS_SHIFT == ip;
}

static bool on_task_stack(const void *address)
{
	return address >= task_stack_page(current) && address <= (void *)task_pt_regs(current);
}

/* Gives the depth, or 0 if the unwinder is needed. */
static unsigned int repeat_steps(struct cursor at, unsigned long *frames, unsigned int depth,
				 unsigned int max)
{
	const unsigned long *end = (const unsigned long *)task_pt_regs(current);

	while (depth < max) {
		unsigned long step = READ_ONCE(*step_of(at.ip));
		unsigned int kind = step & STEP_KIND_MASK;

		if (!is_step_for(step, at.ip))
			return 0;
		frames[depth++] = at.ip;
		if (at.sp == end)
			break;
		if (kind == STEP_BY_BP) {
			if (at.bp < (unsigned long)at.sp || at.bp >= (unsigned long)end)
				return 0;
			at.sp = (const unsigned long *)at.bp + 2;
			kind = 1;
		} else {
			at.sp += (step >> STEP_WORDS_SHIFT) & STEP_WORDS_MAX;
		}
		if (kind == STEP_IRREGULAR || at.sp > end)
			return 0;
		if (kind == STEP_HIDES_BP)
			at.bp = 0;
		else if (kind != STEP_KEEPS_BP)
			at.bp = READ_ONCE_NOCHECK(*(at.sp - 1 - kind));
		at.ip = READ_ONCE_NOCHECK(at.sp[-1]);
	}
	return depth;
}

/* Leaves @state at the caller. One less than a return address is inside the call. */
static void step_from(struct unwind_state *state, struct pt_regs *regs, struct cursor at)
{
	*regs = (struct pt_regs){
		.ip = at.ip - 1, .sp = (unsigned long)at.sp, .bp = at.bp, .cs = __KERNEL_CS,
	};
	unwind_start(state, current, regs, NULL);
}

static bool reached_call(struct unwind_state *state)
{
	return !unwind_done(state) && !state->regs && on_task_stack((void *)state->sp);
}

static unsigned int find_saved_bp(struct cursor at, const unsigned long *caller_sp,
				  unsigned long bp)
{
	unsigned int kind = STEP_HIDES_BP, found = 0;

	for (unsigned int i = 1; i <= CALLEE_SAVED && caller_sp - 1 - i >= at.sp; i++) {
		if (READ_ONCE_NOCHECK(*(caller_sp - 1 - i)) == bp) {
			kind = i;
			found++;
		}
	}
	return found == 1 ? kind : STEP_HIDES_BP;
}

/* Unwind with a bp that no frame holds, to see whether the step reads bp or restores it. */
static unsigned long observe_step(struct cursor at)
{
	const struct cursor blind = { at.ip, at.sp, 0x5a5 };
	struct unwind_state state;
	struct pt_regs regs;
	unsigned long words;

	step_from(&state, &regs, blind);
	if (reached_call(&state)) {
		words = (const unsigned long *)state.sp - at.sp;
		if (!words || words > STEP_WORDS_MAX)
			return STEP_IRREGULAR;
		return words << STEP_WORDS_SHIFT |
		       (state.bp == blind.bp ? STEP_KEEPS_BP :
					       find_saved_bp(at, at.sp + words, state.bp));
	}
	step_from(&state, &regs, at);
	return reached_call(&state) && state.sp == at.bp + 2 * sizeof(long) ? STEP_BY_BP :
									      STEP_IRREGULAR;
}

/* x86 puts modules and generated code in one area, above the kernel's image. */
static bool in_image(unsigned long address)
{
	return address >= __START_KERNEL_map && address < MODULES_VADDR;
}

/* No lookup by address is exported. The list of modules may be read with preemption off. */
static bool in_module(unsigned long address)
{
	const struct list_head *node = &THIS_MODULE->list;

	do {
		/* The one node in the image is the list's head. */
		if (!in_image((unsigned long)node) &&
		    within_module_core(address, list_entry(node, struct module, list)))
			return true;
		node = READ_ONCE(node->next);
	} while (node != &THIS_MODULE->list);
	return false;
}

/* @at comes from the unwinder, so its ip is never a trampoline that stands for another. */
static noinline void learn_step(struct cursor at)
{
	unsigned long *step = step_of(at.ip), known = READ_ONCE(*step);
	unsigned long learnt = STEP_IRREGULAR;

	if (is_step_for(known, at.ip) && (known & STEP_KIND_MASK) != STEP_HIDES_BP)
		return;
	if (in_image(at.ip) || in_module(at.ip))
		learnt = observe_step(at);
	WRITE_ONCE(*step, at.ip << STEP_ADDRESS_SHIFT | learnt);
}

static struct cursor cursor_of(const struct unwind_state *state)
{
	return (struct cursor){ state->ip, (const unsigned long *)state->sp, state->bp };
}

/* Add the callers of frames[0], from @state on. */
static unsigned int unwind_callers(struct unwind_state *state, unsigned long *frames,
				   unsigned int max)
{
	bool regular = reached_call(state);
	unsigned int depth = regular ? repeat_steps(cursor_of(state), frames, 1, max) : 0;

	if (depth)
		return depth;
	for (depth = 1; depth < max && !unwind_done(state); unwind_next_frame(state)) {
		frames[depth] = unwind_get_return_address(state);
		if (!frames[depth])
			break;
		depth++;
		regular = regular && reached_call(state);
		if (regular)
			learn_step(cursor_of(state));
	}
	return depth;
}

static noinline unsigned int unwind_from_call(struct cursor at, unsigned long *frames,
					      unsigned int max)
{
	struct unwind_state state;
	struct pt_regs regs;

	if (on_task_stack(at.sp))
		learn_step(at);
	frames[0] = at.ip;
	step_from(&state, &regs, at);
	return unwind_callers(&state, frames, max);
}

static noinline unsigned int unwind_from_regs(struct pt_regs *regs, unsigned long *frames,
					      unsigned int max)
{
	struct unwind_state state;

	frames[0] = regs->ip;
	unwind_start(&state, current, regs, NULL);
	return unwind_callers(&state, frames, max);
}

unsigned int cpt_unwind(const struct cpt_hit *hit, bool at_entry, unsigned long *frames,
			unsigned int max)
{
	unsigned int depth = 0;
	struct cursor at;

	if (hit->regs)
		return unwind_from_regs(hit->regs, frames, max);
	at = (struct cursor){ hit->ip, hit->frame + 2, READ_ONCE_NOCHECK(hit->frame[0]) };
	if (on_task_stack(at.sp))
		depth = repeat_steps(at, frames, 0, max);
	return depth ?: unwind_from_call(at, frames, max);
}

/* Other code may come to lie where a step was learnt. */
static int forget_steps(struct notifier_block *block, unsigned long state, void *module)
{
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		WRITE_ONCE(steps[i], 0);
	return NOTIFY_OK;
}

static struct notifier_block module_subscriber = { .notifier_call = forget_steps };

int cpt_unwind_init(void)
{
	return register_module_notifier(&module_subscriber);
}

void cpt_unwind_exit(void)
{
	unregister_module_notifier(&module_subscriber);
}
