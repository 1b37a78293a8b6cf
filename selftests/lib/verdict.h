/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How helpers end a test. None of them returns an error that a test could
 * overlook: whatever must work and does not, fails the test on the spot.
 */
#ifndef SELFTESTS_VERDICT_H
#define SELFTESTS_VERDICT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdnoreturn.h>

#ifndef __printf
#define __printf(text, first)	__attribute__((__format__(__printf__, text, first)))
#endif

#define COUNT_OF(array)	((int)(sizeof(array) / sizeof(*(array))))

/* Prints a TAP comment, which may have several lines. */
__printf(1, 2) void note(const char *format, ...);
__printf(1, 2) noreturn void fail(const char *format, ...);

/* Fails with errno's text if a system call returned a negative number. */
long must(long result, const char *what);

/* Only for what the machine lacks. The reason goes where skip_into() said. */
void skip_unless(bool condition, const char *reason);
void skip_into(char *reason, size_t size);

/* Keeps the latest command and reply, across fork(), to explain a failure. */
void remember_command(const char *command);
void remember_reply(const char *reply);
void print_last_exchange(void);

/* The string lasts for the next 63 calls in this process. */
__printf(1, 2) const char *format(const char *format, ...);
bool has(const char *text, const char *part);
int occurrences(const char *text, const char *part);
/* Whether a line of the text matches this extended regular expression. */
bool has_line(const char *text, const char *pattern);
/* The caller's to change and to keep. */
char *repeat(const char *text, int times);

#endif
