#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# vm/test and the turns of guests, with stand-ins for QEMU and the builds: places
# that run side by side are all counted, and only one guest runs at a time.
# shellcheck disable=SC2016,SC2317

# shellcheck source=../lib/harness.sh
. ../lib/harness.sh

# stand_in PATH SCRIPT
stand_in()
{
	printf '#!/bin/bash\n%s\n' "$2" >"selftests/$1"
	chmod +x "selftests/$1"
}

# make_checkout SCRIPT: one test on the host, and one in a guest, where SCRIPT is all that happens.
make_checkout()
{
	mkdir -p selftests/only
	cp -r "$top/selftests/vm" selftests
	printf 'all:\nlist_targets:\n\t@echo only\n' >selftests/Makefile
	printf 'list_tests:\n\t@echo $(filter host plain,$(BOOT))\n' >selftests/only/Makefile
	stand_in vm/fetch :
	stand_in vm/build :
	stand_in run-tests 'echo ok 1 host'
	stand_in vm/run "kernel=\$2; $1"
	unset BOOTS
	export XDG_CACHE_HOME=$PWD
}

test_places_run_side_by_side()
{
	make_checkout 'touch "began-$kernel"
		timeout 60 sh -c "until [ -e began-6.1 -a -e began-6.12 ]; do sleep 0.05; done" &&
			echo "ok 1 $kernel"'
	SIDE_BY_SIDE=2 exits 0 selftests/vm/test 6.12 6.1 host
	equal "$(grep '^ok' out | sort | xargs)" 'ok 1 6.1 ok 1 6.12 ok 1 host'
	equal "$(tail -n 1 out)" '3 passed, 0 failed'
}

test_a_failure_in_one_place_is_counted()
{
	local places

	make_checkout '[[ $kernel == 6.12 ]] || exit 125; echo ok 1'
	for places in 1 2; do
		SIDE_BY_SIDE=$places exits 1 selftests/vm/test 6.12 6.1 host
		has out '^FAILED on 6.1-plain: .*status 125'
		equal "$(tail -n 1 out)" '2 passed, 1 failed'
	done
}

test_a_place_that_is_cut_short_fails()
{
	make_checkout 'echo ok 1'
	echo 'run_guest() { kill -KILL "$BASHPID"; }' >>selftests/vm/suite.sh
	SIDE_BY_SIDE=2 exits 1 selftests/vm/test 6.12 host
	has out '^FAILED on 6.12-unfinished'
}

test_a_wrong_number_of_places_is_refused()
{
	make_checkout 'echo ok 1'
	SIDE_BY_SIDE=0 exits 2 selftests/vm/test host
	has err 'SIDE_BY_SIDE must be a positive number'
}

# guest NAME: take a turn, and keep it while the file NAME exists.
guest()
{
	XDG_CACHE_HOME=$PWD bash -c '. "$0/common.sh"; . "$0/qemu.sh"; await_turn
		touch "$1"; while [[ -e $1 ]]; do sleep 0.05; done' "$top/selftests/vm" "$1" \
		2>"$1.log" &
}

test_a_second_guest_waits()
{
	mkdir cputrace
	guest first
	await test -e first
	guest second
	await grep -q waiting second.log
	[[ ! -e second ]]
	rm first
	await test -e second
	rm second
	wait
}

run_tests
