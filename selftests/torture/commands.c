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
	{ "count " HIT, { "($arg1/(cpu-1)).log2", "$arg1>$arg2?tid:-1", "(comm==(COMM))" },
	  "min($arg2:s64,+0($arg1):s8)" },
	{ "scope " PAIR, { "$arg1^end.$arg2", "(time_ns>1us)", "end.stack" }, "time_ns/$arg1" },
	{ "count " HIT " tap=perf", { "pc", "func", "period", "timestamp.log2" }, "key" },
	{ "count " HIT " tap=direct", { "$arg1:symbol", "$arg2.hex", "$arg12" }, "$arg2:s16" },
	{ "count " HIT " tap=auto", { "common_type", "common_flags", "common_preempt_count" },
	  "key" },
	{ "count ctload:* rows=16", { "comm" }, "cpu" },
	{ "count " RECORD, { "dynamic", "relative", "ip6.ip", "site.sym" }, "s8v" },
	{ "count " RECORD, { "fixed", "label", "ip4.ip", "mac" }, "u16v" },
	{ "count ctload:ctload_object", { "+8(+16($arg1)):string", "+0(+24($arg1)):u64" }, "cpu" },
	{ "count " PLUG " wait", { "$arg1:u64" }, "$arg1:u64" },
	{ "count " PLUG, { "key" }, "key" },
	{ "count sched:sched_switch", { "prev_comm", "prev_state", "next_pid" }, "prev_prio" },
	{ "count sched:sched_switch tap=perf", { "next_comm", "prev_state" }, "next_prio" },
	{ "count sched:sched_switch tap=typed", { "prev_comm", "$arg3.hex", "pc" }, "$arg4:u32" },
	{ "count sched:sched_process_exec tap=typed", { "filename", "old_pid" }, "$arg2:s32" },
	{ "count timer:hrtimer_* tap=typed", { "hrtimer.hex", "$arg1.hex" }, "period" },
	{ "count sched/sched_process_exit", { "comm" }, "prio" },
	{ "count sched_wakeup", { "$arg1.hex" }, "cpu" },
	{ "count sched:sched_wak[ei][un]*", { "pid", "target_cpu" }, "prio" },
	{ "count sched:sched_stat_runtime", { "period.log2" }, "runtime" },
	{ "count kmem:kmalloc", { "call_site.sym", "call_site.sym-offset" }, "bytes_alloc" },
	{ "count syscalls:sys_enter_openat", { "filename", "$arg2:x64" }, "flags" },
	{ "count syscalls:sys_enter_openat tap=perf", { "filename.ustring", "+0($arg2):ustring" },
	  "dfd" },
	{ "count syscalls:sys_exit_close tap=perf", { "$retval" }, "ret" },
	{ "count syscalls:sys_exit_[cr]l*", { "ret" }, "ret" },
	{ "count kprobe:ctload_call", { "$arg1:u8", "pc.sym" }, "$arg2:s64" },
	{ "count kprobe:ctload_call+0x0", { "func" }, "cpu" },
	{ "count ctload_inspect", { "$arg6:s32", "+8(+16($arg1)):string" }, "$arg6:s64" },
	{ "count try_to_wake_up", { "$arg2:u32", "func" }, "$arg3:s32" },
	{ "count " DYNAMIC ":kernel", { "last", "name" }, "last" },
	{ "count " DYNAMIC ":user", { "pc" }, "cpu" },
	{ "count " DYNAMIC ":fleeting", { "key" }, "key" },
	{ "count kretprobe:ctload_call", { "$retval:s64" }, "$retval:s64" },
	{ "count kprobe:ctplug_call", { "func" }, "$arg1:u64" },
	{ "count uprobe:@", { "$arg1:s64", "pc" }, "$arg1:s64" },
	{ "count uretprobe:@", { "$retval:s64" }, "$retval:s64" },
	{ "count cpu-clock hz=20", { "func", "pc" }, "period" },
	{ "count page-faults period=3", { "func" }, "period" },
	{ "count minor-faults hz=20", { "pc" }, "period" },
	{ "count context-switches period=7", { "func" }, "period" },
	{ "count cpu-migrations period=1", { "func" }, "period" },
	{ "count cycles hz=20", { "func" }, "period" },
	{ "scope ctload_call", { "$arg1:u8", "$retval:s64", "time_ns.log2" }, "$retval:s64" },
	{ "scope ctplug_call", { "$arg1:u64" }, "time_ns" },
	{ "scope do_group_exit", { "$arg1:s32" }, "cpu" },
	{ "scope uprobe:@", { "$arg1:s64" }, "$retval:s64" },
	{ "scope uprobe:@ returns=none", { "$arg1:s64" }, "time_ns" },
	{ "scope uprobe:@ returns=none abi=go", { "$arg1:s64" }, "time_ns" },
	{ "count usdt:@ operands=s32@r0,u64@[r1+8]", { "$arg1", "$arg2" }, "$arg2" },
	{ "count uretprobe:@ returns=none", { "pc" }, "cpu" },
	{ "scope m_show", { "func" }, "time_ns" },
	{ "scope " PAIR, { "key", "end.key" }, "end.value" },
	{ "scope " PAIR " match=key", { "value", "end.cpu" }, "time_ns" },
	{ "scope " PAIR " match=$arg1:u8..$arg1:u8", { "$arg1:u64" }, "$arg2:s64" },
	{ "scope " PLUG ".." HIT " wait", { "cpu" }, "time_ns" },
	{ "scope kprobe:ctload_call..kretprobe:ctload_call", { "$arg1:u8" }, "time_ns" },
	{ "scope syscalls:sys_enter_close..syscalls:sys_exit_close", { "fd", "end.ret" },
	  "end.ret" },
	{ "scope anchor:ctload_region", { "cpu" }, "time_ns" },
	{ "scope anchor:ctload_block", { "cpu" }, "time_ns" },
	{ "scope anchor:ctplug_region wait", { "cpu" }, "time_ns" },
	{ "scope raw_syscalls:sys_enter..raw_syscalls:sys_exit", { "id" }, "end.ret" },
	{ "scope irq:softirq_entry..irq:softirq_exit", { "vec" }, "time_ns" },
	{ "scope kmem:kmalloc..kmem:kfree match=ptr", { "call_site.sym" }, "bytes_alloc" },
	{ "scope sched:sched_switch..sched:sched_switch match=prev_pid..next_pid",
	  { "prev_comm" }, "time_ns" },
	{ "scope kprobe:try_to_wake_up..sched:sched_waking", { "end.comm", "end.prio" }, "cpu" },
	{ "scope lock:contention_begin..lock:contention_end", { "flags" }, "time_ns" },
	{ "count kprobe:ctload_[ci]*", { "$arg2:u8", "func" }, "$arg2:s64" },
	{ "count kretprobe:ct*_call", { "$retval:s64" }, "$retval:s64" },
	{ "scope ctload_act,ct*_call,ctload_path_?", { "$arg1:u8", "time_ns.log2" }, "time_ns" },
	{ "scope vfs_[rw]*,strnlen", { "$retval:s8" }, "time_ns" },
	{ "scope uprobe:@ set=mine", { "$arg1:s64" }, "time_ns" },
	{ "count kretprobe:ctload_call", { "entry.$arg1:u8", "entry.comm" }, "entry.$arg2:s64" },
	{ "scope uretprobe:@.." END " match=$retval..key", { "entry.$arg1" }, "entry.$arg1" },
	{ "count " HIT, { "inside(ctload_act)", "inside(anchor:ctload_block)" },
	  "inside(ctplug_call)" },
	{ "count kprobe:ctload_[ci]*", { "inside(ctload_call)" }, "inside(" PAIR ")" },
	{ "scope syscalls:close", { "fd", "end.inside(vfs_read)" }, "$retval" },
	{ "count kprobe:vfs_read", { "$arg1:file", "argv", "cgroup.depth=1", "cgroup.path" },
	  "$arg3:u32" },
	{ "scope syscalls:close", { "fd.path", "end.argv" }, "fd" },
	{ "count " HIT, { "$arg1:dentry", "$arg2:strings", "$arg1:remote.ip" },
	  "$arg2:sockaddr.port" },
	{ "count " HIT, { "$arg1:bytes($arg2)", "$arg1.usym" }, "$arg1:b3@2/8" },
	{ "count " HIT, { "+0($arg1 + $arg2):string", "sym" }, "+0($current + $arg1 % 64):u8" },
	{ "scope task:runq", { "tid" }, "time_ns" },
	{ "scope task:offcpu", { "tid" }, "time_ns" },
	{ "scope task:oncpu", { "tid" }, "time_ns" },
};

