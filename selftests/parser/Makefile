# SPDX-License-Identifier: GPL-2.0
#
# The module's two parsers, built in user space: grammar.c has known answers. The others are
# libFuzzer targets, one of them for the command's reader of snapshots. Each of those has
# NAME.seeds, one a line, and NAME.dict.
#
#   make fuzz-long [FUZZ_SECONDS=3600]   a long run of all three at once

FUZZERS := command filter snapshot
TESTS_host := grammar fuzz.sh
TEST_PROGS := fuzz.sh
TEST_GEN_PROGS := grammar
TEST_GEN_FILES := $(FUZZERS)
TEST_FILES := $(FUZZERS:=.seeds) $(FUZZERS:=.dict)

include ../common.mk

FUZZ_SECONDS ?= 3600
SANITIZERS := address,undefined -fno-sanitize-recover=all
FUZZ_CC := clang -O1 -g -Wall -D_GNU_SOURCE -I$(TOP)/module -fsanitize=fuzzer,$(SANITIZERS)
LANGUAGE := $(wildcard $(TOP)/module/lang/*.c)
HEADERS := $(wildcard *.h $(TOP)/module/lang/*.h)
SOURCE := $(TOP)/tools/cputrace
SNAPSHOTS := $(filter-out %/records.c,$(wildcard $(addprefix $(SOURCE)/,base/* model/* format/* \
	diff/* cmd/options.* cmd/diff.c)))

$(OUTPUT)/grammar: grammar.c $(LANGUAGE) $(HEADERS)
	$(CC) $(CFLAGS) -I$(TOP)/module -fsanitize=$(SANITIZERS) $(filter %.c,$^) -o $@

$(OUTPUT)/command $(OUTPUT)/filter: $(OUTPUT)/%: %.c $(LANGUAGE) $(HEADERS)
	$(FUZZ_CC) $(filter %.c,$^) -o $@

$(OUTPUT)/snapshot: snapshot.c mutate_json.c $(SNAPSHOTS) $(TOP)/module/lang/lex.c $(HEADERS)
	@echo '  CC snapshot'
	@$(MAKE) -s -C $(TOP)/tools $(TOP)/build/tools/usage.inc
	@$(FUZZ_CC) -I$(SOURCE) -I$(TOP)/build/tools $(filter %.c,$^) -ljson-c -lz -lm -o $@

fuzz-long: all
	./fuzz.sh $(FUZZ_SECONDS)

.PHONY: fuzz-long
