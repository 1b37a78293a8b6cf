#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the module is sent for what the user wrote. The compiler knows the offsets.
# shellcheck disable=SC2016,SC2154,SC2317

# shellcheck source=lib.sh
. ./lib.sh

export CPUTRACE_BTF=$here/kernel.btf
eval "$(./kernel.btf)"

# becomes TYPED SENT, apart from the names that columns get from what was typed
becomes()
{
	equal "$(cputrace ctl --dry-run "$1" | sed 's/ as "[^"]*\$[^"]*"//g')" "$2"
}

# refused TYPED REASON
refused()
{
	exits 1 cputrace ctl --dry-run 'count a:b' "$1"
	has err "$2"
	equal "$(<out)" ''
}

test_members_and_chains()
{
	becomes 'count t:swap by=$next->pid,$prev->parent->parent->comm sum=$prev->inner.total' \
		"count t:swap by=+$pid(\$arg2):s32,+$comm(+$parent(+$parent(\$arg1))):string sum=+$total(\$arg1):u64"
	becomes 'count any:thing by=$current->parent->pid,$current->label,$current->slots[3]' \
		"count any:thing by=+$pid(+$parent(\$current)):s32,+0(+$label(\$current)):string,+$slot(\$current):u16"
}

test_a_column_keeps_the_name_that_was_typed()
{
	exits 0 cputrace ctl --dry-run \
		'count swap by=comm,$next->pid,$prev->pid as from sum=($next->pid - $prev->pid)'
	equal "$(<out)" "count swap by=comm,+$pid(\$arg2):s32 as \"\$next->pid\",+$pid(\$arg1):s32 as \"from\" sum=(+$pid(\$arg2):s32 - +$pid(\$arg1):s32) as \"(\$next->pid - \$prev->pid)\""
}

test_names_inside_expressions()
{
	becomes 'scope look_up by=($size/1KiB).log2 hist=min($size,4KiB) if !($size&3)?$size>-$retval:0' \
		'scope look_up by=($arg2:u32 / 1KiB).log2 hist=min($arg2:u32, 4KiB) if !($arg2:u32 & 3) ? $arg2:u32 > -$retval:s32 : 0'
	becomes 'scope look_up by=$size*2,($retval==ENOENT):u8' \
		'scope look_up by=($arg2:u32 * 2),($retval:s32 == -2):u8'
	becomes 'count swap if $next->comm != ($prev->comm) && $next->pid > $prev->pid' \
		"count swap if +$comm(\$arg2):string != (+$comm(\$arg1):string) && +$pid(\$arg2):s32 > +$pid(\$arg1):s32"
	refused 'count swap by=($next->pid + $next->comm)' "'\\\$next->comm' is a string"
	equal "$(tail -n 1 err)" '                              ^'
}

test_function_arguments()
{
	becomes 'scope look_up by=$name,$size.log2,$list[2]->pid,$retval if $arg2 > 1' \
		"scope look_up by=+0(\$arg1):string,\$arg2:u32.log2,+$pid(+16(\$arg3)):s32,\$retval:s32 if \$arg2 > 1"
	becomes 'count kprobe:look_up by=$name.hex,$size:x8,+4($list):u8' \
		'count kprobe:look_up by=$arg1.hex,$arg2:x8,+4($arg3):u8'
}

test_network_order_follows_the_type()
{
	becomes 'count swap by=$next->port,$next->addresses[1].ip,$next->port:x16 if $next->port == 80' \
		"count swap by=+$port(\$arg2):be16,+$address(\$arg2):be32.ip,+$port(\$arg2):x16 if +$port(\$arg2):be16 == 80"
	becomes 'scope route by=$port,$cookie.hex,$little,$retval' \
		'scope route by=$arg1:be16,$arg2:be64.hex,$arg3:u32,$retval:be32'
}

test_a_member_may_have_the_name_of_a_suffix()
{
	becomes 'count swap by=$next->inner->function,$next->inner.total.buckets=8' \
		"count swap by=+$function(\$arg2):symbol,+$total(\$arg2):u64.buckets=8"
}

