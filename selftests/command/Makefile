# SPDX-License-Identifier: GPL-2.0

TEST_GEN_PROGS := names
TEST_GEN_PROGS_EXTENDED := workload
TEST_GEN_FILES := kernel.btf
TEST_PROGS := usage.sh rewrite.sh stat.sh control.sh run.sh naming.sh questions.sh failures.sh
TEST_PROGS += pages.sh manual.sh recorded.py
TEST_PROGS += folder.sh autoload.sh logs.sh kernel_values.py
TEST_PROGS_EXTENDED := unstable_tsc.sh lockdown.sh
TESTS_host := names usage.sh rewrite.sh pages.sh recorded.py
TESTS_lockdown := unstable_tsc.sh lockdown.sh
KERNELS := 6.12 newest
ONLY_ON_newest := kernel_values.py

include ../common.mk

TOOLS := $(TOP)/tools
SANITIZED := $(TOP)/build/tools/asan/cputrace.a

$(OUTPUT)/names: names.c $(SANITIZED)
	$(CC) $(CFLAGS) -I$(TOOLS)/cputrace -I$(TOP)/module \
		-fsanitize=address,undefined -fno-sanitize-recover=all $^ \
		$(shell $(MAKE) -s --no-print-directory -C $(TOOLS) print-libs) -o $@

$(OUTPUT)/workload: CFLAGS += -pthread -O0

$(OUTPUT)/kernel.btf: kernel.c
	$(CC) -g $< -o $@
	pahole --btf_encode $@

$(SANITIZED): FORCE
	$(MAKE) -C $(TOOLS) all asan

.PHONY: FORCE
