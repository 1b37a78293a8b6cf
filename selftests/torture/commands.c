// SPDX-License-Identifier: GPL-2.0
/* Random commands that reach every feature. */
#include <stdlib.h>
#include <string.h>

#include "load.h"
#include "torture.h"

struct shape {
	const char *start;
	/* Beside the task values, which serve everywhere. */
	const char *keys[4];
	const char *number;
};

static const struct shape shapes[] = {
	{ "count " HIT, { "key", "value.log2", "key.buckets=4", "common_pid" }, "value" },
	{ "count " HIT, { "$arg1:u64", "$arg2:x8", "+0($arg1):u8", "$current" }, "$arg2:s64" },
	{ "count " HIT " tap=perf", { "pc", "func", "period", "timestamp.log2" }, "key" },
	{ "count ctload:* rows=16", { "comm" }, "cpu" },
	{ "count " RECORD, { "dynamic", "relative", "ip6.ip", "site.sym" }, "s8v" },
	{ "count ctload:ctload_object", { "+8(+16($arg1)):string", "+0(+24($arg1)):u64" }, "cpu" },
	{ "count " PLUG " wait", { "$arg1:u64" }, "$arg1:u64" },
	{ "count " PLUG, { "key" }, "key" },
	{ "count sched:sched_switch", { "prev_comm", "prev_state", "next_pid" }, "prev_prio" },
	{ "count sched:sched_wak[ei][un]*", { "pid", "target_cpu" }, "prio" },
	{ "count sched:sched_stat_runtime", { "period.log2" }, "runtime" },
	{ "count kmem:kmalloc", { "call_site.sym", "call_site.sym-offset" }, "bytes_alloc" },
	{ "count syscalls:sys_enter_openat", { "filename", "$arg2:x64" }, "flags" },
	{ "count syscalls:sys_exit_[cr]l*", { "ret" }, "ret" },
	{ "count kprobe:ctload_call", { "$arg1:u8", "pc.sym" }, "$arg2:s64" },
	{ "count kretprobe:ctload_call", { "$retval:s64" }, "$retval:s64" },
	{ "count kprobe:ctplug_call", { "func" }, "$arg1:u64" },
	{ "count uprobe:@", { "$arg1:s64", "pc" }, "$arg1:s64" },
	{ "count uretprobe:@", { "$retval:s64" }, "$retval:s64" },
	{ "count cpu-clock hz=20", { "func", "pc" }, "period" },
	{ "count page-faults period=3", { "func" }, "period" },
	{ "scope ctload_call", { "$arg1:u8", "$retval:s64", "time_ns.log2" }, "$retval:s64" },
	{ "scope ctplug_call", { "$arg1:u64" }, "time_ns" },
	{ "scope do_group_exit", { "$arg1:s32" }, "cpu" },
	{ "scope uprobe:@", { "$arg1:s64" }, "$retval:s64" },
	{ "scope " PAIR, { "key", "end.key" }, "end.value" },
	{ "scope " PAIR " match=key", { "value", "end.cpu" }, "time_ns" },
	{ "scope " PAIR " match=$arg1:u8..$arg1:u8", { "$arg1:u64" }, "$arg2:s64" },
	{ "scope " PLUG ".." HIT " wait", { "cpu" }, "time_ns" },
	{ "scope anchor:ctload_region", { "cpu" }, "time_ns" },
	{ "scope anchor:ctload_block", { "cpu" }, "time_ns" },
	{ "scope anchor:ctplug_region wait", { "cpu" }, "time_ns" },
	{ "scope raw_syscalls:sys_enter..raw_syscalls:sys_exit", { "id" }, "end.ret" },
	{ "scope irq:softirq_entry..irq:softirq_exit", { "vec" }, "time_ns" },
	{ "scope kmem:kmalloc..kmem:kfree match=ptr", { "call_site.sym" }, "bytes_alloc" },
	{ "scope sched:sched_switch..sched:sched_switch match=prev_pid..next_pid",
	  { "prev_comm" }, "time_ns" },
	{ "scope lock:contention_begin..lock:contention_end", { "flags" }, "time_ns" },
	{ "scope task:runq", { "tid" }, "time_ns" },
	{ "scope task:offcpu", { "tid" }, "time_ns" },
	{ "scope task:oncpu", { "tid" }, "time_ns" },
};

