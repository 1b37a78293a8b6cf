#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names instead of numbers, in both directions, on a real kernel.
# shellcheck disable=SC2016,SC2317

# shellcheck source=lib.sh
. ./lib.sh

test_errors_calls_signals_cgroups_and_tables()
{
	local group=/sys/fs/cgroup/named

	mkdir $group
	exits 0 cputrace run --format json \
		'count raw_syscalls:sys_exit by=id,ret if id == close && ret == -EBADF' \
		'count signal:signal_generate by=sig if sig == SIGUSR2' \
		"count $getppid by=cgroup if cgroup == /named" \
		'count sched:sched_switch by=prev_state if prev_state == S' \
		'count syscalls:sys_exit_close by=ret if ret < 0' -- \
		workload closes 6 signals 4 calls 1 cgroup $group/cgroup.procs calls 3 naps 2
	rmdir $group
	equal "$(rows out 0) $(rows out 1) $(rows out 2) $(rows out 4)" \
		'close,EBADF=6 SIGUSR2=4 /named=3 EBADF=6'
	[[ $(rows out 3) == S=* ]]
	exits 0 cputrace run -n --format json 'count syscalls:sys_exit_close by=ret if ret < 0' -- \
		workload closes 6
	equal "$(rows out)" -9=6
}

test_arguments_by_name()
{
	echo data >known-file
	exits 0 cputrace run --format json \
		'count sched:sched_switch by=$prev->pid,$prev->mm->owner->comm if $prev->comm == napper' \
		'count sched:sched_switch by=prev_pid,prev_comm if prev_comm == napper' \
		"count $getppid by=\$current->real_parent->comm if comm == napper" \
		'scope vfs_read by=$file->f_path.dentry->d_name.name,$retval if $file->f_inode->i_size == 5' \
		-- sh -c 'workload name napper naps 3 calls 2 name other; cat known-file >/dev/null; :'
	equal "$(rows out 0)" "$(rows out 1)"
	equal "$(jq -c '.events[0] | [.tap, .count >= 3, (.rows[0].key | keys_unsorted)]' out)" \
		'["direct",true,["$prev->pid","$prev->mm->owner->comm"]]'
	equal "$(rows out 2) $(rows out 3)" 'sh=2 known-file,0=1 known-file,5=1'
}

# dd copies 3 blocks of 5,000 bytes, 2 of 1,024, and then 100 bytes where it asked for 4 KiB.
test_expressions()
{
	local mine='$file->f_path.dentry->d_name.name == zero && $count >= 1KiB'
	local short='$file->f_inode->i_size == 100 && $retval && $retval < $count'

	head -c 100 /dev/zero >short
	exits 0 cputrace run --format json \
		"count kprobe:vfs_read by=(\$count / 1KiB) as kb sum=(\$count % 1000) as odd if $mine" \
		"scope vfs_read by=(\$count - \$retval) as unfilled if $short && time_ns < 100s" \
		'count syscalls:sys_enter_write by=(count > 4KiB ? -1 : min(count, 512)) if fd == 1' \
		-- sh -c 'exec >/dev/null; dd if=/dev/zero bs=5000 count=3
			dd if=/dev/zero bs=1024 count=2; dd if=short bs=4096'
	equal "$(rows out 0) / $(rows out 1) / $(rows out 2)" '1=2 4=3 / 3996=1 / -1=3 100=1 512=2'
	equal "$(jq -c '.events[0] | [([.rows[].values.odd.sum] | sort), [.columns[] | .name, .role]]' out)" \
		'[[0,48],["kb","key","odd","value"]]'
}

test_a_shared_session_is_headed_by_what_was_typed()
{
	exits 0 cputrace ctl "count $getppid name=typed by=\$current->real_parent->comm if comm == child"
	sh -c 'workload name child calls 2; :'
	cputrace ctl 'dump typed' >text
	cputrace dump --format json >snapshot
	cputrace ctl 'remove typed'
	has text '\$current->real_parent->comm'
	lacks text '\+[0-9]+\('
	equal "$(jq -c '.events[] | select(.name == "typed") | .rows[].key' snapshot)" \
		'{"$current->real_parent->comm":"sh"}'
}

