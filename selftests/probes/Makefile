# SPDX-License-Identifier: GPL-2.0
# Probes on functions harm neither the kernel nor programs, and mean all the code of a name.

TEST_GEN_PROGS := kernel breakpoints sweep
KERNELS := 6.1 6.12 newest arm64
TESTS_sweep := sweep

# The command and its subjects are built for this machine alone.
ifeq ($(CROSS_COMPILE)$(filter arm64,$(KERNEL)),)
TEST_PROGS := returns.py $(if $(filter 6.1,$(KERNEL)),,programs.sh files.sh) every_function.sh
TEST_GEN_FILES := calls calls-static throws goroutines own/libwork.so other/libwork.so user
TESTS_host := returns.py
TESTS_sweep += every_function.sh
endif

LOCAL_HDRS += subjects/assembly.h

include ../lib/lib.mk

SUBJECT = $(call msg,CC,,$@) $(if $(filter %.cc,$<),$(CXX),$(CC)) -Wall -pthread $< -o $@

$(OUTPUT)/calls: subjects/calls.c
	$(SUBJECT) -O3 -g

$(OUTPUT)/calls-static: subjects/calls.c
	$(SUBJECT) -O3 -static

$(OUTPUT)/throws: subjects/throws.cc
	$(SUBJECT) -O2

$(OUTPUT)/goroutines: subjects/goroutines.go
	CGO_ENABLED=0 GOCACHE=$(TOP)/build/go-cache go build -o $@ $<

# The two builds have their function at different offsets.
$(OUTPUT)/%/libwork.so: subjects/work.c
	@mkdir -p $(@D)
	$(SUBJECT) -O1 -shared -fPIC -DPADDING=$(if $(filter own,$*),0,301)

$(OUTPUT)/user: subjects/user.c $(OUTPUT)/own/libwork.so
	$(SUBJECT) -O1 -L$(OUTPUT)/own -lwork -Wl,-rpath,'$$ORIGIN/own'
