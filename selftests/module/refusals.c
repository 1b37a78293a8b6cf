// SPDX-License-Identifier: GPL-2.0
/* Bad input is refused with its reason and place, and changes nothing. */
#include "harness.h"

struct refusal {
	const char *line;
	int err;		/* 0: any */
	const char *reason;	/* a pattern, in lower case */
	const char *caret;	/* what the caret points at; NULL: anything */
};

static const struct refusal bad_commands[] = {
	{ "cuont " HIT, EINVAL, "cuont|command", "cuont" },
	{ "count", EINVAL, "source|event|tracepoint", NULL },
	{ "scope", EINVAL, "source|function", NULL },
	{ "remove", EINVAL, "glob|name|event", NULL },
	{ "remove nothing", ENOENT, "nothing|match", "nothing" },
	{ "start nothing*", ENOENT, "nothing|match", "nothing" },
	{ "stop kept extra", EINVAL, ".", "extra" },
	{ "session other", EINVAL, "shared", "other" },
	{ "dump counter=bogus", 0, "bogus|counter", NULL },
	{ "count sched:sched_swich", ENOENT, "sched_switch", "sched" },
	{ "count shed:sched_switch", ENOENT, "sched:sched_switch", "shed" },
	{ "count syscalls:sys_enter_raed", ENOENT, "sys_enter_read", NULL },
	{ "count no_such_word_at_all", ENOENT, "no_such_word_at_all", "no_such" },
	{ "count sched:zz*", ENOENT, "match", NULL },
	{ "count ctplug:ctplug_hit", ENOENT, "ctplug", NULL },
	{ "count " HIT " colour=red", EINVAL, "colour|option", "colour" },
	{ "count " HIT " name=", EINVAL, "name", NULL },
	{ "count " HIT " name=json", EINVAL, "json|name", NULL },
	{ "count " HIT " name=reset", EINVAL, "reset|name", NULL },
	{ "count " HIT " name=open", EINVAL, "open|name", NULL },
	{ "count " HIT " name=kept", EEXIST, "kept|name", NULL },
	{ "count " HIT " name=\"unfinished", EINVAL, "quote", NULL },
	{ "count " HIT " cpus=3-1", EINVAL, "cpu", NULL },
	{ "count " HIT " cpus=0,x", EINVAL, "cpu", NULL },
	{ "count " HIT " cpus=", EINVAL, "cpu", NULL },
	{ "count " HIT " cpus=99999", 0, "cpu", NULL },
	{ "count " HIT " pid=abc", EINVAL, "pid|number", NULL },
	{ "count " HIT " pid=-1", EINVAL, "pid|number", NULL },
	{ "count " HIT " pid=4294967297", 0, "pid|number|process", NULL },
	{ "count " HIT " cgroup=/no/such/group", ENOENT, "cgroup", NULL },
	{ "count " HIT " mode=both", EINVAL, "user.*kernel|kernel.*user", NULL },
	{ "count " HIT " tap=fast", EINVAL, "direct.*perf", NULL },
	{ "count " HIT " on_exec", EINVAL, "pid", NULL },
	{ "count " PLUG " wait tap=perf", 0, "wait|direct", NULL },
	{ "count " HIT " hz=99", EINVAL, "hz|sampled", NULL },
	{ "count " HIT " max_open=5", EINVAL, "scope", NULL },
	{ "count " HIT " counters=cycles", EINVAL, "scope", NULL },
};

