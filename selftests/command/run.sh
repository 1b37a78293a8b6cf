#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# run and ctl: targets, intervals, logs and signals.
# shellcheck disable=SC2016,SC2317

# shellcheck source=lib.sh
. ./lib.sh

json=(--format json)

test_a_program_and_its_children_from_exec_on()
{
	bash -c 'while :; do workload name bystander paced 1000; done' &
	exits 5 cputrace run "count $getppid by=comm" 'count raw_syscalls:sys_enter by=comm' \
		"${json[@]}" -- sh -c 'workload calls 100 child 20 thread 3; exit 5'
	equal "$(rows out | grep -o 'workload.*')" workload=123
	lacks out 'cputrace"|bystander'
}

test_a_whole_system_call()
{
	exits 0 cputrace run 'scope syscalls:close by=$retval if $retval < 0' "${json[@]}" -- \
		workload closes 9
	equal "$(rows out)" EBADF=9
	equal "$(jq -r '.events[].name' out)" syscalls:close
	exits 0 cputrace run 'scope syscalls:getpp*' "${json[@]}" -- workload calls 70
	equal "$(jq -r '.events[] | "\(.name) \(.count)"' out)" 'syscalls:getppid 70'
	exits 0 cputrace run 'log syscalls:close show=end.ret if end.ret < 0' -- workload closes 2
	equal "$(grep -c EBADF out)" 2
}

test_members_at_the_entry_of_the_call_that_a_hit_is_in()
{
	head -c 3000 /dev/zero >input
	exits 0 cputrace run "${json[@]}" 'count kretprobe:vfs_read by=entry.$file->f_pos,$retval if inside(ksys_read) && entry.$count == 2000' \
		-- dd if=input of=/dev/null bs=2000 status=none
	equal "$(rows out)" '0,2000=1 2000,1000=1 3000,0=1'
}

test_other_targets()
{
	local first root=/sys/fs/cgroup

	start_sleeper 30 name first
	first=$sleeper
	start_sleeper 400 name second
	mkfifo ctl ack
	cputrace run "count $getppid by=comm" -p "$first,$sleeper" --control fifo:ctl,ack \
		"${json[@]}" >out &
	echo ping >ctl
	head -c 5 ack >/dev/null
	: >go30
	: >go400
	wait $!
	equal "$(rows out)" 'first=30 second=400'

	mkdir $root/mine
	exits 0 cputrace run "count $getppid by=cpu" -G $root/mine -C 1 "${json[@]}" -- \
		workload cpu 1 calls 1 cgroup $root/mine/cgroup.procs calls 20 cpu 0 calls 300
	equal "$(rows out)" 1=20
	rmdir $root/mine
}

test_the_whole_machine_for_a_time()
{
	start_sleeper 7 name outsider
	exits 0 cputrace run "count $getppid by=comm if comm == outsider" -a "${json[@]}" -- \
		sh -c ": >go7; tail -s0.1 --pid=$sleeper -f /dev/null"
	equal "$(rows out)" outsider=7
	exits 0 cputrace run 'count sched:sched_switch' -d 200ms "${json[@]}"
	equal "$(jq '.elapsed_ns >= 2e8 and .events[0].count > 0' out)" true
}

test_intervals_add_up()
{
	exits 0 cputrace run "count $getppid by=comm" -I 50 "${json[@]}" -- workload paced 8000
	equal "$(jq -sc '[length > 2, ([.[].events[0].count] | add),
		([.[].events[0].rows[].count] | add)]' out)" '[true,8000,8000]'
}

test_stamped_rows_stream_in_order()
{
	local both='workload cpu 0 paced 1000 & workload cpu 1 paced 1000; wait'

	exits 0 cputrace run "count $getppid by=timestamp,cpu,comm if comm == workload" \
		'count sched:sched_process_exec' -- sh -c "$both"
	grep workload out >log
	equal "$(wc -l <log)" 2000
	sort -c -s -n -k1,1 log
	has out '^sched:sched_process_exec +3$'
	exits 0 cputrace run "count $getppid by=timestamp,cpu" "${json[@]}" -- \
		workload paced 500 naps 15 paced 500
	equal "$(jq -sc '[length, ([.[0].events[0].rows[].count] | add)]' out)" '[1,1000]'
}

test_text_is_shaped()
{
	exits 0 cputrace run "count $getppid by=comm" --top 2 --sort key -A -- \
		workload name c calls 3 name b calls 2 name a calls 1
	equal "$(grep -E '^ .* [abc]$' out | awk '{ print $1, $NF }' | xargs)" '1 a 2 b'
	has out 'CPU0 +CPU1'
	lacks out $'\033'
}

test_hostile_names_stay_text()
{
	exits 0 cputrace run "count $getppid by=timestamp,comm" "count $getppid by=comm" -- \
		workload name $'a\n\033[2J"\xff' calls 1
	equal "$(grep -cF 'a\x0a\x1b[2J"\xff' out)" 2
}

test_signals_print_the_results()
{
	local signal

	for signal in INT TERM; do
		cputrace run "count $getppid by=comm if comm == marked" "${json[@]}" -- \
			workload name marked calls 12 touch run$signal hang >out &
		await test -e run$signal
		kill -$signal $!
		wait $! || equal $? 143
		equal "$(rows out)" marked=12
	done
	mkfifo ctl ack
	for signal in INT TERM; do
		cputrace stat -x, -e "$getppid" --filter 'comm == marked' --control fifo:ctl,ack 2>err &
		echo ping >ctl
		head -c 5 ack >/dev/null
		workload name marked calls 13
		kill -$signal $!
		wait $!
		has err '^13,'
	done
}

is_idle()
{
	[[ $(</sys/module/cputrace/refcnt) == 0 && -z $(</sys/kernel/debug/kprobes/list) &&
		$(</sys/module/cputrace/parameters/used_bytes) == "$1" ]]
}

test_sigkill_detaches_everything()
{
	local before

	await grep -qx 0 /sys/module/cputrace/refcnt
	before=$(</sys/module/cputrace/parameters/used_bytes)
	mkfifo go
	cputrace run 'scope vfs_read by=comm' 'count sched:sched_switch by=prev_comm' -o results -- \
		workload after go touch survived &
	await test -e go.ready
	has /sys/kernel/debug/kprobes/list vfs_read
	kill -KILL $!
	await is_idle "$before"
	: >go
	await test -e survived
	[[ ! -e results ]]
}

test_the_shared_session()
{
	printf '\xef\xbb\xbf# From Windows\r\ncount %s name=calls by=comm if comm == shared\r\n' \
		"$getppid" >file
	exits 0 cputrace ctl -f file
	workload name shared calls 8
	exits 0 cputrace ctl stop 'dump json reset' 'dump json'
	equal "$(jq -sc '[.[].events[0].count]' out)" '[8,0]'
	exits 1 cputrace ctl 'remove calls' 'count a:b by='
	has /sys/kernel/debug/cputrace/profile '^calls'
	exits 0 cputrace ctl 'remove *' start
	lacks /sys/kernel/debug/cputrace/profile '^calls'
}

need_guest
load_module
run_tests
