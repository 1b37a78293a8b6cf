# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Memory.

# Print what the module says that it holds, and what the kernel's allocators have handed out.
bytes_in_use()
{
	awk 'FNR == NR { own = $1 }
	/^(SUnreclaim|Percpu|VmallocUsed):/ { kernel += $2 * 1024 }
	END { printf "%d %d\n", own, kernel }' /sys/module/cputrace/parameters/used_bytes /proc/meminfo
}

# footprint COMMAND...: print the bytes that the commands take, by both accounts, and their events.
footprint()
(
	local before after

	# Earlier sessions are freed in the background.
	open_session && sleep 1 && read -ra before < <(bytes_in_use) &&
		tell "$@" && sleep 1 && read -ra after < <(bytes_in_use) && tell 'dump json' &&
		echo $((after[0] - before[0])) $((after[1] - before[1])) "$(jq '.events | length' <&3)"
)

plain_count_footprint()
{
	local commands=('count syscalls:*' 'count sched:*' 'count irq:*' 'count timer:*') i

	for ((i = 0; i < 10; i++)); do
		commands+=('count syscalls:*')
	done
	echo "$(nproc) $(footprint "${commands[@]}")"
}

# plain_bytes COLUMN: by one account, what each event grows by with each further CPU.
plain_bytes()
{
	local wide

	read -ra wide <"$FIGURES/wide" && ((${#wide[@]} == 4 && ${#narrow[@]} == 4)) &&
		calculate "(${wide[$1]} - ${narrow[$1]}) / ${wide[3]} / (${wide[0]} - ${narrow[0]})"
}

bench_memory_plain()
{
	local narrow

	read -ra narrow < <(plain_count_footprint)
	row "memory for a plain count" "bytes per event and CPU"
	ours plain_bytes 2
	reference "as used_bytes has it" plain_bytes 1
	((${#narrow[@]} < 4)) ||
		reference "a whole event on ${narrow[0]} CPUs" calculate "${narrow[2]} / ${narrow[3]}"
	below 64
}

# kib_per_cpu OPTIONS: by the larger account, over enough events to drown the kernel's own changes.
kib_per_cpu()
{
	local commands=() own kernel events i

	for ((i = 0; i < 32; i++)); do
		commands+=("count ctbench:ctbench_hit $1")
	done
	read -r own kernel events < <(footprint "${commands[@]}") &&
		calculate "$((own > kernel ? own : kernel)) / $events / $(nproc) / 1024"
}

# memory_row OPTIONS LIMIT
memory_row()
{
	row "memory for $1" "KiB per CPU"
	ours kib_per_cpu "$1"
	below "$2"
}

bench_memory_keyed()
{
	memory_row by=pid 256
	memory_row by=comm,key 256
	memory_row by=stack 1024
	memory_row 'by=comm hist=key' 1024
}
