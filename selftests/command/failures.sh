#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each way to fail has its own message with the cure, and a status other than 0.
# shellcheck disable=SC2016,SC2317

# shellcheck source=lib.sh
. ./lib.sh

count="count $getppid"
debugfs=/sys/kernel/debug/cputrace

test_no_module()
{
	await rmmod cputrace
	exits 1 cputrace run "$count" -- touch ran
	has err 'module is not loaded'
	has err 'modprobe cputrace'
	exits 1 cputrace stat -e "$getppid" touch ran
	has err 'module is not loaded'
	[[ ! -e ran ]]
	exits 0 cputrace stat -e cs true
	load_module
}

test_no_device()
{
	exits 1 unshare -m sh -c 'mount -t tmpfs none /dev && cputrace ctl stop'
	has err 'no working /dev/cputrace'
	has err 'container'
}

test_no_permission()
{
	local setting=/proc/sys/kernel/perf_event_paranoid paranoid

	cp "$shipped" .
	exits 1 setpriv --reuid 65534 ./cputrace ctl stop
	has err 'no permission to open /dev/cputrace'
	has err 'Run as root'
	exits 1 setpriv --reuid 65534 ./cputrace stat -a -e cs true
	has err 'perf_event_paranoid'
	paranoid=$(<$setting)
	echo 2 >$setting
	exits 0 setpriv --reuid 65534 ./cputrace stat -x, -e faults true
	echo "$paranoid" >$setting
	has err '^[1-9][0-9]*,,faults:u,'
	exits 1 setpriv --bounding-set=-all --inh-caps=-all cputrace run "$count" -- true
	has err 'Run as root.*CAP_PERFMON'
}

test_refusals()
{
	exits 1 cputrace stat -e sched:sched_swich touch ran
	has err 'sched_swich'
	has err 'cputrace list'
	exits 1 cputrace stat -e "$getppid" --filter 'nonsense == 1' touch ran
	has err nonsense
	exits 1 cputrace run "$count" -p 4000000 -- touch ran
	has err 4000000
	exits 1 cputrace stat -C 999 -e cs touch ran
	has err 'CPU 999 is not online'
	[[ ! -e ran ]]
}

test_a_missing_fifo()
{
	exits 1 cputrace stat -e "$getppid" --control fifo:ctl,ack touch ran
	has err "FIFO 'ctl' does not exist"
	has err 'mkfifo ctl'
	: >ctl
	exits 1 cputrace run "$count" --control fifo:ctl -- touch ran
	has err 'not a FIFO'
	exits 1 cputrace run "$count" --control fd:77 -- touch ran
	has err 'descriptor 77 .* not open'
	[[ ! -e ran ]]
}

test_a_full_disk_leaves_the_older_file()
{
	export TMPDIR=$PWD
	mkdir small
	mount -t tmpfs -o size=4k none small
	echo older >small/file
	exits 1 cputrace stat -e "$getppid" -o small/file true
	has err 'disk is full'
	exits 1 cputrace run "$count" -o small/file -- true
	has err 'disk is full'
	exits 1 cputrace run 'count no:such' -o small/file -- true
	equal "$(ls -A small) $(<small/file)" 'file older'
	umount small
}

test_a_closed_pipe_ends_the_run_and_its_program_quietly()
{
	local program=(sh -c 'echo $$ >pid; exec workload hang')

	mkdir tmp
	{ TMPDIR=$PWD/tmp cputrace run "$count" -I 20 --control -- "${program[@]}" 2>err ||
		echo $? >status; } | { await test -s pid && head -c 1 >/dev/null; }
	equal "$(<status) $(<err)$(ls tmp)" '141 '
	[[ ! -e /proc/$(<pid) ]]
	rm pid status
	{ cputrace stat -e "$getppid" -I 20 --log-fd 1 "${program[@]}" 2>err || echo $? >status; } |
		{ await test -s pid && head -c 1 >/dev/null; }
	equal "$(<status) $(<err)" '141 '
	[[ ! -e /proc/$(<pid) ]]
}

# A shared session with 7 calls in a count without rows, and the same in rows. The build
# with sanitizers makes such calls itself, so the filter leaves it out.
count_seven()
{
	local filter='if comm == "workload"'

	printf '%s\n' 'remove *' "$count name=plain $filter" "$count name=rows by=comm $filter" \
		>$debugfs/control
	workload calls 7
}

