#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Scopes give up the TSC when the kernel does. That lasts until the next boot.
# shellcheck disable=SC2317

# shellcheck source=lib.sh
. ./lib.sh

has_warned()
{
	[[ $(dmesg) == *'cputrace: the TSC is unstable'* ]]
}

# time_of EVENT: in the file out.
time_of()
{
	jq ".events[] | select(.name == \"$1\").rows[0].values.time_ns.sum" out
}

# With the kernel's clock slowed by a tenth, a scope that kept to the TSC would be too long.
test_a_scope_follows_the_kernel_to_another_clock()
{
	local nap took

	cputrace ctl 'scope do_nanosleep name=old if comm == napper' \
		'scope fifo_open name=across if comm == waiter'
	mkfifo fifo
	workload name waiter after fifo &
	await test -e fifo.ready
	workload naps 10
	insmod "$CPUTRACE_MODULES/ctload.ko" distrust_tsc=1
	rmmod ctload
	await has_warned
	: >fifo
	wait
	cputrace ctl 'scope do_nanosleep name=new if comm == napper'
	took=$(workload pace 90 name napper timed_nap 1000 pace 100)
	exits 0 cputrace dump --format json
	cputrace ctl 'remove *'
	for nap in "$(time_of old)" "$(time_of new)"; do
		((nap >= 990000000 && nap <= took)) || die "$nap ns of $took"
	done
	(($(time_of across) >= 100000000 && $(time_of across) <= $(jq .elapsed_ns out) - took))
}

need_guest
load_module
run_tests
