// SPDX-License-Identifier: GPL-2.0
/*
 * The client side of `perf stat --control fifo:CTL,ACK`. Both FIFOs are opened
 * for each command and never block, so nothing is kept and nothing can hang.
 */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host.h"

#define CTL_VARIABLE "PERF_STAT_CTL_FIFO"
#define ACK_VARIABLE "PERF_STAT_ACK_FIFO"
#define TIMEOUT_VARIABLE "CPUTRACE_PERF_TIMEOUT_MS"
#define DEFAULT_TIMEOUT_MS 10000
#define NOT_OPEN "nobody has it open; is perf stat running with --control?"

/* perf sends the terminating NUL too. */
static const char ack_text[] = "ack\n";

struct fifo {
	const char *variable;
	const char *path;
	int fd;
	struct stat status;
};

static int fifo_fail(const struct fifo *fifo, int number, const char *why)
{
	return host_warn(-number, "%s=%s: %s", fifo->variable, fifo->path,
			     why ?: error_text(number));
}

/* Checks the file's type before opening it, since opening a device can have side effects. */
static int fifo_open(struct fifo *fifo, int mode)
{
	if (stat(fifo->path, &fifo->status))
		return fifo_fail(fifo, errno, NULL);
	if (!S_ISFIFO(fifo->status.st_mode))
		return fifo_fail(fifo, EINVAL, "not a FIFO; make it with mkfifo");
	fifo->fd = open(fifo->path, mode | O_NONBLOCK | O_CLOEXEC);
	if (fifo->fd < 0)
		return fifo_fail(fifo, errno, errno == ENXIO ? NOT_OPEN : NULL);
	return 0;
}

static int open_ack(struct fifo *ack, const struct fifo *ctl)
{
	int error = fifo_open(ack, O_RDONLY);

	if (!error && ack->status.st_dev == ctl->status.st_dev &&
	    ack->status.st_ino == ctl->status.st_ino)
		return fifo_fail(ack, EINVAL, "it is the same FIFO as " CTL_VARIABLE);
	return error;
}

/* False once @deadline has passed. */
static bool wait_for(int fd, short events, uint64_t deadline)
{
	struct pollfd watched = { .fd = fd, .events = events };
	uint64_t now = now_ns();

	if (now >= deadline)
		return false;
	poll(&watched, 1, fd < 0 ? 1 : (deadline - now + NS_PER_MS - 1) / NS_PER_MS);
	return true;
}

/* Locks the ack FIFO against other clients, and discards any stale ack in it. */
static int claim_ack(const struct fifo *ack, uint64_t deadline)
{
	char stale[64];
	ssize_t size;

	while (flock(ack->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		if (!wait_for(-1, 0, deadline))
			return fifo_fail(ack, ETIMEDOUT, "another client is still waiting on it");
	}
	do
		size = read(ack->fd, stale, sizeof(stale));
	while (size > 0 && now_ns() < deadline);
	if (size > 0)
		return fifo_fail(ack, EPROTO, "something other than perf is writing to it");
	return size ? 0 : fifo_fail(ack, ENXIO, NOT_OPEN);
}

/* One write, which is atomic: perf does not join the pieces of a command. */
static int send_command(const struct fifo *ctl, const char *command, uint64_t deadline)
{
	while (write(ctl->fd, command, strlen(command)) < 0) {
		if (errno != EAGAIN && errno != EINTR)
			return fifo_fail(ctl, errno, errno == EPIPE ? NOT_OPEN : NULL);
		if (!wait_for(ctl->fd, POLLOUT, deadline))
			return fifo_fail(ctl, ETIMEDOUT, "it is full, and nobody reads it");
	}
	return 0;
}

static int await_ack(const struct fifo *ack, uint64_t deadline)
{
	char reply[sizeof(ack_text)];
	size_t length = 0;

	while (length < sizeof(reply)) {
		ssize_t size;

		if (!wait_for(ack->fd, POLLIN, deadline))
			return fifo_fail(ack, ETIMEDOUT,
					 "no ack came; is it the second FIFO of --control?");
		size = read(ack->fd, reply + length, sizeof(reply) - length);
		if (!size)
			return fifo_fail(ack, EPIPE, "it was closed before the ack came");
		if (size < 0 && errno != EAGAIN && errno != EINTR)
			return fifo_fail(ack, errno, NULL);
		length += size > 0 ? size : 0;
		if (memcmp(reply, ack_text, length))
			return fifo_fail(ack, EPROTO, "the reply is not an ack");
	}
	return 0;
}

static int find_deadline(uint64_t *deadline)
{
	const char *setting = host_setting(TIMEOUT_VARIABLE);
	long timeout_ms = DEFAULT_TIMEOUT_MS;
	char *end = "";

	if (setting)
		timeout_ms = strtol(setting, &end, 10);
	*deadline = now_ns() + timeout_ms * NS_PER_MS;
	if (*end || timeout_ms <= 0 || timeout_ms >= INT_MAX)
		return host_warn(-EINVAL, TIMEOUT_VARIABLE "=%s: not a number of milliseconds",
				     setting);
	return 0;
}

static int run_command(struct fifo *ctl, struct fifo *ack, const char *command)
{
	uint64_t deadline;
	int error = find_deadline(&deadline) ?: fifo_open(ctl, O_WRONLY);

	if (!error && ack->path)
		error = open_ack(ack, ctl) ?: claim_ack(ack, deadline);
	if (!error)
		error = send_command(ctl, command, deadline);
	if (!error && ack->path)
		error = await_ack(ack, deadline);
	return error;
}

static int control_perf(const char *command)
{
	struct fifo ctl = { CTL_VARIABLE, host_setting(CTL_VARIABLE), .fd = -1 };
	struct fifo ack = { ACK_VARIABLE, host_setting(ACK_VARIABLE), .fd = -1 };
	struct host_state host;
	int error;

	if (!ctl.path)
		return ack.path ? fifo_fail(&ack, EINVAL, "it needs " CTL_VARIABLE " too") : 0;
	host_protect(&host);
	error = run_command(&ctl, &ack, command);
	if (ack.fd >= 0) {
		/* A child that was forked meanwhile would keep the lock alive. */
		flock(ack.fd, LOCK_UN);
		close(ack.fd);
	}
	if (ctl.fd >= 0)
		close(ctl.fd);
	host_restore(&host);
	return error;
}

int cputrace_perf_enable(void)
{
	return control_perf("enable\n");
}

int cputrace_perf_disable(void)
{
	return control_perf("disable\n");
}