static bool one_in(unsigned int *seed, unsigned int odds)
{
	return !random_below(seed, odds);
}

static const char *random_key(unsigned int *seed, const struct shape *shape)
{
	static const char *const task_values[] = {
		"task.pid", "task.comm", "tid", "ppid", "uid", "cgroup", "cpu", "stack", "ustack",
	};
	const char *own = PICK(seed, shape->keys);

	return own ?: PICK(seed, task_values);
}

static const char *random_target(unsigned int *seed)
{
	static const char *const fixed[] = {
		" cpus=0", " cpus=1", " cgroup=" CGROUP, " cgroup=" CGROUP "/1", " mode=kernel",
	};
	pid_t task = PICK(seed, board->targets);

	switch (random_below(seed, 10)) {
	case 0:
	case 1:
		return format(" pid=%d%s", task, one_in(seed, 4) ? " on_exec" : "");
	case 2:
		return format(" tid=%d", task);
	case 3:
	case 4:
		return PICK(seed, fixed);
	default:
		return "";
	}
}

static const char *random_scope_options(unsigned int *seed, const char *line)
{
	static const char *const again[] = { "", "", " again=nest", " again=first", " again=last" };
	static const char *const room[] = { "", " max_open=1", " max_open=8", " max_open=100" };
	static const char *const counters[] = {
		"", "", " counters=cpu-time", " counters=cycles,context-switches,page-faults",
	};
	const char *options = PICK(seed, again);

	options = format("%s%s", options, PICK(seed, room));
	/* No task runs inside these. */
	if (has(line, "match=") || has(line, "task:runq") || has(line, "task:offcpu"))
		return options;
	return format("%s%s", options, PICK(seed, counters));
}

/* An @ stands for a function of this program. */
static const char *with_place(const char *start)
{
	static const char *place;

	if (!has(start, "@"))
		return start;
	if (!place)
		place = user_place(user_function);
	return format("%.*s%s", (int)strlen(start) - 1, start, place);
}

static const char *damage(unsigned int *seed, const char *line)
{
	int at = random_below(seed, strlen(line));
	int cut = random_below(seed, 2);

	/* No glob characters: a flood of stacks from every tracepoint would stall the machine. */
	return format("%.*s%c%s", at, line, PICK(seed, "\"(),.:=$+ 0\033\xff"), line + at + cut);
}

const char *random_event(unsigned int *seed)
{
	static const char *const rows[] = { "", " rows=1", " rows=8", " rows=64" };
	static const char *const tests[] = { "> 3", "& 1", "!= 0 && comm ~ \"t*\"" };
	const struct shape *shape = &PICK(seed, shapes);
	const char *line = format("%s%s", with_place(shape->start), random_target(seed));

	if (!one_in(seed, 4)) {
		const char *first = random_key(seed, shape), *second = random_key(seed, shape);

		line = format("%s by=%s", line, first);
		if (second != first && one_in(seed, 2))
			line = format("%s,%s", line, second);
		if (!has(line, "rows="))
			line = format("%s%s", line, PICK(seed, rows));
	}
	if (one_in(seed, 3))
		line = format("%s %s=%s", line, one_in(seed, 2) ? "sum" : "hist", shape->number);
	if (has(line, "scope "))
		line = format("%s%s", line, random_scope_options(seed, line));
	if (one_in(seed, 4))
		line = format("%s if %s %s", line, shape->number, PICK(seed, tests));
	return one_in(seed, 12) ? damage(seed, line) : line;
}

const char *random_steering(unsigned int *seed)
{
	static const char *const verbs[] = {
		"start", "start", "start", "stop", "reset", "dump", "dump open", "dump reset",
		"remove",
	};
	static const char *const globs[] = { "", "", "*", "ct*", "*:*[a-m]", "[st]*" };
	const char *verb = PICK(seed, verbs);

	return format("%s %s", verb, PICK(seed, globs));
}

const char *random_parameters(unsigned int *seed)
{
	static const char *const choices[] = {
		"", "tracepoints=sched:*,irq:*,ctload:*", "sample_hz=20 cpus=1",
		"tracepoints=syscalls:sys_enter_* start=0", "max_mb=12", "max_mb=40",
	};

	return PICK(seed, choices);
}
