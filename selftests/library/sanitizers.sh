#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The programs of this collection again, under TSan and under ASan with UBSan.

# shellcheck source=/dev/null
. "$KSELFTEST/kselftest/ktap_helpers.sh"

# The harness leaves by _exit(), so a report has to end the test itself.
export TSAN_OPTIONS=halt_on_error=1
programs=(*-[at]san)

ktap_print_header
ktap_set_plan "${#programs[@]}"
for program in "${programs[@]}"; do
	# Older sanitizers do not fit into the address space as newer kernels randomise it.
	if output=$(setarch -R "./$program" 2>&1); then
		ktap_test_pass "$program"
	else
		echo "# ${output//$'\n'/$'\n# '}"
		ktap_test_fail "$program"
	fi
done
ktap_finished