static const struct refusal bad_values[] = {
	{ "count " HIT " by=kee", 0, "key.*value", "kee" },
	{ "count " HIT " by=comm,kee", 0, "key.*value", "kee" },
	{ "count " HIT " sum=kee", 0, "key.*value", "kee" },
	{ "count sched:sched_switch if nope == 1", 0, "prev_comm.*next_prio", "nope" },
	{ "count syscalls:sys_enter_read by=nope", 0, "fd.*buf.*count", "nope" },
	{ "count " HIT " by=", EINVAL, ".", NULL },
	{ "count " HIT " by=key,,value", EINVAL, ".", NULL },
	{ "count " HIT " by=key.bogus", 0, "bogus|suffix", NULL },
	{ "count " HIT " by=key.buckets=0", EINVAL, "bucket", NULL },
	{ "count " HIT " by=comm.log2", EINVAL, "log2|number|string", NULL },
	{ "count " HIT " by=key.ip", EINVAL, "ip|array", NULL },
	{ "count " HIT " sum=comm", EINVAL, "number|numeric|string", "comm" },
	{ "count " HIT " hist=stack", EINVAL, "number|numeric|stack", "stack" },
	{ "count " HIT " by=key tap=direct", 0, "direct|perf", NULL },
	{ "count " HIT " by=key,$arg1:u64", EINVAL, "mix|both|together", NULL },
	{ "count " HIT " by=$arg0", EINVAL, "arg", NULL },
	{ "count " HIT " by=$arg99", 0, "arg", NULL },
	{ "count " HIT " by=$arg1:u65", EINVAL, "type", NULL },
	{ "count " HIT " by=(pid):be08", EINVAL, "type", "be08" },
	{ "count " HIT " by=+8($arg1", EINVAL, "paren|\\)", NULL },
	{ "count " HIT " by=$retval", EINVAL, "retval", NULL },
	{ "count kprobe:ctload_call by=$retval", EINVAL, "retval", NULL },
	{ "count " HIT " by=time_ns", 0, "time_ns|scope", NULL },
	{ "count " HIT " by=key rows=0", 0, "rows", NULL },
	{ "count " HIT " by=key rows=-1", 0, "rows|number", NULL },
	{ "count " HIT " if", EINVAL, "filter|expected", NULL },
	{ "count " HIT " if comm", EINVAL, "operator|expected", NULL },
	{ "count " HIT " if key = 1", EINVAL, "operator|expected", "= 1" },
	{ "count " HIT " sum=key as k hist=value as k", EINVAL, "called", "k" },
	{ "scope " PAIR " sum=key as time_ns", EINVAL, "called", "time_ns" },
	{ "count " HIT " if key == 1 &&", EINVAL, ".", NULL },
	{ "count " HIT " if (key == 1", EINVAL, "paren|\\(|\\)", NULL },
	{ "count " HIT " if key == 1)", EINVAL, ".", ")" },
	{ "count " HIT " if key == \"text\"", EINVAL, "number|numeric|string", "\"text" },
	{ "count " HIT " if key ~ 1", EINVAL, "number|numeric|string", NULL },
	{ "count " HIT " if comm < \"a\"", EINVAL, "string|text", NULL },
	{ "count " HIT " if key == 99999999999999999999", 0, "number|range|large|big", "9999" },
	{ "count cpu-clock hz=0", 0, "hz", NULL },
	{ "count cpu-clock hz=99 period=1000000", EINVAL, "hz.*period|period.*hz", NULL },
};

static const struct refusal bad_probes[] = {
	{ "count kprobe:no_such_function", ENOENT, "no_such_function", NULL },
	{ "count kprobe:no_such_*", ENOENT, "match", NULL },
	{ "count uprobe:/no/such/file:0x10", ENOENT, "file", NULL },
	{ "count uprobe:/proc/self/exe", EINVAL, "offset", NULL },
	{ "count uprobe:/proc/self/exe:0x7fffffff0", 0, "offset|end|beyond", NULL },
	{ "count uprobe:/tmp:0x10", 0, "file", NULL },
	{ "scope no_such_function", ENOENT, "no_such_function", "no_such_function" },
	{ "scope vfs_writw", ENOENT, "did you mean vfs_write", "vfs_writw" },
	{ "scope ctload_inlined", ENOENT, "inline", "ctload_inlined" },
	{ "scope ctload_unprobeable", 0, "probe", "ctload_unprobeable" },
	{ "scope anchor:no_such_anchor", ENOENT, "anchor", NULL },
	{ "scope task:asleep", 0, "runq.*offcpu", NULL },
	{ "scope " BEGIN "..", EINVAL, ".", NULL },
	{ "scope " BEGIN "..ctload:nothing", ENOENT, "nothing", NULL },
	{ "scope " PAIR " match=key..key,value", EINVAL, "match", NULL },
	{ "scope " PAIR " match=key..comm", EINVAL, "match", NULL },
	{ "scope " PAIR " by=end.nope", 0, "key.*value", NULL },
	{ "scope " PAIR " again=twice", EINVAL, "nest.*first.*last", NULL },
	{ "scope " PAIR " max_open=0", 0, "max_open", NULL },
	{ "scope task:offcpu counters=cpu-time", EINVAL, "counters", "counters" },
	{ "scope " PAIR " match=key counters=cpu-time", EINVAL, "counters", "counters" },
	{ "scope ctload_call counters=cycles,bogus", EINVAL, "context.switches", "bogus" },
};

