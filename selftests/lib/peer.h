/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's other ways to count, as independent witnesses. */
#ifndef SELFTESTS_PEER_H
#define SELFTESTS_PEER_H

#include <stdbool.h>

/* A file in the tracefs folder of "system:name". */
const char *event_file(const char *event, const char *file);

/* perf counters of the calling thread. Negative if the machine has no such counter. */
int try_open_counter(unsigned int type, unsigned long long config);
int open_tracepoint_counter(const char *event);
long long read_counter(int fd);
bool have_hardware_counter(unsigned long long config);

/* The testbed removes these after the test. */
void add_hist_trigger(const char *event, const char *trigger);
void add_dynamic_event(const char *file, const char *name, const char *definition);

#endif
