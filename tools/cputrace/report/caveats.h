/* SPDX-License-Identifier: GPL-2.0 */
/* Warnings of what a recording holds and this reader leaves out or does not understand. */
#ifndef CPUTRACE_REPORT_CAVEATS_H
#define CPUTRACE_REPORT_CAVEATS_H

#include "input.h"

/* After the first pass: what the attrs and the types of the records show. */
void caveats_of_recording(const struct input *input);
/* After the second pass: what only the samples themselves show. */
void caveats_of_samples(const struct input *input);

#endif
