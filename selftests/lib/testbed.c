// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "child.h"
#include "session.h"
#include "system.h"
#include "testbed.h"

/* Shared by the program, each test and its parent. */
static struct testbed {
	pid_t program;
	cpu_set_t online;
	bool loaded_here;
	bool reloaded;
	long long max_mb;
	int writes;
	struct {
		char path[256];
		char text[256];
	} afterwards[16];
} *bed;

static int machine_log, own_log = -1;

static void __attribute__((constructor)) testbed_open(void)
{
	bed = shared_memory(sizeof(*bed));
	bed->program = getpid();
	for (int cpu = cpus_present() - 1; cpu >= 0; cpu--)
		if (cpu_is_online(cpu))
			CPU_SET(cpu, &bed->online);
	machine_log = geteuid() ? -1 : open_kernel_log();
}

static void __attribute__((destructor)) testbed_close(void)
{
	/* A throwaway machine keeps the modules, which saves the next program time. */
	if (getpid() != bed->program || !bed->loaded_here || machine_is_throwaway())
		return;
	unload_module("cputrace");
	unload_module("ctload");
}

static void mount_if_missing(const char *type, const char *directory, const char *proof)
{
	if (!exists(format("%s/%s", directory, proof)))
		mount(type, directory, type, 0, NULL);
}

void testbed_prepare(void)
{
	skip_unless(!geteuid(), "needs root");
	mount_if_missing("debugfs", "/sys/kernel/debug", "tracing");
	mount_if_missing("tracefs", TRACEFS, "events");
	mount_if_missing("cgroup2", CGROUP_ROOT, "cgroup.procs");
	mount_if_missing("securityfs", "/sys/kernel/security", "lsm");
	mkdir(SCRATCH, 0755);
	own_log = open_kernel_log();

	if (!module_is_loaded("cputrace")) {
		load_module("cputrace", "");
		bed->loaded_here = true;
	}
	if (!bed->loaded_here && !machine_is_throwaway())
		fail("cputrace is loaded, and the tests would wipe its numbers: unload it first");
	if (!module_is_loaded("ctload"))
		load_module("ctload", "");
	bed->max_mb = read_number(PARAMETERS "max_mb");
	remember_command("");
}

void write_afterwards(const char *path, const char *text)
{
	int i = bed->writes;

	if (i == COUNT_OF(bed->afterwards))
		fail("too much to undo");
	snprintf(bed->afterwards[i].path, sizeof(bed->afterwards[i].path), "%s", path);
	snprintf(bed->afterwards[i].text, sizeof(bed->afterwards[i].text), "%s", text);
	bed->writes++;
}

void change_setting(const char *path, long long value)
{
	write_afterwards(path, format("%lld", read_number(path)));
	write_file(path, format("%lld", value));
}

int try_reload(const char *parameters)
{
	bed->reloaded = true;
	unload_module("cputrace");
	return try_load_module("cputrace", parameters);
}

void reload(const char *parameters)
{
	int err = try_reload(parameters);

	if (err)
		fail("loading cputrace %s: %s\n%s", parameters, strerror(err), test_log());
}

const char *test_log(void)
{
	return read_kernel_log(own_log);
}

static void restore_module(void)
{
	int session;

	if (bed->reloaded) {
		bed->reloaded = false;
		unload_module("cputrace");
		return;
	}
	set_max_mb(bed->max_mb);
	session = session_with("session shared");
	try_command(session, "remove *");
	command(session, "start");
	close(session);
}

/* Dying children and events that are released in the background keep things busy. */
static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	long long since = now_ns();

	(void)status;
	(void)type;
	(void)place;
	while (remove(path) && errno == EBUSY)
		keep_waiting(since, path);
	return 0;
}

static void undo_writes(void)
{
	long long since = now_ns();

	while (bed->writes) {
		int i = --bed->writes;

		while (try_write_file(bed->afterwards[i].path, bed->afterwards[i].text) == EBUSY)
			keep_waiting(since, bed->afterwards[i].path);
	}
}

bool testbed_restore(void)
{
	const char *log;

	for (int cpu = cpus_present() - 1; cpu >= 0; cpu--)
		set_cpu(cpu, CPU_ISSET(cpu, &bed->online));
	restore_module();
	undo_writes();
	rmdir(INSTANCE);
	unload_module("ctplug");
	unload_module("cttwin");
	unload_module("anchor_example");
	nftw(CGROUP_ROOT CGROUP, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	nftw(SCRATCH, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);

	log = read_kernel_log(machine_log);
	if (!has_splat(log))
		return true;
	note("the kernel complained:\n%.8000s", log);
	return false;
}
