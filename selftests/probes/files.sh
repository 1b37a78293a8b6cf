#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A uprobe lands in the file that its target runs, or the user is told.
# shellcheck disable=SC2016,SC2317

# shellcheck source=../command/lib.sh
. ../command/lib.sh

# A copy of the program, with the other build of its library.
install_user()
{
	mkdir -p "$1/own"
	cp "$here/user" "$1"
	cp "$here/other/libwork.so" "$1/own"
}

# start COMMAND...: runs a program that waits at the FIFO "go", and sets $pid.
start()
{
	rm -f go go.*
	mkfifo go
	"$@" "$PWD/go" &
	pid=$!
	await test -e go.ready
}

# Prints the count of each of the given commands while the program does its work.
counts_of()
{
	exits 0 cputrace run --format json -p "$pid" "$@" -- \
		sh -c ': >go; until [ -e go.done ]; do sleep 0.1; done'
	jq -r '[.events[].count] | join(" ")' out
}

test_a_programs_own_library()
{
	exits 0 cputrace run --format json 'count uprobe:libwork:work' -- user
	equal "$(jq '.events[0].count' out)" 100
}

test_a_container()
{
	local library=$PWD/app/own/libwork.so

	mkdir -p app/own
	cp "$here/own/libwork.so" app/own
	install_user image
	cp "$library" app/linked.so
	start unshare -m sh -c 'mount -t tmpfs none app && cp -r image/* app &&
		ln -s "$0" app/linked.so && exec app/user "$1"' "$library"
	equal "$(counts_of 'count uprobe:libwork:work' "count uprobe:$library:work" \
		"count uprobe:$PWD/app/linked.so:work" "count uprobe:/proc/$pid/root$library:work" \
		"count uprobe:/proc/$pid/root$PWD/app/linked.so:work" \
		"count uprobe:$PWD/app/user:touch" 'count uprobe:user:touch' \
		"count uprobe:/proc/$pid/exe:touch")" '100 100 100 100 100 1 1 1'
}

test_a_library_that_was_upgraded_under_its_process()
{
	install_user app
	start app/user
	install "$here/own/libwork.so" app/own
	equal "$(counts_of 'count uprobe:libwork:work' 'scope uprobe:app/own/libwork.so:work')" \
		'100 100'
	equal "$(jq -r '.events[0].note' out)" null
}

test_a_file_that_the_target_never_maps()
{
	exits 0 cputrace run 'count uprobe:libc:malloc' -- sh -c :
	cat out err >all
	lacks all 'has mapped this file'
	exits 3 cputrace run 'count uprobe:libc:malloc' -- calls-static
	cat out err >all
	has all 'no process that the event covers has mapped this file'
}

test_a_file_that_is_replaced_meanwhile()
{
	install_user app
	exits 0 cputrace run 'count uprobe:app/own/libwork.so:work' -- \
		sh -c 'app/user && install "$0" app/own && app/user' "$here/own/libwork.so"
	cat out err >all
	has all 'the file was replaced'
}

test_a_file_that_is_overwritten_meanwhile()
{
	install_user app
	cp "$here/own/libwork.so" app/own
	exits 0 cputrace run --format json 'count uprobe:app/own/libwork.so:work' -- \
		sh -c 'app/user && cp "$0" app/own && app/user' "$here/other/libwork.so"
	equal "$(jq -r '.events[0] | "\(.count) \(.state)"' out)" '100 failed'
	has err 'the file was overwritten'
}

need_guest
load_module
run_tests
