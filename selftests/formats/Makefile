# SPDX-License-Identifier: GPL-2.0
#
# The snapshot model, the output formats, dump, diff, export and top, and stat's
# counters. All run under ASan and UBSan, and only live.py needs the module.

TEST_GEN_PROGS := model
TEST_GEN_FILES := fake_module.so fake_pmu.so
TEST_PROGS := snapshots.py readers.py metrics.py flamegraph.py compare.py top.py counters.py
TEST_PROGS += notices.py logs.py sets.py live.py
TEST_FILES := browser.py fake.py monitoring.py terminal.py
TESTS_host := model $(filter-out live.py,$(TEST_PROGS))

include ../common.mk

TOOLS := $(MAKE) -s --no-print-directory -C $(TOP)/tools
ARCHIVE := $(TOP)/build/tools/asan/cputrace.a

all: $(TOP)/build/prometheus

$(TOP)/build/prometheus:
	./unpack-prometheus $@

$(ARCHIVE): FORCE
	$(TOOLS) command asan

$(OUTPUT)/model: model.c $(ARCHIVE)
	$(CC) $(CFLAGS) -U_GNU_SOURCE $$($(TOOLS) print-cflags) -fsanitize=address,undefined \
		$^ $$($(TOOLS) print-libs) -o $@

$(OUTPUT)/fake_%.so: fake_%.c
	$(CC) $(CFLAGS) -fPIC -shared $< -o $@

.PHONY: FORCE