/* On the shared session, so that "errors" must have them too. */
static void check_refusals(struct __test_metadata *_metadata, const struct refusal *list, int size)
{
	int control = open_shared();
	const json_t *before;

	command(control, "count " HIT " name=kept by=key");
	hit(3);
	before = finish(control);
	for (const struct refusal *bad = list; bad < list + size; bad++) {
		bool proper = refused(control, bad->line, bad->err, bad->reason);

		EXPECT_TRUE(proper);
		if (proper && bad->caret)
			EXPECT_TRUE(starts_with(at_caret(), bad->caret))
				TH_LOG("%s: the caret is at \"%s\"", bad->line, at_caret());
		EXPECT_TRUE(has(read_file(DEBUGFS "errors"), format("\n  %s\n", bad->line)));
		ASSERT_TRUE(json_equal(before, dump(control, "")))
			TH_LOG("%s changed the session", bad->line);
	}
}

MODULE_TEST(commands_and_options)
{
	check_refusals(_metadata, bad_commands, COUNT_OF(bad_commands));
}

MODULE_TEST(values_and_filters)
{
	check_refusals(_metadata, bad_values, COUNT_OF(bad_values));
}

MODULE_TEST(probes_and_scopes)
{
	check_refusals(_metadata, bad_probes, COUNT_OF(bad_probes));
}

MODULE_TEST(errors_repeats_the_reply)
{
	int control = open_shared();
	const char *first;

	try_command(control, "count sched:sched_swich");
	first = reply(control);
	try_command(control, "frobnicate");
	EXPECT_TRUE(has(read_file(DEBUGFS "errors"), first));
	EXPECT_TRUE(has(read_file(DEBUGFS "errors"), "frobnicate"));
}

MODULE_TEST(a_dead_task)
{
	int session = open_private();
	pid_t dead = fork_held();

	if (!dead)
		_exit(0);
	kill_child(dead);
	EXPECT_TRUE(refused(session, format("count " HIT " pid=%d", dead), ESRCH, "pid|process"));
	EXPECT_TRUE(refused(session, format("count " HIT " tid=%d", dead), ESRCH, "tid|thread"));
}

static bool is_printable(const char *text)
{
	for (; *text; text++)
		if (((unsigned char)*text < ' ' && *text != '\n' && *text != '\t') || *text == 0x7f)
			return false;
	return true;
}

MODULE_TEST(binary_junk)
{
	static const char with_nul[] = "count " HIT "\0 name=hidden";
	int control = open_shared();
	unsigned int seed = 1;
	char junk[300];

	EXPECT_EQ(EINVAL, try_write(control, with_nul, sizeof(with_nul) - 1));
	for (int round = 0; round < 100; round++) {
		const char *text;

		for (size_t i = 0; i < sizeof(junk); i++)
			junk[i] = random_below(&seed, 256);
		junk[0] = '\033';
		if (round % 2)
			memcpy(junk, "count \033", sizeof("count \033") - 1);
		ASSERT_NE(0, try_write(control, junk, sizeof(junk)));
		text = reply(control);
		ASSERT_TRUE(starts_with(text, "error: "));
		ASSERT_EQ(3, occurrences(text, "\n"));
		ASSERT_TRUE(is_printable(text));
	}
	EXPECT_TRUE(is_printable(read_file(DEBUGFS "errors")));
	EXPECT_STREQ("", event_names(dump(control, "")));
}

TEST_HARNESS_MAIN
