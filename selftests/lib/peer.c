// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "peer.h"
#include "system.h"
#include "testbed.h"

const char *event_file(const char *event, const char *file)
{
	int colon = strcspn(event, ":");

	return format(TRACEFS "events/%.*s/%s/%s", colon, event, event + colon + 1, file);
}

int try_open_counter(unsigned int type, unsigned long long config)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = type, .config = config };

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int open_tracepoint_counter(const char *event)
{
	long long id = read_number(event_file(event, "id"));

	return must(try_open_counter(PERF_TYPE_TRACEPOINT, id), event);
}

long long read_counter(int fd)
{
	long long value = 0;

	must(read(fd, &value, sizeof(value)), "reading a counter");
	return value;
}

bool have_hardware_counter(unsigned long long config)
{
	int fd = try_open_counter(PERF_TYPE_HARDWARE, config);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

void add_hist_trigger(const char *event, const char *trigger)
{
	write_afterwards(event_file(event, "trigger"), format("!%s", trigger));
	write_file(event_file(event, "trigger"), trigger);
}

void add_dynamic_event(const char *file, const char *name, const char *definition)
{
	write_afterwards(format(TRACEFS "%s", file), format("-:%s\n", name));
	write_file(format(TRACEFS "%s", file), format("p:%s %s\n", name, definition));
}
