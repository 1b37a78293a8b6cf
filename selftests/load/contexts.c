// SPDX-License-Identifier: GPL-2.0
/* Runs an action in a softirq, an interrupt or an NMI, always on the caller's CPU. */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/version.h>

#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>
#endif

#include "ctload.h"

#define NOISE_GAP_NS	(300 * NSEC_PER_USEC)

struct call {
	const struct turn *turn;
	struct irq_work work;
	struct tasklet_struct tasklet;
};

struct noise {
	struct hrtimer timer;
	const struct load_request *request;
	u32 count;
};

#ifdef CONFIG_X86
static DEFINE_PER_CPU(const struct turn *, nmi_turn);

static int ctload_nmi(unsigned int type, struct pt_regs *regs)
{
	const struct turn *turn = this_cpu_read(nmi_turn);

	if (!turn)
		return NMI_DONE;
	ctload_act(turn);
	this_cpu_write(nmi_turn, NULL);
	return NMI_HANDLED;
}

static void act_in_nmi(const struct turn *turn)
{
	unsigned long flags;

	/* Keeps the noise timer away from this CPU's one slot. */
	local_irq_save(flags);
	this_cpu_write(nmi_turn, turn);
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
	while (this_cpu_read(nmi_turn))
		cpu_relax();
	local_irq_restore(flags);
}

int ctload_contexts_init(void)
{
	return register_nmi_handler(NMI_LOCAL, ctload_nmi, 0, "ctload");
}

void ctload_contexts_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, "ctload");
}
#else
static void act_in_nmi(const struct turn *turn)
{
}

int ctload_contexts_init(void)
{
	return 0;
}

void ctload_contexts_exit(void)
{
}
#endif

bool ctload_has_context(u32 context)
{
	return context < LOAD_CONTEXTS && (context != LOAD_NMI || IS_ENABLED(CONFIG_X86));
}

static void call_irq(struct irq_work *work)
{
	ctload_act(container_of(work, struct call, work)->turn);
}

static void call_softirq(struct tasklet_struct *tasklet)
{
	ctload_act(container_of(tasklet, struct call, tasklet)->turn);
}

/* Returns when the action is done. */
void ctload_act_in(enum load_context context, const struct turn *turn)
{
	struct call call = { .turn = turn, .work = IRQ_WORK_INIT_HARD(call_irq) };

	switch (context) {
	case LOAD_SOFTIRQ:
		tasklet_setup(&call.tasklet, call_softirq);
		local_bh_disable();
		tasklet_schedule(&call.tasklet);
		local_bh_enable();
		tasklet_kill(&call.tasklet);
		break;
	case LOAD_IRQ:
		irq_work_queue(&call.work);
		irq_work_sync(&call.work);
		break;
	case LOAD_NMI:
		act_in_nmi(turn);
		break;
	default:
		ctload_act(turn);
	}
}

static enum hrtimer_restart noise_tick(struct hrtimer *timer)
{
	struct noise *noise = container_of(timer, struct noise, timer);
	const struct load_request *request = noise->request;
	const struct turn turn = {
		.request = request,
		.key = request->key + noise->count % request->keys,
		.value = request->value,
	};
	u64 start = ktime_get_ns();
	u64 took;

	if (request->noise == LOAD_NMI)
		act_in_nmi(&turn);
	else
		ctload_act(&turn);
	noise->count++;

	/* However slow the action is, most of the time is left to the task. */
	took = min_t(u64, ktime_get_ns() - start, 5 * NSEC_PER_MSEC);
	hrtimer_set_expires(timer, ktime_get_ns() + NOISE_GAP_NS + 3 * took);
	return HRTIMER_RESTART;
}

struct noise *ctload_noise_start(const struct load_request *request)
{
	const enum hrtimer_mode mode = HRTIMER_MODE_REL_PINNED_HARD;
	struct noise *noise;

	noise = kzalloc(sizeof(*noise), GFP_KERNEL);
	if (!noise)
		return NULL;
	noise->request = request;
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup(&noise->timer, noise_tick, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(&noise->timer, CLOCK_MONOTONIC, mode);
	noise->timer.function = noise_tick;
#endif
	hrtimer_start(&noise->timer, NOISE_GAP_NS, mode);
	return noise;
}

/* Returns how often the timer did the action. */
u32 ctload_noise_stop(struct noise *noise)
{
	u32 count;

	hrtimer_cancel(&noise->timer);
	count = noise->count;
	kfree(noise);
	return count;
}
