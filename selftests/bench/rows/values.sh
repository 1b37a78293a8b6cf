# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # $current is for the module
# Values that are read out of structures or put together, each as the key of a system call's count.

# with_resolved LOOP COMMAND: as with_cputrace, for a command that has names.
with_resolved()
{
	local plain

	plain=$(cputrace ctl --dry-run "$2") && with_cputrace "$1" "$plain"
}

bench_values()
{
	local value

	for value in pid '$current->mm->map_count' '+0($current->mm + 8)' '@jiffies/100s' \
		cgroup.depth=1 argv '$current->mm->exe_file.path' sym; do
		row "a count by $value" "instructions added"
		ours added syscall with_resolved "count syscalls:sys_enter_getppid by=$value"
		no_target
	done
}
