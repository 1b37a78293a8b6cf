// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "../lib/protocol.h"
#include "client.h"
#include "format/rescue.h"

/* How /proc/net/unix marks a listening socket. */
#define LISTENING_FLAG 0x10000

struct program {
	pid_t pid;
	pid_t own_pid;		/* in its own namespace, as its socket is named */
	bool suspended;
	struct timeval timeout;
};

/* The file's contents, to be freed; or NULL after a message. */
static char *read_proc(const struct program *program, const char *file)
{
	char *text = file_contents("/proc/%d/%s", program->pid, file);

	if (!text && (errno == ENOENT || errno == ESRCH))
		print_error("there is no process %d", program->pid);
	else if (!text)
		print_error("cannot read /proc/%d/%s: %m", program->pid, file);
	return text;
}

/* The user may give a thread's id, which stands for its process. */
static int identify(struct program *program)
{
	auto_string status = read_proc(program, "status");

	if (!status)
		return -1;
	program->pid = status_number(status, "\nTgid:") ?: program->pid;
	program->own_pid = status_number(status, "\nNStgid:") ?: program->pid;
	program->suspended = strcasestr(status, "\nState:\tT");
	return 0;
}

static int list_sockets(const struct program *program, struct strings *names)
{
	auto_string prefix = xasprintf(TELL_SOCKET_PREFIX "%d/", program->own_pid);
	auto_string table = read_proc(program, "net/unix");
	unsigned int flags;
	char name[64];

	for_each_word(line, table ?: "", "\n")
		if (sscanf(line, "%*s %*s %*s %x %*s %*s %*s @%63s", &flags, name) == 2 &&
		    (flags & LISTENING_FLAG) && starts_with(name, prefix))
			strings_add(names, xstrdup(name));
	return table ? 0 : -1;
}

/* Returns fd or -errno. Any process can bind the name, so SO_PEERCRED must confirm the listener. */
static int connect_to(const struct program *program, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	char *end = stpcpy(address.sun_path + 1, name);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), error = ECONNREFUSED;
	socklen_t size = sizeof(struct ucred);
	struct ucred peer;

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &program->timeout, sizeof(program->timeout));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &program->timeout, sizeof(program->timeout));
	if (connect(fd, (struct sockaddr *)&address, end - (char *)&address))
		error = errno;
	else if (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.pid == program->pid)
		return fd;
	close(fd);
	return -error;
}

static int connect_to_any(const struct program *program, const struct strings *names)
{
	int fd = -ECONNREFUSED;

	for (size_t i = 0; i < names->count && fd < 0; i++)
		fd = connect_to(program, names->items[i]);
	return fd;
}

/* Abstract sockets belong to a network namespace. */
static int enter_network(const struct program *program)
{
	auto_string path = xasprintf("/proc/%d/ns/net", program->pid);
	auto_fd fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || (!is_same_file(path, "/proc/self/ns/net") && setns(fd, CLONE_NEWNET)))
		return -errno;
	return 0;
}

static int explain(const struct program *program, int number)
{
	if (number == ECONNREFUSED) {
		print_error("process %d does not listen for commands", program->pid);
		print_cure("it needs libcputrace, with cputrace_listen() or CPUTRACE_LISTEN=1");
	} else if (number == EAGAIN) {
		print_error("process %d does not answer", program->pid);
		print_cure("%s", program->suspended ? "it is suspended: continue it first" :
			   "it may be overloaded or out of descriptors; --timeout waits longer");
	} else if (number == EPERM || number == EACCES) {
		print_error("cannot reach process %d: %s", program->pid, strerror(number));
		print_cure("run this as root, or in that process's network namespace");
	} else {
		print_error("cannot talk to process %d: %s", program->pid, strerror(number));
	}
	return -1;
}

static int connect_to_program(const struct program *program)
{
	auto_strings names = {};
	int fd;

	if (list_sockets(program, &names))
		return -1;
	fd = connect_to_any(program, &names);
	if (fd == -ECONNREFUSED && names.count)
		fd = enter_network(program) ?: connect_to_any(program, &names);
	return fd < 0 ? explain(program, -fd) : fd;
}

