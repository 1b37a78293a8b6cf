# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the command share, beside the harness.

# shellcheck source=../lib/harness.sh
. ../lib/harness.sh

# shellcheck disable=SC2034 # for the tests
getppid=syscalls:sys_enter_getppid

# rows FILE [EVENT]: "KEY,...=COUNT" for each row of a JSON snapshot, sorted, on one line.
rows()
{
	jq -r "[.events[${2:-0}].rows[] | \"\(.key | map(tostring) | join(\",\"))=\(.count)\"] |
		sort | join(\" \")" "$1"
}

# Starts a load that makes $1 calls once it is told to, and sets $sleeper to its id.
start_sleeper()
{
	local fifo=go$1

	mkfifo "$fifo"
	workload after "$fifo" "${@:2}" calls "$1" &
	# shellcheck disable=SC2034 # for the tests
	sleeper=$!
	await test -e "$fifo.ready"
}