test_a_member_wins_over_a_later_suffix()
{
	becomes 'count swap by=$next.port,$next->request.status,$next->request.path,$next->sig.status' \
		"count swap by=+$port(\$arg2):be16,+$request(\$arg2):s32,+0(+$((request + 8))(\$arg2)):string,+$sig(\$arg2):s32.status"
	becomes 'count swap by=$next->request.status:u8,$next->request.status.hex if $next->request.depth==2' \
		"count swap by=+$request(\$arg2):u8,+$request(\$arg2):s32.hex if +$((request + 4))(\$arg2):s32 == 2"
	becomes 'scope a:b..a:c by=end.status,end.path,(a ? b:file)' \
		'scope a:b..a:c by=end.status,end.path,(a ? b:file)'
}

test_the_type_says_what_a_suffix_reads()
{
	becomes 'scope receive by=$retval.path,$fd.path,$from.port,$sk->common.address.ip,$sk:local.ip' \
		'scope receive by=+0($retval):file.path,$arg3:s32.path,+0($arg2):sockaddr.port,+0($arg1):in6_addr.ip,+0($arg1):local.ip'
	becomes 'count swap by=$next->file.path,$next->peer.ip if $next->peer.sin_addr.ip == 10.0.0.0/8' \
		"count swap by=+0(+$file(\$arg2)):file.path,+$peer(\$arg2):sockaddr.ip if +$((peer + 4))(\$arg2):u32.ip == 10.0.0.0/8"
	becomes 'scope receive by=$data:bytes(min($fd,8)).text' \
		'scope receive by=+0($arg4):bytes(min($arg3:s32, 8)).text'
	refused 'scope receive by=$sk.ip' 'write :local or :remote'
	refused 'scope receive by=$sk.path' 'is no file'
	refused 'scope receive by=$from:remote.ip' 'is no struct sock'
}

test_casts()
{
	becomes 'count swap by=((struct inner *)$next->private)->total,((short *)$next->comm)[2]' \
		"count swap by=+8(+$private(\$arg2)):u64,+$((comm + 4))(\$arg2):s16"
	becomes 'count any:thing by=((struct inner *)((struct task_struct *)task)->private)->total' \
		"count any:thing by=+8(+$private(task)):u64 as \"((struct inner *)((struct task_struct *)task)->private)->total\""
	becomes 'count any:thing if (((const struct task_struct **)$arg2)[1]->pid + 1) > 2' \
		"count any:thing if (+$pid(+8(\$arg2)):s32 + 1) > 2"
	becomes 'count any:thing by=((struct inner)@0x1000).total as total' \
		'count any:thing by=@0x1008:u64 as "total"'
	refused 'count swap by=$next->private->total' 'points to void; add a cast'
	refused 'count swap by=((struct iner *)$next)->total' 'did you mean inner'
	refused 'count swap by=((struct inner *)$next->pid)->total' 'cannot be taken as a pointer'
	refused 'count swap by=(u32)$next' 'type comes after it'
	becomes 'scope t:wake..t:swap by=((struct inner *)end.$next)->total,end.((long *)$prev)[1]' \
		'scope t:wake..t:swap by=end.+8($arg2):u64,end.+8($arg1):s64'
	refused 'count swap if (struct inner *)$next' 'two pairs of parentheses'
}

test_bit_fields()
{
	local byte=$((colour + 4))

	becomes 'count swap by=$next->flag,$next->wide,$next->tilt' \
		"count swap by=+$byte(\$arg2):b1@0/8,+$byte(\$arg2):b9@1/16,+$((byte + 1))(\$arg2):sb3@2/8"
	refused 'count swap by=$next->flag:u8' 'bit field'
	exits 0 cputrace list 'struct task_struct'
	has out "^    int pid +\\+$pid\$"
	has out "^    char \\*label +\\+$label\$"
	has out "^    int tilt:3 +\\+$((byte + 1)), bit 2\$"
}

