// SPDX-License-Identifier: GPL-2.0
/* The manual's one-line examples, on the real kernel, each with a load whose answer is known. */
#include <arpa/inet.h>
#include <linux/filter.h>
#include <linux/loop.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "harness.h"

#define IMAGE	SCRATCH "/image"
#define MOUNTED	SCRATCH "/mounted"

static void read_zeros(int times, int size)
{
	int zero = must(open("/dev/zero", O_RDONLY), "/dev/zero");
	char bytes[128];

	set_comm("reader");
	while (times--)
		must(read(zero, bytes, size), "read");
	set_comm("done");
	close(zero);
}

MODULE_TEST(who_switches)
{
	int session = session_with("count sched:sched_switch by=prev_comm,prev_state");

	set_comm("napper");
	for (int i = 0; i < 10; i++)
		sleep_ms(10);
	set_comm("done");
	/* 1 is an interruptible sleep. */
	EXPECT_GE(count(row(finish_one(session), "napper,1")), 8);
}

MODULE_TEST(failing_opens)
{
	int session = session_with("count syscalls:sys_exit_openat by=comm,ret if ret < 0");

	set_comm("opener");
	for (int i = 0; i < 5; i++) {
		EXPECT_EQ(-1, open("/no/such/file", O_RDONLY));
		close(must(open("/dev/null", O_RDONLY), "/dev/null"));
	}
	set_comm("done");
	EXPECT_EQ(5, count(row(finish_one(session), "opener,-2")));
	EXPECT_EQ(5, count_with(finish_one(session), "opener"));
}

MODULE_TEST(programs_that_start)
{
	int session = session_with("count sched:sched_process_exec by=filename");
	const char *const program[] = { "/bin/true", NULL };

	run_program(program);
	run_program(program);
	EXPECT_EQ(2, count(row(finish_one(session), "/bin/true")));
}

MODULE_TEST(allocations_and_what_was_never_freed)
{
	int counted = session_with("count kmem:kmalloc by=call_site.sym sum=bytes_alloc");
	int paired = session_with("scope kmem:kmalloc..kmem:kfree match=ptr by=call_site.sym "
				  "sum=bytes_alloc");
	const char *site = "alloc_pipe_info";
	const json_t *made, *kept;
	int ends[10][2];

	/* A pipe is two allocations there: itself, and its ring. */
	for (int i = 0; i < COUNT_OF(ends); i++)
		must(pipe(ends[i]), "pipe");
	for (int i = 0; i < 7; i++) {
		close(ends[i][0]);
		close(ends[i][1]);
	}
	made = row(finish_one(counted), site);
	EXPECT_EQ(20, count(made));
	EXPECT_EQ(14, count(row(finish_one(paired), site)));
	kept = row(lookup(dump(paired, "open"), "events/0"), site);
	EXPECT_EQ(6, count(kept));
	EXPECT_EQ(number(made, "values/bytes_alloc/sum") * 3 / 10,
		  number(kept, "values/bytes_alloc/sum"));
}

/* In a network of its own. Returns the port of the receiver. */
static int connect_to_self(int *sender, int *receiver)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	socklen_t size = sizeof(address);
	int listener;

	must(unshare(CLONE_NEWNET), "unshare");
	listener = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
	*sender = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
	must(ioctl(listener, SIOCSIFFLAGS, &loopback), "bringing up lo");
	must(bind(listener, (struct sockaddr *)&address, size), "bind");
	must(listen(listener, 1), "listen");
	must(getsockname(listener, (struct sockaddr *)&address, &size), "getsockname");
	must(connect(*sender, (struct sockaddr *)&address, size), "connect");
	*receiver = must(accept(listener, NULL, NULL), "accept");
	return ntohs(address.sin_port);
}

MODULE_TEST(tcp_bytes_and_retransmits)
{
	struct sock_filter drop_all = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog deaf = { 1, &drop_all };
	long long cgroup = make_cgroup(CGROUP "/a"), since = now_ns();
	int bytes = session_with("count kprobe:tcp_sendmsg by=cgroup sum=$arg3:u64");
	int again = session_with("count tcp:tcp_retransmit_skb by=daddr.ip,dport");
	int sender, receiver, port = connect_to_self(&sender, &receiver);
	const json_t *sent;

	join_cgroup(CGROUP "/a");
	must(setsockopt(receiver, SOL_SOCKET, SO_ATTACH_FILTER, &deaf, sizeof(deaf)), "setsockopt");
	ASSERT_EQ(5, write(sender, "hello", 5));
	ASSERT_EQ(6, write(sender, "anyone", 6));
	sent = row(finish_one(bytes), format("%lld", cgroup));
	EXPECT_EQ(2, count(sent));
	EXPECT_EQ(11, number(sent, "values/$arg3:u64/sum"));
	while (!find_row(peek(again, "tcp:tcp_retransmit_skb"), format("127.0.0.1,%d", port)))
		keep_waiting(since, "a retransmission");
}

