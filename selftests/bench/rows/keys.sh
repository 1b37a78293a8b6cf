# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # $arg1 is for the module
# Keyed counts.

# keyed_row DESCRIPTION OUR-KEY BPF-JOB TRIGGER-KEY BPFTRACE-KEY
keyed_row()
{
	row "count by $1" instructions
	ours with_cputrace hit "count ctbench:ctbench_hit by=$2"
	rival "lean BPF" with_bpf hit "$3"
	[[ $4 ]] || return 0
	rival "hist trigger" with_hist_trigger "keys=$4"
	rival bpftrace with_bpftrace hit "tracepoint:ctbench:ctbench_hit { @[$5] = count(); }"
}

bench_by_pid()
{
	keyed_row pid pid by_pid common_pid pid
	rival "BPF with BTF" with_bpf hit btf_by_pid
	at_most 40 "lean BPF" "BPF with BTF"
}

# Hist triggers, and this release of bpftrace, see only the record.
bench_by_argument()
{
	keyed_row "an argument" '$arg1:u64' by_argument ''
	at_most 40 "lean BPF"
}

# The hist trigger keys on the pid and only shows the name beside it.
bench_by_comm()
{
	keyed_row comm comm by_comm common_pid.execname comm
	rival "BPF with BTF" with_bpf hit btf_by_comm
	at_most 25 "lean BPF" "BPF with BTF"
}

bench_by_field()
{
	keyed_row "a record field" key by_field key 'args->key'
	at_most 85 "hist trigger"
}

bench_by_stack()
{
	keyed_row "kernel stack" stack by_stack stacktrace kstack
	at_most 100 "lean BPF"
	also_at_most 50 "lean BPF"
}

bench_filter()
{
	row "count with a filter on a record field" instructions
	ours with_cputrace hit 'count ctbench:ctbench_hit if key < 1000'
	rival "lean BPF" with_bpf hit filter
	rival "perf stat" with_perf --filter 'key < 1000'
	rival bpftrace with_bpftrace hit \
		'tracepoint:ctbench:ctbench_hit /args->key < 1000/ { @ = count(); }'
	no_target
}

dump_cost()
(
	open_session && tell "count ctbench:ctbench_hit by=\$arg1:u64 rows=$(($1 * 2)) cpus=0" &&
		load hit "$1" >/dev/null && tell 'dump json' &&
		(($(grep -o '"key":' <&3 | wc -l) == $1)) &&
		calculate "$(cost_of dump) / 1e6"
)

bench_read_rows()
{
	row "read 100,000 rows" "million instructions"
	ours dump_cost 100000
	reference "10,000 rows" dump_cost 10000
	at_most 1200 "10,000 rows"
}