test_any_number_can_be_compared_with_a_constant()
{
	becomes 'count swap if $next->pid == CAP_SETUID || $arg1:u8 == TCP_CLOSE || $arg2.enum=colour == GREEN' \
		"count swap if +$pid(\$arg2):s32 == 7 || \$arg1:u8 == 7 || \$arg2.enum=colour == 5"
	becomes 'count swap if $arg1.status == "exit 3" || $arg1.status == "SIGSEGV (core)"' \
		'count swap if $arg1.status == 768 || $arg1.status == 139'
	becomes 'count a:b if name == TCP_CLOSE' 'count a:b if name == TCP_CLOSE'
	refused 'count swap by=($arg1 & 3).enum=PINK' "no enum 'PINK'"
}

test_typos_get_the_nearest_name()
{
	refused 'scope look_op by=$size' 'did you mean look_up\?'
	refused 'count t:swop by=$next' 'did you mean swap\?'
	refused 'scope look_up by=$sise' 'did you mean \$size\?'
	refused 'count swap by=$next->lable' 'did you mean label\?'
	exits 1 cputrace list 'struct task_struck'
	has err 'did you mean struct task_struct\?'
}

test_each_side_of_a_pair_has_its_own_arguments()
{
	becomes 'scope t:wake..t:swap match=$next by=end.$next->pid' \
		"scope t:wake..t:swap match=\$arg1:x64..\$arg2:x64 by=end.+$pid(\$arg2):s32"
}

test_names_in_filters()
{
	becomes 'count swap if $next->colour == BLUE || $next->sig != "SIGKILL"' \
		"count swap if +$colour(\$arg2):s32 == -2 || +$sig(\$arg2):s32 != 9"
	becomes 'scope look_up if $retval == -ENOENT' 'scope look_up if $retval:s32 == -2'
}

test_strings_stay_as_they_are()
{
	local line='count swap name="$next->pid" if comm == "$next->pid" || comm == ENOENT'

	becomes "$line" "$line"
}

test_strings_that_will_hardly_match_get_a_warning()
{
	local filter

	exits 0 cputrace ctl --dry-run 'count swap if $next->comm == systemd-journald'
	has err 'warning: .* \$next->comm holds at most 15 bytes; write "systemd-journal"$'
	for filter in 'comm != "0123456789abcdef"' 'task.comm ~ "*[a-z]????????????\*ab"'; do
		exits 0 cputrace ctl --dry-run "count a:b if $filter"
		has err 'too long to match'
	done
	for filter in '“nginx”' "‘nginx’" '«nginx»' \
		$'"Web\xc2\xa0Content"' $'nginx\xe2\x80\x8b' 'a–b'; do
		exits 0 cputrace ctl --dry-run "count a:b if comm == $filter"
		has err 'warning: .* plain ASCII'
		equal "$(<out)" "count a:b if comm == $filter"
	done
	refused 'count a:b if comm == “Web Content”' 'has a curly quote'
	exits 0 cputrace ctl --dry-run 'count a:b if comm == systemd-journal || comm == "é à"' \
		'count a:b if comm ~ "*[a-z]????????????\*a*"' \
		'count swap if $next->label == longer-than-any-comm'
	equal "$(<err)" ''
}

test_refusals_name_the_cause()
{
	refused 'count swap by=$nxt' 'no \$nxt here.*struct task_struct \*\$next'
	refused 'count swap by=$next->inner' 'not a number'
	refused 'count swap by=$next->slots[4]' 'no such element'
	refused 'count swap by=$next->pid->x' 'no such member'
	refused 'scope by_value by=$behind' 'does not fit a register'
	refused 'count t:unknown by=$x' 'does not describe'
	CPUTRACE_BTF=/dev/null refused 'count swap by=$next' 'no BTF.*CPUTRACE_BTF'
	refused 'count swap by=$next->pid,$next->pdi' 'no such member'
	equal "$(tail -n 1 err)" '                                  ^'
}

