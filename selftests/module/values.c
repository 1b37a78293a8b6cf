// SPDX-License-Identifier: GPL-2.0
/* Every VALUE and suffix, as a key. */
#include <pthread.h>
#include <stdint.h>

#include "harness.h"

static int key_records(const char *keys)
{
	return session_with("count " RECORD " by=%s", keys);
}

static const char *final_rows(int session)
{
	return rows(finish_one(session));
}

MODULE_TEST(fields_of_all_sizes_and_signs)
{
	static const struct load_record all_ones = {
		.u8v = UINT8_MAX, .u16v = UINT16_MAX, .u32v = UINT32_MAX, .u64v = UINT64_MAX,
		.s8v = -1, .s16v = -1, .s32v = -1, .s64v = -1,
	}, least = {
		.s8v = INT8_MIN, .s16v = INT16_MIN, .s32v = INT32_MIN, .s64v = INT64_MIN,
	};
	int plain = key_records("u8v,u16v,u32v,u64v,odd"), sign = key_records("s8v,s16v,s32v,s64v");

	emit(&all_ones);
	emit(&least);
	emit(&least);
	EXPECT_STREQ("0,0,0,0,0=2 255,65535,4294967295,18446744073709551615,1=1",
		     final_rows(plain));
	EXPECT_TRUE(has_line(ask(plain, "dump json"), "\"u64v\": ?18446744073709551615"));
	EXPECT_STREQ("-1,-1,-1,-1=1 -128,-32768,-2147483648,-9223372036854775808=2",
		     final_rows(sign));
}

MODULE_TEST(fields_in_network_order)
{
	int alone = key_records("be16v");
	int typed = key_records("be32v,be64v.hex,be32v.ip,be16v.log2");
	int cast = key_records("be16v:be16,be16v:x16,u16v:be16.hex,u32v:be16.hex,be32v:be32.ip");
	int filtered = session_with("count " RECORD " sum=be16v if be16v == 8080 || be32v < 256");
	const json_t *records;

	emit(&(struct load_record){ .u16v = 8080, .u32v = 0xc0000221, .u64v = 0x0102030405060708 });
	EXPECT_STREQ("8080=1", final_rows(alone));
	EXPECT_STREQ("3221226017,0x102030405060708,192.0.2.33,8192=1", final_rows(typed));
	EXPECT_STREQ("8080,0x901f,0x901f,0x2102,192.0.2.33=1", final_rows(cast));
	emit(&(struct load_record){ .u16v = 443, .u32v = 255 });
	emit(&(struct load_record){ .u16v = 36895, .u32v = 1 << 24 });
	records = finish_one(filtered);
	EXPECT_EQ(2, count(records));
	EXPECT_EQ(8080 + 443, number(records, "rows/0/values/be16v/sum"));
}

MODULE_TEST(arguments_and_memory_in_network_order)
{
	int argument = session_with("count " HIT " by=$arg1:be16");
	int result = session_with("scope ctload_call by=$retval:be32.hex");
	int memory = session_with("count ctload:ctload_object by=+0($arg1):be16,+0($arg1):be64.hex,"
				  "+0(+24($arg1)):be32 if +0($arg1):be16 == 8080");

	run(LOAD_HIT, 1, .key = 0x77901f);
	run(LOAD_CALL, 1, .value = 0x0a0b0c0d);
	run(LOAD_OBJECT, 2, .key = 0x77901f, .keys = 2);
	EXPECT_STREQ("8080=1", final_rows(argument));
	EXPECT_STREQ("0xd0c0b0a=1", final_rows(result));
	EXPECT_STREQ("8080,0x1f90770000000000,(fault)=1", final_rows(memory));
	EXPECT_TRUE(refused(argument, "count " HIT " by=$arg1:be8", EINVAL, "be16 to be64"));
}

MODULE_TEST(keys_are_named_as_typed)
{
	int session = key_records("u8v.hex,task.comm");
	const json_t *records;

	set_comm("typist");
	emit(&(struct load_record){ .u8v = 171 });
	records = finish_one(session);
	EXPECT_EQ(2, length(records, "by"));
	EXPECT_STREQ("u8v.hex", string(records, "by/0"));
	EXPECT_STREQ("task.comm", string(records, "by/1"));
	EXPECT_STREQ("0xab", string(records, "rows/0/key/u8v.hex"));
	EXPECT_STREQ("typist", string(records, "rows/0/key/task.comm"));
	EXPECT_EQ(0, length(records, "rows/0/values"));
}

