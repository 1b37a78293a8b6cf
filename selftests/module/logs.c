// SPDX-License-Identifier: GPL-2.0
/* Logs: a record for each hit, in rings that readers drain. */
#include <poll.h>
#include <signal.h>

#include "../../module/lang/record.h"
#include "harness.h"

/* All that can be read now, as an array of objects. */
static json_t *take_from(int fd)
{
	static char text[16 << 20];
	json_t *records = json_array();
	size_t size = 0;
	ssize_t got;

	must(fcntl(fd, F_SETFL, O_NONBLOCK), "fcntl");
	while ((got = read(fd, text + size, sizeof(text) - 1 - size)) > 0)
		size += got;
	if (!got || errno != EAGAIN || (size && text[size - 1] != '\n'))
		fail("the log does not end with a whole line and EAGAIN");
	text[size] = '\0';
	for (char *rest, *line = strtok_r(text, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		if (json_array_append_new(records, json_loads(line, 0, NULL)))
			fail("not JSON: %s", line);
	return records;
}

static json_t *take(int session)
{
	command(session, "session log json");
	return take_from(session);
}

static const char *values_of(const json_t *records, int nth)
{
	return json_dumps(lookup(json_array_get(records, nth), "values"), JSON_COMPACT);
}

MODULE_TEST(a_record_for_each_hit)
{
	int session = session_with("log " HIT " show=comm,pid,$arg1:u64 as key,$arg2:s64 "
				   "if $arg1 != 1");
	long long before = now_ns(), after;
	const json_t *records, *hits;

	pin(0);
	set_comm("a \"b\"\n");
	run(LOAD_HIT, 3, .keys = 3, .value = -4, .step = 1);
	after = now_ns();
	records = take(session);
	ASSERT_EQ(2, json_array_size(records));
	EXPECT_STREQ(format("{\"comm\":\"a \\\"b\\\"\\n\",\"pid\":%d,\"key\":2,\"$arg2:s64\":-2}",
			    getpid()), values_of(records, 1));
	EXPECT_STREQ(HIT, string(records, "0/event"));
	EXPECT_EQ(0, number(records, "0/cpu"));
	EXPECT_LE(before, number(records, "0/timestamp"));
	EXPECT_GE(after, number(records, "1/timestamp"));
	EXPECT_EQ(0, json_array_size(take(session)));

	hits = finish_one(session);
	EXPECT_STREQ("log", string(hits, "kind"));
	EXPECT_EQ(2, count(hits));
	EXPECT_EQ(1, number(hits, "filtered"));
	EXPECT_STREQ("show", string(hits, "columns/3/role"));
}

MODULE_TEST(the_evaluator_writes_the_same)
{
	const char *line = "log " RECORD " show=u8v,s16v,fixed,dynamic,ip4.ip,+0(u64v),comm";
	const struct load_record record = {
		.u8v = 200, .s16v = -3, .ip4 = { 10, 0, 0, 1 }, .text = "word",
	};
	int native = session_with("%s", line), evaluated;

	skip_unless(!try_write_file("/proc/sys/net/core/bpf_jit_enable", "0"),
		    "the JIT is always on");
	write_afterwards("/proc/sys/net/core/bpf_jit_enable", "1");
	evaluated = session_with("%s", line);
	emit(&record);
	EXPECT_TRUE(json_is_false(lookup(peek(evaluated, RECORD), "jit")));
	EXPECT_STREQ(values_of(take(native), 0), values_of(take(evaluated), 0));
}

MODULE_TEST(sixteen_strings_and_a_stack)
{
	char line[1024] = "log " RECORD " show=stack";
	const char *text = repeat("x", 255);
	const json_t *records;
	int session;

	for (int i = 0; i < 16; i++)
		strcat(line, format(",dynamic as s%d", i));
	session = session_with("%s", line);
	emit_text(text);
	records = take(session);
	EXPECT_STREQ(text, string(records, "0/values/s15"));
	EXPECT_TRUE(has(values_of(records, 0), "sys_ioctl"));
}

MODULE_TEST(finished_scopes_are_records)
{
	int session = session_with("log " PAIR " show=$arg1:u64,end.$arg2:s64,time_ns\n"
				   "log ctload_call show=$arg1:u64,$retval:s64 if $retval:s64 < 0\n"
				   "log ctload_inspect,ctload_burn_long show=$arg2:u8,time_ns");
	const json_t *records;

	run(LOAD_PAIR, 1, .key = 3, .value = 4, .sleep_us = 3000);
	run(LOAD_CALL, 2, .key = 8, .value = -1, .step = 1);
	run(LOAD_OBJECT, 1);
	records = take(session);
	ASSERT_EQ(3, json_array_size(records));
	EXPECT_EQ(3, number(records, "0/values/$arg1:u64"));
	EXPECT_GE(number(records, "0/values/time_ns"), 3 * MS);
	EXPECT_STREQ("{\"$arg1:u64\":8,\"$retval:s64\":-1}", values_of(records, 1));
	EXPECT_STREQ("ctload_inspect", string(records, "2/event"));
	EXPECT_EQ(2, number(records, "2/values/$arg2:u8"));
	EXPECT_EQ(1, number(event(finish(session), "ctload_call"), "filtered"));
}

MODULE_TEST(cpus_are_merged_by_time)
{
	int session = session_with("log " HIT " show=$arg1:u64");
	const json_t *records;

	need_cpus(2);
	for (int i = 0; i < 40; i++) {
		pin(i % 3 % 2);
		run(LOAD_HIT, 1, .key = i);
	}
	records = take(session);
	ASSERT_EQ(40, json_array_size(records));
	for (int i = 0; i < 40; i++) {
		ASSERT_EQ(i, number(records, format("%d/values/$arg1:u64", i)));
		ASSERT_EQ(i % 3 % 2, number(records, format("%d/cpu", i)));
	}
}

MODULE_TEST(a_loss_stands_where_it_happened)
{
	int session = session_with("log " HIT " show=$arg2:s64 ring_kb=64");
	long long next = 0, lost_records = 0;
	const json_t *record, *hits;
	size_t i;

	pin(0);
	for (int round = 0; round < 5; round++) {
		json_t *records;
		char byte;

		run(LOAD_HIT, 3000, .value = 3000 * round, .step = 1);
		/* In one round, new records follow a loss before it is read. */
		if (round == 2) {
			command(session, "session log json");
			for (int lines = 0; lines < 10; lines += byte == '\n')
				must(read(session, &byte, 1), "read");
			next += 10;
			continue;
		}
		records = take(session);
		json_array_foreach(records, i, record) {
			if (lookup(record, "lost")) {
				next += number(record, "lost");
				lost_records += number(record, "lost");
			} else {
				ASSERT_EQ(next++, number(record, "values/$arg2:s64"));
			}
		}
		ASSERT_EQ(3000 * (round + 1), next);
	}
	hits = finish_one(session);
	EXPECT_GT(lost_records, 0);
	EXPECT_EQ(lost_records, lost(hits, "full"));
	EXPECT_EQ(next - lost_records, count(hits));
}

MODULE_TEST(writers_in_every_context_beside_a_reader)
{
	int session = session_with("log " HIT " show=$arg1:u64,($arg1 * 3) as thrice ring_kb=64");
	long long *made = shared_memory(sizeof(*made)), seen = 0, latest = 0;
	bool is_over = false;
	pid_t child = fork_child();

	need_cpus(2);
	if (!child) {
		pin(1);
		for (int i = 0; i < 20; i++)
			*made += run(LOAD_HIT, 1000, .keys = 999,
				     .noise = i % 2 && HAVE_NMI ? LOAD_NMI : LOAD_IRQ);
		_exit(0);
	}
	while (!is_over) {
		const json_t *record;
		json_t *records;
		size_t i;

		is_over = try_reap(child);
		records = take(session);
		json_array_foreach(records, i, record) {
			ASSERT_GE(number(record, "timestamp"), latest);
			latest = number(record, "timestamp");
			seen += lookup(record, "lost") ? number(record, "lost") : 1;
			if (!lookup(record, "lost"))
				ASSERT_EQ(3 * number(record, "values/$arg1:u64"),
					  number(record, "values/thrice"));
		}
		json_decref(records);
	}
	EXPECT_EQ(*made, seen);
	EXPECT_EQ(*made, number(finish_one(session), "hits"));
}

static void on_alarm(int number)
{
}

MODULE_TEST(readers_sleep_until_there_is_a_record)
{
	int log = must(open(DEBUGFS "log", O_RDONLY), "open"), session = open_shared();
	struct pollfd polled = { log, POLLIN, 0 };
	char text[256] = "";
	pid_t child;

	EXPECT_EQ(0, poll(&polled, 1, 20));
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	ualarm(50000, 50000);
	EXPECT_EQ(-1, read(log, text, sizeof(text)));
	EXPECT_EQ(EINTR, errno);
	ualarm(0, 0);
	child = fork_child();
	if (!child) {
		command(session, "log " HIT " show=$arg1:u64 as key");
		for (int key = 0; key < 20; key++) {
			sleep_ms(key % 4 * 3);
			run(LOAD_HIT, 1, .key = key);
		}
		_exit(0);
	}
	for (int lines = 0; lines < 20; lines += occurrences(text, "\n")) {
		if (lines % 2)
			ASSERT_EQ(1, poll(&polled, 1, 60000));
		text[must(read(log, text, sizeof(text) - 1), "read")] = '\0';
	}
	EXPECT_TRUE(has(text, "key=19\n"));
	reap(child);
}

MODULE_TEST(the_shared_sessions_files)
{
	int session = open_shared();
	char text[256] = "";

	command(session, "log " HIT " show=comm,$arg1:u64 as key");
	EXPECT_STREQ("", reply(session));
	set_comm("two\nlines");
	run(LOAD_HIT, 1, .key = 5);
	must(read(must(open(DEBUGFS "log", O_RDONLY), "open"), text, sizeof(text) - 1), "read");
	EXPECT_TRUE(has_line(text,
			     "^[0-9]+\\.[0-9]{9} \\[00.\\] " HIT " comm=two.x0alines key=5$"));
	run(LOAD_HIT, 1, .key = 6);
	EXPECT_EQ(6, number(take_from(must(open(DEBUGFS "log.json", O_RDONLY), "open")),
			    "0/values/key"));
	EXPECT_STREQ("log " HIT " show=comm,$arg1:u64 as key\n", read_file(DEBUGFS "control"));
}

MODULE_TEST(the_binary_form)
{
	int session = session_with("log " HIT " name=nine_long show=$arg2:s64");
	struct {
		struct cpt_record head;
		u32 name_type, name_size;
		char name[16];
		u32 type, size;
		s64 number;
	} record;

	run(LOAD_HIT, 1, .value = -7);
	command(session, "session log binary");
	ASSERT_EQ(sizeof(record), read(session, &record, sizeof(record)));
	EXPECT_EQ(sizeof(record), record.head.size);
	EXPECT_EQ(2, record.head.nr_fields);
	EXPECT_STREQ("nine_long", record.name);
	EXPECT_EQ(CPT_FIELD_SIGNED, record.type);
	EXPECT_EQ(-7, record.number);
}

MODULE_TEST(unread_records_outlive_a_module_but_not_their_event)
{
	long long before = settled_bytes();
	const json_t *records;
	int session;

	load_module("ctplug", "");
	session = session_with("log " PLUG " show=func\nlog " HIT " show=cpu");
	hit(1);
	plug_hits(1);
	unload_module("ctplug");
	load_module("cttwin", "");
	command(session, "remove " HIT);
	records = take(session);
	ASSERT_EQ(1, json_array_size(records));
	EXPECT_STREQ("[unloaded]", string(records, "0/values/func"));
	command(session, "remove *");
	EXPECT_EQ(before, settled_bytes());
}

MODULE_TEST(refusals)
{
	int session = session_with("log " HIT " show=cpu ring_kb=64");

	EXPECT_TRUE(refused(session, "log " HIT, EINVAL, "needs its values"));
	EXPECT_TRUE(refused(session, "log " HIT " show=cpu by=pid", EINVAL, "in show="));
	EXPECT_TRUE(refused(session, "count " HIT " show=cpu", EINVAL, "is for log"));
	EXPECT_TRUE(refused(session, "log " HIT " show=time_ns", EINVAL, "unknown field"));
	EXPECT_TRUE(refused(session, "log " HIT " show=cpu ring_kb=128", EINVAL, "have 64 kib"));
	command(session, "remove *\nlog " HIT " show=cpu ring_kb=128");
	EXPECT_TRUE(refused(open_private(), "log " HIT " show=cpu ring_kb=1048576", ENOMEM,
			    "ring_kb="));
}

TEST_HARNESS_MAIN
