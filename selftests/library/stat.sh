#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# cputrace_perf_enable() and _disable() against the real tools: only the enabled parts count.

# shellcheck source=common.sh
. ./common.sh
need_guest

# drive TOOL
drive()
{
	mkfifo ctl ack
	printf '%s\n' 'getppid 1000' enable 'getppid 200' disable 'getppid 1000' \
		enable 'getppid 34' disable 'getppid 1000' >script
	PERF_STAT_CTL_FIFO=ctl PERF_STAT_ACK_FIFO=ack CPUTRACE_PERF_TIMEOUT_MS=60000 \
		"$1" stat -e syscalls:sys_enter_getppid -x, -o result -D -1 --control fifo:ctl,ack \
		-- "$subject" <script
	equal "$(grep getppid result | cut -d, -f1)" 234
}

test_perf_stat()
{
	drive perf
}

test_cputrace_stat()
{
	insmod "$CPUTRACE_MODULES/cputrace.ko"
	trap 'rmmod cputrace' EXIT
	drive cputrace
}

run_tests
