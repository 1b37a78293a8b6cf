// SPDX-License-Identifier: GPL-2.0
/*
 * A call is known by its place on the stack and by its return address. Both are
 * the same at the function's first instruction as at the one that returns, also
 * where that is in another function, which was reached by a tail call.
 */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

#include "user_call.h"

#define SLOTS_PER_CALL 8

/* Go's structure for a goroutine starts with the two ends of its stack. */
#define GO_STACK_TOP 8
/* That structure has over 256 bytes, so the higher bits of its address identify it. */
#define GO_ADDRESS_SHIFT 8

#ifdef CONFIG_X86

static struct cpt_user_frame read_frame(struct pt_regs *regs)
{
	size_t size = user_64bit_mode(regs) ? 8 : 4;
	struct cpt_user_frame frame = { .sp = regs->sp + size };

	if (copy_from_user_nofault(&frame.ip, (const void __user *)regs->sp, size))
		frame.ip = 0;
	return frame;
}

static unsigned long goroutine_of(const struct pt_regs *regs)
{
	return regs->r14;
}

/* Go passes arguments in other registers than C does. */
void cpt_go_arguments(struct pt_regs *as_c, const struct pt_regs *regs)
{
	*as_c = *regs;
	as_c->di = regs->ax;
	as_c->si = regs->bx;
	as_c->dx = regs->cx;
	as_c->cx = regs->di;
	as_c->r8 = regs->si;
	as_c->r9 = regs->r8;
}

#else

static struct cpt_user_frame read_frame(struct pt_regs *regs)
{
	return (struct cpt_user_frame){ procedure_link_pointer(regs), user_stack_pointer(regs) };
}

static unsigned long goroutine_of(const struct pt_regs *regs)
{
	return regs->regs[28];
}

void cpt_go_arguments(struct pt_regs *as_c, const struct pt_regs *regs)
{
	*as_c = *regs;
}

#endif

/* At a function's first instruction, or at one that returns. */
struct cpt_user_frame cpt_user_frame_of(struct pt_regs *regs)
{
	const struct return_instance *probed = current->utask->return_instances;
	struct cpt_user_frame frame = read_frame(regs);

	/* A return probe may have replaced the return address with its page-aligned trampoline. */
	if (probed && probed->stack == user_stack_pointer(regs) && PAGE_ALIGNED(frame.ip))
		frame.ip = probed->orig_ret_vaddr;
	return frame;
}

/* Sets call and goroutine, from hit->regs. If memory cannot be read, the call is not paired. */
void cpt_user_call_identify(struct cpt_hit *hit, struct cpt_user_frame frame, bool is_go)
{
	unsigned long position = frame.sp, goroutine = is_go ? goroutine_of(hit->regs) : 0, top;

	/* Go moves a stack to grow it, and only the distance from its top stays. */
	if (is_go && !copy_from_user_nofault(&top, (const void __user *)(goroutine + GO_STACK_TOP),
					     sizeof(top)))
		position = frame.sp - top - 1;
	hit->call = (position & CPT_CALL_POSITION) | frame.ip << fls64(CPT_CALL_POSITION);
	hit->goroutine = goroutine >> GO_ADDRESS_SHIFT;
}

/* Gives the first of the slots that the call may have. */
static u64 *slots_of(struct cpt_pending_calls *pending, const struct cpt_hit *hit, u64 *key)
{
	u64 owner = hit->goroutine ? (u64)hit->goroutine << 32 | current->tgid : current->pid;

	*key = (owner * GOLDEN_RATIO_64 ^ hit->call) * GOLDEN_RATIO_64 | 1;
	return &pending->keys[round_down(*key >> (64 - ilog2(ARRAY_SIZE(pending->keys))),
					 SLOTS_PER_CALL)];
}

/* Nothing clears the calls of a task that dies, so if all the slots are taken, one is evicted. */
void cpt_pending_add(struct cpt_pending_calls *pending, const struct cpt_hit *hit)
{
	u64 key, *slots = slots_of(pending, hit, &key);

	if (cpt_pending_take(pending, hit))
		atomic64_inc(&pending->dropped);
	for (int i = 0; i < SLOTS_PER_CALL; i++)
		if (!READ_ONCE(slots[i]) && !cmpxchg64(&slots[i], 0, key))
			return;
	if (xchg(&slots[(key >> 32) % SLOTS_PER_CALL], key))
		atomic64_inc(&pending->dropped);
}

/* Says whether the call was pending. */
bool cpt_pending_take(struct cpt_pending_calls *pending, const struct cpt_hit *hit)
{
	u64 key, *slots = slots_of(pending, hit, &key);

	for (int i = 0; i < SLOTS_PER_CALL; i++)
		if (READ_ONCE(slots[i]) == key && cmpxchg64(&slots[i], key, 0) == key)
			return true;
	return false;
}
