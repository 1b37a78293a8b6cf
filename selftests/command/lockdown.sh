#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Lockdown cannot be lifted, so nothing can follow this test in its guest.
# shellcheck disable=SC2317

# shellcheck source=lib.sh
. ./lib.sh

test_lockdown()
{
	echo integrity >/sys/kernel/security/lockdown
	exits 0 cputrace stat -x, -e "$getppid" workload calls 4
	has err '^4,'
	echo confidentiality >/sys/kernel/security/lockdown
	exits 1 cputrace run "count $getppid" -- touch ran
	has err 'lockdown'
	has err 'Boot with lockdown=integrity'
	[[ ! -e ran ]]
}

need_guest
load_module
run_tests
