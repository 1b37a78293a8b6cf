// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "control.h"

#define COMMAND_MAX 63
/* How long a blocking descriptor may take over the rest of a command. */
#define TIMEOUT_MS 1000

static const struct {
	const char *file, *variable;
} own_fifos[] = {
	{ "ctl", "PERF_STAT_CTL_FIFO" },
	{ "ack", "PERF_STAT_ACK_FIFO" },
};

/*
 * Opens the FIFO for reading and writing, so that clients can come and go without an end of file.
 */
static int open_fifo(const char *path, int *fd)
{
	struct stat status;

	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (*fd < 0 && errno != ENOENT)
		return fail("cannot open the control FIFO '%s': %s", path, strerror(errno));
	if (*fd < 0) {
		print_error("the control FIFO '%s' does not exist", path);
		print_cure("Make it with 'mkfifo %s', or give --control no argument.", path);
		return -1;
	}
	if (!fstat(*fd, &status) && S_ISREG(status.st_mode)) {
		print_error("'%s' is an ordinary file, not a FIFO", path);
		print_cure("Remove it, and make it again with 'mkfifo %s'.", path);
		return -1;
	}
	return 0;
}

static int take_descriptor(const char *text, int *fd)
{
	char *end;
	long number = strtol(text, &end, 0);

	if (end == text || *end || number < 0 || number > INT_MAX)
		return fail("--control fd: takes descriptor numbers, not '%s'", text);
	/* The original stays open, since the program may have been told its number. */
	*fd = fcntl(number, F_DUPFD_CLOEXEC, 0);
	if (*fd < 0) {
		print_error("descriptor %ld of --control is not open", number);
		print_cure("Open it first, as with 'exec %ld<>FIFO' in a shell.", number);
		return -1;
	}
	return 0;
}

static int open_pair(struct control *control, const char *pair,
		     int (*open_one)(const char *text, int *fd))
{
	size_t length = strcspn(pair, ",");
	auto_string first = xstrndup(pair, length);
	int err = length ? open_one(first, &control->command_fd) :
			   fail("--control needs a CTL before the ACK");

	if (!err && pair[length] && pair[length + 1])
		err = open_one(pair + length + 1, &control->ack_fd);
	return err;
}

static int make_fifos(struct control *control)
{
	const char *parent = getenv("TMPDIR");
	int *const fds[] = { &control->command_fd, &control->ack_fd };
	char *template;
	int err = 0;

	if (!parent || *parent != '/')
		parent = "/tmp";
	template = xasprintf("%s/cputrace-XXXXXX", parent);
	control->directory = mkdtemp(template);
	if (!control->directory) {
		print_error("cannot make the control FIFOs in %s: %s", parent, strerror(errno));
		print_cure("Set TMPDIR to a directory that can be written.");
		free(template);
		return -1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(own_fifos) && !err; i++) {
		auto_string path = xasprintf("%s/%s", control->directory, own_fifos[i].file);

		if (mkfifo(path, 0600) || setenv(own_fifos[i].variable, path, 1))
			err = fail("cannot make the FIFO '%s': %s", path, strerror(errno));
		else
			err = open_fifo(path, fds[i]);
	}
	return err;
}

int control_open(struct control *control, const char *spec)
{
	*control = (struct control){ .command_fd = -1, .ack_fd = -1 };
	if (!spec)
		return 0;
	if (!*spec)
		return make_fifos(control);
	if (starts_with(spec, "fifo:"))
		return open_pair(control, spec + strlen("fifo:"), open_fifo);
	if (starts_with(spec, "fd:"))
		return open_pair(control, spec + strlen("fd:"), take_descriptor);
	return fail("--control takes fifo:CTL[,ACK] or fd:CTL[,ACK], not '%s'", spec);
}

void control_close(struct control *control)
{
	close_descriptor(&control->command_fd);
	close_descriptor(&control->ack_fd);
	if (!control->directory)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(own_fifos); i++) {
		auto_string path = xasprintf("%s/%s", control->directory, own_fifos[i].file);

		unlink(path);
	}
	rmdir(control->directory);
	free(no_free_ptr(control->directory));
}

/*
 * Reads one command, a byte at a time, so that the next stays in the pipe and wakes poll() again.
 */
static void receive(struct control *control, char command[COMMAND_MAX + 1])
{
	struct pollfd more = { .fd = control->command_fd, .events = POLLIN };
	bool blocking = !(fcntl(more.fd, F_GETFL) & O_NONBLOCK);
	size_t length = 0;

	while (length < COMMAND_MAX && (!blocking || poll(&more, 1, TIMEOUT_MS) > 0)) {
		char byte;
		ssize_t got = read(more.fd, &byte, 1);

		if (!got || (got < 0 && errno != EAGAIN && errno != EINTR))
			close_descriptor(&control->command_fd);
		if (got <= 0 || byte == '\n' || !byte)
			break;
		command[length++] = byte;
	}
	if (length && command[length - 1] == '\r')
		length--;
	command[length] = '\0';
}

static void acknowledge(struct control *control)
{
	/* perf sends the NUL too, and clients count on five bytes. */
	static const char ack[] = "ack\n";

	/* A full FIFO only means that the client does not read its acks. */
	if (control->ack_fd >= 0 && write(control->ack_fd, ack, sizeof(ack)) < 0 &&
	    errno != EAGAIN) {
		print_warning("no more acks will be sent: %s", strerror(errno));
		close_descriptor(&control->ack_fd);
	}
}

int control_switch(const struct control_ops *ops, bool on)
{
	if (ops->enable && ops->enable(ops->context, on, NULL))
		return -1;
	fprintf(stderr, "Events %s\n", on ? "enabled" : "disabled");
	return 0;
}

static int serve_switch(const struct control_ops *ops, bool on, const char *rest)
{
	int result;

	if (!*rest)
		return control_switch(ops, on);
	if (*rest++ != ' ') {
		fputs("failed: wrong command\n", stderr);
		return 0;
	}
	result = ops->enable ? ops->enable(ops->context, on, rest) : 1;
	if (result > 0)
		fprintf(stderr, "failed: can't find '%s' event\n", rest);
	else if (!result)
		fprintf(stderr, "Event %s %s\n", rest, on ? "enabled" : "disabled");
	return result < 0 ? -1 : 0;
}

static void serve_list(const struct control_ops *ops, const char *rest)
{
	if (*rest && strcmp(rest, " -v") && strcmp(rest, " -g") && strcmp(rest, " -F"))
		fputs("failed: wrong command\n", stderr);
	else if (ops->list)
		ops->list(ops->context);
}

int control_serve(struct control *control, const struct control_ops *ops)
{
	char command[COMMAND_MAX + 1] = "";
	int err = 0;

	receive(control, command);
	if (starts_with(command, "enable"))
		err = serve_switch(ops, true, command + strlen("enable"));
	else if (starts_with(command, "disable"))
		err = serve_switch(ops, false, command + strlen("disable"));
	else if (starts_with(command, "evlist"))
		serve_list(ops, command + strlen("evlist"));
	else if (starts_with(command, "stop"))
		control->stop_requested = !control->ignores_stop;
	else if (starts_with(command, "snapshot") ? control->ignores_stop :
						    !starts_with(command, "ping"))
		return 0;
	acknowledge(control);
	return err;
}
