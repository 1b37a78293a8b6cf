# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A log of opens from the hit to the printed line, with the columns of opensnoop.

opens=200000 opened=/tmp/opened-in-a-loop
log_of_opens='log syscalls:sys_enter_openat..syscalls:sys_exit_openat show=pid,comm,end.ret,filename'

cpu_time_of()
{
	cut -d ' ' -f 1 "/proc/$1/schedstat"
}

is_polling()
{
	[[ $(<"/proc/$1/wchan") == *poll* ]]
}

# print_opens CPUS COMMAND...: prints the lines that the tool gave for the loop, the tool's CPU time
# and the loop's. Time is exact only on one CPU, since the guest's CPUs share a count of instructions.
print_opens()
(
	local before after loop lines

	: >"$opened"
	taskset -c "$1" "${@:2}" >/tmp/lines 2>/tmp/complaints &
	trap 'kill -KILL $! 2>/dev/null' EXIT
	until is_polling $!; do
		kill -0 $! && sleep 0.2 || exit
	done
	before=$(cpu_time_of $!)
	loop=$(taskset -c 0 open-loop "$opened" "$opens") || exit
	sleep 0.5
	after=$(cpu_time_of $!)
	kill -INT $! && wait $! || exit
	lines=$(grep -c "$opened" /tmp/lines)
	rm /tmp/lines
	echo "$lines $((after - before)) $loop"
)

# cost_of_a_line NAME COMMAND...: also leaves, under that name, what the loop paid as well.
cost_of_a_line()
{
	local opens=20000 lines tool loop bare

	read -r lines tool loop < <(print_opens 0 "${@:2}") && ((lines)) || return
	bare=$(taskset -c 0 open-loop "$opened" "$opens")
	calculate "$tool / $lines + ($loop - $bare) / $opens" >"/tmp/whole-$1"
	calculate "$tool / $lines"
}

opens_not_printed()
{
	local lines

	read -r lines _ < <(print_opens 1 "$@") && echo $((opens - lines))
}

bench_log_command()
{
	row "printing a line of a log of opens" instructions
	ours cost_of_a_line ours cputrace run "$log_of_opens"
	rival opensnoop cost_of_a_line theirs /usr/sbin/opensnoop
	at_most 50 opensnoop

	row "that line with its probes" instructions
	ours cat /tmp/whole-ours
	rival opensnoop cat /tmp/whole-theirs
	at_most 50 opensnoop

	row "lines lost of $opens opens in a tight loop" lines
	ours opens_not_printed cputrace run "$log_of_opens"
	rival opensnoop opens_not_printed /usr/sbin/opensnoop
	below 0
}

bench_log_formats()
{
	local format

	for format in json csv; do
		row "printing a line of that log as $format" instructions
		ours cost_of_a_line "$format" cputrace run --format "$format" "$log_of_opens"
		no_target
	done
}
