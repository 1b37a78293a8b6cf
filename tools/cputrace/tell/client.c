// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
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

static int read_proc(const struct program *program, const char *file, struct buffer *text)
{
	auto_string path = xasprintf("/proc/%d/%s", program->pid, file);
	int error = buffer_read_file(text, path);

	if (error == -ENOENT || error == -ESRCH)
		print_error("there is no process %d", program->pid);
	else if (error)
		print_error("cannot read %s: %s", path, strerror(-error));
	return error ? -1 : 0;
}

/* A thread's id stands for its process. */
static int identify(struct program *program)
{
	auto_buffer status = {};
	int error = read_proc(program, "status", &status);

	if (!error && status.data) {
		program->pid = status_number(status.data, "\nTgid:") ?: program->pid;
		program->own_pid = status_number(status.data, "\nNStgid:") ?: program->pid;
		program->suspended = strcasestr(status.data, "\nState:\tT");
	}
	return error;
}

static int list_sockets(const struct program *program, struct strings *names)
{
	auto_string prefix = xasprintf(TELL_SOCKET_PREFIX "%d/", program->own_pid);
	auto_strings lines = {};
	auto_buffer table = {};
	int error = read_proc(program, "net/unix", &table);

	if (!error && table.data)
		strings_split(&lines, table.data, "\n");
	for (size_t i = 0; i < lines.count; i++) {
		unsigned int flags;
		char name[64];

		if (sscanf(lines.items[i], "%*s %*s %*s %x %*s %*s %*s @%63s", &flags, name) == 2 &&
		    (flags & LISTENING_FLAG) && starts_with(name, prefix))
			strings_add(names, xstrdup(name));
	}
	return error;
}

/* Anyone can take a name, so only the kernel's word on who listens counts. Returns fd or -errno. */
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
	struct stat theirs, ours;
	int fd = open(path, O_RDONLY | O_CLOEXEC), error = fd < 0 ? -errno : 0;

	if (!error && !fstat(fd, &theirs) && !stat("/proc/self/ns/net", &ours) &&
	    theirs.st_ino != ours.st_ino && setns(fd, CLONE_NEWNET))
		error = -errno;
	if (fd >= 0)
		close(fd);
	return error;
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

/* A connection that is held does not end after the reply, so its heading has to tell. */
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
	int fd = connect_to_program(program), error;
	char *request;

	if (fd < 0)
		return -1;
	request = xasprintf("%s%s", prefix, line);
	error = exchange(fd, request, reply);
	free(request);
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

/* Closes the connection. Returns whether the program took the word. */
static bool decide(int held, const char *word)
{
	auto_buffer reply = {};
	bool taken;

	if (held < 0)
		return false;
	taken = !exchange(held, word, &reply) && reply.length && starts_with(reply.data, TELL_OK);
	close(held);
	return taken;
}

/* A program that has stopped waiting has let the reset stand, so this cannot fail. */
void tell_commit(int held)
{
	decide(held, TELL_COMMIT);
}

bool tell_rollback(int held)
{
	if (!decide(held, TELL_ROLLBACK))
		return false;
	print_not_reset();
	return true;
}
