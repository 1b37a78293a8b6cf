// SPDX-License-Identifier: GPL-2.0
/* The running task's user stack: by unwind tables or by frame pointer. */
#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "../lang/bounds.h"
#include "../lang/walk.h"
#include "mapping.h"
#include "store.h"
#include "user_stack.h"

/* Each CPU's cache of CPT_STEPS. */
static union cpt_step __percpu *steps;

#ifdef CONFIG_X86

static size_t user_word_size(struct pt_regs *regs)
{
	return user_64bit_mode(regs) ? 8 : 4;
}

static unsigned long without_signature(unsigned long address)
{
	return address;
}

static unsigned long caller_at_entry(struct pt_regs *regs)
{
	unsigned long caller = 0;

	if (copy_from_user_nofault(&caller, (const void __user *)regs->sp, user_word_size(regs)))
		return 0;
	return caller;
}

static void take_registers(struct cpt_walk *walk, const struct pt_regs *regs)
{
	const u64 by_number[] = {
		regs->ax, regs->dx, regs->cx, regs->bx, regs->si, regs->di, regs->bp, regs->sp,
		regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13, regs->r14,
		regs->r15,
	};

	memcpy(walk->regs, by_number, sizeof(by_number));
	walk->known = GENMASK(ARRAY_SIZE(by_number) - 1, 0);
}

#else

/* 32-bit Arm code has no one frame layout. */
static size_t user_word_size(struct pt_regs *regs)
{
	return compat_user_mode(regs) ? 0 : 8;
}

static unsigned long without_signature(unsigned long address)
{
	return address & GENMASK_ULL(vabits_actual - 1, 0);
}

static unsigned long caller_at_entry(struct pt_regs *regs)
{
	return procedure_link_pointer(regs);
}

static void take_registers(struct cpt_walk *walk, const struct pt_regs *regs)
{
	memcpy(walk->regs, regs->regs, sizeof(regs->regs));
	walk->regs[CPT_ARM64_SP] = regs->sp;
	walk->known = U32_MAX;
}

#endif

/*
 * The address that a return probe has replaced by @address, in a call that was entered with a stack
 * pointer from @low to @high; or else @address. Older kernels free the list's items before they
 * unlink them, and a hit can come in between, so each read may fail.
 */
static noinline u64 probed_return_address(u64 address, u64 low, u64 high)
{
#ifdef CONFIG_UPROBES
	struct uprobe_task *task = READ_ONCE(current->utask);
	struct return_instance *call;
	unsigned long stack, original;

	if (!task || get_kernel_nofault(call, &task->return_instances))
		return address;
	for (int i = 0; call && i < MAX_URETPROBE_DEPTH; i++) {
		if (get_kernel_nofault(stack, &call->stack) ||
		    get_kernel_nofault(original, &call->orig_ret_vaddr))
			break;
		if (stack >= low && stack <= high)
			return without_signature(original);
		if (get_kernel_nofault(call, &call->next))
			break;
	}
#endif
	return address;
}

/* The trampoline of return probes is at the start of a page. */
static __always_inline u64 caller_address(u64 word, u64 low, u64 high)
{
	u64 address = without_signature(word);

	if (unlikely(PAGE_ALIGNED(address)))
		return probed_return_address(address, low, high);
	return address;
}

static __always_inline enum cpt_machine cpt_walk_machine(const struct cpt_walk *walk)
{
	return CPT_MACHINE;
}

/* Page faults are off. */
static __always_inline bool cpt_walk_read(struct cpt_walk *walk, u64 address, u64 *word)
{
	return !get_user(*word, (const u64 __user *)address);
}

static __always_inline u64 cpt_walk_return_address(struct cpt_walk *walk, u64 word, u64 low,
						   u64 high)
{
	return caller_address(word, low, high);
}

static noinline enum cpt_walk_end cpt_walk_find_code(struct cpt_walk *walk, u64 address,
						     struct cpt_code *code)
{
	struct cpt_mapping mapping;
	int err = cpt_mapping_find(address, &mapping);
	u64 first_key = 0;
	bool is_vdso;

