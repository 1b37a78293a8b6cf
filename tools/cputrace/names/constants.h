/* SPDX-License-Identifier: GPL-2.0 */
/* The names of this architecture's numbers. Each function gives NULL for an unknown one. */
#ifndef CPUTRACE_NAMES_CONSTANTS_H
#define CPUTRACE_NAMES_CONSTANTS_H

#include <stdint.h>

/* No name belongs to a number beyond this, on either side of zero; but for a wait status. */
#define CONSTANT_MAX 4095
#define WAIT_STATUS_MAX 0xffff

/* Of the negative number that a function returns. */
const char *error_name(int64_t number);
const char *syscall_name(int64_t number);
/* Valid until the next call. */
const char *signal_name(int64_t number);
const char *capability_name(int64_t number);
const char *tcp_state_name(int64_t number);
/* Of what wait() reports, such as "exit 3" or "SIGKILL". Valid until the next call. */
const char *wait_status_name(int64_t number);

/* Of a name such as TCP_LISTEN; or 0. */
unsigned int tcp_state_number(const char *name);

#endif