static void load_driver(const char *name)
{
	const char *const modprobe[] = { "modprobe", name, NULL };

	if (!exists(format("/sys/module/%s", name)))
		run_program(modprobe);
}

/* A disk on IMAGE that goes away with its last user. Returns its path. */
static const char *make_disk(void)
{
	struct loop_config config = { .info.lo_flags = LO_FLAGS_AUTOCLEAR };
	const char *path;
	int control;

	load_driver("loop");
	config.fd = must(open(IMAGE, O_RDWR | O_CREAT, 0600), IMAGE);
	must(ftruncate(config.fd, 4 << 20), "ftruncate");
	control = must(open("/dev/loop-control", O_RDWR), "/dev/loop-control");
	path = format("/dev/loop%ld", must(ioctl(control, LOOP_CTL_GET_FREE), "a free disk"));
	must(ioctl(must(open(path, O_RDWR), path), LOOP_CONFIGURE, &config), "LOOP_CONFIGURE");
	return repeat(path, 1);
}

MODULE_TEST(block_requests)
{
	int disk = must(open(make_disk(), O_RDWR | O_DIRECT), "the disk");
	int sizes = session_with("count block:block_rq_issue by=dev,rwbs hist=bytes");
	int times = session_with("scope block:block_rq_issue..block:block_rq_complete "
				 "match=dev,sector by=dev");
	char *block = shared_memory(8192);
	const json_t *writes;
	struct stat status;
	int dev;

	must(fstat(disk, &status), "fstat");
	dev = major(status.st_rdev) << 20 | minor(status.st_rdev);
	for (int i = 0; i < 12; i++)
		must(pwrite(disk, block, i < 4 ? 8192 : 4096, i * 65536L), "pwrite");
	writes = row(finish_one(sizes), format("%d,WS", dev));
	EXPECT_EQ(12, count(writes));
	EXPECT_EQ(8, number(writes, "values/bytes/hist/0/count"));
	EXPECT_EQ(8192, number(writes, "values/bytes/hist/1/min"));
	EXPECT_GE(count(row(finish_one(times), format("%d", dev))), 12);
}

MODULE_TEST(a_request_has_its_device_on_either_tap)
{
	int disk = must(open(make_disk(), O_RDWR | O_DIRECT | O_DSYNC), "the disk");
	int session = session_with("count block:block_rq_issue name=record by=dev\n"
				   "count block:block_rq_issue name=argument by=dev if rq != 0\n"
				   "scope block:block_rq_issue..block:block_rq_complete name=timed "
				   "match=rq by=dev,end.dev");
	const json_t *snapshot;
	struct stat status;
	long long issued;
	int dev;

	must(fstat(disk, &status), "fstat");
	dev = major(status.st_rdev) << 20 | minor(status.st_rdev);
	for (int i = 0; i < 5; i++)
		must(pwrite(disk, shared_memory(4096), 4096, 0), "pwrite");
	snapshot = finish(session);
	issued = count(row(event(snapshot, "record"), format("%d", dev)));
	EXPECT_GE(issued, 10);
	EXPECT_STREQ("direct", string(event(snapshot, "argument"), "tap"));
	EXPECT_EQ(issued, count(row(event(snapshot, "argument"), format("%d", dev))));
	EXPECT_EQ(issued, count(row(event(snapshot, "timed"), format("%d,%d", dev, dev))));
	EXPECT_TRUE(refused(session, "count block:block_rq_issue by=rq,sector tap=perf", EINVAL,
			    "mix"));
	command(session, "count block:block_rq_issue by=rq,sector");
}

