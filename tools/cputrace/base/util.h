/* SPDX-License-Identifier: GPL-2.0 */
/* Messages, memory and numbers, for every part of the command. */
#ifndef CPUTRACE_BASE_UTIL_H
#define CPUTRACE_BASE_UTIL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#include "array.h"
#include "lang/lex.h"

#define CLEANUP(function) __attribute__((cleanup(function)))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

#define UTF8_BOM "\xef\xbb\xbf"

/* The status for a wrong command line. Other failures give EXIT_FAILURE. */
#define EXIT_USAGE 2

/* message.c */

/*
 * One line on standard error each. An error names its cause, and print_cure()
 * what to do. They escape what is not printable, so any name may be passed raw.
 */
void print_error(const char *format, ...) PRINTF_LIKE(1, 2);
void print_cure(const char *format, ...) PRINTF_LIKE(1, 2);
void print_warning(const char *format, ...) PRINTF_LIKE(1, 2);
#define fail(...) (print_error(__VA_ARGS__), -1)

/* memory.c: these end the program with a message when memory runs out. */

/* Returns @allocated, the result of another allocator, unless it is NULL. */
void *must_have(void *allocated) __attribute__((returns_nonnull));
/*
 * Makes room for element number @count, zeroed, in an array that has only ever
 * grown through this function, so no capacity needs to be kept beside it.
 */
void *must_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
void *xcopy(const void *bytes, size_t size) __attribute__((malloc, returns_nonnull));
char *xstrdup(const char *text) __attribute__((malloc, returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((malloc, returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((malloc, returns_nonnull));
char *xvasprintf(const char *format, va_list args) PRINTF_LIKE(1, 0)
	__attribute__((malloc, returns_nonnull));

/* buffer.c */

/**
 * struct buffer - a growing string
 * @data: NUL-terminated once anything, even "", was added
 * @length: without the NUL
 * @room: the bytes allocated
 *
 * All zeros is an empty one. Its owner does any locking, and calls buffer_release().
 */
struct buffer {
	char *data;
	size_t length, room;
};

void buffer_add(struct buffer *buffer, const char *bytes, size_t length);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_release(struct buffer *buffer);
/* These append until end of file, and return 0 or -errno without a message. */
int buffer_read_fd(struct buffer *buffer, int fd);
int buffer_read_file(struct buffer *buffer, const char *path);
/*
 * For a file that the user named; "-" is standard input. It may be a device that
 * never ends, so this stops soon after a NUL, unless the text is UTF-16.
 */
int buffer_read_text(struct buffer *buffer, const char *path);
/* Whether @text starts with a UTF-16 byte order mark. */
bool is_utf16(const char *text);

/* strings.c */

/**
 * struct strings - a growing list of strings
 * @items: from the heap, and owned by the list
 * @count: the length of @items
 *
 * All zeros is an empty one. Its owner does any locking, and calls strings_release().
 */
struct strings {
	char **items;
	size_t count;
};

/* Takes over @text, which must come from the heap. */
void strings_add(struct strings *list, char *text);
/* Adds the non-empty pieces of @text between any of @separators. */
void strings_split(struct strings *list, const char *text, const char *separators);
/* Sorts, and drops repeats. */
void strings_sort(struct strings *list);
void strings_release(struct strings *list);

/* Whether @list, which must be sorted, holds @text. */
bool strings_have(const struct strings *list, const char *text);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
bool is_glob(const char *text);
/* Whether @name matches one of @globs, which spaces separate. */
bool span_is_among(struct cpt_span name, const char *globs);
#define name_is_among(name, globs) span_is_among(cpt_span_of(name), globs)

/*
 * Types for local variables that are released when they go out of scope. Each needs an
 * initialiser, and a string may be NULL or a descriptor negative. errno is kept.
 */
#define AUTO_FREE CLEANUP(free_pointer)	/* after the name of any pointer from the heap */
#define auto_string AUTO_FREE typeof(char *)
#define auto_bytes AUTO_FREE typeof(uint8_t *)
#define auto_buffer CLEANUP(buffer_release) struct buffer
#define auto_strings CLEANUP(strings_release) struct strings
#define auto_fd CLEANUP(close_descriptor) int

/* Takes the pointer out of such a variable, so that it can be returned or kept. */
#define no_free_ptr(variable) \
	({ __auto_type at_ = &(variable); __auto_type kept_ = *at_; *at_ = NULL; kept_; })

static inline void free_pointer(void *variable)
{
	free(*(void **)variable);
}

/* system.c */

/* Closes *@fd unless it is negative, and sets it to -1. */
void close_descriptor(int *fd);
/* The contents of the file with the formatted path, to be freed; or NULL, with errno. */
char *file_contents(const char *format, ...) PRINTF_LIKE(1, 2);
/* Adds the names in a folder, except those that begin with a dot. Returns 0 or -errno. */
int list_folder(struct strings *names, const char *path);
/* False if either path leads nowhere. */
bool is_same_file(const char *path, const char *other);
uint64_t monotonic_ns(void);
/* The last number on a line of a /proc/PID/status, given as in "\nTgid:"; or 0. */
int status_number(const char *status, const char *label);
/* Writes all @size bytes, even to a non-blocking descriptor. Returns 0 or an errno. */
int write_all(int fd, const char *bytes, size_t size);
/* Raises the limit on open files to the hard limit. False if it was there already. */
bool raise_file_limit(void);

/* argument.c: both return 0, or -1 after a message that names @option. */

int parse_number(const char *option, const char *text, uint64_t min, uint64_t max,
		 uint64_t *number);
/* "1.5s", "200ms", "50us", "2m", "1h"; a bare number is in @unit_ns. Zero is refused. */
int parse_duration(const char *option, const char *text, uint64_t unit_ns, uint64_t *ns);

#endif
