// SPDX-License-Identifier: GPL-2.0
/*
 * Single-stepping one firing on x86, to count the instructions that cost far more than
 * the others. With the parameter "log_steps", each one's address goes to the kernel's log.
 */
#include <linux/kdebug.h>
#include <linux/module.h>

#include "steps.h"

#ifdef CONFIG_X86

static unsigned long addresses[4096];
static unsigned int nr_steps;

static unsigned int locked, indirect;
module_param(locked, uint, 0400);
MODULE_PARM_DESC(locked, "Locked instructions in the firing that was stepped last");
module_param(indirect, uint, 0400);
MODULE_PARM_DESC(indirect, "Indirect calls and jumps in that firing");

static bool log_steps;
module_param(log_steps, bool, 0600);

static int on_trap(struct notifier_block *block, unsigned long kind, void *data)
{
	const struct die_args *trap = data;

	if (kind != DIE_DEBUG || user_mode(trap->regs))
		return NOTIFY_DONE;
	if (nr_steps < ARRAY_SIZE(addresses))
		addresses[nr_steps++] = trap->regs->ip;
	return NOTIFY_STOP;
}

static struct notifier_block stepper = { .notifier_call = on_trap, .priority = INT_MAX };

static void classify(const u8 *code)
{
	/* Segment, size and REX prefixes. */
	while (*code == 0x2e || *code == 0x3e || *code == 0x65 || *code == 0x66 || *code >> 4 == 4)
		code++;
	/* An exchange with memory is locked without a prefix. */
	locked += *code == 0xf0 || (*code >> 1 == 0x43 && code[1] < 0xc0);
	indirect += *code == 0xff && ((code[1] & 0x38) == 0x10 || (code[1] & 0x38) == 0x20);
}

int step_through(void (*fire)(unsigned long keys))
{
	int err = register_die_notifier(&stepper);

	if (err)
		return err;
	preempt_disable();
	fire(1);
	nr_steps = 0;
	asm volatile("pushf; orq %0, (%%rsp); popf" : : "i" (X86_EFLAGS_TF) : "memory", "cc");
	fire(1);
	asm volatile("pushf; andq %0, (%%rsp); popf" : : "i" (~X86_EFLAGS_TF) : "memory", "cc");
	preempt_enable();
	unregister_die_notifier(&stepper);

	locked = 0;
	indirect = 0;
	for (unsigned int i = 0; i < nr_steps; i++) {
		classify((const u8 *)addresses[i]);
		if (log_steps)
			pr_info("step %pS %8ph\n", (void *)addresses[i], (void *)addresses[i]);
	}
	/* The call of the loop is no part of a hit. */
	indirect--;
	return nr_steps < ARRAY_SIZE(addresses) ? 0 : -E2BIG;
}

#else

int step_through(void (*fire)(unsigned long keys))
{
	return -EOPNOTSUPP;
}

#endif
