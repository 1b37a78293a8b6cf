// SPDX-License-Identifier: GPL-2.0
/* Room for rows, open scopes, children and memory: each is filled, and passed by one. */
#include <sys/wait.h>

#include "harness.h"

#define KIB		1024LL
#define MIB		(1024 * KIB)
#define FOLLOWED	65536

static void check_rows(struct __test_metadata *_metadata, const char *options, int room)
{
	int session = session_with("count " HIT " by=key cpus=0 %s", options);
	const json_t *hits;

	pin(0);
	run(LOAD_HIT, room, .keys = room);
	hits = peek(session, HIT);
	EXPECT_EQ(room, length(hits, "rows"));
	EXPECT_FALSE(json_is_null(lookup(nth_row(hits, room - 1), "key")));
	run(LOAD_HIT, 1, .key = room);
	hits = peek(session, HIT);
	ASSERT_EQ(room + 1, length(hits, "rows"));
	EXPECT_TRUE(json_is_null(lookup(nth_row(hits, room), "key")));
	EXPECT_EQ(1, count(nth_row(hits, room)));
}

MODULE_TEST(rows)
{
	check_rows(_metadata, "rows=1024", 1024);
	check_rows(_metadata, "rows=1", 1);
}

MODULE_TEST(the_most_rows)
{
	int session = session_with("count " HIT " by=key cpus=0 rows=1048576");

	EXPECT_TRUE(refused(session, "count " HIT " by=key rows=1048577", E2BIG, "1,?048,?576"));
	hit_on(0, 1);
	EXPECT_EQ(1048576, number(peek(session, HIT), "max_rows"));
	EXPECT_STREQ("0=1", rows(peek(session, HIT)));
}

MODULE_TEST(rows_of_the_longest_strings)
{
	int session = session_with("count " HIT " by=$arg1:ustring rows=600");
	char *text = repeat("a", 256);
	const json_t *hits;

	pin(0);
	for (int i = 0; i <= 600; i++) {
		memcpy(text, format("%03d", i), 3);
		run(LOAD_HIT, 1, .key = (unsigned long)text);
	}
	hits = finish_one(session);
	ASSERT_EQ(601, length(hits, "rows"));
	EXPECT_TRUE(json_is_null(lookup(nth_row(hits, 600), "key")));
}

static void check_open_scopes(struct __test_metadata *_metadata, const char *options, int room)
{
	int session = session_with("scope " PAIR " name=pair %s", options);

	run(LOAD_BEGIN, room, .keys = room);
	EXPECT_EQ(room, number(peek(session, "pair"), "open"));
	EXPECT_EQ(0, lost_in_all(peek(session, "pair")));
	run(LOAD_BEGIN, 1, .key = room);
	EXPECT_EQ(room, number(peek(session, "pair"), "open"));
	EXPECT_EQ(1, lost(peek(session, "pair"), "full"));
	command(session, "remove *");
}

MODULE_TEST(open_scopes)
{
	check_open_scopes(_metadata, "again=nest max_open=4096", 4096);
	check_open_scopes(_metadata, "match=key max_open=16384", 16384);
	check_open_scopes(_metadata, "match=key max_open=1", 1);
}

MODULE_TEST(the_most_open_scopes)
{
	int session = open_private();

	settled_bytes();
	set_max_mb(1024);
	command(session, "scope " PAIR " max_open=4194304");
	EXPECT_TRUE(refused(session, "scope " PAIR " max_open=4194305", E2BIG, "4,?194,?304"));
	run(LOAD_PAIR, 2);
	EXPECT_EQ(2, count_now(session, PAIR));
	EXPECT_EQ(4194304, number(peek(session, PAIR), "max_open"));
}

/* A child that has exited is followed until it is reaped. */
static void leave_child(int hits)
{
	pid_t child = fork_child();
	siginfo_t state;

	if (!child) {
		if (hits)
			hit(hits);
		_exit(0);
	}
	must(waitid(P_PID, child, &state, WEXITED | WNOWAIT), "waitid");
}

