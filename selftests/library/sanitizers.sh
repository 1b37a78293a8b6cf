#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The programs of this collection again, under TSan and under ASan with UBSan.

# shellcheck source=../lib/harness.sh
. ../lib/harness.sh

# The harness leaves by _exit(), so a report has to end the test itself.
export TSAN_OPTIONS=halt_on_error=1

# Older sanitizers do not fit into the address space as newer kernels randomise it.
for program in *-[at]san; do
	eval "test_$program() { cd \"\$here\" && setarch -R ./$program; }"
done

run_tests
