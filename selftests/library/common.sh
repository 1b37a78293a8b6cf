# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the scripts share. Each defines test_* functions, and calls run_tests.

# shellcheck source=/dev/null
. "$KSELFTEST/kselftest/ktap_helpers.sh"

here=$PWD
subject=$here/subject
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Each test runs in a shell and a folder of its own, and fails at its first failing command.
run_tests()
{
	local tests test

	mapfile -t tests < <(compgen -A function test_)
	ktap_print_header
	ktap_set_plan "${#tests[@]}"
	for test in "${tests[@]}"; do
		mkdir "$scratch/$test"
		(
			set -eE -o pipefail
			trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR
			cd "$scratch/$test"
			"$test"
		) >"$scratch/log" 2>&1
		# shellcheck disable=SC2181 # under "if", set -e would be off
		if (($?)); then
			sed 's/^/# /' "$scratch/log"
			ktap_test_fail "${test#test_}"
		else
			ktap_test_pass "${test#test_}"
		fi
	done
	ktap_finished
}

need_guest()
{
	[[ ${CPUTRACE_THROWAWAY-} ]] && return
	echo "This changes the kernel's state, so it runs only under selftests/vm/run." >&2
	exit 1
}

# same ACTUAL EXPECTED
same()
{
	[[ $1 == "$2" ]] || { echo "got '$1', not '$2'" && return 1; }
}

# refused STATUS WORDS COMMAND...
refused()
{
	local status=0

	"${@:3}" 2>said || status=$?
	cat said
	same "$status" "$1" && grep -qF -- "$2" said
}

# The scopes of the JSON on standard input, as NAME=COUNT,...
counts()
{
	jq -r '[.events[] | "\(.name)=\(.count)"] | sort | join(",")'
}

# launch [WRAPPER...]: start the subject. It ends with the test, when its input does.
launch()
{
	coproc SUBJECT { exec "$@" "$subject"; }
	order getppid 0
}

# Have the subject do one thing, and set pid to what it says.
order()
{
	echo "$*" >&"${SUBJECT[1]}"
	# shellcheck disable=SC2034
	read -r pid <&"${SUBJECT[0]}"
}