/*
 * A child takes a place for each pid= that covers it. With one more event before
 * each fork, some hundreds of children take the places of tens of thousands.
 * Gives how many places are left, which is fewer than another child would need.
 */
static int take_most_places(int session)
{
	int left = FOLLOWED;

	for (int events = 1; events < left; events++) {
		command(session, "count " OTHER " pid=%d", getpid());
		leave_child(0);
		left -= events;
	}
	return left;
}

static long long unfollowed(const json_t *event)
{
	return json_integer_value(lookup(event, "unfollowed"));
}

static void step(pid_t child)
{
	resume(child);
	await_hold(child);
}

MODULE_TEST(followed_children)
{
	int *to_fork = shared_memory(sizeof(*to_fork));
	int crowd = open_private(), session;
	pid_t parent = fork_held();
	long long since;

	while (!parent) {
		for (int i = 0; i < *to_fork; i++)
			leave_child(1);
		hold();
	}
	settled_bytes();
	session = session_with("count " HIT " pid=%d", parent);
	*to_fork = take_most_places(crowd);
	step(parent);
	EXPECT_EQ(*to_fork, count_now(session, HIT));
	EXPECT_EQ(0, unfollowed(peek(session, HIT)));
	EXPECT_FALSE(has(ask(crowd, "dump json"), "unfollowed"));

	command(session, "reset");
	*to_fork = 1;
	step(parent);
	EXPECT_EQ(0, count_now(session, HIT));
	EXPECT_EQ(1, unfollowed(peek(session, HIT)));
	EXPECT_TRUE(has_line(ask(session, "dump"), "follow"));

	/* The places of reaped children come back after a grace period. */
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	for (since = now_ns(); !count_now(session, HIT); step(parent))
		keep_waiting(since, "a free place");
}

MODULE_TEST(following_takes_three_mebibytes)
{
	long long idle = settled_bytes();
	int session = open_private();

	set_max_mb(3);
	EXPECT_TRUE(refused(session, format("count " HIT " pid=%d", getpid()), ENOMEM, "max_mb"));
	set_max_mb(4);
	command(session, "count " HIT " pid=%d\ncount " HIT " pid=1", getpid());
	EXPECT_EQ(3, (used_bytes() - idle) / MIB);
}

MODULE_TEST(max_mb_is_reached_and_never_passed)
{
	const char *line = "count " HIT " by=$arg1 rows=1";
	int session = session_with("%s", line);
	long long first = settled_bytes(), each;

	command(session, "%s", line);
	each = used_bytes() - first;
	set_max_mb(2);
	while (!try_command(session, line))
		;
	EXPECT_TRUE(refused(session, line, ENOMEM, "max_mb=2"));
	EXPECT_LE(used_bytes(), 2 * MIB);
	EXPECT_GT(used_bytes(), 2 * MIB - 2 * each);
}

static long long available_bytes(void)
{
	const char *line = strstr(read_file("/proc/meminfo"), "MemAvailable:");

	return strtoll(strchr(line, ' '), NULL, 10) * KIB;
}

static const char *wide_event(long long rows)
{
	return format("count " HIT " cpus=0 rows=%lld by=+0($arg1):string,+1($arg1):string,"
		      "+2($arg1):string,+3($arg1):string", rows);
}

MODULE_TEST(half_of_the_available_memory)
{
	long long idle = settled_bytes(), row_bytes, half;
	int session = session_with("%s", wide_event(4096));

	row_bytes = (used_bytes() - idle) / 4096;
	half = available_bytes() / 2 / row_bytes;
	skip_unless(half * 11 / 10 <= 1048576, "no event is large enough for this machine");
	set_max_mb(1 << 20);
	EXPECT_TRUE(refused(session, wide_event(half * 11 / 10), ENOMEM, "memory"));
	EXPECT_EQ(0, try_command(session, wide_event(half * 9 / 10)));
}

TEST_HARNESS_MAIN