MODULE_TEST(strings_of_every_kind)
{
	int session = key_records("fixed,dynamic,relative,label");

	emit_text("");
	emit_text("short");
	/* The same string, with other bytes after its end. */
	emit(&(struct load_record){ .text = "short\0junk" });
	emit(&(struct load_record){ .text = "longer than the fixed one", .u8v = 1 });
	EXPECT_STREQ(",,,even=1 "
		     "longer than the,longer than the fixed one,longer than the fixed one,odd=1 "
		     "short,short,short,even=2", final_rows(session));
}

MODULE_TEST(two_strings_do_not_run_together)
{
	int session = key_records("comm,dynamic");

	set_comm("ab");
	emit_text("c");
	set_comm("a");
	emit_text("bc");
	EXPECT_STREQ("a,bc=1 ab,c=1", final_rows(session));
}

MODULE_TEST(a_string_beyond_256_bytes_is_marked_as_cut)
{
	int session = key_records("dynamic");
	const json_t *records;

	emit_text(repeat("a", 256));
	emit_text(repeat("a", 500));
	emit_text(repeat("a", 500));
	records = finish_one(session);
	EXPECT_EQ(1, count(row(records, repeat("a", 256))));
	EXPECT_EQ(2, count_with(records, format("%s...(cut)", repeat("a", 256))));
}

MODULE_TEST(addresses_and_byte_arrays)
{
	static const struct load_record record = {
		.address = 0xabc0, .s32v = -1, .ip4 = { 192, 0, 2, 33 },
		.ip6 = { 0x20, 0x01, 0x0d, 0xb8, [15] = 1 },
		.mac = { 10, 0, 0x2c, 0x3d, 0x4e, 0xff },
	};
	int numbers = key_records("pointer,site.hex,site.sym,s32v.hex");
	int addresses = key_records("ip4.ip,ip6.ip"), bytes = key_records("mac");

	emit(&record);
	EXPECT_STREQ("0xabc0,0xabc0,0xabc0,0xffffffff=1", final_rows(numbers));
	EXPECT_STREQ("192.0.2.33,2001:db8::1=1", final_rows(addresses));
	EXPECT_TRUE(has_line(final_rows(bytes), "^(0x)?0a.?00.?2c.?3d.?4e.?ff=1$"));
}

static unsigned long long address_of(const char *symbol)
{
	const char *list = read_file("/proc/kallsyms");
	const char *line = strstr(list, format(" %s\t", symbol));

	if (!line)
		fail("no symbol %s", symbol);
	while (line[-1] != '\n')
		line--;
	return strtoull(line, NULL, 16);
}

MODULE_TEST(symbols_merge_by_name_unless_with_offset)
{
	unsigned long long start = address_of("ctload_inspect");
	int names = key_records("site.sym"), offsets = key_records("site.sym-offset");
	int probed = session_with("count kprobe:ctload_inspect by=pc");
	unsigned long long pc;

	emit(&(struct load_record){ .address = start + 4 });
	emit(&(struct load_record){ .address = start + 8 });
	run(LOAD_OBJECT, 1);
	EXPECT_STREQ("ctload_inspect [ctload]=2", final_rows(names));
	EXPECT_TRUE(has_line(final_rows(offsets),
			     "^ctload_inspect\\+0x4[^=]*=1 ctload_inspect\\+0x8[^=]*=1$"));
	pc = strtoull(string(finish_one(probed), "rows/0/key/pc"), NULL, 16);
	EXPECT_TRUE(pc >= start && pc < start + 16);
}

MODULE_TEST(log2_and_buckets)
{
	int log2 = session_with("count " HIT " by=value.log2 if value != 0");
	int buckets = session_with("count " HIT " by=value.buckets=10");

	run(LOAD_HIT, 31, .value = -11, .step = 1);
	EXPECT_STREQ("-16=3 -1=1 -2=1 -4=2 -8=4 16=8 1=1 2=1 32=3 4=2 8=4", final_rows(log2));
	EXPECT_STREQ("-10=10 -20=1 0=10 10=10", final_rows(buckets));
}

static void *hit_in_thread(void *tid)
{
	*(pid_t *)tid = gettid();
	set_comm("thread");
	hit(2);
	return NULL;
}

MODULE_TEST(task_values)
{
	long long cgroup = make_cgroup(CGROUP "/a");
	int cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1;
	int bare = session_with("count " HIT " by=pid,tid,ppid,comm,uid,cgroup,cpu");
	int dotted = session_with("count " HIT " tap=perf by=task.pid,task.tid,task.ppid,"
				  "task.comm,task.uid,task.cgroup,cpu");
	const char *expected;
	pthread_t thread;
	pid_t tid = 0;

	join_cgroup(CGROUP "/a");
	pin(cpu);
	must(setresuid(4321, 0, 0), "setresuid");
	ASSERT_EQ(0, pthread_create(&thread, NULL, hit_in_thread, &tid));
	pthread_join(thread, NULL);
	expected = repeat(format("%d,%d,%d,thread,4321,%lld,%d=2", getpid(), tid, getppid(), cgroup,
				 cpu), 1);
	EXPECT_STREQ(expected, final_rows(bare));
	EXPECT_STREQ(expected, final_rows(dotted));
}

