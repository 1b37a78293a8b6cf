/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reports every fork, exec and executable mapping on the machine, through a
 * perf event on each CPU that counts nothing. It is not bound to tasks, because
 * such events add to each of their context switches.
 */
#ifndef CPUTRACE_PROFILE_WATCHER_H
#define CPUTRACE_PROFILE_WATCHER_H

#include "symbol/change.h"

struct watcher;

/* Called from the watcher's thread alone. Gives the milliseconds until it wants to be again. */
typedef int tick_handler(void *context);

/*
 * @take is called from a thread of the watcher's or from watcher_catch_up(), but
 * never from both at once. Returns NULL after a warning if the kernel refuses.
 */
struct watcher *watcher_start(change_handler *take, tick_handler *tick, void *context);
/* Both accept NULL. */
void watcher_catch_up(struct watcher *watcher);
void watcher_stop(struct watcher *watcher);

#endif
