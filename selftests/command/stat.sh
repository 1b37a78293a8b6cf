#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The same lines given to perf stat and to cputrace stat, read by one parser.
# shellcheck disable=SC2317

# shellcheck source=lib.sh
. ./lib.sh

# parse FILE: "[CPU:]EVENT[@CGROUP]=VALUE" for each line of -x, output, sorted. It also
# checks that the fields which follow are the running time, the percentage and a metric.
parse()
{
	awk -F, '/^#|^$|^Events/ { next }
	{
		cpu = $1 ~ /^CPU/; first = 1 + cpu; extra = NF - first - 6
		if (extra < 0 || extra > 1 || $(NF - 3) !~ /^[0-9]+$/ || $(NF - 2) !~ /^[0-9]+\.[0-9][0-9]$/)
			print "malformed: " $0
		group = !extra ? "" : $(first + 3) ~ /%$/ ? "+-" : "@" $(first + 3)
		print (cpu ? $1 ":" : "") $(first + 2) group "=" $first
	}' "$1" | sort | xargs
}

# both ARGUMENT...: the two must agree, on what is left in $counts.
both()
{
	exits 0 perf stat -x, "$@"
	mv err perf.csv
	exits 0 cputrace stat -x, "$@"
	counts=$(parse err)
	equal "$counts" "$(parse perf.csv)"
	[[ $counts != *malformed* ]]
}

test_lists_globs_modifiers_and_children()
{
	both -e "$getppid,sched:sched_process_exec,sched:sched_process_fork:u" \
		-e raw_syscalls:sys_enter:u,raw_syscalls:sys_exit:k \
		-e 'syscalls:sys_e*_execve,syscalls:sys_*_getppid:u,syscalls:sys_enter_close:k' \
		-e cycles,alignment-faults -- workload calls 100 child 20 thread 3
	[[ $counts == *"$getppid=123 $getppid=123 "* && $counts == *sched_process_exec=1* ]]
}

test_filters()
{
	both -e syscalls:sys_enter_close --filter 'fd >= 1000' --filter 'fd != 1001' \
		-e syscalls:sys_exit_close --filter 'ret < 0' workload closes 30
	equal "$counts" 'syscalls:sys_enter_close=20 syscalls:sys_exit_close=30'
}

test_cpus()
{
	local load=(workload name spread cpu 0 calls 11 cpu 1 calls 22)

	both -a -A -e "$getppid" --filter 'comm == "spread"' "${load[@]}"
	equal "$counts" "CPU0:$getppid=11 CPU1:$getppid=22"
	both -C 1 -e "$getppid" --filter 'comm == "spread"' "${load[@]}"
	equal "$counts" "$getppid=22"
}

test_cgroups()
{
	local root=/sys/fs/cgroup

	# Until a controller is enabled, new cgroups lack the one that perf needs.
	echo +pids >$root/cgroup.subtree_control
	mkdir -p $root/one/inner $root/two
	both -a -e "$getppid,$getppid,alignment-faults" -G one,two,two workload calls 1 \
		cgroup $root/one/inner/cgroup.procs calls 20 cgroup $root/two/cgroup.procs calls 300
	equal "$counts" "alignment-faults@two=0 $getppid@one=20 $getppid@two=300"
	rmdir $root/one/inner $root/one $root/two
}

test_processes_and_threads()
{
	local tool option first

	for tool in perf cputrace; do
		for option in -p -t; do
			rm -f go*
			start_sleeper 30
			first=$sleeper
			start_sleeper 400
			exits 0 $tool stat -x, -e "$getppid" $option "$first,$sleeper" -- sh -c \
				": >go30; : >go400; tail -s0.1 --pid=$first -f /dev/null
				tail -s0.1 --pid=$sleeper -f /dev/null"
			equal "$(parse err)" "$getppid=430"
		done
	done
}

test_repeats()
{
	both -r 3 -e "$getppid" workload calls 50
	equal "$counts" "$getppid+-=50"
}

