#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The suite's own judges: a test or a leak scan that did not run is no pass.
# shellcheck disable=SC2317

# shellcheck source=../lib/harness.sh
. ../lib/harness.sh

# totals STATUS LOG LINE...
totals()
{
	printf '%s\n' "${@:3}" >"$2.tap"
	printf '6.1-rt host\tm.b\t\tneeds NMIs\n' >skips
	exits "$1" awk -f "$top/selftests/vm/totals.awk" -v skips=skips "$2.tap"
}

test_a_listed_skip_is_neither_pass_nor_failure()
{
	local log

	for log in host 6.1-rt-plain; do
		totals 0 $log '# 1..2' '# ok 1 m.a' '# ok 2 m.b # SKIP needs NMIs' 'ok 1 program'
		equal "$(xargs <out)" '1 skipped 1 passed, 0 failed'
	done
}

test_any_other_skip_fails()
{
	totals 1 6.1-plain '# ok 1 m.a' '# ok 2 m.b # SKIP needs NMIs' 'ok 1 program'
	has out '^FAILED on 6.1-plain: ok 2 m.b .*not listed'
	totals 1 host '# ok 1 m.a' '# ok 2 m.b # SKIP needs root' 'ok 1 program'
	totals 1 host '# ok 1 m.a' '# ok 2 m.c # skip needs NMIs' 'ok 1 program'
	totals 1 host 'ok 1 other' '# 1..0 # SKIP only in a guest' 'ok 2 program # SKIP'
	totals 1 host '# ok 1 m.a' 'ok 1 program # SKIP'
	has out '^1 passed, 1 failed$'
}

test_a_program_that_ends_early_fails()
{
	totals 1 host '# 1..3' '# ok 1 m.a' 'ok 1 program'
	has out 'ran 1 of its 3 tests'
}

# judge_guest LEAKS VERDICT: LEAKS is "yes" if the guest was told to scan.
judge_guest()
{
	echo "$2" >verdict
	# shellcheck disable=SC2016 # the inner shell expands it
	scratch=$PWD leaks=$1 bash -c '. "$0/common.sh"; . "$0/qemu.sh"; judge' "$top/selftests/vm"
}

test_a_leak_scan_must_give_its_verdict()
{
	exits 0 judge_guest '' '0 0'
	exits 0 judge_guest yes '0 0 0'
	exits 125 judge_guest yes '0 0'
	has err 'the leak scan gave no verdict'
	exits 125 judge_guest yes '0 0 2'
	has err 'leaked 2 objects'
}

run_tests
