// SPDX-License-Identifier: GPL-2.0
/* cputrace_perf_enable() and _disable() against a stand-in for perf that can misbehave. */
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "check.h"
#include "kselftest_harness.h"

#define ACK "ack\n"

static int ctl, ack;
static char commands[4096];
static atomic_int whole_acks;

FIXTURE(fifos) {
	char folder[32];
};

FIXTURE_SETUP(fifos)
{
	strcpy(self->folder, "/tmp/cputrace-XXXXXX");
	ASSERT_NE(mkdtemp(self->folder), NULL);
	ASSERT_EQ(chdir(self->folder) || mkfifo("ctl", 0600) || mkfifo("ack", 0600), 0);
	setenv("PERF_STAT_CTL_FIFO", "ctl", 1);
	setenv("PERF_STAT_ACK_FIFO", "ack", 1);
	ctl = open("ctl", O_RDWR);
	ack = open("ack", O_RDWR);
	signal(SIGPIPE, SIG_DFL);
}

FIXTURE_TEARDOWN(fifos)
{
	unlink("ctl");
	unlink("ack");
	unlink("said");
	rmdir(self->folder);
}

/* True if enabling fails with @number, and says @words. */
static bool fails_saying(int number, const char *words)
{
	int saved = dup(STDERR_FILENO), said = open("said", O_RDWR | O_CREAT | O_TRUNC, 0600);
	char text[256] = "";
	int error;

	dup2(said, STDERR_FILENO);
	error = cputrace_perf_enable();
	dup2(saved, STDERR_FILENO);
	if (pread(said, text, sizeof(text) - 1, 0) > 0 && error == -number && strstr(text, words))
		return true;
	warnx("it returned %d and said: %s", error, text);
	return false;
}

static void put(int fd, const char *bytes, size_t size)
{
	if (write(fd, bytes, size) != (ssize_t)size)
		err(1, "write");
}

static void take_command(void)
{
	char *end = commands + strlen(commands);

	while (read(ctl, end, 1) == 1 && *end != '\n')
		end++;
}

/* The last byte of each ack comes late. */
static void *acknowledge(void *count)
{
	for (long i = 0; i < (long)count; i++) {
		take_command();
		put(ack, ACK, strlen(ACK));
		usleep(3000);
		whole_acks++;
		put(ack, "", 1);
	}
	return NULL;
}

static void *answer_and_leave(void *answer)
{
	take_command();
	put(ack, answer, strlen(answer));
	close(ack);
	return NULL;
}

static bool nothing_was_sent(void)
{
	return !fcntl(ctl, F_SETFL, O_NONBLOCK) && read(ctl, commands, 1) < 0;
}

TEST_F(fifos, with_neither_set_nothing_happens)
{
	unsetenv("PERF_STAT_CTL_FIFO");
	setenv("PERF_STAT_ACK_FIFO", "", 1);
	EXPECT_EQ(cputrace_perf_enable(), 0);
	EXPECT_EQ(cputrace_perf_disable(), 0);
	EXPECT_TRUE(nothing_was_sent());
}

TEST_F(fifos, waits_for_the_whole_of_a_fresh_ack)
{
	pthread_t perf = start_thread(acknowledge, (void *)2);
	int descriptors = count_descriptors();

	put(ack, ACK, sizeof(ACK));
	EXPECT_EQ(cputrace_perf_enable(), 0);
	EXPECT_EQ(atomic_load(&whole_acks), 1);
	EXPECT_EQ(cputrace_perf_disable(), 0);
	EXPECT_EQ(atomic_load(&whole_acks), 2);
	pthread_join(perf, NULL);
	EXPECT_STREQ(commands, "enable\ndisable\n");
	EXPECT_EQ(count_descriptors(), descriptors);
}

static void *toggle(void *failures)
{
	for (int i = 0; i < 5; i++)
		*(atomic_int *)failures += cputrace_perf_enable() || cputrace_perf_disable();
	return NULL;
}

TEST_F(fifos, threads_take_turns)
{
	pthread_t perf = start_thread(acknowledge, (void *)30), clients[3];
	atomic_int failures = 0;

	for (int i = 0; i < 3; i++)
		clients[i] = start_thread(toggle, &failures);
	for (int i = 0; i < 3; i++)
		pthread_join(clients[i], NULL);
	ASSERT_EQ(atomic_load(&failures), 0);
	pthread_join(perf, NULL);
}

TEST_F(fifos, the_ack_is_optional_but_not_the_control)
{
	unsetenv("PERF_STAT_CTL_FIFO");
	EXPECT_TRUE(fails_saying(EINVAL, "needs PERF_STAT_CTL_FIFO"));
	setenv("PERF_STAT_CTL_FIFO", "ctl", 1);
	unsetenv("PERF_STAT_ACK_FIFO");
	EXPECT_EQ(cputrace_perf_disable(), 0);
	take_command();
	EXPECT_STREQ(commands, "disable\n");
}

TEST_F(fifos, nobody_has_it_open)
{
	close(ack);
	EXPECT_TRUE(fails_saying(ENXIO, "PERF_STAT_ACK_FIFO=ack: nobody"));
	EXPECT_TRUE(nothing_was_sent());
	close(ctl);
	EXPECT_TRUE(fails_saying(ENXIO, "PERF_STAT_CTL_FIFO=ctl: nobody"));
}

TEST_F(fifos, bad_settings)
{
	setenv("PERF_STAT_ACK_FIFO", "missing", 1);
	EXPECT_TRUE(fails_saying(ENOENT, "=missing: No such file"));
	setenv("PERF_STAT_ACK_FIFO", "said", 1);
	EXPECT_TRUE(fails_saying(EINVAL, "not a FIFO"));
	setenv("PERF_STAT_ACK_FIFO", "ctl", 1);
	EXPECT_TRUE(fails_saying(EINVAL, "the same FIFO"));
	setenv("CPUTRACE_PERF_TIMEOUT_MS", "soon", 1);
	EXPECT_TRUE(fails_saying(EINVAL, "milliseconds"));
	EXPECT_TRUE(nothing_was_sent());
}

TEST_F(fifos, silence_times_out)
{
	setenv("CPUTRACE_PERF_TIMEOUT_MS", "50", 1);
	EXPECT_TRUE(fails_saying(ETIMEDOUT, "no ack"));
	fcntl(ctl, F_SETFL, O_NONBLOCK);
	while (write(ctl, commands, 8) > 0)
		;
	EXPECT_TRUE(fails_saying(ETIMEDOUT, "full"));
}

TEST_F(fifos, perf_ends_in_mid_ack)
{
	pthread_t perf = start_thread(answer_and_leave, "ac");

	EXPECT_TRUE(fails_saying(EPIPE, "closed"));
	pthread_join(perf, NULL);
}

TEST_F(fifos, the_reply_is_no_ack)
{
	pthread_t perf = start_thread(answer_and_leave, "nak\n");

	EXPECT_TRUE(fails_saying(EPROTO, "not an ack"));
	pthread_join(perf, NULL);
}

TEST_HARNESS_MAIN
