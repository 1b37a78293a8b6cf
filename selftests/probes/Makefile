# SPDX-License-Identifier: GPL-2.0
# Probes on functions harm neither the kernel nor programs, and mean all the code of a name.

TEST_GEN_PROGS := kernel breakpoints operands sweep
KERNELS := 6.1 6.12 newest arm64
TESTS_sweep := sweep

# On arm64 the command is tested only where it reads registers.
ifeq ($(CROSS_COMPILE)$(filter arm64,$(KERNEL)),)
TEST_PROGS := returns.py $(if $(filter 6.1,$(KERNEL)),,programs.sh files.sh) every_function.sh
TEST_GEN_FILES := calls calls-static throws goroutines own/libwork.so other/libwork.so user
TEST_PROGS += static_notes.py $(if $(filter 6.1,$(KERNEL)),,static_probes.sh)
TEST_GEN_FILES += static static-fixed
TEST_PROGS += conventions.py $(if $(filter 6.1,$(KERNEL)),,named_arguments.sh)
TEST_GEN_FILES += arguments-plain arguments-stripped arguments-clang
EXTRA_CLEAN += arguments-stripped.debug
TESTS_host := returns.py static_notes.py conventions.py
TESTS_sweep += every_function.sh
else
TEST_PROGS := static_probes.sh named_arguments.sh
TEST_GEN_FILES := static static-fixed throws arguments-plain arguments-stripped
endif

LOCAL_HDRS += subjects/assembly.h subjects/sites.h

include ../lib/lib.mk

SUBJECT = $(call msg,CC,,$@) $(if $(filter %.cc,$<),$(CXX),$(CC)) -Wall -pthread $< -o $@

$(OUTPUT)/calls: subjects/calls.c
	$(SUBJECT) -O3 -g

$(OUTPUT)/calls-static: subjects/calls.c
	$(SUBJECT) -O3 -static

$(OUTPUT)/static: subjects/static.c
	$(SUBJECT) -O2

$(OUTPUT)/static-fixed: subjects/static.c
	$(SUBJECT) -O2 -fno-pie -no-pie

$(OUTPUT)/arguments-plain: subjects/arguments.cc
	$(SUBJECT) -O0 -gdwarf-4

$(OUTPUT)/arguments-stripped: subjects/arguments.cc
	$(SUBJECT) -O2 -g
	$(CROSS_COMPILE)objcopy --only-keep-debug --compress-debug-sections $@ $@.debug
	$(CROSS_COMPILE)objcopy --strip-all --add-gnu-debuglink=$@.debug $@

$(OUTPUT)/arguments-clang: CXX := clang++
$(OUTPUT)/arguments-clang: subjects/arguments.cc
	$(SUBJECT) -O2 -g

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
