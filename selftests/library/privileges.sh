#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Other users, containers, and strict settings of perf_event_paranoid.

# shellcheck source=common.sh
. ./common.sh
need_guest

# The checkout may be out of other users' reach.
chmod 755 "$shared"
cp counters forks subject "$shared"
touch "$shared/cputrace"
mount --bind "$(command -v cputrace)" "$shared/cputrace"
trap 'umount "$shared/cputrace"; rm -rf "$shared"' EXIT
subject=$shared/subject
PATH=$shared:$PATH
alice=(setpriv --reuid 1001 --regid 1001 --clear-groups)
bob=(setpriv --reuid 1002 --regid 1002 --clear-groups)

# At 2 only user mode may be counted, and at Debian's 3 nothing.
test_software_counters_work_under_any_paranoia()
{
	local level

	trap 'echo "$before" >/proc/sys/kernel/perf_event_paranoid' EXIT
	before=$(</proc/sys/kernel/perf_event_paranoid)
	# While this keeps an event open, the kernel need not patch itself for each test.
	mkfifo idle
	CPUTRACE_DUMP=/dev/null "$subject" <idle >/dev/null &
	exec 3>idle
	echo scope 1 work >&3
	forks -t fork_in_mid_scope
	for level in 1 2 3; do
		echo "$level" >/proc/sys/kernel/perf_event_paranoid
		"${alice[@]}" counters -v as_it_is
		launch "${alice[@]}" env CPUTRACE_DUMP=/dev/null
		order scope 1 work
		equal "$(grep -c perf_event "/proc/$pid/maps")" $((level < 3))
		kill "$pid"
		wait "$pid" || :
	done
}

test_only_the_same_user_and_root_are_served()
{
	launch "${alice[@]}" env CPUTRACE_LISTEN=1
	"${alice[@]}" cputrace tell "$pid" start
	refused 1 "user and root" "${bob[@]}" cputrace tell "$pid" stop
	refused 1 "user and root" "${bob[@]}" cputrace tell "$pid" dump
	order scope 3 work
	[[ $(cputrace tell "$pid" dump --format folded --sort count) == 'work 3' ]]
}

test_unmapped_users_do_not_pass_for_the_program_s_own()
{
	launch "${alice[@]}" unshare --user env CPUTRACE_LISTEN=1
	refused 1 "user and root" "${bob[@]}" cputrace tell "$pid" start
}

test_root_reaches_a_container()
{
	launch unshare --net --pid --fork "${alice[@]}" env CPUTRACE_LISTEN=1
	equal "$pid" 1
	pid=$(pgrep -P "$SUBJECT_PID")
	refused 1 'network namespace' "${alice[@]}" cputrace tell "$pid" start
	cputrace tell "$pid" start
	[[ $(cputrace tell "$pid" dump) == '# running'* ]]
}

test_a_set_id_program_ignores_the_variables()
{
	install -m 4755 -o 1002 "$subject" set-id
	chmod 777 .
	CPUTRACE_DUMP=plain "${alice[@]}" "$subject" </dev/null
	CPUTRACE_DUMP=raised "${alice[@]}" ./set-id </dev/null
	[[ -s plain && ! -e raised ]]
}

run_tests
