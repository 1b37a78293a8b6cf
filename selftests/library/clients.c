// SPDX-License-Identifier: GPL-2.0
/* The socket for `cputrace tell`: its commands, and clients that misbehave. */
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "check.h"
#include "kselftest_harness.h"

static struct sockaddr_un address = { .sun_family = AF_UNIX };
static socklen_t address_size;
static char reply[1 << 21];

/* Among this process's own descriptors. */
static int find_listener(void)
{
	for (int fd = 0; fd < 64; fd++) {
		socklen_t size = sizeof(int);
		int listens = 0;

		if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) || !listens)
			continue;
		address_size = sizeof(address);
		getsockname(fd, (struct sockaddr *)&address, &address_size);
		if (!strncmp(address.sun_path + 1, "cputrace/", 9))
			return fd;
	}
	return -1;
}

static void open_up(void)
{
	if (cputrace_listen() || find_listener() < 0)
		errx(1, "the library does not listen");
}

static int send_bytes(const char *bytes, size_t size)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, address_size))
		err(1, "connect");
	send(fd, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT);
	return fd;
}

static const char *read_reply(int fd)
{
	size_t length = 0;
	ssize_t size;

	while ((size = read(fd, reply + length, sizeof(reply) - 1 - length)) > 0)
		length += size;
	reply[length] = '\0';
	close(fd);
	return reply;
}

static const char *ask(const char *line)
{
	return read_reply(send_bytes(line, strlen(line)));
}

static int64_t figure_in(const char *answer, const char *path)
{
	const char *body = strchr(answer, '\n');
	json_object *dump;
	int64_t number;

	if (!body || strncmp(answer, "ok ", 3) || strtoul(answer + 3, NULL, 10) != strlen(body + 1))
		errx(1, "a bad reply: %.100s", answer);
	dump = parse_dump(body + 1);
	number = figure_of(dump, path);
	json_object_put(dump);
	return number;
}

TEST(nothing_listens_unless_asked)
{
	int descriptors = count_descriptors();

	cputrace_start();
	pass_through("work", 0);
	EXPECT_EQ(find_listener(), -1);
	for (int i = 0; i < 3; i++) {
		open_up();
		open_up();
		EXPECT_EQ(count_descriptors(), descriptors + 1);
		EXPECT_STREQ(ask("stop\n"), "ok 0\n");
		EXPECT_EQ(cputrace_unlisten(), 0);
		EXPECT_EQ(cputrace_unlisten(), 0);
		EXPECT_EQ(count_descriptors(), descriptors);
	}
	EXPECT_FALSE(leaked());
}

TEST(commands)
{
	open_up();
	EXPECT_EQ(cputrace_running(), 0);
	EXPECT_STREQ(ask("\xef\xbb\xbf \tstart\r\n"), "ok 0\n");
	pass_through("json", 0);
	pass_through("two \"words\"", CPUTRACE_PAGE_FAULTS);
	pass_through("two \"words\"", CPUTRACE_PAGE_FAULTS);
	EXPECT_STREQ(ask("stop\n"), "ok 0\n");
	EXPECT_EQ(cputrace_running(), 0);
	EXPECT_NE(strstr(ask("dump\n"), "\n# stopped, "), NULL);
	EXPECT_EQ(figure_in(ask("dump json \"json\"\n"), "/events/1"), NO_FIGURE);
	EXPECT_EQ(figure_in(ask("dump json two* counter=time\n"), "/events/0" VALUES "page_faults"),
		  NO_FIGURE);
	EXPECT_EQ(figure_in(ask("dump reset \"two \\x22w*\" json\n"), "/events/0/count"), 2);
	EXPECT_EQ(figure("two \"words\"", "/count"), 0);
	EXPECT_EQ(figure("json", "/count"), 1);
	EXPECT_STREQ(ask("reset json\n"), "ok 0\n");
	EXPECT_EQ(figure("json", "/count"), 0);
}

TEST(refused_commands_change_nothing)
{
	static const char *const lines[][2] = {
		{ "\n", "the commands are" },
		{ "stopp\n", "the commands are" },
		{ "stop work\n", "no argument" },
		{ "reset work work\n", "one glob" },
		{ "dump reset \"work\n", "quote" },
		{ "dump reset open\n", "open scopes" },
		{ "dump reset counter=speed\n", "page-faults or cpu-time\n" },
		{ "dump reset counter=time counter=time\n", "twice" },
	};
	char long_line[4098];

	open_up();
	cputrace_start();
	pass_through("work", 0);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		EXPECT_EQ(strncmp(ask(lines[i][0]), "error: ", 7), 0);
		EXPECT_NE(strstr(reply, lines[i][1]), NULL)
			TH_LOG("%s", reply);
	}
	EXPECT_NE(strstr(read_reply(send_bytes("stop\0\n", 6)), "NUL"), NULL);
	snprintf(long_line, sizeof(long_line), "%4097s", "stop");
	EXPECT_NE(strstr(ask(long_line), "longer than"), NULL);
	EXPECT_EQ(cputrace_running(), 1);
	EXPECT_EQ(figure("work", "/count"), 1);
	snprintf(long_line, sizeof(long_line), "%4096s\n", "stop");
	EXPECT_STREQ(ask(long_line), "ok 0\n");
}

/* Enough for a reply that does not fit in a socket's buffer. */
static void make_large_dump(void)
{
	static char name[2000];

	cputrace_start();
	for (int i = 0; i < 150; i++) {
		snprintf(name, sizeof(name), "%1999d", i);
		pass_through(name, 0);
	}
}

