#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Scopes and counts on the functions of C, C++ and Go programs, whose true numbers are known.
# shellcheck disable=SC2016,SC2317

# shellcheck source=../command/lib.sh
. ../command/lib.sh

# ask STATUS ARGUMENT...: the program's output is left in out, and the results in result.
ask()
{
	exits "$1" "$shipped" run --format json -o result "${@:2}"
}

# "COUNT/LOST" of each event.
counted_and_lost()
{
	jq -r '[.events[] | "\(.count)/\((.lost | add) + .open + .missed)"] | join(" ")' result
}

test_exceptions_pass_through_a_scope()
{
	ask 0 'scope uprobe:throws:text::parse' 'count uretprobe:throws:text::parse' -- throws
	equal "$(<out)" "$(throws)"
	equal "$(jq -c '.events[0] | [.count, .lost, .open, .unmatched]' result)" \
		'[90,{"abandoned":10},0,0]'
	equal "$(jq '.events[1].count' result)" 90
}

test_exceptions_pass_through_tail_calls()
{
	ask 0 'scope uprobe:throws:text::jumps_to_parse' 'scope uprobe:throws:text::jumps_by_pointer' \
		'count uretprobe:throws:text::jumps_to_parse' -- throws all
	equal "$(<out)" "$(throws all)"
	equal "$(counted_and_lost)" '90/10 0/100 90/10'
	has err 'jumps_by_pointer: calls may leave by a jump that cannot be followed'
}

test_a_cold_part_is_no_function()
{
	nm "$here/throws" >symbols
	has symbols 'split.*\.cold'
	ask 0 'count uprobe:throws:text::split' 'scope uprobe:throws:text::split' -- throws
	equal "$(<out)" "$(throws)"
	equal "$(counted_and_lost)" '100/0 100/0'
	exits 1 cputrace ctl --dry-run 'scope uprobe:throws:text::split.cold'
	has err 'rarely run part'
}

test_overloads()
{
	ask 0 'count uprobe:throws:text::overloaded' 'scope uprobe:throws:text::overloaded name=all' \
		-- throws
	equal "$(jq -c '[.events[].count] | sort' result)" '[5,100,105]'
	exits 0 cputrace stat -x, -e uprobe:throws:text::overloaded -- throws
	has err '^105,'
}

test_goroutines_grow_their_stacks_and_change_threads()
{
	ask 0 'scope uprobe:goroutines:main.work by=$arg2,$retval' \
		'count uretprobe:goroutines:main.work' 'count uprobe:goroutines:main.descend' \
		'scope uprobe:goroutines:main.descend' -- goroutines
	equal "$(<out)" 1080
	equal "$(counted_and_lost)" '36/4 36/0 1116/0 1116/0'
	equal "$(rows result)" 30,30=36
	equal "$(jq '.events[0].rows[0].values.time_ns.min >= 20e6' result)" true
}

test_go_refuses_the_kernels_return_probe()
{
	ask 1 'scope uprobe:goroutines:main.work returns=kernel' -- goroutines
	has err 'kills Go programs'
	ask 1 'scope uprobe:goroutines:main.work counters=cpu-time' -- goroutines
	has err 'goroutines share and change threads'
}

test_tail_calls_keep_their_time_and_result()
{
	for program in calls calls-static; do
		ask 3 -n "scope uprobe:$program:jumps_to_callee by=\$retval" \
			"count uretprobe:$program:jumps_to_callee by=\$retval" \
			"scope uprobe:$program:jumps_to_library" -- "$program"
		equal "$(counted_and_lost)" '100/0 100/0 3/0'
		equal "$(rows result) $(rows result 1)" '7=100 7=100'
		equal "$(jq '.events[2].rows[0].values.time_ns.min >= 20e6' result)" true
	done
	ask 3 -n 'scope uprobe:calls:jumps_by_pointer by=$retval' 'scope uprobe:calls:callee' -- calls
	equal "$(counted_and_lost)" '101/0 300/0'
	equal "$(jq '.events[0].rows[] | select(.key."$retval" == -3) | .count' result)" 100
}

test_longjmp_and_deep_recursion()
{
	ask 3 'scope uprobe:calls:escapes max_open=8' 'scope uprobe:calls:nests' \
		'count uretprobe:calls:nests' 'scope uprobe:libc:*setjmp*' -- calls
	equal "$(<out)" "$(calls || :)"
	equal "$(counted_and_lost | cut -d' ' -f1-3)" '270/30 100/0 100/0'
	equal "$(jq -c '.events[0].lost' result)" '{"abandoned":30}'
}

test_a_name_means_the_compilers_copies_too()
{
	nm "$here/calls" >symbols
	has symbols 'cloned\.constprop'
	ask 3 'count uprobe:calls:cloned' 'scope uprobe:calls:cloned' -- calls
	equal "$(counted_and_lost) $(<err)" '101/0 101/0 '
	ask 3 'count uprobe:calls:inlined' -- calls
	equal "$(counted_and_lost)" 1/0
	has err 'inlined is also inlined, in 1 or more places'
	ask 3 'count uprobe:calls:cloned by=$arg1:s32' -- calls
	equal "$(rows result)" 1=1
	has err 'calls of cloned.constprop.0.* are left out'
}

test_a_pair_and_an_offset()
{
	local offset

	offset=0x$(nm "$here/throws" | awk '$3 == "_ZN4text5parseEi" { print $1 }')
	ask 0 'scope uprobe:throws:text::split..uretprobe:throws:text::split' \
		"scope uprobe:$here/throws:$offset" -- throws
	equal "$(<out)" "$(throws)"
	equal "$(counted_and_lost)" '100/0 90/10'
}

test_saved_commands_load_again()
{
	exits 0 cputrace ctl 'scope uprobe:throws:text::parse' 'scope uprobe:goroutines:main.work'
	cp /sys/kernel/debug/cputrace/control saved
	exits 0 cputrace ctl 'remove *'
	ask 0 -f saved -- throws
	equal "$(counted_and_lost)" '90/10 0/0'
}

need_guest
load_module
run_tests