static const char *random_key(unsigned int *seed, const struct shape *shape)
{
	static const char *const task_values[] = {
		"task.pid", "task.comm", "tid", "ppid", "uid", "cgroup", "cpu", "stack", "ustack",
		"stack", "pid", "comm", "COMM", "CPU", "common_cpu",
	};
	const char *own = PICK(seed, shape->keys);

	return own ?: PICK(seed, task_values);
}

static const char *random_target(unsigned int *seed)
{
	static const char *const fixed[] = {
		" cpus=0", " cpus=1", " cgroup=" CGROUP, " cgroup=" CGROUP "/1", " mode=kernel",
		" cpus=0,2-3", " cgroup=" FLEETING_CGROUP, " mode=user",
	};
	pid_t task = PICK(seed, board->targets);

	switch (random_below(seed, 14)) {
	case 0:
	case 1:
		return format(" pid=%d%s", task, one_in(seed, 4) ? " on_exec" : "");
	case 2:
		return format(" tid=%d", task);
	case 3:
		return format(" cgroup=" CGROUP " %cid=%d", one_in(seed, 2) ? 'p' : 't', task);
	case 4:
	case 5:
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
		" counters=instructions,cache-misses,branch-misses,cpu-time",
	};
	const char *options = PICK(seed, again);

	options = format("%s%s", options, PICK(seed, room));
	/* No task runs inside these. */
	if (has(line, "match=") || has(line, "task:runq") || has(line, "task:offcpu") ||
	    has(line, "abi=go"))
		return options;
	return format("%s%s", options, PICK(seed, counters));
}

