# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Whole commands, from their exec to their exit.

# whole_cost time|memory PATTERN COMMAND...: valid only if the results that it printed match.
whole_cost()
{
	local cost

	if cost=$(warm-cost "$1" "${@:3}" 2>/tmp/printed) && grep -Eq "$2" /tmp/printed; then
		echo "$cost"
	else
		cat /tmp/printed >&2
		return 1
	fi
}

bench_command_stat()
{
	local line=(stat -e sched:sched_switch true) counted='[0-9] +sched:sched_switch'

	row "stat -e sched:sched_switch true" "million instructions"
	ours whole_cost time "$counted" cputrace "${line[@]}"
	reference "true alone" warm-cost time true
	rival perf whole_cost time "$counted" perf "${line[@]}"
	at_most 50 perf
}

bench_command_keyed()
{
	local ours=(cputrace run 'count sched:sched_switch by=comm' -a -- true)
	local theirs=(bpftrace -e 'tracepoint:sched:sched_switch { @[comm] = count(); }' -c /bin/true)

	row "a keyed count around true" "million instructions"
	ours whole_cost time '[0-9] .*(true|cputrace)' "${ours[@]}"
	rival bpftrace whole_cost time '^@\[' "${theirs[@]}"
	at_most 10 bpftrace

	row "peak memory of that count" MB
	ours whole_cost memory '[0-9] .*(true|cputrace)' "${ours[@]}"
	rival bpftrace whole_cost memory '^@\[' "${theirs[@]}"
	below 20
}
