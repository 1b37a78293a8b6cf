# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Plain counts.

bench_count()
{
	row "one plain count" instructions
	ours with_cputrace hit 'count ctbench:ctbench_hit'
	rival "no probe" cost_of hit
	rival "empty probe" with_empty_hook hit
	rival "lean BPF" with_bpf hit count
	rival "perf stat" with_perf
	rival bpftrace with_bpftrace hit 'tracepoint:ctbench:ctbench_hit { @ = count(); }'
	at_most 33.3 "lean BPF"
}

# with_bystanders NUMBER OPTION: a plain count among events that the load cannot match.
with_bystanders()
{
	local commands=('count ctbench:ctbench_hit') i

	for ((i = 0; i < $1; i++)); do
		commands+=("count ctbench:ctbench_hit name=bystander$i ${2//%/$i}")
	done
	[[ $2 ]] || commands+=('stop bystander*')
	with_cputrace hit "${commands[@]}"
}

# bystander_row DESCRIPTION OPTION: a % in the option stands for the event's number.
bystander_row()
{
	row "a count among 1,000 events $1" instructions
	ours with_bystanders 1000 "$2"
	reference "among 10" with_bystanders 10 "$2"
	at_most 105 "among 10"
}

bench_bystanders()
{
	local sleeper

	bystander_row "that are stopped" ''
	bystander_row "for another CPU" cpus=1

	sleep infinity &
	sleeper=$!
	bystander_row "for another task" "pid=$sleeper"
	kill "$sleeper"

	mkdir /sys/fs/cgroup/bystander{0..999}
	bystander_row "for other cgroups" cgroup=/bystander%
	rmdir /sys/fs/cgroup/bystander{0..999}
}

milliseconds_for()
{
	local start=$EPOCHREALTIME

	"$@" >/dev/null && calculate "($EPOCHREALTIME - $start) * 1000"
}

count_all_syscalls()
(
	open_session && tell 'count syscalls:*' dump && cat <&3
)

bench_attach()
{
	# Bring the programs into the guest's page cache.
	count_all_syscalls >/dev/null
	[[ $QUICK ]] || perf stat -a -e syscalls:sys_enter_read -o /dev/null true

	row "attach syscalls:*, read, detach" "guest ms"
	ours milliseconds_for count_all_syscalls
	ulimit -n 65536
	rival "perf stat" milliseconds_for perf stat -a -e 'syscalls:*' -o /dev/null true
	at_most 10 "perf stat"
}