/* An @ stands for a function of this program. */
static const char *with_place(const char *start)
{
	const char *at = strchr(start, '@');
	static const char *place;

	if (!at)
		return start;
	if (!place)
		place = user_place(user_function);
	return format("%.*s%s%s", (int)(at - start), start, place, at + 1);
}

static const char *damage(unsigned int *seed, const char *line)
{
	int at = random_below(seed, strlen(line));
	int cut = random_below(seed, 2);

	/* No glob characters: a flood of stacks from every tracepoint would stall the machine. */
	return format("%.*s%c%s", at, line, PICK(seed, "\"(),.:=$+ 0\033\xff"), line + at + cut);
}

static const char *random_test(unsigned int *seed, const struct shape *shape)
{
	static const char *const comparisons[] = {
		"> 3", ">= 0x2", "< 100", "<= 077", "== 1", "!= 0", "& 1",
	};
	static const char *const others[] = {
		"comm ~ \"t*\"", "comm ~ '*[!a-d]?'", "task.comm == torture", "cpu & CPUS{0-1}",
		"func != ctload_act", "pc.function == ctload_act", "uid == 0",
	};

	if (one_in(seed, 3))
		return PICK(seed, others);
	return format("%s %s", shape->number, PICK(seed, comparisons));
}

static const char *random_filter(unsigned int *seed, const struct shape *shape)
{
	const char *filter = random_test(seed, shape);

	for (int more = random_below(seed, 3); more; more--) {
		const char *joint = one_in(seed, 2) ? "&&" : "||";

		if (one_in(seed, 3))
			filter = format("!(%s)", filter);
		filter = format("%s %s %s", filter, joint, random_test(seed, shape));
	}
	return filter;
}

