#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short, seeded run of the reader's fuzzer. Arguments go to libFuzzer.

cd "$(dirname "$0")" || exit
# shellcheck source=/dev/null
. "${XDG_CACHE_HOME:-$HOME/.cache}/cputrace/source/tools/testing/selftests/kselftest/ktap_helpers.sh"

work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT

ktap_print_header
ktap_set_plan 1
mkdir "$work/corpus"
if ./seeds.py "$work/corpus" &&
	./fuzz -seed=1 -runs=20000 -max_len=32768 -malloc_limit_mb=8 -timeout=60 -close_fd_mask=2 \
		"$@" "$work/corpus" >"$work/log" 2>&1; then
	tail -n 2 "$work/log" | sed 's/^/# /'
	ktap_test_pass "the reader survives mutated recordings"
else
	tail -n 60 "$work/log" | sed 's/^/# /'
	ktap_test_fail "the reader survives mutated recordings"
fi
ktap_finished
