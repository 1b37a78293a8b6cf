# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# kernel: arm64
# libcputrace with cycles, instructions and context switches. The helpers are in library.sh.

# allow_register_reads 0|1: also makes sure that all three counters are there to be read.
allow_register_reads()
{
	echo "$1" >/proc/sys/kernel/perf_user_access
	rm -f /tmp/library*.figures
	measure counters three_counters_open
}

three_counters_open()
{
	library_figure counters | grep -x 3
}

bench_library_pmu()
{
	row "library: the PMU" counters
	allow_register_reads 1 || return
	library_stopped_rows
	library_row "a scope with time alone" time-only
	no_target
	library_row "a scope with cycles, instructions and context switches" running
	library_baselines
	at_most 20 "locked group read"
	library_row "the same with a run-time name of 16 bytes" run-time-name
	no_target
	library_row "the same with CPU time" with-cpu-time
	no_target
	library_row "the same with page faults" with-page-faults
	no_target
	library_row "one sample of the three, at the low level" low-level-sample
	no_target

	allow_register_reads 0 || return
	library_row "a scope with the three, when perf_user_access is 0" running
	library_baselines
	no_target
}
