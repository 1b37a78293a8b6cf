// SPDX-License-Identifier: GPL-2.0
#include <asm/unistd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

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

const char *capability_name(int64_t number)
{
	static const char *const names[] = {
		"CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_DAC_READ_SEARCH", "CAP_FOWNER", "CAP_FSETID",
		"CAP_KILL", "CAP_SETGID", "CAP_SETUID", "CAP_SETPCAP", "CAP_LINUX_IMMUTABLE",
		"CAP_NET_BIND_SERVICE", "CAP_NET_BROADCAST", "CAP_NET_ADMIN", "CAP_NET_RAW",
		"CAP_IPC_LOCK", "CAP_IPC_OWNER", "CAP_SYS_MODULE", "CAP_SYS_RAWIO",
		"CAP_SYS_CHROOT", "CAP_SYS_PTRACE", "CAP_SYS_PACCT", "CAP_SYS_ADMIN",
		"CAP_SYS_BOOT", "CAP_SYS_NICE", "CAP_SYS_RESOURCE", "CAP_SYS_TIME",
		"CAP_SYS_TTY_CONFIG", "CAP_MKNOD", "CAP_LEASE", "CAP_AUDIT_WRITE",
		"CAP_AUDIT_CONTROL", "CAP_SETFCAP", "CAP_MAC_OVERRIDE", "CAP_MAC_ADMIN",
		"CAP_SYSLOG", "CAP_WAKE_ALARM", "CAP_BLOCK_SUSPEND", "CAP_AUDIT_READ",
		"CAP_PERFMON", "CAP_BPF", "CAP_CHECKPOINT_RESTORE",
	};

	return pick(names, ARRAY_SIZE(names), number);
}

const char *tcp_state_name(int64_t number)
{
	static const char *const states[] = {
		NULL, "TCP_ESTABLISHED", "TCP_SYN_SENT", "TCP_SYN_RECV", "TCP_FIN_WAIT1",
		"TCP_FIN_WAIT2", "TCP_TIME_WAIT", "TCP_CLOSE", "TCP_CLOSE_WAIT", "TCP_LAST_ACK",
		"TCP_LISTEN", "TCP_CLOSING", "TCP_NEW_SYN_RECV", "TCP_BOUND_INACTIVE",
	};

	return pick(states, ARRAY_SIZE(states), number);
}

const char *wait_status_name(int64_t number)
{
	static char name[32];
	int status = number, signal = WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status);
	int length;

	if (number < 0 || number > WAIT_STATUS_MAX)
		return NULL;
	if (WIFCONTINUED(status))
		return "continued";
	if (WIFEXITED(status) && !WCOREDUMP(status)) {
		snprintf(name, sizeof(name), "exit %d", WEXITSTATUS(status));
		return name;
	}
	if (!signal || signal >= NSIG || (!WIFSTOPPED(status) && WEXITSTATUS(status)))
		return NULL;
	if (signal_name(signal))
		length = snprintf(name, sizeof(name), "%s", signal_name(signal));
	else
		length = snprintf(name, sizeof(name), "signal %d", signal);
	snprintf(name + length, sizeof(name) - length, "%s",
		 WIFSTOPPED(status) ? " (stopped)" : WCOREDUMP(status) ? " (core)" : "");
	return name;
}

unsigned int tcp_state_number(const char *name)
{
	for (unsigned int number = 1; tcp_state_name(number); number++)
		if (!strcmp(name, tcp_state_name(number)))
			return number;
	return 0;
}