static const char *with_keys(unsigned int *seed, const struct shape *shape, const char *line)
{
	static const char *const rows[] = { "", " rows=1", " rows=8", " rows=64" };
	const char *keys = random_key(seed, shape);

	for (int more = random_below(seed, 3); more; more--) {
		const char *key = random_key(seed, shape);

		if (!has(keys, key))
			keys = format("%s,%s", keys, key);
	}
	return format("%s by=%s%s", line, keys, has(line, "rows=") ? "" : PICK(seed, rows));
}

/* The same source as a log, which for a function may turn out to be one of its entries. */
static const char *as_log(unsigned int *seed, const struct shape *shape, const char *line)
{
	const char *key = random_key(seed, shape);

	line = format("log%s show=%s,%s as number%s", strchr(line, ' '), key, shape->number,
		      one_in(seed, 2) ? " ring_kb=64" : "");
	return one_in(seed, 4) ? format("%s if %s", line, random_filter(seed, shape)) : line;
}

const char *random_event(unsigned int *seed)
{
	const struct shape *shape = &PICK(seed, shapes);
	const char *line = format("%s%s", with_place(shape->start), random_target(seed));

	if (one_in(seed, 6))
		line = format("%s name=named%d", line, random_below(seed, 8));
	if (one_in(seed, 6))
		return as_log(seed, shape, line);
	if (!one_in(seed, 4))
		line = with_keys(seed, shape, line);
	if (one_in(seed, 3))
		line = format("%s %s=%s", line, one_in(seed, 2) ? "sum" : "hist", shape->number);
	else if (one_in(seed, 8))
		line = format("%s sum=uid,tid hist=%s", line, shape->number);
	if (has(line, "scope "))
		line = format("%s%s", line, random_scope_options(seed, line));
	if (one_in(seed, 4))
		line = format("%s if %s", line, random_filter(seed, shape));
	/* A uprobe at a damaged offset could split one of this program's instructions. */
	return one_in(seed, 12) && !has(shape->start, "@") ? damage(seed, line) : line;
}

static const char *random_glob(unsigned int *seed)
{
	static const char *const globs[] = {
		"", "", "", "", "*", "ct*", "*:*[a-m]", "[st]*", "named?",
	};

	return PICK(seed, globs);
}

const char *random_steering(unsigned int *seed)
{
	static const char *const verbs[] = {
		"start", "start", "start", "enable", "stop", "disable", "reset", "reset", "remove",
	};
	static const char *const session_commands[] = {
		"session shared", "session private", "session hold\ndump reset", "session commit",
		"session rollback", "session receipts\nstop",
	};
	const char *verb = PICK(seed, verbs);

	if (one_in(seed, 6))
		return PICK(seed, session_commands);
	return format("%s %s", verb, random_glob(seed));
}

const char *random_dump(unsigned int *seed)
{
	static const char *const forms[] = {
		"", "reset", "open", "json ", "json ", "json reset", "json reset", "json open",
	};
	static const char *const counters[] = { "time_ns", "cpu-time", "value" };
	const char *form = PICK(seed, forms);
	const char *line = format("dump %s %s", form, random_glob(seed));

	return one_in(seed, 8) ? format("%s counter=%s", line, PICK(seed, counters)) : line;
}

const char *random_parameters(unsigned int *seed)
{
	static const char *const choices[] = {
		"", "tracepoints=sched:*,irq:*,ctload:*", "sample_hz=20 cpus=1",
		"tracepoints=syscalls:sys_enter_* start=0", "max_mb=12", "max_mb=40",
	};

	return PICK(seed, choices);
}
