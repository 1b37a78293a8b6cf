/* SPDX-License-Identifier: GPL-2.0 */
/* What the library's tests share. A helper that cannot do its job ends the test as failed. */
#ifndef CHECK_H
#define CHECK_H

#include <cputrace.h>
#include <err.h>
#include <json-c/json.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SOFTWARE_FLAGS (CPUTRACE_CONTEXT_SWITCHES | CPUTRACE_PAGE_FAULTS | CPUTRACE_CPU_TIME)
#define EVERY_FLAG (2 * CPUTRACE_CPU_TIME - 1)
#define MS 1000000LL

/* The start of a path to one value of a scope. */
#define VALUES "/rows/0/values/"
/* What figure() gives for null, and for a key or a scope that is not there. */
#define NULL_FIGURE (-1)
#define NO_FIGURE (-2)

#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define SANITIZED true
#else
#define SANITIZED false
#endif

bool hits_add_up(json_object *event);
/* Parses strictly, and checks that the hits of every event add up. */
json_object *parse_dump(const char *text);
json_object *take_dump(unsigned int flags, const char *glob);
json_object *find_event(json_object *dump, const char *name);
int64_t figure_of(json_object *object, const char *path);
/* From a fresh dump. */
int64_t figure(const char *scope, const char *path);
bool dump_holds(unsigned int format, const char *text);

void pass_through(const char *name, unsigned int flags);
/* Gives up the CPU at least once, which a short sleep under emulation may not. */
void nap(void);
int64_t clock_now(clockid_t clock);
int count_descriptors(void);
int count_perf_pages(void);
size_t heap_in_use(void);
/* Only under ASan can it be true. */
bool leaked(void);

pthread_t start_thread(void *(*function)(void *), void *argument);
void run_thread(void *(*function)(void *), void *argument);
/* The exit status, or 128 plus the signal. */
int wait_for_child(pid_t child);
void write_file(const char *path, const char *text);

/* From here on, system call @number kills the process, or fails with @error if that is not 0. */
void forbid_system_call(int number, int error);
/* How many system calls @function makes once it is warm, other than for the time of day. */
int count_system_calls(void (*function)(void));

#endif
