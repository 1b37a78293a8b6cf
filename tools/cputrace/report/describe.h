/* SPDX-License-Identifier: GPL-2.0 */
/* Text about a recording itself. */
#ifndef CPUTRACE_REPORT_DESCRIBE_H
#define CPUTRACE_REPORT_DESCRIBE_H

#include <stdio.h>

#include "input.h"

/* Where and how it was made. It needs no prescan. */
void describe_header(const struct input *input, FILE *stream);
/* How many records it has of each type, and samples of each event. */
void describe_stats(const struct input *input, FILE *stream);
/* Every record, in the order of the files. */
void describe_records(const struct input *input, FILE *stream);

#endif
