/* SPDX-License-Identifier: GPL-2.0 */
/* The sources on which printing a log would add to that log without end. */
#ifndef CPUTRACE_NAMES_OWN_HITS_H
#define CPUTRACE_NAMES_OWN_HITS_H

#include <stdbool.h>

/* Whether a log of @source, which may be a glob or a list, should leave out its own reader. */
bool reader_feeds(const char *source);

#endif
