# SPDX-License-Identifier: GPL-2.0
#
# cputrace report, cputrace profile and the naming of addresses.
#
#   make fuzz-long [FUZZ_SECONDS=3600]   a long run of the fuzzer
#   make bench                           what `make bench-report` runs

TEST_GEN_FILES := fuzz
TEST_PROGS := fuzz.sh
TESTS_host := fuzz.sh

include ../common.mk

SOURCE := $(TOP)/tools/cputrace
FUZZ_SECONDS ?= 3600
FUZZED := $(filter-out %/tracepoints.c,$(wildcard $(SOURCE)/perfdata/*.c $(SOURCE)/symbol/*.c)) \
	$(addprefix $(SOURCE)/,util.c model/index.c model/memory.c format/escape.c)

$(OUTPUT)/fuzz: fuzz.c $(FUZZED) $(wildcard $(SOURCE)/perfdata/*.h $(SOURCE)/symbol/*.h)
	clang -O1 -g -Wall -D_GNU_SOURCE -I$(SOURCE) -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all $(filter %.c,$^) -lelf -lzstd -lz -liberty -o $@

fuzz-long: $(OUTPUT)/fuzz
	./fuzz.sh -max_total_time=$(FUZZ_SECONDS) -runs=-1 -seed=0

.PHONY: fuzz-long
