#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Static probes by name, in a program whose values are known and in Debian's own.
# shellcheck disable=SC2016,SC2317

# shellcheck source=../command/lib.sh
. ../command/lib.sh

# ask ARGUMENT...: the program's output is left in out, and the results in result.
ask()
{
	exits 0 "$shipped" run --format json -o result "$@"
}

test_one_event_has_all_sites_and_their_operands()
{
	for program in static static-fixed; do
		ask "count usdt:$program:shop:order by=\$arg1,\$arg2:string,\$arg3" \
			"count usdt:$program:order if \$arg3 == -4" \
			"count usdt:$program:guarded sum=\$arg1" -- "$program"
		equal "$(rows result)" '-1,tea,-20=10 200,jam,-4=10'
		equal "$(jq -c '[.events[].count]' result) $(<out)" '[20,10,10] 10'
		equal "$(jq '.events[2].rows[0].values."$arg1".sum' result)" 45
	done
	equal "$(static)" 0
}

test_globs_pairs_logs_and_stat()
{
	ask 'count usdt:static:*:done' 'count usdt:static:[dg]* by=comm' -- static
	equal "$(jq -r '[.events[:2][] | "\(.name)=\(.count)"] | join(" ")' result)" \
		'usdt:static:bank:done=1 usdt:static:shop:done=10'
	equal "$(jq -c '[.events[2:][].rows[].count]' result)" '[1,10,10]'
	ask 'scope usdt:static:guarded..usdt:static:shop:done by=end.$arg1 if $arg1 < 5' -- static
	equal "$(rows result)" '0=3 1=2'
	ask 'log usdt:static:guarded show=$arg1' -- static
	equal "$(jq -sc '[.[].values."$arg1" | numbers]' result)" '[0,1,2,3,4,5,6,7,8,9]'
	exits 0 "$shipped" stat -x, -e usdt:static:order -- static
	has err '^20,'
}

test_a_float_is_refused_and_its_neighbour_is_not()
{
	exits 1 "$shipped" run 'count usdt:static:price by=$arg1' -- static
	has err '\$arg1 in a form that cannot be read'
	ask 'count usdt:static:price by=$arg2' -- static
	equal "$(rows result)" 1=1
}

test_saved_commands_load_again()
{
	exits 0 "$shipped" ctl 'count usdt:static:order by=$arg1' 'count usdt:static:guarded'
	cp /sys/kernel/debug/cputrace/control saved
	exits 0 "$shipped" ctl 'remove *'
	ask -f saved -- static
	equal "$(jq -c '[.events[].count]' result)" '[20,10]'
}

test_python_and_libstdcxx()
{
	ask 'scope usdt:/usr/bin/python3:gc__start..usdt:/usr/bin/python3:gc__done by=$arg1 if $arg1 == 1' \
		'count usdt:/usr/bin/python3:audit by=$arg1:string if $arg1:string ~ "shop.*"' -- \
		/usr/bin/python3 -IS -c 'import gc, sys
gc.disable()
for _ in range(7): gc.collect(1); sys.audit("shop.order")'
	equal "$(rows result) $(rows result 1)" '1=7 shop.order=7'
	ask 'count usdt:libstdc++:throw by=+8($arg2):x64' 'count usdt:libstdc++:catch' -- throws
	equal "$(jq -c '[.events[].count]' result) $(cut -d' ' -f1 out)" '[10,10] direct=10'
}

need_guest
load_module
run_tests
