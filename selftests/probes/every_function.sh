#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A scope on every function of a program, and of its libraries, changes nothing that it does.
# Debian's own programs take minutes, and are tried only if SWEEP is set.
# shellcheck disable=SC2016,SC2317

# shellcheck source=../command/lib.sh
. ../command/lib.sh

# unharmed 'BINARY...' PROGRAM [ARGUMENT...]
unharmed()
{
	local binary status=0 scopes=()

	for binary in $1; do
		scopes+=("scope uprobe:$binary:* rows=1 max_open=64")
	done
	"${@:2}" >expected || status=$?
	test -s expected
	exits "$status" "$shipped" run --format json -o result "${scopes[@]}" -- "${@:2}"
	cmp expected out
	jq -e '.events | map(.count) | add > 0' result
	jq -e 'all(.events[]; .state == "stopped" and
		.hits == .count + (.lost | add // 0) + .open)' result
	jq -r '"\(.events | length) functions, \([.events[].count] | add) calls, " +
		"\([.events[].lost[]] | add) lost"' result >&3
}

test_c()
{
	unharmed calls calls one two
}

test_cxx()
{
	unharmed "throws ${SWEEP:+libstdc++ libgcc_s libc}" throws all
}

if [[ ${SWEEP-} ]]; then
	test_static()
	{
		unharmed calls-static calls-static one two
	}

	test_go()
	{
		unharmed goroutines goroutines
	}

	test_bash()
	{
		unharmed 'bash libc ld-linux-x86-64.so' bash -c 'trap "echo trapped" USR1
			twice() { echo $(($1 * 2)); return 4; }
			twice 21 | tr 4 7; kill -USR1 $$; (: $((1 / 0))) 2>/dev/null; twice 2'
	}

	test_python()
	{
		unharmed '/usr/bin/python3 libc' /usr/bin/python3 -ISc 'if True:
			import _json, _thread
			lock = _thread.allocate_lock()
			lock.acquire()
			_thread.start_new_thread(lock.release, ())
			lock.acquire()
			try:
				print(sorted([3, 1, 2], key=lambda n: 1 / (n - 2)))
			except ZeroDivisionError as error:
				print(error, _json.encode_basestring("text"))
			raise SystemExit(5)'
	}

	test_counting_all_of_libc_ends()
	{
		exits 0 "$shipped" run --format json -o result 'count uprobe:libc:*' -- ls /
		equal "$(<out)" "$(ls /)"
		jq -e '.events[] | select(.name | test(":_*opendir$")) | .count == 1' result
	}
fi

need_guest
load_module
echo 1024 >/sys/module/cputrace/parameters/max_mb
exec 3> >(sed -u 's/^/# /')
run_tests
