// SPDX-License-Identifier: GPL-2.0
/* Stacks taken inside the scheduler, the allocator, locks, RCU and NMIs. */
#include "harness.h"

static void stack_keys(const char *source, const char *tap)
{
	/*
	 * With a stack for each lock taken, an emulated CPU may do nothing but
	 * timer ticks. So one CPU is spared, to give the commands.
	 */
	int session = session_with("stop\ncount %s by=stack rows=32 cpus=1 tap=%s", source, tap);
	long long since = now_ns(), hits = 0;

	while (!hits) {
		const json_t *snapshot;

		command(session, "start");
		sleep_ms(300);
		snapshot = finish(session);
		for (int i = length(snapshot, "events") - 1; i >= 0; i--)
			hits += number(snapshot, format("events/%d/count", i));
		keep_waiting(since, source);
	}
	note("%s with tap=%s: %lld stacks", source, tap, hits);
	close(session);
}

static void stir(void)
{
	pin(1);
	run(LOAD_HIT, 2, .context = HAVE_NMI ? LOAD_NMI : LOAD_IRQ);
	fork_storm(1);
	sleep_ms(5);
}

TEST_F_TIMEOUT(module, stacks_from_the_kernels_delicate_places, 900)
{
	static const char *const sources[] = { "sched:*", "lock:*", "kmem:*", "rcu:*", "nmi:*" };
	static const char *const typed[] = { "sched:sched_switch", "timer:*", "kmem:kmalloc" };
	static const char *const functions[] = {
		"try_to_wake_up", "rcu_note_context_switch", "kfree", "irq_enter_rcu",
	};
	pid_t stirrer;

	need_cpus(2);
	change_setting("/sys/kernel/rcu_expedited", 1);
	stirrer = fork_child();
	while (!stirrer)
		stir();
	pin(0);
	for (int i = 0; i < COUNT_OF(sources) - !HAVE_NMI; i++) {
		stack_keys(sources[i], "direct");
		stack_keys(sources[i], "perf");
	}
	for (int i = 0; i < COUNT_OF(typed); i++)
		stack_keys(typed[i], "typed");
	for (int i = 0; i < COUNT_OF(functions); i++)
		stack_keys(functions[i], "auto");
	kill_child(stirrer);
}

TEST_HARNESS_MAIN
