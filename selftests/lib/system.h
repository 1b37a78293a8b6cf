/* SPDX-License-Identifier: GPL-2.0 */
/* Files, clocks, CPUs, cgroups and modules. */
#ifndef SELFTESTS_SYSTEM_H
#define SELFTESTS_SYSTEM_H

#include <stdbool.h>

#include "verdict.h"

#define TRACEFS		"/sys/kernel/tracing/"
#define INSTANCE	TRACEFS "instances/cputrace-test/"
#define CGROUP_ROOT	"/sys/fs/cgroup"
/* Tests make their cgroups below this one, and their files in SCRATCH. */
#define CGROUP		"/cputrace-test"
#define SCRATCH		"/tmp/cputrace-test"

#define US	1000LL
#define MS	1000000LL
#define SECOND	1000000000LL

/* Reads to the end. The text lasts for the next seven reads in this process. */
const char *read_all(int fd);
const char *read_file(const char *path);
long long read_number(const char *path);
/* Appends, since truncating some tracefs files clears them. Returns 0 or an errno. */
int try_write_file(const char *path, const char *text);
void write_file(const char *path, const char *text);
bool exists(const char *path);

long long now_ns(void);
void sleep_ms(int ms);

/* For a loop that waits for something. Sleeps a little; fails after a minute. */
void keep_waiting(long long since_ns, const char *what);

/* The next number below "limit" in a sequence that the seed fixes. */
unsigned int random_below(unsigned int *seed, unsigned int limit);
#define PICK(seed, ...)	((__VA_ARGS__)[random_below(seed, COUNT_OF(__VA_ARGS__))])

int cpus_present(void);
bool cpu_is_online(int cpu);
int try_set_cpu(int cpu, bool online);
void set_cpu(int cpu, bool online);
void pin(int cpu);
void unpin(void);

/* Paths start at the root of the hierarchy. Returns the cgroup's id. */
long long make_cgroup(const char *path);
void join_cgroup(const char *path);

/* The project's modules, from $CPUTRACE_MODULES. The try_ forms return 0 or an errno. */
int try_load_module(const char *name, const char *parameters);
void load_module(const char *name, const char *parameters);
bool module_is_loaded(const char *name);
int try_unload_module(const char *name);
/* Waits while the module is in use. It need not be loaded. */
void unload_module(const char *name);

/* Starts at the end of the kernel log; read_kernel_log() gives what came since. */
int open_kernel_log(void);
const char *read_kernel_log(int fd);
bool has_splat(const char *log);

/* Whether the machine may be suspended or locked down for good. */
bool machine_is_throwaway(void);

#endif
