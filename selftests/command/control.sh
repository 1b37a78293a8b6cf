#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --control: 100 calls, enable, 1,000 calls, disable, 100 calls.
# shellcheck disable=SC2317

# shellcheck source=lib.sh
. ./lib.sh

make_fifos()
{
	mkfifo ctl ack
	export PERF_STAT_CTL_FIFO=ctl PERF_STAT_ACK_FIFO=ack
}

test_three_kinds_of_client()
{
	local style

	make_fifos
	for style in five line reopen; do
		exits 0 cputrace stat -x, -e "$getppid" -D -1 --control fifo:ctl,ack -- \
			workload client $style
		equal "$(cut -d, -f1 err | xargs)" 'Events disabled Events enabled Events disabled 1000'
	done
}

test_descriptors()
{
	make_fifos
	exits 0 cputrace stat -x, -e "$getppid" -D -1 --control=fd:8,9 workload client five 8<>ctl 9<>ack
	has err '^1000,'
}

test_a_bare_control_makes_its_fifos()
{
	mkdir tmp
	TMPDIR=$PWD/tmp exits 0 cputrace stat -x, -e "$getppid" -D -1 --control workload client five
	has err '^1000,'
	rmdir tmp
}

test_run()
{
	exits 0 cputrace run "count $getppid by=comm" -D -1 --control --format json -- \
		workload client reopen
	equal "$(rows out)" workload=1000
}

test_profile()
{
	exits 0 cputrace profile -D -1 --control --format json -- workload paced 5000
	equal "$(jq '[.events[].count] | add' out)" 0
	exits 0 cputrace profile -D -1 --control --format json -- workload client five
	has err 'Events enabled'
}

# Every reply and message, for commands good and bad. The last ack is that of "ping".
test_the_protocol_is_perfs()
{
	local tool

	make_fifos
	for tool in perf cputrace; do
		exits 0 $tool stat -o counts -x, -e "$getppid,cs" -D -1 --control fifo:ctl,ack -- bash -c "
			printf '%b' 'enable $getppid\n' 'bogus\n\n' 'enablex\0' 'snapshot\n' 'stop\n' \
				'disable absent\n' 'evlist\n' 'evlist -q\n' 'ping\n' >ctl
			head -c 35 ack >$tool.acks
			exec workload calls 10"
		mv err $tool.messages
		has counts "^10,,$getppid"
		has counts '^<not counted>,,cs'
	done
	cmp perf.acks cputrace.acks
	equal "$(<cputrace.messages)" "$(<perf.messages)"
}

test_stop_ends_a_run_and_a_closed_pipe_does_not()
{
	printf 'enable one\r\nenable absent\nevlist\nstop\n' |
		exits 0 cputrace run "count $getppid name=one" -D -1 --control fd:0
	equal "$(<err)" "Events disabled
Event one enabled
failed: can't find 'absent' event
one"
	: | exits 0 cputrace stat -x, -e "$getppid" --control fd:0 workload paced 1000
	has err '^1000,'
}

need_guest
load_module
run_tests
