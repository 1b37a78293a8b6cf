/* SPDX-License-Identifier: GPL-2.0 */
/* Warnings about the matches of globs that were left out. */
#ifndef CPUTRACE_NAMES_SKIPPED_H
#define CPUTRACE_NAMES_SKIPPED_H

#include "base/util.h"

/* Each item is "FUNCTION: REASON". A few get a line each, and many a line for each reason. */
void warn_of_skipped(const struct strings *skipped);

#endif
