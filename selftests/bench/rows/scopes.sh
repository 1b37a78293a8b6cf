# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Scopes.

# scope_row DESCRIPTION LOOP OUR-SCOPE BPF-JOB BPFTRACE-BEGIN BPFTRACE-END
scope_row()
{
	row "time $1, with a histogram" instructions
	ours with_cputrace "$2" "scope $3"
	rival "empty hooks" with_empty_hook "$2"
	rival "lean BPF" with_bpf "$2" "$4"
	rival "BPF with BTF" with_bpf "$2" "btf_$4"
	rival bpftrace with_bpftrace "$2" "$5 { @start[tid] = nsecs; }
		$6 /@start[tid]/ { @ = hist(nsecs - @start[tid]); delete(@start[tid]); }"
}

bench_scope_pair()
{
	scope_row "a pair of tracepoints" pair ctbench:ctbench_begin..ctbench:ctbench_end pair \
		tracepoint:ctbench:ctbench_begin tracepoint:ctbench:ctbench_end
	at_most 45 "lean BPF" "BPF with BTF"
}

bench_scope_function()
{
	scope_row "a function" call jiffies64_to_msecs function \
		kprobe:jiffies64_to_msecs kretprobe:jiffies64_to_msecs
	at_most 55 "lean BPF" "BPF with BTF"
}

# This shell sleeps inside a scope while two other tasks, in none, switch.
added_switch_cost()
(
	local counters=cycles,instructions,context-switches,page-faults,cpu-time before

	# Perf keeps its hooks in the scheduler for a second after a task's last counter is closed.
	sleep 3
	before=$(cost_of switch) && open_session &&
		tell "scope ctbench:ctbench_begin..ctbench:ctbench_end counters=$counters" &&
		echo begin 1 1 >/sys/module/ctbench/parameters/run &&
		calculate "$(cost_of switch) - $before"
)

# switch_row KIND: an x86 guest has only the software counters.
switch_row()
{
	row "added to a context switch outside any scope, with $1 counters in use" instructions
	ours added_switch_cost
	rival "the switch itself" cost_of switch
	below 60
}

# with_idle_scope LOOP SCOPE
with_idle_scope()
(
	open_session && tell "scope $2" && cost_of "$1"
)

bench_switch()
{
	row "added to a context switch while any scope has local slots" instructions
	ours added switch with_idle_scope ctbench:ctbench_begin..ctbench:ctbench_end
	below 60
	switch_row software
}