# caret_is_at TEXT LINE: the last two lines of err are LINE, and a caret under its TEXT.
caret_is_at()
{
	local before=${2%%"$1"*}

	equal "$(grep -B1 -x ' *^' err)" "  $2
  ${before//?/ }^"
}

test_the_modules_refusals_point_into_the_typed_line()
{
	local line='count sched:sched_switch by=$next->pid,($prev->pid + nonsense)'

	exits 1 cputrace run "count $getppid" "$line" -- true
	caret_is_at nonsense "$line"
	line='count sched:sched_switch by=$next->pid rows=4 cpus=0,999 if $prev->pid > 1'
	exits 1 cputrace run "$line" -- true
	caret_is_at 999 "$line"
	line="count $getppid by=\$current->pid if \$current->pid > 0 && end.\$current->tgid"
	exits 1 cputrace run "$line" -- true
	caret_is_at end. "$line"
	lacks err '\+[0-9]+\('
}

# The tracepoint has the port in the machine's order, and the socket in the network's.
test_ports_and_addresses()
{
	local common='$sk->__sk_common' port

	exits 0 cputrace run --format json \
		'count sock:inet_sock_set_state by=dport if newstate == TCP_SYN_SENT' \
		"count tcp_connect by=$common.skc_dport,$common.skc_daddr.ip" \
		"count tcp_connect if $common.skc_daddr == 0x7f000001" -- workload connects 5
	port=$(jq '.events[0].rows[0].key.dport' out)
	equal "$(rows out 1) $(jq '.events[2].count' out)" "$port,127.0.0.1=5 5"
}

test_user_functions()
{
	exits 0 cputrace run --format json 'count uprobe:libc:getpgid' 'scope uprobe:workload:step_*' \
		'count uprobe:workload:step_first name=callers by=$arg1,ustack' -- workload steps 10
	equal "$(jq -r '[.events[] | "\(.name)=\(.count)"] | join(" ")' out)" \
		'uprobe:libc:getpgid=10 uprobe:workload:step_first=20 uprobe:workload:step_second=10 callers=20'
	equal "$(jq -c '[.events[3].rows[].key | [."$arg1", .ustack[0]]] | sort' out)" \
		'[[7,"step_first"],[8,"step_first"]]'
}

test_results_of_functions()
{
	exits 0 cputrace run --format json \
		'count uretprobe:workload:returns_minus_one by=$retval:s32 if $retval:s32 == -EPERM' \
		'scope uprobe:workload:returns_minus_one by=$retval:s32' \
		'scope do_filp_open by=$retval if comm == opener' \
		'count kretprobe:do_filp_open by=$retval if comm == opener && $retval < 0 && $retval == -EISDIR' \
		-- sh -c 'workload fails 3 name opener touch file touch / || :'
	equal "$(rows out 0) $(rows out 1) $(rows out 3)" '-1=3 -1=3 EISDIR=1'
	[[ $(rows out 2) =~ ^0xffff[0-9a-f]{12}=1\ EISDIR=1$ ]] || die "$(rows out 2)"
}

# The kernel leaves the names of these constants in the formats, without their values.
test_tables_that_name_enums()
{
	exits 0 cputrace run -a --format json \
		'count tcp:tcp_retransmit_skb by=state if state == TCP_ESTABLISHED' -- \
		workload retransmits 1
	[[ $(rows out) == TCP_ESTABLISHED=* ]] || die "$(rows out)"
	equal "$(cputrace ctl --dry-run 'count hrtimer_start if mode == REL')" \
		'count hrtimer_start if mode == 1'
}

test_strings_that_cannot_match_are_explained()
{
	exits 0 cputrace run --format json "count $getppid if comm == systemd-journald" \
		"count $getppid if comm == systemd-journal" \
		'count sched:sched_switch if next_comm ~ "NetworkManager-dispatcher*"' \
		'count block:block_rq_issue if rwbs == ABCDEFGHIJKLMNO' -- \
		workload name systemd-journald calls 3
	equal "$(jq -c '[.events[:2][].count]' out)" '[0,3]'
	has err 'systemd-journald.* too long.* comm holds at most 15 bytes; write "systemd-journal"'
	has err 'NetworkManager.* too long.* next_comm'
	has err 'ABCDEFGHIJKLMNO.* too long.* rwbs'
	equal "$(grep -c warning err)" 3
}

# The kernel allows no probe in exc_int3(), which handles probes, and ftrace does not list it.
test_matches_that_cannot_be_probed_are_listed()
{
	exits 0 cputrace run --format json 'count kprobe:do_getpgi[d],exc_int[3]' -- workload steps 4
	has err 'skipped kprobe:exc_int3'
	equal "$(jq '.events[] | select(.name == "kprobe:do_getpgid").count' out)" 4
	exits 1 cputrace run 'count kprobe:exc_int[3]' -- true
	exits 1 cputrace run 'scope no_such_function*' -- true
	has err 'no kernel function matches'
}

# The names of some matches are the start or the end of others.
test_each_match_is_added_or_skipped_once()
{
	exits 0 cputrace run --format json 'scope *spin_lock' -- true
	jq -r '.events[].name' out >names
	lacks names '~'
	sed -n 's/.*skipped \([^ ]*\): .*/\1/p' err >>names
	has names '^_raw_spin_lock$'
	equal "$(sort names | uniq -d)" ''
}

test_list()
{
	exits 0 cputrace list 'sched:*'
	equal "$(<out)" "$(grep ^sched: /sys/kernel/tracing/available_events | sort)"
	exits 0 cputrace list -v sched_switch kprobe:vfs_read 'uprobe:libc:mallo?' 'struct path' task-clock
	has out '^    char prev_comm\[16\]$'
	has out '^    struct task_struct \*\$next$'
	has out '^    size_t \$count$'
	has out '^uprobe:libc:malloc$'
	has out '^    struct dentry \*dentry +\+8$'
	has out '^task-clock$'
	exits 1 unshare -m sh -c 'umount -l /sys/kernel/tracing /sys/kernel/debug
		cputrace list irq:softirq_entry no-such-event'
	equal "$(<out)" irq:softirq_entry
	has err "nothing matches 'no-such-event'"
}

need_guest
load_module
run_tests
