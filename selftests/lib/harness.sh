# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The harness of every test in shell. A script defines functions test_NAME and ends with
# run_tests. Each runs in a subshell and an empty directory, and fails with its first
# failing command.
#
# "cputrace" is the build with ASan and UBSan, whose findings fail the test
# whatever status was expected, unless COMMAND_BUILD names the folder of another.
# $shipped is the ordinary build.

# shellcheck source=/dev/null
. "$KSELFTEST/kselftest/ktap_helpers.sh"

here=$PWD
top=${here%/selftests/*}
# shellcheck disable=SC2034 # for the tests
shipped=$top/build/tools/cputrace
PATH=${COMMAND_BUILD:-$top/build/tools/asan}:$here:$PATH
export LC_ALL=C

# The runner's line buffering is a preloaded library, which every program would load too.
unset LD_PRELOAD

die()
{
	echo "$*" >&2
	return 1
}

# equal ACTUAL EXPECTED
equal()
{
	[[ $1 == "$2" ]] || die "got '$1', expected '$2'"
}

# has FILE REGEX
has()
{
	grep -Eqa -- "$2" "$1" || die "no '$2' in $1: $(<"$1")"
}

lacks()
{
	! grep -Eqa -- "$2" "$1" || die "'$2' is in $1: $(<"$1")"
}

# exits STATUS COMMAND...: its output is left in the files out and err.
exits()
{
	local status=0

	"${@:2}" >out 2>err || status=$?
	((status == $1)) || die "'${*:2}' gave $status, expected $1: $(<err)"
}

# await COMMAND...: until it succeeds.
await()
{
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || die "gave up waiting for: $*" || return
		sleep 0.05
	done
}

need_guest()
{
	if [[ -z ${CPUTRACE_THROWAWAY-} ]]; then
		ktap_print_header
		ktap_skip_all "this changes the kernel's state, so it runs only in a guest"
		exit "$KSFT_SKIP"
	fi
}

load_module()
{
	[[ -d /sys/module/cputrace ]] || insmod "$CPUTRACE_MODULES/cputrace.ko"
}

run_test()
(
	set -eE -o pipefail
	shopt -s inherit_errexit
	trap 'echo "failed at line $LINENO, from ${BASH_LINENO[*]}" >&2' ERR
	# shellcheck disable=SC2046 # the ids are words
	trap 'kill -KILL $(jobs -p) 2>/dev/null || :' EXIT
	cd "$2"
	export ASAN_OPTIONS=log_path=$2/finding UBSAN_OPTIONS=log_path=$2/finding:print_stacktrace=1
	"$1"
)

# ONLY is a glob that chooses tests.
run_tests()
{
	local name names=() scratch status

	for name in $(compgen -A function test_); do
		# shellcheck disable=SC2053 # it is a glob
		[[ ${name#test_} == ${ONLY:-*} ]] && names+=("$name")
	done
	ktap_print_header
	ktap_set_plan ${#names[@]}
	scratch=$(mktemp -d)
	chmod 755 "$scratch"
	for name in "${names[@]}"; do
		mkdir -m 777 "$scratch/$name"
		# In a condition, the test would lose "set -e".
		run_test "$name" "$scratch/$name" >"$scratch/log" 2>&1 </dev/null
		status=$?
		if compgen -G "$scratch/$name/finding*" >/dev/null; then
			cat "$scratch/$name"/finding* >>"$scratch/log"
			status=1
		fi
		if ((status)); then
			sed 's/^/# /' "$scratch/log"
			ktap_test_fail "${name#test_}"
		else
			ktap_test_pass "${name#test_}"
		fi
	done
	rm -rf "$scratch"
	[[ -z ${CPUTRACE_THROWAWAY-} || ! -d /sys/module/cputrace ]] || await rmmod cputrace
	ktap_finished
}
