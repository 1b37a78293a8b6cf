#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short, seeded run of the parsers' fuzzer. Arguments go to libFuzzer.

cd "$(dirname "$0")" || exit
# shellcheck source=/dev/null
. "${XDG_CACHE_HOME:-$HOME/.cache}/cputrace/source/tools/testing/selftests/kselftest/ktap_helpers.sh"

corpus=$(mktemp -d) || exit
trap 'rm -rf "$corpus"' EXIT
split --lines=1 seeds "$corpus/seed-"

ktap_print_header
ktap_set_plan 1
if log=$(./fuzz -seed=1 -runs=300000 -max_len=5000 -timeout=60 "$@" "$corpus" 2>&1); then
	verdict=ktap_test_pass shown=2
else
	verdict=ktap_test_fail shown=60
fi
tail -n "$shown" <<<"$log" | sed 's/^/# /'
"$verdict" "the parsers keep their promises on mutated commands"
ktap_finished