MODULE_TEST(timestamp_and_period)
{
	int session = session_with("count " HIT " by=timestamp,period");
	long long before = now_ns(), after;
	const json_t *hits;

	hit(1);
	after = now_ns();
	hits = finish_one(session);
	/* The clock that is safe in NMIs may be off by a little. */
	EXPECT_GE(number(hits, "rows/0/key/timestamp"), before - 10 * US);
	EXPECT_LE(number(hits, "rows/0/key/timestamp"), after + 10 * US);
	EXPECT_EQ(1, number(hits, "rows/0/key/period"));
}

MODULE_TEST(an_events_own_field_wins)
{
	int own = session_with("count ctload:ctload_shadow by=pid,cpu,comm if pid == 70000");
	int task = session_with("count ctload:ctload_shadow by=task.pid,task.comm,common_pid");

	set_comm("real");
	run(LOAD_SHADOW, 1, .key = 70000);
	EXPECT_STREQ("70000,70001,shadow=1", final_rows(own));
	EXPECT_STREQ(format("%d,real,%d=1", getpid(), gettid()), final_rows(task));
}

MODULE_TEST(dereferences)
{
	static const char *const sources[] = { "kprobe:ctload_inspect", "ctload:ctload_object" };

	for (int i = 0; i < COUNT_OF(sources); i++) {
		int good = session_with("count %s by=+0($arg1):u64,+8($arg1):s32,+0(+16($arg1)):u8,"
					"+8(+16($arg1)):string,+0(+0x18(+16($arg1))):string "
					"if +8(+16($arg1)):string == inner-name", sources[i]);
		int bad = session_with("count %s by=+0(+24($arg1)):u64,+8(+24($arg1)):string,"
				       "-8(+0(+24($arg1))):u32", sources[i]);

		run(LOAD_OBJECT, 2, .key = 5, .value = -6);
		EXPECT_STREQ("5,-6,77,inner-name,inner-alias=2", final_rows(good));
		EXPECT_STREQ("(fault),(fault),(fault)=2", final_rows(bad));
	}
}

MODULE_TEST(current_is_the_running_task)
{
	/* The second argument of sched_switch is the task that still runs. */
	int session = session_with("count sched:sched_switch tid=%d by=$current,$arg2:x64,"
				   "+0($current):u8", gettid());
	const json_t *switches;

	sleep_ms(20);
	switches = finish_one(session);
	EXPECT_TRUE(starts_with(string(switches, "rows/0/key/$current"), "0xffff"));
	EXPECT_STREQ(string(switches, "rows/0/key/$arg2:x64"),
		     string(switches, "rows/0/key/$current"));
	EXPECT_TRUE(json_is_integer(lookup(switches, "rows/0/key/+0($current):u8")));
}

MODULE_TEST(any_task_name_has_its_own_row_and_line)
{
	static const struct {
		const char *comm;
		const char *in_json;
	} names[] = {
		{ "n\"q", "n\"q" }, { "n\\b", "n\\b" }, { "n,c", "n,c" }, { "n\nl", "n\nl" },
		{ "n\\nl", "n\\nl" }, { "n\033[2J", "n\033[2J" }, { "n\xc3\xa9", "n\xc3\xa9" },
		{ "n\xc3", "n\\xc3" }, { "n\xc4", "n\\xc4" }, { "n\\xc3", "n\\x5cxc3" },
		{ "n\xed\xa0\x80", "n\\xed\\xa0\\x80" }, { "n\xc0\x80", "n\\xc0\\x80" },
		{ "(other)", "(other)" }, { "", "" },
	};
	int session = session_with("count " HIT " by=comm");
	const json_t *hits;
	const char *text;

	for (int i = 0; i < COUNT_OF(names); i++) {
		set_comm("0123456789abcde");
		set_comm(names[i].comm);
		hit(7700 + i);
	}
	hits = finish_one(session);
	EXPECT_EQ(COUNT_OF(names), length(hits, "rows"));
	for (int i = 0; i < COUNT_OF(names); i++)
		EXPECT_EQ(7700 + i, count(row(hits, names[i].in_json)));

	text = strstr(ask(session, "dump"), " by comm");
	ASSERT_NE(NULL, text);
	EXPECT_EQ(1 + COUNT_OF(names), occurrences(text, "\n"));
	EXPECT_EQ(COUNT_OF(names), occurrences(text, " 77"));
	EXPECT_FALSE(has(text, "\033") || has(text, "\xc4"));
}

TEST_HARNESS_MAIN