MODULE_TEST(slow_syncs)
{
	const char *disk = make_disk();
	const char *const mkfs[] = { "mke2fs", "-q", "-t", "ext4", disk, NULL };
	const json_t *syncs, *each;
	int session, file;

	load_driver("ext4");
	run_program(mkfs);
	must(unshare(CLONE_NEWNS), "unshare");
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "mount");
	must(mkdir(MOUNTED, 0700), MOUNTED);
	must(mount(disk, MOUNTED, "ext4", 0, NULL), "mount");
	file = must(open(MOUNTED "/file", O_WRONLY | O_CREAT, 0600), "open");
	session = session_with("scope ext4_sync_file by=stack if time_ns > 1000000");
	for (int i = 0; i < 5; i++) {
		must(write(file, repeat("x", 200000), 200000), "write");
		must(fsync(file), "fsync");
	}
	syncs = finish_one(session);
	EXPECT_GE(number(syncs, "hits"), 5);
	EXPECT_EQ(number(syncs, "hits"), count(syncs) + number(syncs, "filtered"));
	for (int i = 0; (each = nth_row(syncs, i)); i++) {
		EXPECT_GT(number(each, "values/time_ns/min"), MS);
		EXPECT_TRUE(starts_with(key_text(each), "ext4_sync_file"));
	}
}

MODULE_TEST(the_cost_of_reads)
{
	int function = session_with("scope vfs_read by=comm "
				    "counters=cycles,instructions,context-switches");
	int pair = session_with("scope syscalls:sys_enter_read..syscalls:sys_exit_read by=comm "
				"sum=end.ret");

	read_zeros(25, 100);
	EXPECT_EQ(25, count(row(finish_one(function), "reader")));
	EXPECT_EQ(2500, number(row(finish_one(pair), "reader"), "values/end.ret/sum"));
}

MODULE_TEST(softirqs)
{
	int session = session_with("scope irq:softirq_entry..irq:softirq_exit by=vec");
	const json_t *softirqs;

	run(LOAD_HIT, 40, .context = LOAD_SOFTIRQ);
	softirqs = finish_one(session);
	/* 6 runs tasklets. */
	EXPECT_GE(count(row(softirqs, "6")), 40);
	EXPECT_EQ(0, lost(softirqs, "replaced"));
}

MODULE_TEST(waiting_and_sleeping)
{
	int waiting, sleeping;

	make_cgroup(CGROUP "/system.slice");
	waiting = session_with("scope task:runq cgroup=" CGROUP "/system.slice by=comm");
	sleeping = session_with("scope task:offcpu by=comm,stack");
	set_comm("service");
	join_cgroup(CGROUP "/system.slice");
	run(LOAD_CALL, 10, .sleep_us = 10000);
	EXPECT_GE(count(row(finish_one(waiting), "service")), 8);
	EXPECT_EQ(1, length(finish_one(waiting), "rows"));
	EXPECT_GE(count_with(finish_one(sleeping), ";ctload_call [ctload];"), 8);
}

/* PREEMPT_RT builds its semaphores on another lock. */
static long long waits_for_rwsems(const json_t *locks)
{
	return count_with(locks, "rwsem_down_write_slowpath") +
	       count_with(locks, "rt_mutex_slowlock");
}

MODULE_TEST(lock_contention)
{
	int session = session_with("scope lock:contention_begin..lock:contention_end name=locks "
				   "again=first by=stack");
	int file = must(open(SCRATCH "/file", O_RDWR | O_CREAT, 0600), "open");
	const char *megabyte = repeat("x", 1 << 20);
	long long since = now_ns();

	/* Writers to one file contend for its inode's lock. */
	for (int i = 0; i < 3; i++)
		if (!fork_child())
			for (;;)
				must(pwrite(file, megabyte, 1 << 20, 0), "pwrite");
	while (!waits_for_rwsems(peek(session, "locks")))
		keep_waiting(since, "contention");
	EXPECT_GT(count(finish_one(session)), 0);
}

MODULE_TEST(the_example_modules_anchors)
{
	const json_t *calls;
	int session;

	load_module("anchor_example", "");
	session = session_with("scope anchor:my_driver_rx counters=cache-misses,branch-misses\n"
			       "scope anchor:my_driver_checksum name=inner");
	write_file("/sys/module/anchor_example/parameters/receive", "9");
	calls = row(peek(session, "anchor:my_driver_rx"), "");
	EXPECT_EQ(9, count(calls));
	EXPECT_EQ(9, count_now(session, "inner"));
	EXPECT_GE(number(calls, "values/time_ns/min"), 50 * US);
	EXPECT_EQ(3, length(calls, "values"));
}

MODULE_TEST(a_whole_profile)
{
	int session = session_with("count cpu-clock hz=999 by=comm,stack,ustack");
	long long since = now_ns();

	set_comm("burner");
	do {
		run(LOAD_BURN, 20, .loops = 500000);
		keep_waiting(since, "samples");
	} while (count_with(peek(session, "cpu-clock"), "burner,ctload_burn_long [ctload];") < 20);
	EXPECT_GE(count_with(finish_one(session), ",0x"), 20);
}

TEST_HARNESS_MAIN
