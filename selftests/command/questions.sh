#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each ready-made question, on a load whose answer is known.
# shellcheck disable=SC2016,SC2317

# shellcheck source=lib.sh
. ./lib.sh

# holds EVENT CONDITION: of that event in the file out.
holds()
{
	jq -e ".events[] | select(.name == \"$1\") | $2" out >/dev/null ||
		die "not $2: $(jq -c ".events[] | select(.name == \"$1\")" out)"
}

test_about_a_program()
{
	exits 0 cputrace run syscalls syscall-errors page-faults off-cpu runq-latency --format json \
		-- workload name known calls 70 closes 9 faults 500 naps 5
	holds syscalls 'any(.rows[]; .key.id == "getppid" and .count == 70)'
	holds syscall-errors 'any(.rows[]; .key == {comm: "known", id: "close", ret: "EBADF"} and .count == 9)'
	holds page-faults 'any(.rows[]; .key.comm == "known" and .count >= 500 and .count < 550)'
	holds off-cpu '[.rows[] | select(.key.stack | index("do_nanosleep"))] |
		(map(.count) | add) >= 5 and (map(.values.time_ns.sum) | add) >= 5e7'
	holds runq-latency 'any(.rows[]; .key.comm == "known" and .count >= 5)'
}

test_system_calls_agree_with_perf()
{
	local load=(workload calls 70 closes 9 child 5 thread 5 signals 2)

	perf stat -x, -o peer -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit \
		--filter 'ret < 0 && ret >= -4095' -- "${load[@]}"
	exits 0 cputrace run syscalls syscall-errors --format json -- "${load[@]}"
	holds syscalls ".count == $(awk -F, '/sys_enter/ { print $1 }' peer)"
	holds syscall-errors ".count == $(awk -F, '/sys_exit/ { print $1 }' peer)"
}

# used FROM TO COLUMN: the growth of one of the load's own counts between two of its labels.
used()
{
	awk -v from="$1" -v to="$2" -v n="$3" '$2 == from { a = $n } $2 == to { print $n - a }' err
}

# The load reads its counts on both sides of each change of its name. A rival preempts it.
test_faults_and_waits_agree_with_getrusage()
{
	local known='[.rows[] | select(.key.comm == "known").count] | add' question

	workload cpu 1 spin 100000 &
	exits 0 cputrace run page-faults off-cpu runq-latency --format json -- workload cpu 1 \
		usage a name known usage b faults 300 naps 10 spin 200 usage c name other usage d
	holds page-faults "$known | . >= $(used b c 3) and . <= $(used a d 3)"
	for question in off-cpu runq-latency; do
		holds $question "$known | . > 10 and . >= $(used b c 4) and . <= $(used a d 4)"
	done
}

# grew PATTERN FROM TO: the growth of these lines of /proc's counts, on both CPUs.
grew()
{
	awk "/$1/"' { sum += (FILENAME == ARGV[1] ? -1 : 1) * ($2 + $3) } END { print sum + 0 }' \
		"$2" "$3"
}

test_interrupts_agree_with_proc()
{
	local take='cat /proc/interrupts /proc/softirqs' vec

	$take >a
	exits 0 cputrace run irqs -a --format json -- \
		sh -c "$take >b; stat -f /usr /usr /usr >/dev/null; workload naps 5 connects 9; $take >c"
	$take >d
	# An interrupt that has come need not have been handled yet.
	holds hardirqs "[.rows[] | select(.key.name | test(\"virtio\")).count] | add |
		. >= 3 and . >= $(grew virtio b c) - 2 and . <= $(grew virtio a d)"
	for vec in TIMER NET_RX SCHED RCU; do
		holds softirqs "[.rows[] | select(.key.vec == \"$vec\").count] | add // 0 |
			. >= $(grew " $vec:" b c) - 2 and . <= $(grew " $vec:" a d)"
	done
	holds softirqs "any(.rows[]; .key.vec == \"NET_RX\" and .count == $(grew NET_RX a d))"
}

# disk_count DISK COLUMN
disk_count()
{
	awk -v n="$2" '{ print $n }' "/sys/block/$1/stat"
}

test_block_latency_times_flushes()
{
	local disk flushes

	modprobe loop
	truncate -s 1M image
	disk=$(losetup -f --show image)
	flushes=$(disk_count "${disk##*/}" 16)
	exits 0 cputrace run block-latency -a --format json -- \
		dd if=/dev/zero of="$disk" bs=4k count=20 oflag=direct,dsync status=none
	flushes=$(($(disk_count "${disk##*/}" 16) - flushes))
	losetup -d "$disk"
	((flushes >= 20))
	equal "$(rows out)" "${disk##*/}=$((20 + flushes))"
	holds block-latency '.lost == {} and .open == 0'
}

test_block_latency_times_overlapping_reads_of_one_sector()
{
	local reads

	modprobe null_blk nr_devices=1 irqmode=2 completion_nsec=100000000
	reads=$(disk_count nullb0 1)
	exits 0 cputrace run block-latency -a --format json -- sh -c 'for reader in 1 2 3 4; do
		dd if=/dev/nullb0 of=/dev/null iflag=direct bs=4k count=5 status=none & done; wait'
	reads=$(($(disk_count nullb0 1) - reads))
	rmmod null_blk
	equal "$(rows out) $reads" 'nullb0=20 20'
	holds block-latency '.lost == {} and .rows[0].values.time_ns.min >= 9e7'
}

test_about_the_machine()
{
	modprobe null_blk nr_devices=1 irqmode=2 completion_nsec=2000000
	exits 0 cputrace run block-latency irqs -a --format json \
		'count kprobe:null_queue_rq name=module by=$bd->rq->q->disk->disk_name' -- \
		sh -c 'dd if=/dev/nullb0 of=/dev/null iflag=direct bs=4k count=25; ls -R /usr/share/misc >/dev/null'
	rmmod null_blk
	holds block-latency 'any(.rows[]; .key.dev == "nullb0" and .count == 25 and .values.time_ns.min >= 1e6)'
	holds module '[.rows[] | [.key[], .count]] == [["nullb0", 25]]'
	holds hardirqs 'any(.rows[]; .key.name | test("virtio"))'
	holds softirqs 'any(.rows[]; .key.vec == "TIMER" or .key.vec == "RCU")'
}

test_execs()
{
	exits 0 cputrace run execs -- sh -c '/bin/true; /bin/false; /bin/echo >/dev/null'
	equal "$(grep -o '/bin/[a-z]*$' out | tail -n 3 | xargs)" '/bin/true /bin/false /bin/echo'
}

need_guest
load_module
run_tests
