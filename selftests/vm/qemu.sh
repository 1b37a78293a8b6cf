# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Starting QEMU when its turn comes, and judging how the guest ended.
#
# The caller builds QEMU's command line in the array "qemu", with the console
# going to $scratch/console, and sets these:
#   scratch   an empty folder
#   limit     the seconds that the guest may take
#   name      what messages call the guest
#   log       where to keep the console, or nothing
#   leaks     "yes" if the guest ends with a leak scan

: "${cache:?source common.sh first}" "${vm:?}" "${scratch=}" "${limit=}" "${name=}" "${log=}"
: "${leaks=}"

qemu_status=0

# Taint flags that follow a bad page, an oops, a warning and a soft lockup.
readonly bad_taint=$((1 << 5 | 1 << 7 | 1 << 9 | 1 << 14))
readonly complaints='WARNING:|BUG:|kernel BUG|Oops|Kernel panic|UBSAN:|general protection fault'\
'|INFO: .*(blocked for|stall|trying to register)|unreferenced object|Internal error'

# A /dev/kvm without the processor's support is a software one, on which these kernels hang.
have_kvm()
{
	[[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# Print the kernel arguments that tell an emulated x86 CPU the rate of its time stamp counter,
# which is the host's. A guest that measures it while the host is busy can be several times off.
# A late CPU would measure it against jiffies, and wait minutes for them if the others are idle.
tsc_arguments()
{
	local khz hz=250

	once tsc "$(checksum "$vm/tsc-khz.c")" cc -O2 -o tsc-khz "$vm/tsc-khz.c"
	khz=$("$cache/tsc/tsc-khz")
	echo "tsc_early_khz=$khz lpj=$((khz * 1000 / hz))"
}

# choose_qemu ARCH: the cached QEMU, with its own libraries and firmware (see packages.qemu).
choose_qemu()
{
	local usr=$cache/roots/qemu/usr

	qemu=("$usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" --library-path "$usr/lib/x86_64-linux-gnu"
		"$usr/bin/qemu-system-$1" -L "$usr/share/qemu" -L "$usr/share/seabios")
}

# The guest prints on the port "output", and ends with "STATUS TAINT [LEAKED]" on "verdict".
add_ports()
{
	qemu+=(-device "virtio-serial-pci,max_ports=3"
		-chardev "file,id=output,path=/dev/stdout,append=on"
		-device "virtserialport,chardev=output,name=output"
		-chardev "file,id=verdict,path=$scratch/verdict"
		-device "virtserialport,chardev=verdict,name=verdict")
}

# Lock descriptor 9, which only one guest has at a time.
await_turn()
{
	exec 9>"$cache/guest.lock"
	if ! flock -n 9; then
		say "waiting for another guest to finish"
		flock 9
	fi
}

boot()
{
	local guest

	await_turn
	# The cat keeps QEMU from opening our own output a second time.
	timeout --foreground -k 5 "$limit" "${qemu[@]}" </dev/null 2>"$scratch/qemu" \
		> >(exec cat 9>&-) &
	guest=$!
	trap 'kill "$guest"; exit 130' INT TERM HUP
	wait "$guest" || qemu_status=$?
	exec 9>&-
	wait
}

# fail STATUS REASON
fail()
{
	sed 's/\r$//' "$scratch/console" | head -n 300 >&2
	say "$name: $2"
	exit "$1"
}

judge()
{
	local status taint leaked

	touch "$scratch/console"
	[[ -z $log ]] || cp "$scratch/console" "$log"
	if grep -qaE "$complaints" "$scratch/console"; then
		fail 125 "the kernel complained"
	elif ((qemu_status == 124 || qemu_status == 137)); then
		fail 124 "the guest was still running after $limit s"
	elif ((qemu_status)); then
		fail 125 "QEMU failed: $(<"$scratch/qemu")"
	elif ! read -r status taint leaked <"$scratch/verdict"; then
		fail 125 "the guest ended without a verdict"
	elif ((taint & bad_taint)); then
		fail 125 "the kernel has marked itself as damaged (taint $taint)"
	elif [[ $leaks && ! $leaked ]]; then
		fail 125 "the leak scan gave no verdict"
	elif ((leaked)); then
		fail 125 "the kernel leaked $leaked objects"
	fi
	[[ -z $leaks ]] || say "$name: the leak scan found nothing"
	exit "$status"
}
