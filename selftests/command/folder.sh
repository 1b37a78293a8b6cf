#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# `ctl --dir` and `--state`, which apply /etc/cputrace.d at boot.
# shellcheck disable=SC2317

# shellcheck source=lib.sh
. ./lib.sh

debugfs=/sys/kernel/debug/cputrace
count="count $getppid"

events()
{
	jq -r '[.events[].name] | join(" ")' $debugfs/profile.json
}

start_empty()
{
	printf 'remove *\nstart\n' >$debugfs/control
	mkdir d
}

test_files_apply_in_name_order_however_they_were_saved()
{
	start_empty
	echo "$count name=third" >d/9.cputrace
	printf '\xef\xbb\xbf# Note\r\n\r\n%s\tname=first \r\n' "$count" >d/10-windows.conf
	printf '%s name=second' "$count" | iconv -t UTF-16 >'d/20 no suffix'
	echo "$count name=fourth" >elsewhere
	ln -s ../elsewhere d/link
	mkdir d/folder
	mkfifo d/fifo
	echo "$count" | tee d/{.hidden,a~,a.dpkg-old,a.disabled,README,folder/a} >/dev/null
	exits 0 cputrace ctl --dir d
	equal "$(<err)$(events)" 'first second third fourth'
	# The leak checker calls getppid as the command exits.
	echo reset >$debugfs/control
	workload calls 7
	equal "$(jq -c '[.events[].count]' $debugfs/profile.json)" '[7,7,7,7]'
}

test_a_bad_file_is_left_out_whole_and_the_others_apply()
{
	start_empty
	echo "$count name=good" >d/1
	printf 'count irq:*\r\n# Note\r\n\r\ncount sched:sched_swich\r\n' >d/2
	printf '%s name="a \\ b"\n%s name=good\n' "$count" "$count" >d/3
	printf '%s\n%s by=\n' "$count" "$count" >d/4
	printf '%s\nremove good\n' "$count" >d/5
	printf '\0\1' >d/6
	ln -s absent d/7
	echo "$count name=last" >d/8
	exits 1 cputrace ctl --dir d
	equal "$(events)" 'good last'
	equal "$(grep -o 'd/[0-9]:[0-9]' err | xargs)" 'd/2:4 d/3:2 d/4:2 d/5:2'
	has err 'did you mean sched:sched_switch'
	has err 'by= needs a value'
	has err "not 'remove good'"
	has err 'd/6 is not text'
	has err 'cannot read d/7'
}

test_the_stops_and_starts_of_a_bad_file_are_taken_back()
{
	start_empty
	cputrace ctl "$count name=on" "$count name=off" 'stop off'
	cat $debugfs/control >before
	printf 'stop on\nstart off\nstop absent\n' >d/1
	printf 'stop\n%s\nstart absent\n' "$count" >d/2
	exits 1 cputrace ctl --dir d
	diff before - <$debugfs/control
}

has_event()
{
	[[ " $(events) " == *" $1 "* ]]
}

# The command stalls between its file's lines and their rollback, on a full standard error.
test_a_rollback_leaves_what_another_client_did_meanwhile()
{
	local pid status=0

	start_empty
	cputrace ctl "$count name=older"
	printf '%s\n' "$count name=mine" "$count name=taken" 'stop absent' >d/1
	mkfifo full
	exec 7<>full
	dd if=/dev/zero of=full bs=4k oflag=nonblock 2>/dev/null || :
	cputrace ctl --dir d 2>full &
	pid=$!
	await has_event taken
	printf '%s\n' "$count name=theirs" 'stop older' 'remove taken' >$debugfs/control
	cat full >/dev/null &
	wait $pid || status=$?
	equal "$status $(jq -c '[.events[] | .name, .state]' $debugfs/profile.json)" \
		'1 ["older","stopped","theirs","running"]'
}

# The kernel forbids a probe on exc_int3, whose name is the end of another match's.
test_a_refused_match_of_a_glob_is_the_one_that_is_skipped()
{
	start_empty
	exits 0 cputrace ctl stop 'scope *exc_int3,vfs_rea[d]'
	equal "$(sed -n 's/^cputrace: warning: skipped \([^:]*\): .*/\1/p' err | grep -v xen | sort | xargs)" \
		'asm_exc_int3 exc_int3'
	equal "$(jq -r '.events[].name' $debugfs/profile.json)" vfs_read
}

test_a_saved_session_is_a_good_file()
{
	start_empty
	cputrace ctl stop "$count" "$count name=on by=comm" 'start on'
	cat $debugfs/control >d/saved
	cputrace ctl 'remove *' start
	cputrace ctl --dir d
	diff d/saved - <$debugfs/control
}

test_state_replaces_only_what_the_folder_added()
{
	start_empty
	cputrace ctl "$count"
	printf '%s\n' "$count" "$count name=gone" "$count name=old" >d/1
	cputrace ctl --dir d --state state
	cputrace ctl 'remove gone'
	sed -i s/old/new/ d/1
	cputrace ctl --dir d --state state
	equal "$(events)" "$getppid $getppid~2 gone new"
	cputrace ctl --state state
	equal "$(events)" "$getppid"
}

test_mistakes_change_nothing()
{
	start_empty
	echo "$count" >d/1
	exits 1 cputrace ctl --dir d --state d/1
	has err 'not written by --state'
	exits 1 cputrace ctl --dir d --state absent/state
	exits 1 cputrace ctl --dir absent
	has err 'cannot read the folder absent'
	exits 2 cputrace ctl --dir d reset
	exits 2 cputrace ctl --dry-run --state state
	exits 0 cputrace ctl --dir d --dry-run
	equal "$(<out) $(<d/1) $(events)" "$count $count "
}

need_guest
load_module
run_tests
