// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>

#include "escape.h"
#include "util.h"

/* One write, so that a measured program's output cannot land inside the line. */
PRINTF_LIKE(2, 0) static void print_line(const char *prefix, const char *format, va_list args)
{
	int saved_errno = errno;
	auto_string text = xvasprintf(format, args), shown = escape_the_rest(text);

	fprintf(stderr, "%s%s\n", prefix, shown);
	errno = saved_errno;
}

void print_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line("cputrace: ", format, args);
	va_end(args);
}

void print_cure(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line("  ", format, args);
	va_end(args);
}

void print_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line("cputrace: warning: ", format, args);
	va_end(args);
}
