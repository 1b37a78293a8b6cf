# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each with_* function attaches one tool, runs one loop of "load", and prints
# the cost of a firing, but only if the tool counted every one of them.

tracefs=/sys/kernel/tracing

# Read the "cost", "fired" and "counted" lines of a load and its tool. If $share is set, the tool
# must count that share of the firings. If $others is, other tasks may add to its count.
checked_cost()
{
	awk -v share="${share:-1}" -v others="${others-}" '{ got[$1] = $2; all = all $0 "\n" }
	END {
		excess = got["counted"] - got["fired"] * share
		if (got["fired"] && (others ? excess >= 0 : excess == 0)) {
			print got["cost"]
		} else {
			printf "the count is wrong:\n%s", all >"/dev/stderr"
			exit 1
		}
	}'
}

cost_of()
{
	load "$@" | sed -n 's/^cost //p'
}

# Open a private session on descriptor 3. Call this in a subshell, whose end closes it.
open_session()
{
	[[ -c /dev/cputrace ]] && exec 3<>/dev/cputrace
}

# Give each argument to the session as a command, all in one write.
tell()
{
	printf '%s\n' "$@" >/tmp/commands
	dd if=/tmp/commands bs=1M status=none >&3 || ! cat <&3 >&2
}

# with_cputrace LOOP COMMAND...: the first command makes the event that must count.
# With pid=self, the load is in its target.
with_cputrace()
(
	set -- "${@//pid=self/pid=$BASHPID}"
	open_session && tell "${@:2}" || exit
	{
		load "$1"
		tell 'dump json' && jq -r '"counted \(.events[0].count)"' <&3
	} | checked_cost
)

# stepped LOOP COMMAND: the costly instructions in one firing, as text.
stepped()
(
	local parameters=/sys/module/ctbench/parameters

	open_session && tell "$2" && taskset -c 0 echo "$1 0 1" >"$parameters/run" &&
		echo "$(<"$parameters/locked") locked, $(<"$parameters/indirect") indirect"
)

# added LOOP FUNCTION ARGUMENT: what a tool adds to a system call or a context switch.
added()
{
	local before after

	# Reading this waits until earlier sessions have given up their probes.
	cat /sys/module/cputrace/parameters/used_bytes >/dev/null
	before=$(cost_of "$1") && after=$(others=yes "$2" "$1" "$3") && calculate "$after - $before"
}

# with_tool LOOP NAME: one of libbpf-tools. It goes to sleep once it is attached.
with_tool()
(
	"/usr/sbin/$2" >/dev/null &
	trap 'kill -KILL $! && wait 2>/dev/null' EXIT
	until [[ $(<"/proc/$!/wchan") == *nanosleep ]]; do
		kill -0 $! && sleep 0.2 || exit
	done
	cost_of "$1"
)

# with_bpf LOOP JOB
with_bpf()
{
	with-bpf build/bench/rivals.bpf.o "$2" load "$1" | checked_cost
}

# with_perf [OPTION...]
with_perf()
{
	perf stat -a -x ' ' --log-fd 1 -e ctbench:ctbench_hit "$@" load hit |
		sed 's/^\([0-9]*\) .*ctbench:ctbench_hit.*/counted \1/' | checked_cost
}

with_hist_trigger()
{
	local event=$tracefs/events/ctbench/ctbench_hit status

	echo "hist:$1" >"$event/trigger" || return
	{
		load hit
		sed -n 's/^ *Hits: /counted /p' "$event/hist"
	} | checked_cost
	status=$?
	echo "!hist:$1" >>"$event/trigger"
	return "$status"
}

# with_bpftrace LOOP PROGRAM: its counts, or its histogram, are in the map "@".
with_bpftrace()
{
	bpftrace -q -f json -e "$2" -c "$(type -P load) $1" | jq -rR '
		(fromjson | .data["@"] // empty |
		 "counted \([if type == "array" then .[].count else .. | numbers end] | add)")? // .' |
		checked_cost
}

with_empty_hook()
{
	local status

	rmmod ctbench && insmod "$CPUTRACE_MODULES/ctbench.ko" hooked=1 || return
	cost_of "$1"
	status=$?
	rmmod ctbench && insmod "$CPUTRACE_MODULES/ctbench.ko" && return "$status"
}
