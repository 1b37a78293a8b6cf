// SPDX-License-Identifier: GPL-2.0
/*
 * The benchmark's firing loops.
 *
 * Writing "LOOP TURNS KEYS" to the parameter "run" runs a loop in the writer's
 * context, and reading it gives the nanoseconds that the loop took. The core
 * holds this module's parameter lock around both. With 0 turns, one firing is stepped.
 */
#include <linux/jiffies.h>
#include <linux/kprobes.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/ring_buffer.h>
#include <linux/string.h>

#include "steps.h"

#define CREATE_TRACE_POINTS
#include "events.h"

static u64 elapsed_ns;

static noinline void loop_hit(unsigned long keys)
{
	while (keys--)
		trace_ctbench_hit(keys);
}

static noinline void loop_pair(unsigned long keys)
{
	while (keys--) {
		trace_ctbench_begin(keys);
		trace_ctbench_end(keys);
	}
}

/* Leaves the writer inside a scope. */
static noinline void loop_begin(unsigned long keys)
{
	while (keys--)
		trace_ctbench_begin(keys);
}

/* The argument is an address, for a dereference. */
static noinline void loop_pointer(unsigned long keys)
{
	static unsigned long word;

	while (keys--) {
		word = keys;
		trace_ctbench_hit((unsigned long)&word);
	}
}

/*
 * A function of the kernel proper, so that BPF's trampolines find its type.
 * This one is tiny and nothing else in an idle guest calls it.
 */
static noinline void loop_call(unsigned long keys)
{
	while (keys--)
		jiffies64_to_msecs(keys);
}

static struct trace_buffer *ring;

/* What the kernel's own ring buffer takes for a record of a name and three numbers. */
static noinline void loop_ring(unsigned long keys)
{
	u64 record[5] = {};

	while (keys--)
		ring_buffer_write(ring, sizeof(record), record);
}

static const struct {
	const char *name;
	void (*fire)(unsigned long keys);
} loops[] = {
	{ "hit", loop_hit },
	{ "pointer", loop_pointer },
	{ "pair", loop_pair },
	{ "begin", loop_begin },
	{ "call", loop_call },
	{ "ring", loop_ring },
};

static int run_set(const char *text, const struct kernel_param *param)
{
	unsigned long turns, keys;
	char name[8];
	size_t i;

	if (sscanf(text, "%7s %lu %lu", name, &turns, &keys) != 3)
		return -EINVAL;

	for (i = 0; i < ARRAY_SIZE(loops); i++) {
		u64 start;

		if (strcmp(name, loops[i].name))
			continue;
		if (!turns)
			return step_through(loops[i].fire);
		start = ktime_get_ns();
		while (turns--)
			loops[i].fire(keys);
		elapsed_ns = ktime_get_ns() - start;
		return 0;
	}
	return -EINVAL;
}

static const struct kernel_param_ops run_ops = {
	.set = run_set,
	.get = param_get_ullong,
};
module_param_cb(run, &run_ops, &elapsed_ns, 0600);

/* Hooks that do nothing: the least that any tool on the same hook can cost. */
static void empty_probe(void *data, unsigned long key)
{
}

static int empty_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return 0;
}

static struct kretprobe empty_kretprobe = {
	.kp.symbol_name = "jiffies64_to_msecs",
	.handler = empty_return,
};

static bool hooked;
module_param(hooked, bool, 0400);
MODULE_PARM_DESC(hooked, "Attach empty hooks to everything that the loops fire");

static void remove_probes(void)
{
	unregister_trace_ctbench_end(empty_probe, NULL);
	unregister_trace_ctbench_begin(empty_probe, NULL);
	unregister_trace_ctbench_hit(empty_probe, NULL);
	tracepoint_synchronize_unregister();
}

static int __init ctbench_init(void)
{
	int err;

	ring = ring_buffer_alloc(PAGE_SIZE * 16, RB_FL_OVERWRITE);
	if (!ring || !hooked)
		return ring ? 0 : -ENOMEM;

	err = register_trace_ctbench_hit(empty_probe, NULL) ?:
	      register_trace_ctbench_begin(empty_probe, NULL) ?:
	      register_trace_ctbench_end(empty_probe, NULL) ?:
	      register_kretprobe(&empty_kretprobe);
	if (err) {
		remove_probes();
		ring_buffer_free(ring);
	}
	return err;
}
module_init(ctbench_init);

static void __exit ctbench_exit(void)
{
	ring_buffer_free(ring);
	if (!hooked)
		return;
	unregister_kretprobe(&empty_kretprobe);
	remove_probes();
}
module_exit(ctbench_exit);

MODULE_DESCRIPTION("Firing loops for cputrace's benchmark");
MODULE_LICENSE("GPL");
