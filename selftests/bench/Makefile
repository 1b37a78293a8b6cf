# SPDX-License-Identifier: GPL-2.0
#
# The benchmark's programs, in build/bench. Each file of rows/ has a target
# of the same name, which builds what it needs.

TOP := $(abspath $(CURDIR)/../..)
O := $(TOP)/build/bench
CFLAGS := -O2 -g -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE
ROW_FILES := $(basename $(notdir $(wildcard rows/*.sh)))

.PHONY: all clean $(ROW_FILES)

all: $(ROW_FILES)
$(ROW_FILES): $(O)/load
count keys scopes questions: $(O)/with-bpf $(O)/rivals.bpf.o
command: $(O)/warm-cost
	$(MAKE) -C $(TOP)/tools command
log_command: $(O)/open-loop command
values: command
growth: $(O)/crowd
sets: command
	$(TOP)/selftests/vm/fetch bpftrace

stacks: $(O)/deep command
	$(TOP)/selftests/vm/fetch servers

$(O)/deep: CFLAGS += -fomit-frame-pointer -fno-optimize-sibling-calls
$(O)/load: LDLIBS := -lm
$(O)/with-bpf: LDLIBS := -lbpf

$(O)/%: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $< $(LDLIBS) -o $@

$(O)/%.bpf.o: %.bpf.c
	@mkdir -p $(@D)
	clang -target bpf -mcpu=v3 -O2 -g -Wall -I/usr/include/$(shell $(CC) -dumpmachine) -c $< -o $@

include library.mk

clean:
	$(RM) -r $(O)
