/* SPDX-License-Identifier: GPL-2.0 */
/* Names the keys of .usym, which the module gives as an address and its process. */
#ifndef CPUTRACE_NAMES_USER_SYMBOLS_H
#define CPUTRACE_NAMES_USER_SYMBOLS_H

#include "profile/tracker.h"

/*
 * With a NULL @tracker, only processes that are still alive get names. A key without a name
 * stays as it is. For one tracker, call it as often as tracker_name_stacks() allows.
 */
void user_symbols_name(struct tracker *tracker, struct snapshot *snap);

#endif
