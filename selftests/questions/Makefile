# SPDX-License-Identifier: GPL-2.0
#
# The ready-made questions. Their answers take minutes, so those are tested only
# if BOOTS or MORE_BOOTS names the guest "toolbox", as "make test-all" does.

TEST_GEN_PROGS_EXTENDED := load
TEST_PROGS := files.py attach.py
TEST_PROGS_EXTENDED := answers.py
TEST_FILES := asking.py devices.py fetch-raid
TESTS_host := files.py
TESTS_toolbox := $(if $(filter toolbox,$(BOOTS) $(MORE_BOOTS)),attach.py answers.py)
ONLY_ON_6.1 := $(or $(TESTS_toolbox),nothing)
ONLY_ON_newest := $(ONLY_ON_6.1)
KERNELS := 6.1 6.12 newest

include ../common.mk

$(OUTPUT)/load: CFLAGS += -pthread -O0
$(OUTPUT)/load: LDLIBS += -lssl

all: tools $(if $(TESTS_toolbox),Collect.class raid)

raid:
	./fetch-raid $(KERNELS)

Collect.class: Collect.java
	javac --release 17 $<

tools:
	$(MAKE) -s --no-print-directory -C $(TOP)/tools command asan
	$(MAKE) -s --no-print-directory -C ../formats $(SELFTESTS)/formats/fake_module.so

.PHONY: tools raid