shared_counts()
{
	jq -c '[.events[].count]' $debugfs/profile.json
}

test_a_dump_that_is_not_written_resets_nothing()
{
	local line

	mkdir small
	mount -t tmpfs -o size=4k none small
	echo older >small/file
	exec 7> >(:)
	wait $!
	for line in 'dump --reset >/dev/full' 'dump --reset -o small/file' 'dump --reset >&7' \
		'dump --reset >&-' 'dump --reset --format readprofile' \
		"ctl 'dump reset' 'remove *' >/dev/full"; do
		count_seven
		eval "! \$shipped $line" 2>err
		has err 'nothing was reset'
		workload calls 1
		equal "$line $(shared_counts)" "$line [8,8]"
	done
	umount small
	cputrace ctl 'dump json reset' 'dump json reset' >out
	equal "$(jq -c '[.events[].count]' out | xargs) $(shared_counts)" '[8,8] [0,0] [0,0]'
	echo 'remove *' >$debugfs/control
}

# rescued: the counts in the one file that was saved in the current folder, which is removed.
rescued()
{
	has err "saved in $PWD/cputrace-unwritten-"
	jq -c '[.events[].count]' cputrace-unwritten-*
	rm cputrace-unwritten-*
}

test_what_cannot_be_kept_in_the_session_is_saved_elsewhere()
{
	local options

	export TMPDIR=$PWD
	count_seven
	for _ in 1 2 3 4 5 6; do
		exits 1 "$shipped" dump --reset -o /dev/full
	done
	equal "$(shared_counts)" '[7,7]'
	# Another client's reset takes the numbers while the dump waits at a full pipe.
	mkfifo pipe
	exec 8<>pipe
	head -c 65536 /dev/zero >&8
	"$shipped" dump --reset >pipe 2>err 8<&- &
	await grep -q pipe_write /proc/$!/wchan
	echo reset >$debugfs/control
	exec 8<&-
	! wait $! || die "the dump was not written, yet succeeded"
	equal "$(rescued) $(shared_counts)" '[7,7] [0,0]'
	echo 'remove *' >$debugfs/control
	for options in '' '-I 1h' '-I 1h --format folded'; do
		# shellcheck disable=SC2086 # the options are words
		exits 1 "$shipped" run "$count" $options -o /dev/full -- workload calls 5
		equal "$(rescued)" '[5]'
	done
	exits 1 cputrace run "$count by=timestamp" -o /dev/full -- workload calls 1
	equal "$(jq '.events[0].rows | length' cputrace-unwritten-*) $(rescued)" '1 [1]'
}

test_children_that_p_leaves_out_are_named()
{
	local server worker subcommand

	sh -c 'workload name worker hang & echo $! >pid; wait' &
	server=$!
	await test -s pid
	worker=$(<pid)
	await grep -q worker "/proc/$worker/comm"
	for subcommand in 'run syscalls -d 1ms' 'stat -e cs -r 2 --timeout 10' 'profile -d 1ms' \
		'export syscalls -o out.prom -d 1ms'; do
		# shellcheck disable=SC2086 # the options are words
		exits 0 "$shipped" $subcommand -p $server
		equal "$(grep -c "leaves out the children.*: worker ($worker)\$" err)" 1
		has err "give -p $server,$worker,"
	done
	exits 0 cputrace stat -e cs --timeout 10 -p "$server,$worker"
	lacks err warning
	kill "$worker"
	wait $server
	# The command is not a child that the user could mean.
	exits 0 sh -c 'cputrace stat -e cs --timeout 10 -p $$; :'
	lacks err warning
}

# A table that overflows has a note.
test_a_note_is_shown_once_where_the_output_has_no_place_for_it()
{
	local keyed='count syscalls:sys_enter_close by=fd rows=1' format

	for format in csv prometheus; do
		exits 0 "$shipped" run "$keyed" -I 20 --format $format -- \
			workload cpu 0 closes 30 paced 500 closes 30
		equal "$(grep -c 'warning: .*found no room' err)" 1
	done
}

need_guest
load_module
run_tests
