# SPDX-License-Identifier: GPL-2.0
#
# cputrace report, cputrace profile and the naming of addresses.
#
#   make fuzz-long [FUZZ_SECONDS=3600]   a long run of each fuzzer
#   make bench [BENCH_OPTIONS=...]       what `make bench-report` runs

TESTS_host := reading.py layouts.py overhead.py questions.py logs.py symbols.py fuzz.sh prune \
	copies.py stripped.py unwind_fuzz.py unwind_oracle
TEST_GEN_PROGS := prune unwind_oracle
TEST_PROGS := $(filter-out $(TEST_GEN_PROGS),$(TESTS_host)) recordings.py live.py agreement.py \
	whole_stacks.py
TEST_GEN_FILES := fuzz generate workload libspinner.so callers libcallers.so unwind_fuzz \
	plugin_one.so plugin_two.so
TEST_FILES := common.py expressions.py peer.py perfdata.py seeds.py
EXTRA_CLEAN := libspinner.debug
KERNELS := 6.12 arm64

# Of all this, only the walks of stacks differ on another machine.
ifneq ($(CROSS_COMPILE)$(filter arm64,$(KERNEL)),)
TEST_GEN_PROGS :=
TEST_PROGS := whole_stacks.py
TEST_GEN_FILES := callers libcallers.so plugin_one.so plugin_two.so
endif

include ../common.mk

SOURCE := $(TOP)/tools/cputrace
TOOLS := $(MAKE) -s --no-print-directory -C $(TOP)/tools
# Under -j, the flags that make passes down would add lines of its own to the answer.
QUERY := MAKEFLAGS= make -s --no-print-directory -C $(TOP)/tools
ARCHIVE := $(TOP)/build/tools/cputrace.a
FUZZ_SECONDS ?= 3600
FUZZED := $(wildcard $(addprefix $(SOURCE)/,base/* perfdata/* symbol/* unwind/*) \
	$(addprefix $(TOP)/module/lang/,lex.c unwind_table.* walk*.h))
FUZZED_OBJECTS := $(patsubst $(TOP)/%.c,$(TOP)/build/fuzzed/%.o,$(filter %.c,$(FUZZED)))
FUZZ_CC := clang -O1 -g -Wall -D_GNU_SOURCE -I$(SOURCE) -I$(TOP)/module \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

all: $(if $(CROSS_COMPILE),,sanitized)

sanitized: $(ARCHIVE)
	+$(TOOLS) asan

$(ARCHIVE): FORCE
	+$(TOOLS) command

$(OUTPUT)/generate: generate.c $(ARCHIVE)
	$(CC) $(CFLAGS) -U_GNU_SOURCE $$($(QUERY) print-cflags) $^ $$($(QUERY) print-libs) -o $@

$(OUTPUT)/unwind_oracle: unwind_oracle.c $(ARCHIVE)
	$(CC) $(CFLAGS) -U_GNU_SOURCE $$($(QUERY) print-cflags) $^ -ldw -lelf -liberty -o $@

$(OUTPUT)/prune: prune.c sanitized
	$(CC) $(CFLAGS) -U_GNU_SOURCE $$($(QUERY) print-cflags) -fsanitize=address,undefined $< \
		$(TOP)/build/tools/asan/cputrace.a $$($(QUERY) print-libs) -o $@

# Without optimisation every function has a frame, and they stay in their order.
$(OUTPUT)/workload: workload.c $(OUTPUT)/libspinner.so
	$(CC) $(CFLAGS) -O0 -fPIE -pie $< -L$(OUTPUT) -lspinner -Wl,-rpath,$(OUTPUT) -o $@

$(OUTPUT)/libspinner.so: spinner.cpp
	$(CXX) -O0 -Wall -fPIC -shared -fvisibility=hidden $< -o $@
	objcopy --only-keep-debug $@ $(@:.so=.debug)
	objcopy --strip-all --add-gnu-debuglink=$(@:.so=.debug) $@

NO_FRAMES := -D_GNU_SOURCE= -fomit-frame-pointer -fno-optimize-sibling-calls

$(OUTPUT)/callers: callers.c
	$(CC) $(CFLAGS) $(NO_FRAMES) $< -o $@

$(OUTPUT)/libcallers.so: callers_library.c
	$(CC) $(CFLAGS) $(NO_FRAMES) -fPIC -shared -Wl,-z,lazy $< -o $@

$(OUTPUT)/plugin_%.so: plugin.c
	$(CC) $(CFLAGS) -O0 -DNAME=in_$* -fPIC -shared $< -o $@

$(TOP)/build/fuzzed/%.o: $(TOP)/%.c $(filter %.h,$(FUZZED))
	@mkdir -p $(@D)
	@$(FUZZ_CC) -c $< -o $@

$(OUTPUT)/fuzz $(OUTPUT)/unwind_fuzz: $(OUTPUT)/%: %.c $(FUZZED_OBJECTS)
	@echo '  CC $*'
	@$(FUZZ_CC) $^ -ldw -lelf -lzstd -lz -llzma -liberty -o $@

fuzz-long: $(OUTPUT)/fuzz $(OUTPUT)/unwind_fuzz
	./fuzz.sh -max_total_time=$(FUZZ_SECONDS) -runs=-1 -seed=0
	./unwind_fuzz.py -max_total_time=$(FUZZ_SECONDS) -runs=-1 -seed=0

bench: $(OUTPUT)/generate
	./bench.py $(BENCH_OPTIONS)

.PHONY: sanitized fuzz-long bench FORCE