test_user_functions()
{
	exits 0 cputrace ctl --dry-run 'count uprobe:workload:step_*' 'scope uprobe:workload:step_first'
	has out "^count uprobe:$here/workload:0x[0-9a-f]+ name=\"uprobe:workload:step_second\" set=\"uprobe:workload:step_\*\"\$"
	has out 'name="uprobe:workload:step_first~2"$'
	refused 'count uprobe:workload:step_* name=x' '2 functions match'
	refused 'count uprobe:workload:nothing' nothing
	refused 'count uprobe:workload' 'needs a binary and a function'
}

test_a_log_takes_names_too()
{
	becomes 'log swap show=comm,$next->pid if $next->colour == BLUE' \
		"log swap show=comm,+$pid(\$arg2):s32 if +$colour(\$arg2):s32 == -2"
}

test_a_kernel_glob_goes_as_it_is_unless_it_needs_prototypes()
{
	local line

	for line in 'count kprobe:no_such_*' 'scope no_such_* by=comm,$arg1,$retval:s32' 'count no_such_*' \
		'log kretprobe:ext4:* show=pid' 'count kprobe:a,b,c* set=mine'; do
		CPUTRACE_BTF=/dev/null becomes "$line" "$line"
	done
	becomes 'scope no_such_* by=$current->pid' "scope no_such_* by=+$pid(\$current):s32"
}

test_functions_whose_values_agree_share_a_line()
{
	local set='set="kprobe:look_up,look_down,look_back,route"'

	becomes 'count kprobe:look_up,look_down,look_back,route by=$size' \
		"count kprobe:look_back $set by=\$arg1:u32
count kprobe:look_down,look_up $set by=\$arg2:u32" 2>err
	has err 'skipped kprobe:route: there is no \$size'
	becomes 'scope look_up,look_down set=mine by=$retval' 'scope look_down,look_up set=mine by=$retval:s32'
}

# BTF describes none of the running kernel's functions here, so their results all stay as typed.
test_long_lists_are_split_at_the_limit_of_a_line()
{
	exits 0 cputrace ctl --dry-run 'count kretprobe:tcp_* by=$retval'
	(($(wc -l <out) > 1 && $(wc -l <out) < 10 && $(wc -L <out) < 4096))
	equal "$(sed 's/^count kretprobe:\([^ ]*\) set="kretprobe:tcp_\*" by=$retval$/\1/' out |
		tr , '\n' | grep -v '\.')" \
		"$(awk '$2 ~ /[tTwW]/ && $3 ~ /^tcp_[^.]*$/ { print $3 }' /proc/kallsyms | sort -u)"
}

test_files_from_other_systems()
{
	local file clean=$'count a:b by=comm if comm == "é"\nstop'

	printf '\xef\xbb\xbf# note\r\n\r\n\tcount a:b by=comm if comm == "é" \r\nstop' >windows
	printf 'count\xc2\xa0a:b by=comm if comm == "é"\rstop\r' >pasted
	tail -c +4 windows | iconv -f UTF-8 -t UTF-16 >wide
	for file in windows pasted wide; do
		equal "$(cputrace ctl --dry-run -f $file)" "$clean"
	done
	equal "$(cputrace ctl --dry-run -f - <windows)" "$clean"
	exits 2 cputrace ctl --dry-run -f "$here/workload"
	has err 'not text'
}

test_questions_are_found_by_name()
{
	local name

	for name in block-latency execs irqs off-cpu page-faults runq-latency syscall{s,-errors}; do
		equal "$(cputrace ctl --dry-run "$name")" \
			"$(grep -v '^#' "$top/tools/questions/$name.cputrace")"
	done
	printf '# Mine\r\ncount a:b\r\n' >syscalls.cputrace
	CPUTRACE_PATH=/nowhere:$PWD becomes syscalls 'count a:b'
	CPUTRACE_PATH=$PWD exits 0 cputrace list --questions
	has out '^syscalls +Mine$'
	has out '^execs '
}

run_tests
