// SPDX-License-Identifier: GPL-2.0
/* cpus=, pid=, tid=, cgroup=, mode= and on_exec. */
#include <pthread.h>
#include <sched.h>

#include "harness.h"

/* The same target on both taps and on a keyed event. */
static int aim(const char *target)
{
	return session_with("count " HIT " name=direct %s\ncount " HIT " name=perf tap=perf %s\n"
			    "count " HIT " name=keyed by=comm %s", target, target, target);
}

static long long agreed_count(int session)
{
	const json_t *snapshot = dump(session, "");
	long long direct = count(event(snapshot, "direct"));

	if (count(event(snapshot, "perf")) != direct || count(event(snapshot, "keyed")) != direct)
		fail("the events disagree");
	if (json_integer_value(lookup(event(snapshot, "perf"), "missed")))
		fail("hits outside the target show as missed");
	return direct;
}

static void hit_in_child(int times)
{
	pid_t child = fork_child();

	if (!child) {
		hit(times);
		_exit(0);
	}
	reap(child);
}

struct worker {
	pthread_t thread;
	pthread_barrier_t barrier;
	pid_t tid;
	int hits;
};

static void *work(void *argument)
{
	struct worker *worker = argument;

	worker->tid = gettid();
	pthread_barrier_wait(&worker->barrier);
	pthread_barrier_wait(&worker->barrier);
	hit(worker->hits);
	return NULL;
}

/* The thread exists on return, and makes its hits in finish_worker(). */
static void start_worker(struct worker *worker, int hits)
{
	worker->hits = hits;
	pthread_barrier_init(&worker->barrier, NULL, 2);
	if (pthread_create(&worker->thread, NULL, work, worker))
		fail("no thread");
	pthread_barrier_wait(&worker->barrier);
}

static void finish_worker(struct worker *worker)
{
	pthread_barrier_wait(&worker->barrier);
	pthread_join(worker->thread, NULL);
}

MODULE_TEST(cpus)
{
	int second, both;

	need_cpus(2);
	second = aim("cpus=1");
	both = aim("cpus=0-0,1");
	hit_on(0, 1);
	hit_on(1, 2);
	EXPECT_EQ(2, agreed_count(second));
	EXPECT_EQ(3, agreed_count(both));
	EXPECT_EQ(1, length(peek(second, "direct"), "cpus"));
	EXPECT_EQ(2, number(peek(second, "keyed"), "hits"));
}

MODULE_TEST(pid_covers_threads_and_later_children)
{
	struct worker early, late;
	pid_t stranger = fork_held(), child;
	int session;

	if (!stranger) {
		hit(1000);
		hit_in_child(1000);
		_exit(0);
	}
	start_worker(&early, 2);
	session = aim(format("pid=%d", getpid()));
	hit(1);
	finish_worker(&early);
	start_worker(&late, 4);
	finish_worker(&late);
	child = fork_child();
	if (!child) {
		hit(8);
		hit_in_child(16);
		_exit(0);
	}
	reap(child);
	resume(stranger);
	reap(stranger);
	EXPECT_EQ(31, agreed_count(session));
}

MODULE_TEST(children_born_while_stopped_are_followed)
{
	int session = aim(format("pid=%d", getpid()));
	pid_t child;

	command(session, "stop");
	child = fork_held();
	if (!child) {
		hit(5);
		_exit(0);
	}
	command(session, "reset\nstart");
	resume(child);
	reap(child);
	EXPECT_EQ(5, agreed_count(session));
}

MODULE_TEST(tid_is_one_thread)
{
	struct worker chosen, sibling;
	int session;

	start_worker(&chosen, 1);
	start_worker(&sibling, 2);
	session = aim(format("tid=%d", chosen.tid));
	hit(4);
	finish_worker(&sibling);
	finish_worker(&chosen);
	EXPECT_EQ(1, agreed_count(session));
}

