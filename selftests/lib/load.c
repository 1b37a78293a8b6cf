// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "child.h"
#include "load.h"
#include "system.h"

static int load_device(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = must(open("/dev/ctload", O_RDWR | O_CLOEXEC), "/dev/ctload");
	return fd;
}

long long run_request(struct load_request *request)
{
	must(ioctl(load_device(), LOAD_RUN, request), "LOAD_RUN");
	return request->count + request->noise_count;
}

void hit(long long times)
{
	run(LOAD_HIT, times);
}

void hit_on(int cpu, long long times)
{
	pin(cpu);
	hit(times);
}

void emit(const struct load_record *record)
{
	must(ioctl(load_device(), LOAD_RECORD, record), "LOAD_RECORD");
}

void emit_text(const char *text)
{
	struct load_record record = {};

	snprintf(record.text, sizeof(record.text), "%s", text);
	emit(&record);
}

pid_t start_flood(int cpu, struct load_request request)
{
	pid_t child = fork_child();

	if (child)
		return child;
	if (cpu < 0)
		unpin();
	else
		pin(cpu);
	for (;;)
		run_request(&request);
}

void await_gate(int waiters)
{
	long long since = now_ns();

	while (must(ioctl(load_device(), LOAD_WAITERS), "LOAD_WAITERS") < waiters)
		keep_waiting(since, "tasks to reach the gate");
}

void release_gate(void)
{
	must(ioctl(load_device(), LOAD_RELEASE), "LOAD_RELEASE");
}

void plug_hits(int times)
{
	write_file("/sys/module/ctplug/parameters/hits", format("%d", times));
}

void fail_to_close(int times)
{
	while (times--)
		syscall(SYS_close, -1L);
}

void call_getppid(int times)
{
	while (times--)
		syscall(SYS_getppid);
}

long user_function(long argument)
{
	return 2 * argument;
}

const char *user_place(const void *function)
{
	unsigned long address = (unsigned long)function;
	const char *line = read_file("/proc/self/maps");

	for (; *line; line = strchr(line, '\n') + 1) {
		unsigned long start, end, offset;
		char path[1024];

		if (sscanf(line, "%lx-%lx %*s %lx %*s %*s %1023s", &start, &end, &offset,
			   path) == 4 && start <= address && address < end)
			return repeat(format("%s:%#lx", path, address - start + offset), 1);
	}
	fail("%p is not mapped", function);
}