test_a_weighted_tracepoint_gives_its_weight()
{
	exits 0 cputrace stat -x, -e sched:sched_stat_runtime,task-clock workload calls 200000
	awk -F, 'NR == 1 { ms = $1 / 1e6 } NR == 2 { exit !(ms > $1 / 3 && ms < $1 * 3) }' err ||
		die "$(<err)"
	exits 0 cputrace stat -x, -a -A -e sched:sched_stat_runtime workload cpu 1 calls 200000
	has err '^CPU1,[0-9]{7,},'
}

test_software_events()
{
	local few many

	exits 0 cputrace stat -x, -e '{faults:u,faults:k}' workload faults 1
	few=$(head -n 1 err)
	exits 0 cputrace stat -x, -e '{faults:u,faults:k}' workload faults 1001
	many=$(head -n 1 err)
	((${many%%,*} - ${few%%,*} > 980 && ${many%%,*} - ${few%%,*} < 1020)) || die "$few, $many"
	has err '^[0-9]{1,2},,faults:k,'
}

# Numbers and padding aside, and the scale of a rate.
shape()
{
	sed -E 's/[0-9][0-9.]*/N/g; s| [KMG]?/sec| /sec|; s/ +/ /g; s/ $//' "$1"
}

test_default_events_and_layout()
{
	exits 0 perf stat workload calls 1
	mv err perf.txt
	exits 0 cputrace stat workload calls 1
	equal "$(shape err)" "$(shape perf.txt)"
	equal "$(<out)" ''
}

test_json()
{
	local tool

	for tool in perf cputrace; do
		exits 0 $tool stat -j -a -A -e "$getppid" --filter 'comm == "j"' workload name j cpu 1 calls 9
		jq -c '[keys_unsorted, .cpu, .event, ."counter-value", ."pcnt-running"]' err >$tool
	done
	equal "$(<cputrace)" "$(<perf)"
	has cputrace '"1",.*"9.000000"'
}

test_output_files()
{
	exits 0 cputrace stat -x, -o file -e "$getppid" workload calls 1
	equal "$(<err)" ''
	exits 0 cputrace stat -x, -o file --append -e "$getppid" workload calls 2
	exits 0 cputrace stat -x, --log-fd 3 -e "$getppid" workload calls 3 3>>file
	equal "$(parse file)" "$getppid=1 $getppid=2 $getppid=3"
	equal "$(grep -c '^# started on ' file)" 2
}

test_intervals_add_up()
{
	exits 0 cputrace stat -x, -I 50 -e "$getppid" workload paced 10000
	equal "$(awk -F, '{ sum += $2 } END { print sum, (NR > 2) }' err)" '10000 1'
	has err '^[0-9]+\.[0-9]{9},[0-9]+,,syscalls'
	exits 0 cputrace stat -x, -I 20 --interval-count 3 -e "$getppid"
	equal "$(wc -l <err)" 3
}

test_exit_status()
{
	exits 7 cputrace stat -e "$getppid" sh -c 'exit 7'
	exits 139 cputrace stat -e cs sh -c 'kill -SEGV $$'
	has err 'Segmentation fault'
	has err 'seconds time elapsed'
	exits 127 cputrace stat -e cs ./absent
	has err "cannot run './absent'"
	exits 143 cputrace stat -x, --timeout 200 -e "$getppid" workload hang
	has err "^0,,$getppid"
}

test_delay()
{
	exits 0 cputrace stat -x, -D 1000000 -e "$getppid,cs" workload calls 5
	has err "^<not counted>,,$getppid,0,100.00,,\$"
	has err '^<not counted>,,cs,0,100.00,,$'
	# shellcheck disable=SC2016
	exits 0 cputrace stat -x, -D 50 -e "$getppid" -- bash -c \
		'until [[ $(<err) == *enabled* ]]; do :; done; exec workload calls 5'
	has err '^[5-9],'
}

need_guest
load_module
run_tests
