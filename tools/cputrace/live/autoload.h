/* SPDX-License-Identifier: GPL-2.0 */
/* Loading the module for a command that needs it. */
#ifndef CPUTRACE_LIVE_AUTOLOAD_H
#define CPUTRACE_LIVE_AUTOLOAD_H

#include <stdbool.h>

bool module_is_loaded(void);
/* Waits while another program unloads or loads it. Returns 0, or -1 after a message. */
int module_await_change(void);
/* Runs modprobe. Returns 0, or -1 after a message with the cause and the cure. */
int module_load(void);

#endif
