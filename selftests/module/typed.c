// SPDX-License-Identifier: GPL-2.0
/* The typed tap, which builds records itself. Perf's records are the reference. */
#include <netinet/in.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "harness.h"

/*
 * No command starts or stops many events in the same instant. Instead they all count only
 * while this bit of the clock is set, and are read while it is clear.
 */
#define WINDOW		(1LL << 32)
#define ROUNDS		3
#define PAIRS_MAX	4096
#define DISK		"/dev/nullb0"

/* One value of one event, counted on both taps. */
static struct pair {
	char *what;
	int agreed, differed, dropped;	/* rounds */
} pairs[PAIRS_MAX];
static int nr_pairs;

static void add_pair(int session, const char *name, const char *value)
{
	const char *line = format("count %s by=%s rows=32 name=%%s%d tap=%%s if timestamp & %lld",
				  name, value, nr_pairs, WINDOW);

	/* Some fields, such as structures, make no key on either tap. */
	if (try_command(session, format(line, "perf", "perf")))
		return;
	command(session, line, "typed", "typed");
	if (nr_pairs == PAIRS_MAX)
		fail("there are over %d fields", PAIRS_MAX);
	pairs[nr_pairs++].what = strdup(format("%s by=%s", name, value));
}

/* A line of the format is like "field:char comm[16];\toffset:8;...". */
static void add_fields(int session, const char *name)
{
	int fd = must(open(event_file(name, "format"), O_RDONLY), name);
	char *text = repeat(read_all(fd), 1);

	for (char *end, *at = text; (at = strstr(at, "\tfield:")); at = end + 1) {
		end = strchr(at, ';');
		*end = '\0';
		if (end[-1] == ']')
			*strrchr(at, '[') = '\0';
		at = strrchr(at, ' ') + 1;
		if (!starts_with(at, "common_"))
			add_pair(session, name, at);
	}
	add_pair(session, name, "period,func");
	free(text);
	close(fd);
}

/* Returns how many events have the typed tap. */
static int add_typed_events(int session)
{
	char *names = repeat(read_file(TRACEFS "available_events"), 1), *rest;
	int trial = session_with("stop"), added = 0;

	for (char *name = strtok_r(names, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
		if (starts_with(name, "syscalls:") ||
		    try_command(trial, format("count %s tap=typed", name)))
			continue;
		add_fields(session, name);
		added++;
	}
	close(trial);
	free(names);
	return added;
}

static void talk_over_loopback(int type)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) }
	};
	int server = must(socket(AF_INET, type, 0), "socket"), client = socket(AF_INET, type, 0);
	socklen_t size = sizeof(address);
	int peer = server;
	char byte;

	must(bind(server, (void *)&address, size), "bind");
	getsockname(server, (void *)&address, &size);
	listen(server, 1);
	must(connect(client, (void *)&address, size), "connect");
	if (type == SOCK_STREAM)
		peer = must(accept(server, NULL, NULL), "accept");
	must(write(client, "ab", 2), "write");
	must(read(peer, &byte, 1), "read");
	/* With a byte unread, closing resets the connection. */
	if (peer != server)
		close(peer);
	close(client);
	close(server);
}

static void use_disk(void)
{
	static char block[65536];
	int disk = open(DISK, O_RDWR);

	if (disk < 0)
		return;
	must(write(disk, block, sizeof(block)), "write");
	fsync(disk);
	must(read(disk, block, sizeof(block)), "read");
	try_write_file(CGROUP_ROOT "/memory.reclaim", "64K");
	close(disk);
}

static void stir(void)
{
	signal(SIGALRM, SIG_IGN);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 1000 }, NULL);
	set_comm("stirrer");
	talk_over_loopback(SOCK_STREAM);
	talk_over_loopback(SOCK_DGRAM);
	use_disk();
	fork_storm(1);
	run_program((const char *[]){ "true", NULL });
}

static void await_window(bool open)
{
	while (!!(now_ns() & WINDOW) == open)
		sleep_ms(20);
	while (!!(now_ns() & WINDOW) != open)
		sleep_ms(20);
}

static void compare_pairs(const json_t *snapshot)
{
	for (int i = 0; i < nr_pairs; i++) {
		const json_t *perf = json_array_get(lookup(snapshot, "events"), 2 * i);
		const json_t *typed = json_array_get(lookup(snapshot, "events"), 2 * i + 1);

		if (strcmp(string(typed, "tap"), "typed") || number(typed, "missed"))
			fail("%s has the wrong tap, or missed hits", pairs[i].what);
		/* Rows cannot agree if perf dropped one of their hits. */
		if (!strcmp(rows(perf), rows(typed)))
			pairs[i].agreed += count(typed) > 0;
		else if (number(perf, "missed"))
			pairs[i].dropped++;
		else if (pairs[i].differed++ && !pairs[i].agreed)
			note("%s\nperf: %.300s\ntyped: %.300s", pairs[i].what, rows(perf),
			     rows(typed));
	}
}

/* On PREEMPT_RT, perf can drop some of the scheduler's hits in every round. */
static bool had_hits(const char *start)
{
	for (int i = 0; i < nr_pairs; i++)
		if ((pairs[i].agreed || pairs[i].dropped) && starts_with(pairs[i].what, start))
			return true;
	note("%s had no hits", start);
	return false;
}

