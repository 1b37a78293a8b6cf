# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the library's scripts share, beside the harness.

# shellcheck disable=SC2034 # for the harness
COMMAND_BUILD=${PWD%/selftests/*}/build/tools
# shellcheck source=../lib/harness.sh
. ../lib/harness.sh

subject=$here/subject
# For files that several tests of a script use.
shared=$(mktemp -d)
trap 'rm -rf "$shared"' EXIT

# refused STATUS WORDS COMMAND...
refused()
{
	local status=0

	"${@:3}" 2>said || status=$?
	cat said
	equal "$status" "$1" && grep -qF -- "$2" said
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
