# SPDX-License-Identifier: GPL-2.0
# The module through its interface, one program for each topic.

TEST_GEN_PROGS := count writes refusals sessions parameters text concurrency missed \
	targets hotplug unloading syscalls probes values rows filters stacks profiler \
	scopes open_scopes softirqs task_states counters pmu examples tracefs key_hash generated \
	typed sets growth logs calls unwind
TEST_GEN_PROGS_EXTENDED := late_cpus lockdown

KERNELS := 6.1 6.12 6.1-rt 6.12-rt newest arm64 fp
ONLY_ON_fp := stacks
# That kernel refuses unwind tables.
ONLY_ON_6.1-rt := $(filter-out unwind,$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED))
TESTS_host := key_hash
TESTS_late := late_cpus lockdown
TESTS_pmu := pmu
OWN_TABLE := unwind

include ../lib/lib.mk
include ../lib/own_table.mk

$(OUTPUT)/key_hash: ../../module/lang/key_hash.h
$(OUTPUT)/unwind: unwind_code.h
