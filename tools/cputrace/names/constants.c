// SPDX-License-Identifier: GPL-2.0
#include <asm/unistd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "constants.h"

#define FIRST_KERNEL_ERROR 512
#define FIRST_LATE_SYSCALL 451

static const char *pick(const char *const *names, size_t count, int64_t index)
{
	return index >= 0 && (size_t)index < count ? names[index] : NULL;
}

const char *error_name(int64_t number)
{
	/* Programs never see these, but tracepoints do. */
	static const char *const kernel_errors[] = {
		"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",
		"ERESTART_RESTARTBLOCK", "EPROBE_DEFER", "EOPENSTALE", "ENOPARAM", NULL,
		"EBADHANDLE", "ENOTSYNC", "EBADCOOKIE", "ENOTSUPP", "ETOOSMALL", "ESERVERFAULT",
		"EBADTYPE", "EJUKEBOX", "EIOCBQUEUED", "ERECALLCONFLICT", "ENOGRACE",
	};

	if (number >= 0 || number < -CONSTANT_MAX)
		return NULL;
	return strerrorname_np(-number) ?:
	       pick(kernel_errors, ARRAY_SIZE(kernel_errors), -number - FIRST_KERNEL_ERROR);
}

const char *syscall_name(int64_t number)
{
	static const char *const from_headers[] = {
#include "syscalls.inc"
	};
	/* Newer than some systems' headers. All architectures number them alike. */
	static const char *const late[] = {
		"cachestat", "fchmodat2", "map_shadow_stack", "futex_wake", "futex_wait",
		"futex_requeue", "statmount", "listmount", "lsm_get_self_attr", "lsm_set_self_attr",
		"lsm_list_modules", "mseal", "setxattrat", "getxattrat", "listxattrat",
		"removexattrat", "open_tree_attr", "file_getattr", "file_setattr",
	};

	if (number < 0)
		return NULL;
	return pick(from_headers, ARRAY_SIZE(from_headers), number) ?:
	       pick(late, ARRAY_SIZE(late), number - FIRST_LATE_SYSCALL);
}

const char *signal_name(int64_t number)
{
	static char name[16];

	if (number <= 0 || number >= NSIG || !sigabbrev_np(number))
		return NULL;
	snprintf(name, sizeof(name), "SIG%s", sigabbrev_np(number));
	return name;
}

unsigned int tcp_state_number(const char *name)
{
	static const char *const states[] = {
		"TCP_ESTABLISHED", "TCP_SYN_SENT", "TCP_SYN_RECV", "TCP_FIN_WAIT1", "TCP_FIN_WAIT2",
		"TCP_TIME_WAIT", "TCP_CLOSE", "TCP_CLOSE_WAIT", "TCP_LAST_ACK", "TCP_LISTEN",
		"TCP_CLOSING", "TCP_NEW_SYN_RECV",
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(states); i++)
		if (!strcmp(name, states[i]))
			return i + 1;
	return 0;
}
