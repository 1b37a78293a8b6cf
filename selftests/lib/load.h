/* SPDX-License-Identifier: GPL-2.0 */
/* Making hits whose number is known, mostly through the module ctload. */
#ifndef SELFTESTS_LOAD_H
#define SELFTESTS_LOAD_H

#include <stdbool.h>
#include <sys/types.h>

#include "../load/request.h"

#define HIT	"ctload:ctload_hit"
#define OTHER	"ctload:ctload_other"
#define BEGIN	"ctload:ctload_begin"
#define END	"ctload:ctload_end"
#define RECORD	"ctload:ctload_record"
#define PAIR	BEGIN ".." END
#define PLUG	"ctplug:ctplug_hit"

#ifdef __x86_64__
#define ON_X86	true
#else
#define ON_X86	false
#endif
#define HAVE_NMI	ON_X86

/*
 * run(LOAD_CALL, 100, .sleep_us = 10) does an action so many times, with any
 * other members of struct load_request. Returns the actions done, noise included.
 */
#define run(what, times, ...) \
	run_request(&(struct load_request){ .action = (what), .count = (times), __VA_ARGS__ })
long long run_request(struct load_request *request);

void hit(long long times);
void hit_on(int cpu, long long times);
void emit(const struct load_record *record);
void emit_text(const char *text);

/* A child that repeats the request until killed, on that CPU or, with -1, on any. */
pid_t start_flood(int cpu, struct load_request request);

void await_gate(int waiters);
void release_gate(void);

void plug_hits(int times);

/* close(-1), which fails with EBADF. */
void fail_to_close(int times);
void call_getppid(int times);

/* A function to put a uprobe on. It returns twice its argument. */
long user_function(long argument);
/* "PATH:0xOFFSET" of a function in this program. */
const char *user_place(const void *function);

#endif