/* The taps run one after the other, so a field such as jiffies can differ now and then. */
MODULE_TEST(every_typed_event_has_the_rows_of_the_perf_tap)
{
	static const char *const busy[] = {
		"sched:sched_switch by=prev_state", "sched:sched_process_exec by=filename",
		"sched:sched_stat_runtime by=period", "irq:", "net:", "skb:", "sock:", "tcp:",
		"timer:", "signal:", "task:", "filemap:", "kmem:", "workqueue:",
	};
	int session = session_with("stop"), events, agreed = 0;
	bool has_disk = !system("modprobe null_blk nr_devices=1 2>/dev/null") && exists(DISK);

	change_setting("/sys/kernel/rcu_expedited", 1);
	set_max_mb(768);
	events = add_typed_events(session);
	command(session, "start");
	await_window(false);
	command(session, "reset");
	for (int round = 0; round < ROUNDS; round++) {
		json_t *snapshot;

		await_window(true);
		stir();
		await_window(false);
		snapshot = dump(session, "reset");
		compare_pairs(snapshot);
		json_decref(snapshot);
	}
	close(session);
	for (int i = 0; i < nr_pairs; i++) {
		agreed += pairs[i].agreed > 0;
		if (!pairs[i].agreed && pairs[i].dropped)
			note("%s: perf dropped hits in %d rounds", pairs[i].what, pairs[i].dropped);
		EXPECT_TRUE(pairs[i].agreed || pairs[i].differed <= 1);
	}
	note("%d typed events with %d values, of which %d agreed", events, nr_pairs, agreed);
	for (int i = 0; i < COUNT_OF(busy); i++)
		EXPECT_TRUE(had_hits(busy[i]));
	if (has_disk) {
		EXPECT_TRUE(had_hits("block:") && had_hits("writeback:"));
		unload_module("null_blk");
	}
}

/* The choice at build time drops what fails without a word, so check that it keeps these. */
MODULE_TEST(auto_prefers_the_typed_tap_to_perf)
{
	static const char *const lines[] = {
		"sched:sched_switch by=prev_comm", "irq:irq_handler_entry by=name",
		"block:block_rq_issue by=rwbs", "net:net_dev_xmit by=name",
		"sock:inet_sock_set_state by=dport", "tcp:tcp_retransmit_skb by=sport",
		"timer:hrtimer_start by=function", "signal:signal_deliver by=sig",
		"task:task_rename by=newcomm", "power:cpu_idle by=state",
		"filemap:mm_filemap_add_to_page_cache by=i_ino", "lock:contention_begin by=flags",
		"vmscan:mm_vmscan_kswapd_wake by=order", "kmem:kmalloc by=bytes_req",
		"workqueue:workqueue_execute_start by=function",
		"writeback:writeback_dirty_inode by=ino", "skb:kfree_skb by=reason",
	};

	for (int i = 0; i < COUNT_OF(lines); i++) {
		int session = session_with("count %s", lines[i]);

		EXPECT_STREQ("typed", string(finish_one(session), "tap"))
			TH_LOG("%s", lines[i]);
		close(session);
	}
}

MODULE_TEST(what_has_no_typed_tap_falls_back_to_perf)
{
	/* A module's event, a class that needs a private type, and a field of perf's own. */
	static const struct {
		const char *line, *reason;
	} cases[] = {
		{ "count " HIT " by=key", "no typed tap" },
		{ "count workqueue:workqueue_queue_work by=function", "no typed tap" },
		{ "count sched:sched_switch by=common_flags", "only the perf tap" },
	};

	for (int i = 0; i < COUNT_OF(cases); i++) {
		int session = session_with("%s", cases[i].line);

		EXPECT_STREQ("perf", string(finish_one(session), "tap"));
		EXPECT_TRUE(refused(session, format("%s tap=typed", cases[i].line), 0,
				    cases[i].reason));
		close(session);
	}
}

MODULE_TEST(fields_and_arguments_mix)
{
	int session = session_with("count task:task_rename tid=%d "
				   "by=oldcomm,newcomm,+0($arg2):string", gettid());

	set_comm("first");
	command(session, "reset");
	set_comm("second");
	set_comm("third");
	EXPECT_STREQ("first,second,second=1 second,third,third=1", rows(finish_one(session)));
	EXPECT_TRUE(refused(session, "count task:task_rename by=newcomm,$arg3 tap=typed", EINVAL,
			    "no argument after .arg2"));
}

MODULE_TEST(stacks_are_those_of_the_other_taps)
{
	static const char *const taps[] = { "direct", "typed", "perf" };
	int session = open_private();
	const json_t *snapshot;

	for (int i = 0; i < COUNT_OF(taps); i++)
		command(session, "count task:task_rename by=pc,stack tid=%d name=%s tap=%s",
			gettid(), taps[i], taps[i]);
	set_comm("renamed");
	snapshot = finish(session);
	EXPECT_EQ(1, count_with(event(snapshot, "typed"), "prctl"));
	EXPECT_STREQ(rows(event(snapshot, "direct")), rows(event(snapshot, "typed")));
	EXPECT_STREQ(rows(event(snapshot, "perf")), rows(event(snapshot, "typed")));
}

TEST_HARNESS_MAIN