MODULE_TEST(tasks_that_share_a_cpu_keep_their_hits_apart)
{
	int sessions[4];
	pid_t children[4];

	pin(0);
	for (int i = 0; i < COUNT_OF(children); i++) {
		children[i] = fork_held();
		if (!children[i]) {
			for (int turn = 0; turn < 200; turn++) {
				hit(i + 1);
				sched_yield();
			}
			_exit(0);
		}
		sessions[i] = aim(format("%s=%d", i % 2 ? "pid" : "tid", children[i]));
	}
	for (int i = 0; i < COUNT_OF(children); i++)
		resume(children[i]);
	for (int i = 0; i < COUNT_OF(children); i++) {
		reap(children[i]);
		EXPECT_EQ(200 * (i + 1), agreed_count(sessions[i]));
	}
}

MODULE_TEST(ids_are_in_the_writers_pid_namespace)
{
	pid_t inner_init;

	must(unshare(CLONE_NEWPID), "unshare");
	inner_init = fork_child();
	if (!inner_init) {
		int process = aim("pid=1"), thread = aim("tid=1");

		hit(3);
		hit_in_child(4);
		EXPECT_EQ(7, agreed_count(process));
		EXPECT_EQ(3, agreed_count(thread));
		_exit(0);
	}
	reap(inner_init);
}

MODULE_TEST(a_reused_pid_inherits_nothing)
{
	pid_t *descendant = shared_memory(sizeof(*descendant));
	pid_t target;
	int process, thread;

	pin(0);
	target = fork_held();
	if (!target) {
		pid_t child;

		hit(1);
		child = fork_child();
		if (!child) {
			hit(2);
			_exit(0);
		}
		*descendant = child;
		reap(child);
		_exit(0);
	}
	process = aim(format("pid=%d", target));
	thread = session_with("count " HIT " tid=%d", target);
	resume(target);
	reap(target);
	command(thread, "reset");
	for (int i = 0; i < 2; i++) {
		pid_t heir = fork_with_pid(i ? target : *descendant);

		if (!heir) {
			hit(100);
			hit_in_child(100);
			_exit(0);
		}
		reap(heir);
	}
	EXPECT_EQ(3, agreed_count(process));
	EXPECT_EQ(0, count_now(thread, HIT));
}

struct storm {
	int attached;
	int born_after;
};

static void *breed(void *argument)
{
	struct storm *storm = argument;

	while (__atomic_load_n(&storm->born_after, __ATOMIC_SEQ_CST) < 60) {
		bool late = __atomic_load_n(&storm->attached, __ATOMIC_SEQ_CST);
		pid_t child = fork_child();

		if (!child) {
			run(LOAD_HIT, 1, .key = late);
			_exit(0);
		}
		reap(child);
		__atomic_add_fetch(&storm->born_after, late, __ATOMIC_SEQ_CST);
	}
	return NULL;
}

MODULE_TEST(attach_in_a_fork_storm)
{
	struct storm *storm = shared_memory(sizeof(*storm));
	pid_t breeder = fork_child();
	int session;

	if (!breeder) {
		pthread_t second;

		if (pthread_create(&second, NULL, breed, storm))
			fail("no thread");
		breed(storm);
		pthread_join(second, NULL);
		_exit(0);
	}
	sleep_ms(50);
	for (int i = 0; i < 3; i++)
		close(session_with("count " HIT " pid=%d", breeder));
	session = session_with("count " HIT " pid=%d by=$arg1:u64", breeder);
	__atomic_store_n(&storm->attached, 1, __ATOMIC_SEQ_CST);
	reap(breeder);
	EXPECT_EQ(storm->born_after, count(row(finish_one(session), "1")));
}

static void *exec_hits(void *unused)
{
	(void)unused;
	must(execlp("sh", "sh", "-c", "echo 7 > /sys/module/ctplug/parameters/hits", NULL), "sh");
	return NULL;
}

