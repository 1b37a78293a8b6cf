# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # $arg1 is for the module
# Everyday questions, each beside the leanest BPF program that answers it.

# question_row LOOP COMMAND PERCENT BPF-JOB: the percentage may be empty.
question_row()
{
	row "$2" instructions
	ours with_cputrace "$1" "$2"
	rival "lean BPF" with_bpf "$1" "$4"
	# A retpoline hides an indirect call.
	grep -q mitigations=auto /proc/cmdline || unit+=" ($(stepped "$1" "$2"))"
	no_target
	[[ -z $3 ]] || also_at_most "$3" "lean BPF"
}

bench_counts()
{
	local count='count ctbench:ctbench_hit'

	question_row hit "$count by=comm,\$arg1:s32" 25 btf_by_two
	share=0.5 question_row hit "$count if \$arg1:s32 < 32" 55 filter_argument
	question_row hit "$count hist=\$arg1:s32" 50 histogram
	question_row hit "$count by=pid sum=\$arg1:s32" 40 btf_sum_by_pid
	question_row pointer "$count by=+0(\$arg1)" '' by_pointed
}

bench_entries()
{
	question_row call 'count kprobe:jiffies64_to_msecs' 30 entries
	row "the same entries, beside fentry" instructions
	ours with_cputrace call 'count kprobe:jiffies64_to_msecs'
	rival "BPF with BTF" with_bpf call btf_entries
	no_target
}

bench_keyed_scopes()
{
	question_row pair 'scope ctbench:ctbench_begin..ctbench:ctbench_end by=comm' 35 btf_pair_by_comm
	question_row call 'scope jiffies64_to_msecs by=comm' 75 btf_function_by_comm
}

bench_log()
{
	question_row hit 'log ctbench:ctbench_hit show=comm,pid,$arg1:u64,$arg1:u8' 60 btf_log
	row "a write to the kernel's own ring buffer, and nothing else" instructions
	ours cost_of ring
	no_target
}

# The same questions as a set's, whose other function is never called.
bench_members()
{
	local functions=jiffies64_to_msecs,kernel_power_off

	question_row call "count kprobe:$functions" 30 entries
	question_row call "scope $functions by=comm" '' btf_function_by_comm
}

bench_fields()
{
	local command='count sched:sched_switch by=prev_comm,prev_state'

	row "$command" "instructions added"
	ours added switch with_cputrace "$command"
	rival "lean BPF" added switch with_bpf btf_by_state
	at_most 35 "lean BPF"
}

# tool_row LOOP COMMAND PERCENT TOOL
tool_row()
{
	row "$2" "instructions added"
	ours added "$1" with_cputrace "$2"
	rival "$4" added "$1" with_tool "$4"
	at_most "$3" "$4"
}

command_of()
{
	grep -v '^#' "tools/questions/$1.cputrace"
}

bench_tools()
{
	tool_row syscall "$(command_of syscalls)" 50 syscount
	tool_row switch "$(command_of runq-latency)" 33 runqlat
	tool_row switch 'scope task:offcpu by=comm,ustack,stack' 25 offcputime
}

# pick MOST SEPARATOR CHOICE...: set $picked to as many as MOST different choices.
pick()
{
	local count=$((RANDOM % ($1 + 1))) choices=("${@:3}") nth

	for ((picked_count = 0; picked_count < count; picked_count++)); do
		nth=$((RANDOM % ${#choices[@]}))
		((picked_count)) && picked+=$2 || picked=''
		picked+=${choices[nth]}
		choices=("${choices[@]:0:nth}" "${choices[@]:nth+1}")
	done
	((count))
}

# Set $question. Every test holds, which is the dearer case.
random_question()
{
	local numbers=(pid tid uid cpu cgroup '$arg1:s32' '$arg1:u8' '$arg1:u64' '$arg1&7')

	question=''
	pick 3 , comm comm "${numbers[@]}" && question+=" by=${picked/comm/task.comm}"
	pick 2 , "${numbers[@]}" && question+=" sum=$picked"
	pick 2 ' && ' '$arg1:s32 < 100' '$arg1 != 99' 'pid > 1' 'uid == 0' 'cpu < 64' \
		'comm != "other"' 'comm == "load"' && question+=" if $picked"
}

# Print the cost of each question, and the question, cheapest first.
random_costs()
{
	local i target cost

	RANDOM=1
	for ((i = 0; i < 50; i++)); do
		random_question
		for target in '' ' pid=self'; do
			cost=$(with_cputrace hit "count ctbench:ctbench_hit$target$question") || return
			echo "$cost$target$question"
		done
	done
}

bench_random()
{
	local costs dearest

	mapfile -t costs < <(random_costs | sort -n)
	read -r dearest question <<<"${costs[99]-}"
	row "the dearest of 50 random questions, with and without a target ($question)" instructions
	ours echo "$dearest"
	reference median awk '{ print $1 }' <<<"${costs[50]-}"
	below 185
}
