# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Finding the tests that belong in each guest, and keeping their logs.
#
# The caller sets "results", the folder for the logs, and calls begin_suite.

: "${vm:?source common.sh first}" "${top:?}" "${results=}"

# Print "BOOT OPTION..." for each kind of guest that kernel $1 has and BOOTS allows.
boots_of()
{
	local boot kernels options

	grep '^[a-z]' "$vm/boots" | while read -r boot kernels options; do
		[[ $kernels == '*' || $kernels == "$1" ]] || continue
		[[ $boot != sweep || " ${BOOTS-} ${MORE_BOOTS-} " == *' sweep '* ]] || continue
		[[ " ${BOOTS:-$boot} " != *" $boot "* ]] || echo "$boot $options"
	done
}

# tests_for KERNEL BOOT
tests_for()
{
	local target test

	for target in $targets; do
		for test in $(make -s -C "$top/selftests/$target" list_tests KERNEL="$1" BOOT="$2"); do
			echo "$target/$test"
		done
	done
}

# record NAME COMMAND...: log a step, and make sure that its failure is counted.
record()
{
	local log=$results/$1.tap start=$SECONDS status=0

	echo "== $1"
	"${@:2}" </dev/null 2>&1 | tee "$log" || status=$?
	if ((status > 1)) || { ((status)) && ! grep -qa '^not ok' "$log"; }; then
		echo "not ok 0 $1 # ended with status $status" | tee -a "$log"
	fi
	echo "== $1 took $((SECONDS - start)) s"
	return "$status"
}

# Start with no logs, and build the collections, which "targets" then names.
begin_suite()
{
	export MAKEFLAGS=--no-print-directory
	rm -rf "$results"
	mkdir -p "$results"
	"$vm/fetch" source
	targets=$(make -s -C "$top/selftests" list_targets)
	record build make -s -k -j"${JOBS:-$(nproc)}" -C "$top/selftests" || :
}

# run_guest KERNEL BOOT ARGUMENT...: the arguments are for "run".
run_guest()
{
	record "$1-$2" "$vm/run" --kernel "$1" --timeout "${GUEST_TIMEOUT:-1200}" \
		--log "$results/$1-$2.console" "${@:3}" || :
}

print_totals()
{
	awk -f "$vm/totals.awk" -v skips="$vm/skips" "$results"/*.tap
}
