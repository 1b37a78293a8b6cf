#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each way to fail has its own message with the cure, and a status other than 0.
# shellcheck disable=SC2317

# shellcheck source=lib.sh
. ./lib.sh

count="count $getppid"

test_no_module()
{
	await rmmod cputrace
	exits 1 cputrace run "$count" -- touch ran
	has err 'module is not loaded'
	has err 'modprobe cputrace'
	exits 1 cputrace stat -e "$getppid" touch ran
	has err 'module is not loaded'
	[[ ! -e ran ]]
	exits 0 cputrace stat -e cs true
	load_module
}

test_no_device()
{
	exits 1 unshare -m sh -c 'mount -t tmpfs none /dev && cputrace ctl stop'
	has err 'no working /dev/cputrace'
	has err 'container'
}

test_no_permission()
{
	local setting=/proc/sys/kernel/perf_event_paranoid paranoid

	cp "$shipped" .
	exits 1 setpriv --reuid 65534 ./cputrace ctl stop
	has err 'no permission to open /dev/cputrace'
	has err 'Run as root'
	exits 1 setpriv --reuid 65534 ./cputrace stat -a -e cs true
	has err 'perf_event_paranoid'
	paranoid=$(<$setting)
	echo 2 >$setting
	exits 0 setpriv --reuid 65534 ./cputrace stat -x, -e faults true
	echo "$paranoid" >$setting
	has err '^[1-9][0-9]*,,faults:u,'
	exits 1 setpriv --bounding-set=-all --inh-caps=-all cputrace run "$count" -- true
	has err 'Run as root.*CAP_PERFMON'
}

test_refusals()
{
	exits 1 cputrace stat -e sched:sched_swich touch ran
	has err 'sched_swich'
	has err 'cputrace list'
	exits 1 cputrace stat -e "$getppid" --filter 'nonsense == 1' touch ran
	has err nonsense
	exits 1 cputrace run "$count" -p 4000000 -- touch ran
	has err 4000000
	exits 1 cputrace stat -C 999 -e cs touch ran
	has err 'CPU 999 is not online'
	[[ ! -e ran ]]
}

test_a_missing_fifo()
{
	exits 1 cputrace stat -e "$getppid" --control fifo:ctl,ack touch ran
	has err "FIFO 'ctl' does not exist"
	has err 'mkfifo ctl'
	: >ctl
	exits 1 cputrace run "$count" --control fifo:ctl -- touch ran
	has err 'not a FIFO'
	exits 1 cputrace run "$count" --control fd:77 -- touch ran
	has err 'descriptor 77 .* not open'
	[[ ! -e ran ]]
}

test_a_full_disk_leaves_the_older_file()
{
	mkdir small
	mount -t tmpfs -o size=4k none small
	echo older >small/file
	exits 1 cputrace stat -e "$getppid" -o small/file true
	has err 'disk is full'
	exits 1 cputrace run "$count" -o small/file -- true
	has err 'disk is full'
	exits 1 cputrace run 'count no:such' -o small/file -- true
	equal "$(ls -A small) $(<small/file)" 'file older'
	umount small
}

test_a_closed_pipe_ends_the_run()
{
	{ cputrace run "$count" -I 20 -- workload hang 2>err || echo $? >status; } | head -c 1 >/dev/null
	has err 'reader closed the pipe'
	equal "$(<status)" 1
}

need_guest
load_module
run_tests