MODULE_TEST(on_exec_waits_for_the_exec)
{
	pid_t child;
	int session;

	load_module("ctplug", "");
	child = fork_held();
	if (!child) {
		plug_hits(100);
		exec_hits(NULL);
	}
	session = session_with("count " PLUG " name=after pid=%d on_exec\n"
			       "count " PLUG " name=all pid=%d", child, child);
	resume(child);
	reap(child);
	EXPECT_EQ(7, count_now(session, "after"));
	EXPECT_EQ(107, count_now(session, "all"));
}

MODULE_TEST(a_thread_that_execs_is_still_followed)
{
	pid_t child;
	int session;

	load_module("ctplug", "");
	child = fork_held();
	if (!child) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, exec_hits, NULL))
			fail("no thread");
		for (;;)
			pause();
	}
	session = session_with("count " PLUG " pid=%d", child);
	resume(child);
	reap(child);
	EXPECT_EQ(7, count_now(session, PLUG));
}

MODULE_TEST(cgroup_covers_descendants_and_follows_moves)
{
	int parent, leaf, root;

	make_cgroup(CGROUP "/a");
	make_cgroup(CGROUP "/a/leaf");
	make_cgroup(CGROUP "/b");
	parent = aim("cgroup=" CGROUP "/a");
	leaf = aim("cgroup=" CGROUP "/a/leaf");
	root = aim("cgroup=/");
	pin(0);
	hit(1);
	join_cgroup(CGROUP "/a");
	hit(2);
	join_cgroup(CGROUP "/a/leaf");
	hit(4);
	hit_in_child(8);
	join_cgroup(CGROUP "/b");
	hit(16);
	EXPECT_EQ(14, agreed_count(parent));
	EXPECT_EQ(12, agreed_count(leaf));
	EXPECT_EQ(31, agreed_count(root));
}

MODULE_TEST(a_cgroup_made_anew_inherits_nothing)
{
	int session;

	make_cgroup(CGROUP "/a");
	session = aim("cgroup=" CGROUP "/a");
	join_cgroup(CGROUP "/a");
	hit(1);
	join_cgroup("");
	ASSERT_EQ(0, rmdir(CGROUP_ROOT CGROUP "/a"));
	make_cgroup(CGROUP "/a");
	join_cgroup(CGROUP "/a");
	hit(2);
	EXPECT_EQ(1, agreed_count(session));
}

MODULE_TEST(paths_are_in_the_writers_cgroup_namespace)
{
	int session;

	make_cgroup(CGROUP "/a");
	make_cgroup(CGROUP "/a/leaf");
	join_cgroup(CGROUP "/a");
	must(unshare(CLONE_NEWCGROUP), "unshare");
	session = aim("cgroup=/leaf");
	hit(1);
	join_cgroup(CGROUP "/a/leaf");
	hit(2);
	EXPECT_EQ(2, agreed_count(session));
}

MODULE_TEST(targets_combine)
{
	int session;

	need_cpus(2);
	make_cgroup(CGROUP "/a");
	session = aim(format("cpus=1 pid=%d cgroup=" CGROUP "/a", getpid()));
	hit_on(1, 1);
	join_cgroup(CGROUP "/a");
	hit_on(0, 2);
	hit_on(1, 4);
	EXPECT_EQ(4, agreed_count(session));
}

MODULE_TEST(a_tracepoint_is_in_kernel_mode_and_a_uprobe_in_user_mode)
{
	const char *place = user_place(user_function);
	int session = session_with("count " HIT " name=hit-kernel mode=kernel\n"
				   "count uprobe:%s name=probe-user mode=user", place);

	hit(3);
	user_function(1);
	EXPECT_EQ(3, count_now(session, "hit-kernel"));
	EXPECT_EQ(1, count_now(session, "probe-user"));

	/* What can never match is either refused or stays at zero. */
	if (!try_command(session, "count " HIT " name=hit-user mode=user")) {
		hit(3);
		EXPECT_EQ(0, count_now(session, "hit-user"));
	}
}

TEST_HARNESS_MAIN
