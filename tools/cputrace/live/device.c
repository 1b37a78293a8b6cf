// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "autoload.h"
#include "device.h"
#include "format/rescue.h"
#include "lang/bounds.h"

#define DEVICE_PATH "/dev/cputrace"
#define ASK_FOR_LOG "session log binary\n"
#define CURE_LOCKDOWN "Boot with lockdown=integrity, under which cputrace works."
#define UNKNOWN_LOG "unknown command 'log'"
#define CURE_PERMISSION "Run as root (sudo), or with CAP_PERFMON and access to " DEVICE_PATH "."

static bool kernel_is_confidential(void)
{
	auto_string mode = file_contents("/sys/kernel/security/lockdown");

	return mode && strstr(mode, "[confidentiality]");
}

static bool means_absent(int err)
{
	return err == ENOENT || err == ENXIO || err == ENODEV;
}

static int explain_open(int err)
{
	if (means_absent(err)) {
		print_error("the module is loaded, but there is no working " DEVICE_PATH " here");
		print_cure("Mount devtmpfs on /dev, or pass the device to this container.");
	} else if (err == EPERM && kernel_is_confidential()) {
		print_error("kernel lockdown (confidentiality) forbids tracing");
		print_cure(CURE_LOCKDOWN);
	} else if (err == EPERM || err == EACCES) {
		print_error("no permission to open " DEVICE_PATH);
		print_cure(CURE_PERMISSION);
	} else {
		print_error("cannot open " DEVICE_PATH ": %s", strerror(err));
	}
	return -1;
}

int device_open(struct device *device, enum device_session session)
{
	*device = (struct device){ .fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC) };
	if (device->fd < 0 && means_absent(errno)) {
		if (module_await_change() || (!module_is_loaded() && module_load()))
			return -1;
		device->fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	}
	if (device->fd < 0)
		return explain_open(errno);
	device->open = true;
	if (session == DEVICE_SHARED && device_send(device, "session shared\n")) {
		device_close(device);
		return -1;
	}
	return 0;
}

void device_close(struct device *device)
{
	if (device->open)
		close(device->fd);
	free(device->reply.data);
	*device = (struct device){};
}

static int write_and_read(struct device *device, const char *commands, size_t length)
{
	int write_err = write(device->fd, commands, length) < 0 ? -errno : 0;
	int read_err = buffer_read_fd(&device->reply, device->fd);

	device->gives_log = false;
	return write_err ?: read_err;
}

int device_try(struct device *device, const char *commands)
{
	size_t left = strlen(commands);
	int err = 0;

	device->reply.length = 0;
	buffer_add(&device->reply, "", 0);
	while (left && !err) {
		const char *last = left > CPT_WRITE_MAX ? memrchr(commands, '\n', CPT_WRITE_MAX) :
							  NULL;
		size_t length = last ? (size_t)(last + 1 - commands) : left;

		err = write_and_read(device, commands, length);
		commands += length;
		left -= length;
	}
	return err;
}

int device_explain(const struct device *device, int err)
{
	static const char label[] = "error: ";
	const char *reason = device->reply.length ? strstr(device->reply.data, label) : NULL;

	if (reason)
		fprintf(stderr, "cputrace: %s", reason + strlen(label));
	else
		print_error("the module refused a command: %s", strerror(-err));

	if (err == -EPERM && (kernel_is_confidential() || (reason && strstr(reason, "lockdown"))))
		print_cure(CURE_LOCKDOWN);
	else if (err == -EPERM && (!reason || strstr(reason, "CAP_")))
		print_cure(CURE_PERMISSION);
	else if (err == -EINVAL && (device->is_old || (reason && strstr(reason, UNKNOWN_LOG))))
		print_cure("The module is older than this command; rmmod cputrace and try again.");
	else if (err == -ENOENT)
		print_cure("'cputrace list' shows the events, and with -v their fields.");
	else if (err == -ENOMEM && device->is_old)
		print_cure("Ask for fewer rows=, or raise /sys/module/cputrace/parameters/max_mb.");
	return -1;
}

int device_send(struct device *device, const char *commands)
{
	int err = device_try(device, commands);

	return err ? device_explain(device, err) : 0;
}

static struct snapshot *dump_after(struct device *device, const char *prelude, const char *words)
{
	auto_string command = xasprintf("%sdump json %s\n", prelude, words);
	int err = device_send(device, command);

	return err ? NULL : snapshot_parse(device->reply.data, device->reply.length, DEVICE_PATH);
}

struct snapshot *device_dump(struct device *device, const char *words)
{
	return dump_after(device, "", words);
}

bool device_has_receipts(struct device *device)
{
	if (!device->probed)
		device->is_old = device_try(device, "session receipts\n") == -EINVAL;
	device->probed = true;
	return !device->is_old;
}

/* Sets came with logs, and the module can be asked for a log without changing anything. */
bool module_takes_sets(void)
{
	static bool is_known, takes_sets;

	if (!is_known) {
		auto_fd fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);

		takes_sets = fd < 0 || write(fd, ASK_FOR_LOG, strlen(ASK_FOR_LOG)) >= 0 ||
			     errno != EINVAL;
		is_known = true;
	}
	return takes_sets;
}

ssize_t device_read_log(struct device *device, char *bytes, size_t size)
{
	ssize_t got;

	if (!device->gives_log && (fcntl(device->fd, F_SETFL, O_NONBLOCK) ||
				   write(device->fd, ASK_FOR_LOG, strlen(ASK_FOR_LOG)) < 0))
		return fail("cannot ask the module for its log: %s", strerror(errno));
	device->gives_log = true;
	got = TEMP_FAILURE_RETRY(read(device->fd, bytes, size));
	if (got < 0 && errno != EAGAIN)
		return fail("cannot read the module's log: %s", strerror(errno));
	return MAX(got, 0);
}

struct snapshot *device_dump_held(struct device *device, const char *words)
{
	return dump_after(device, device_has_receipts(device) ? "session hold\n" : "", words);
}

int device_commit(struct device *device)
{
	return device_has_receipts(device) ? device_send(device, "session commit\n") : 0;
}

bool device_rollback(struct device *device)
{
	if (!device_has_receipts(device) || device_try(device, "session rollback\n"))
		return false;
	print_not_reset();
	return true;
}