static void await_first_bytes(int fd)
{
	char byte;

	recv(fd, &byte, 1, MSG_PEEK);
}

TEST(slow_and_silent_clients_stall_nobody)
{
	int not_reading, halfway, silent[40];

	open_up();
	make_large_dump();
	not_reading = send_bytes("dump json\n", 10);
	await_first_bytes(not_reading);
	for (size_t i = 0; i < ARRAY_SIZE(silent); i++)
		silent[i] = send_bytes("", 0);
	halfway = send_bytes("sto", 3);

	pass_through("meanwhile", 0);
	EXPECT_EQ(figure_in(ask("dump json meanwhile\n"), "/events/0/count"), 1);
	EXPECT_EQ(cputrace_reset(), 0);
	EXPECT_STREQ(read_reply(silent[0]), "");

	ASSERT_EQ(write(halfway, "p\n", 2), 2);
	EXPECT_STREQ(read_reply(halfway), "ok 0\n");
	EXPECT_EQ(figure_in(read_reply(not_reading), "/events/149/count"), 1);
	EXPECT_EQ(cputrace_unlisten(), 0);
	EXPECT_FALSE(leaked());
}

TEST(babbling_and_vanishing_clients_harm_nobody)
{
	static const char *const pieces[] = {
		"dump ", "reset ", "json ", "counter=", "\"", "\\x", "00", "2", "*", "[", "\n", " ",
		"\xff", "\xef\xbb", "\r",
	};
	static char flood[1 << 16];
	unsigned int seed = 1;
	int fd;

	signal(SIGPIPE, SIG_DFL);
	open_up();
	for (int i = 0; i < 300; i++) {
		char line[128] = "";

		for (int left = rand_r(&seed) % 12; left; left--)
			strcat(line, pieces[rand_r(&seed) % (i % 2 ? 6 : ARRAY_SIZE(pieces))]);
		fd = send_bytes(line, strlen(line));
		shutdown(fd, SHUT_WR);
		read_reply(fd);
		ASSERT_TRUE(!strncmp(reply, "ok ", 3) || !strncmp(reply, "error: ", 7));
	}
	memset(flood, 'x', sizeof(flood));
	for (int i = 0; i < 20; i++)
		send_bytes(flood, sizeof(flood));
	make_large_dump();
	fd = send_bytes("dump json\n", 10);
	await_first_bytes(fd);
	close(fd);
	EXPECT_STREQ(ask("stop\n"), "ok 0\n");
}

/* The server takes its clients in turn, so a second question finds the first one dealt with. */
static int64_t count_after_hang_up(int fd)
{
	close(fd);
	ask("start\n");
	return figure_in(ask("dump json\n"), "/events/0/count");
}

TEST(a_reset_stands_only_if_its_client_has_the_dump)
{
	int fd;

	open_up();
	make_large_dump();
	fd = send_bytes("dump json reset\n", 16);
	await_first_bytes(fd);
	EXPECT_EQ(count_after_hang_up(fd), 1);

	pass_through("small", 0);
	fd = send_bytes("hold dump reset small\n", 22);
	ASSERT_GT(recv(fd, reply, sizeof("ok 100\n#") - 1, MSG_WAITALL), 0);
	EXPECT_EQ(figure("small", "/count"), 0);
	count_after_hang_up(fd);
	EXPECT_EQ(figure("small", "/count"), 1);
	EXPECT_EQ(cputrace_unlisten(), 0);
	EXPECT_FALSE(leaked());
}

TEST(a_client_waits_while_descriptors_are_out)
{
	const struct rlimit few = { 32, 32 };
	int fd, last = -1;
	int64_t spent;

	open_up();
	ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
	for (fd = 0; fd >= 0; fd = dup(STDERR_FILENO))
		last = fd;
	close(last);
	fd = send_bytes("start\n", 6);
	spent = -clock_now(CLOCK_PROCESS_CPUTIME_ID);
	usleep(300000);
	spent += clock_now(CLOCK_PROCESS_CPUTIME_ID);
	EXPECT_LT(spent, 150 * MS);
	EXPECT_EQ(cputrace_running(), 0);
	close(last - 1);
	EXPECT_STREQ(read_reply(fd), "ok 0\n");
}

TEST(a_descriptor_that_the_program_took_over_is_left_alone)
{
	int ends[2];

	if (SANITIZED)
		SKIP(return, "this is a race on a descriptor, on purpose");
	open_up();
	ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	ends[0] = dup2(ends[0], find_listener());
	cputrace_unlisten();
	EXPECT_EQ(send(ends[0], "x", 1, MSG_NOSIGNAL), 1);
}

static bool child_listens_from_its_first_scope(void)
{
	char name[32];

	if (find_listener() >= 0)
		return false;
	pass_through("while stopped", 0);
	snprintf(name, sizeof(name), "cputrace/%d/", getpid());
	return find_listener() >= 0 && strstr(address.sun_path + 1, name) && !cputrace_active &&
	       figure("while stopped", "/count") <= 0 && !strcmp(ask("start\n"), "ok 0\n") &&
	       cputrace_running();
}

TEST(a_child_listens_for_itself)
{
	pid_t child;

	if (SANITIZED)
		SKIP(return, "sanitizers cannot start threads in the child of a threaded parent");
	open_up();
	child = fork();
	if (!child)
		_exit(!child_listens_from_its_first_scope());
	EXPECT_EQ(wait_for_child(child), 0);
	EXPECT_EQ(figure_in(ask("dump json\n"), "/running"), 0);
}

TEST_HARNESS_MAIN