/* The server keeps a held connection open, so the length in the heading marks the reply's end. */
static bool is_whole(const struct buffer *reply)
{
	const char *end = reply->length ? strchr(reply->data, '\n') : NULL;

	return end && (!starts_with(reply->data, TELL_OK) ||
		       strtoull(reply->data + strlen(TELL_OK), NULL, 10) <=
		       reply->length - (end + 1 - reply->data));
}

/* A refusal may come before the command is read, and then the connection is reset. */
static int exchange(int fd, const char *line, struct buffer *reply)
{
	if (send(fd, line, strlen(line), MSG_NOSIGNAL) < 0 && errno != EPIPE && errno != ECONNRESET)
		return -errno;
	while (!is_whole(reply)) {
		char bytes[16384];
		ssize_t size = recv(fd, bytes, sizeof(bytes), 0);

		if (size > 0)
			buffer_add(reply, bytes, size);
		else if (!size || errno != EINTR)
			return !size || errno == ECONNRESET ? 0 : -errno;
	}
	return 0;
}

/* Returns the connection, or -1 after a message. */
static int ask(const struct program *program, const char *prefix, const char *line,
	       struct buffer *reply)
{
	auto_string request = xasprintf("%s%s", prefix, line);
	int fd = connect_to_program(program), error = fd < 0 ? 0 : exchange(fd, request, reply);

	if (!error)
		return fd;
	close(fd);
	return explain(program, -error);
}

static int take_body(const struct program *program, char *reply, size_t size, struct buffer *body)
{
	char *start = size ? strchr(reply, '\n') : NULL, *end;

	if (start && starts_with(reply, TELL_ERROR)) {
		*start = '\0';
		return fail("process %d refuses: %s", program->pid, reply + strlen(TELL_ERROR));
	}
	size -= start ? ++start - reply : 0;
	if (!start || !starts_with(reply, TELL_OK) ||
	    strtoull(reply + strlen(TELL_OK), &end, 10) != size || *end != '\n')
		return fail("the reply of process %d is incomplete; has it ended?", program->pid);
	buffer_add(body, start, size);
	return 0;
}

int tell_program(pid_t pid, const char *line, uint64_t timeout_ns, struct buffer *body, int *held)
{
	struct program program = {
		.pid = pid,
		/* Rounded up, since 0 would mean for ever. */
		.timeout.tv_sec = (timeout_ns + 999) / NS_PER_SECOND,
		.timeout.tv_usec = (timeout_ns + 999) % NS_PER_SECOND / 1000,
	};
	auto_buffer reply = {};
	int fd = identify(&program) ?: ask(&program, held ? TELL_HOLD : "", line, &reply);
	bool holds = held;
	int error;

	/* A refusal changes nothing, so the line can go again as release 1.0 knows it. */
	if (fd >= 0 && holds && reply.length && starts_with(reply.data, TELL_ERROR)) {
		close(fd);
		holds = false;
		reply.length = 0;
		fd = ask(&program, "", line, &reply);
	}
	error = fd < 0 ? -1 : take_body(&program, reply.data, reply.length, body);
	if (held)
		*held = holds && !error ? fd : -1;
	if (fd >= 0 && (!holds || error))
		close(fd);
	return error;
}

/* Sends commit or rollback, and closes the connection. Returns whether the program accepted it. */
static bool end_hold(int held, const char *word)
{
	auto_buffer reply = {};
	auto_fd fd = held;

	return fd >= 0 && !exchange(fd, word, &reply) && reply.length &&
	       starts_with(reply.data, TELL_OK);
}

/* This cannot fail: if the program's wait has timed out, it has kept the reset anyway. */
void tell_commit(int held)
{
	end_hold(held, TELL_COMMIT);
}

bool tell_rollback(int held)
{
	if (!end_hold(held, TELL_ROLLBACK))
		return false;
	print_not_reset();
	return true;
}
