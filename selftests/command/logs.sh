#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Logs and sets of functions, from the real module through the command.
# shellcheck disable=SC2016,SC2317

# shellcheck source=lib.sh
. ./lib.sh

json=(--format json)

# The records and the losses of a file of JSON lines, and the same as its snapshots have them.
books()
{
	jq -sc '[(map(select(.values)) | length), ([.[].lost // 0] | add),
		([.[].events[0]?.count // 0] | add), ([.[].events[0]?.lost.full // 0] | add)]' "$1"
}

test_paths_and_arguments()
{
	mkdir a && echo text >a/x.db
	exits 0 cputrace run 'log vfs_read show=$retval,$file.path,argv if $file.path ~ "*.db"' -- \
		head a/x.db
	has out " 5 +$PWD/a/x.db +head a/x.db"
}

test_scopes_with_names_and_units()
{
	exits 1 cputrace run -T 'log do_sys_openat2 show=comm,$retval,time_ns,$dfd' -- cat /no/such
	equal "$(head -n 1 out | xargs)" 'TIME comm $retval time_ns $dfd'
	has out '^[0-9:]{8}\.[0-9]{6}  cat +ENOENT +[0-9.]+[num]?s +-100$'
}

test_processes_are_merged_in_time_order()
{
	local first

	start_sleeper 3000 name first cpu 0
	first=$sleeper
	start_sleeper 4000 name second cpu 1
	cputrace run "log $getppid show=comm" -p "$first,$sleeper" --format csv >out &
	await test -s out
	: >go3000
	: >go4000
	wait $!
	equal "$(cut -d , -f 4 out | sort | uniq -c | xargs)" '3000 first 4000 second 1 comm'
	sed 1d out | sort -c -s -n -t , -k3,3
}

test_intervals_and_counts_beside_a_log()
{
	exits 0 cputrace run "log $getppid show=pid" "count $getppid by=comm" -I 50 "${json[@]}" -- \
		workload paced 1000
	equal "$(books out)" '[1000,0,1000,0]'
	equal "$(cputrace dump -i out "${json[@]}" | rows /dev/stdin 1)" workload=1000
}

test_a_stopped_reader_loses_what_is_said_to_be_lost()
{
	local printed lost kept full

	start_sleeper 5000
	cputrace run "log $getppid show=comm,pid ring_kb=64" -p "$sleeper" "${json[@]}" -o out &
	await test -e out
	kill -STOP $!
	: >go5000
	wait "$sleeper"
	kill -CONT $!
	wait $!
	IFS=, read -r printed lost kept full < <(books out | tr -d '[]')
	equal "$((printed + lost)) $printed $lost" "5000 $kept $full"
	((printed > 0 && lost > 0))
}

test_user_stacks_of_a_process_that_has_gone()
{
	exits 0 cputrace run 'log uprobe:workload:step_second show=comm,ustack' "${json[@]}" -- \
		workload steps 3
	equal "$(jq -sc 'map(.values.ustack[0] // empty)' out)" '["step_second","step_second","step_second"]'
}

test_the_command_does_not_log_its_own_writes()
{
	exits 0 cputrace run 'log syscalls:sys_enter_write show=comm' 'log vfs_read show=comm' -a -- \
		sh -c 'echo >/dev/null; sleep 0.2'
	has out 'sys_enter_write +sh$'
	lacks out 'cputrace$'
}

test_the_shared_log()
{
	cputrace ctl "log $getppid name=a show=comm if comm == marked"
	workload name marked calls 2
	equal "$(cputrace dump --log "${json[@]}" | jq -c .values | xargs)" '{comm:marked} {comm:marked}'
	cputrace dump --follow >out &
	await test -s out
	cputrace ctl 'log syscalls:sys_enter_getpgid name=b show=task.comm,uid if task.comm == marked'
	workload name marked steps 1
	await grep -q 'b  *task.comm=marked  uid=0' out
	kill $!
	wait $!
	lacks out ' a '
	cputrace ctl 'remove *'
}

test_a_set_is_one_table()
{
	exits 0 cputrace run 'count __x64_sys_getp*id' -- workload calls 7 steps 3
	equal "$(grep ^kprobe out | head -n 2 | xargs)" \
		'kprobe:__x64_sys_getppid 7 kprobe:__x64_sys_getpgid 3'
	exits 0 cputrace run 'scope __x64_sys_getp*id by=$retval.log2 if $retval >= 0' "${json[@]}" -- \
		workload calls 7
	equal "$(jq -c '[.events[] | select(.name == "__x64_sys_getppid") | .set, .count]' out)" \
		'["__x64_sys_getp*id",7]'
	exits 0 cputrace run 'count uprobe:workload:step_*' "${json[@]}" -- workload steps 3
	equal "$(jq -c '[.events[].set] | unique' out)" '["uprobe:workload:step_*"]'
}

test_stat_takes_a_set()
{
	exits 0 cputrace stat -x, -e 'kprobe:__x64_sys_getp*id' workload calls 7 steps 3
	has err '^7,,kprobe:__x64_sys_getppid,'
	has err '^3,,kprobe:__x64_sys_getpgid,'
}

need_guest
load_module
run_tests
