// SPDX-License-Identifier: GPL-2.0
/*
 * A traced module that comes and goes. One hit is a call of ctplug_call(),
 * which passes the anchor ctplug_region and the tracepoint ctplug_hit.
 */
#include <linux/cputrace.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>

#include "loop.h"

#define CREATE_TRACE_POINTS
#include "ctplug_events.h"

CPUTRACE_DEFINE_ANCHOR(ctplug_region);

static unsigned int init_hits;
module_param(init_hits, uint, 0400);
MODULE_PARM_DESC(init_hits, "hits to make while loading");

static unsigned int exit_hits;
module_param(exit_hits, uint, 0400);
MODULE_PARM_DESC(exit_hits, "hits to make while unloading");

static bool fail;
module_param(fail, bool, 0400);
MODULE_PARM_DESC(fail, "fail the load, after init_hits");

static bool flood;
module_param(flood, bool, 0400);
MODULE_PARM_DESC(flood, "make hits from a thread until unloaded");

static struct task_struct *flooder;

static noinline __used __noclone void ctplug_call(unsigned long key)
{
	cputrace_anchor_begin(ctplug_region);
	trace_ctplug_hit(key);
	cputrace_anchor_end(ctplug_region);
}

static __aligned(BURNER_ALIGNMENT) void ctplug_burn(unsigned long turns)
{
	known_loop(turns);
}

static void make_hits(unsigned long count)
{
	while (count--)
		ctplug_call(count % 2);
}

static int run_on_write(const char *text, const struct kernel_param *param)
{
	void (*run)(unsigned long amount) = param->arg;
	unsigned long amount;
	int err = kstrtoul(text, 0, &amount);

	if (!err)
		run(amount);
	return err;
}

static const struct kernel_param_ops run_ops = { .set = run_on_write };

module_param_cb(hits, &run_ops, make_hits, 0200);
MODULE_PARM_DESC(hits, "write a number to make so many hits");
module_param_cb(burn, &run_ops, ctplug_burn, 0200);
MODULE_PARM_DESC(burn, "write a number to spin for so many turns");

static int flood_thread(void *unused)
{
	while (!kthread_should_stop()) {
		make_hits(100);
		usleep_range(50, 100);
	}
	return 0;
}

static int __init ctplug_init(void)
{
	make_hits(init_hits);
	if (fail)
		return -ENODEV;
	if (flood)
		flooder = kthread_run(flood_thread, NULL, "ctplug");
	return PTR_ERR_OR_ZERO(flooder);
}
module_init(ctplug_init);

static void __exit ctplug_exit(void)
{
	if (flooder)
		kthread_stop(flooder);
	make_hits(exit_hits);
}
module_exit(ctplug_exit);

MODULE_DESCRIPTION("A module for the cputrace tests to load and unload");
MODULE_LICENSE("GPL");