	if (err)
		return err == -EBUSY ? CPT_END_BUSY : CPT_END_BAD_FRAME;
	is_vdso = !mapping.inode && mapping.start == (unsigned long)current->mm->context.vdso;
	code->start = mapping.start;
	code->size = mapping.end - mapping.start;
	code->bias = mapping.start - (is_vdso ? 0 : mapping.offset);
	code->is_generated = !mapping.inode && !is_vdso;
	code->table = code->is_generated ? NULL : cpt_unwind_store_find(mapping.inode, &first_key);
	code->key_bias = first_key - code->bias;
	code->file = mapping.inode ? cpt_file_hash(mapping.inode_number, code->bias) : 0;
	return CPT_END_NONE;
}

static noinline void walk_by_tables(struct pt_regs *regs, bool at_entry, u64 *frames,
				    struct cpt_user_stack *stack)
{
	struct cpt_walk walk __uninitialized;

	stack->end = CPT_END_UNREADABLE;
	/* In a context switch other page tables may be loaded, which this call checks. */
	if (copy_from_user_nofault(&walk.pc, NULL, 0))
		return;
	take_registers(&walk, regs);
	walk.pc = instruction_pointer(regs);
	walk.saved = 0;
	walk.at_entry = at_entry;
	walk.steps = raw_cpu_ptr(steps);
	walk.files = 0;
	pagefault_disable();
	stack->end = cpt_walk_stack(&walk, frames, CPT_FRAMES_MAX, &stack->depth);
	pagefault_enable();
	stack->files = cpt_files_of_sum(walk.files);
}

/* Adds to the leaf in @frames, and gives the depth. */
static unsigned int walk_by_frame_pointers(struct pt_regs *regs, bool at_entry, u64 *frames)
{
	unsigned long frame = frame_pointer(regs), below = 0;
	size_t word = user_word_size(regs);
	unsigned int depth = 1;

	if (at_entry)
		frames[depth++] = caller_address(caller_at_entry(regs), regs->sp, regs->sp);

	/* Callers lie higher up; insisting on that ends the walk in code without frame pointers. */
	while (word && depth < CPT_FRAMES_MAX && frame > below && IS_ALIGNED(frame, word)) {
		union {
			u64 wide[2];
			u32 narrow[2];
		} record;
		u64 caller;

		if (copy_from_user_nofault(&record, (const void __user *)frame, 2 * word))
			break;
		below = frame;
		frame = word == 8 ? record.wide[0] : record.narrow[0];
		caller = caller_address(word == 8 ? record.wide[1] : record.narrow[1], below + word,
					IS_ENABLED(CONFIG_X86) ? below + word : frame);
		if (!caller)
			break;
		frames[depth++] = caller;
	}
	return depth;
}

/**
 * cpt_walk_user_stack() - store the running task's user frames, leaf first
 * @owner: the process that added the event. Tables are used if it holds one
 * @at_entry: the task is at a user function's first instruction
 * @frames: has room for CPT_FRAMES_MAX
 *
 * Return: what else is known of them. A task without a user stack has none.
 */
struct cpt_user_stack cpt_walk_user_stack(pid_t owner, bool at_entry, u64 *frames)
{
	struct pt_regs *regs = task_pt_regs(current);
	struct cpt_user_stack stack = { .depth = 1 };

	if (!current->mm || (current->flags & CPT_PF_KERNEL_ONLY) || !user_mode(regs))
		return (struct cpt_user_stack){};
	frames[0] = instruction_pointer(regs);
	/* In the middle of an exec, the registers are of a program whose memory has gone. */
	if (current->in_execve && !current->mm->start_code)
		return stack;
	if (CPT_CAN_FIND_MAPPINGS && cpt_unwind_store_serves(owner) && user_word_size(regs) == 8) {
		walk_by_tables(regs, at_entry, frames, &stack);
		if (stack.end != CPT_END_BUSY || stack.depth > 1)
			return stack;
		stack.files = 0;
	}
	stack.depth = walk_by_frame_pointers(regs, at_entry, frames);
	return stack;
}

int cpt_user_stacks_init(void)
{
	steps = __alloc_percpu(CPT_STEPS * sizeof(*steps), __alignof__(*steps));
	return steps ? 0 : -ENOMEM;
}

void cpt_user_stacks_exit(void)
{
	free_percpu(steps);
}
