# SPDX-License-Identifier: GPL-2.0
# In place of ../common.mk, for a collection whose programs use these helpers.

# Tests look for their own frames in user stacks.
CFLAGS += -D_GNU_SOURCE= -I../lib -fno-omit-frame-pointer -fno-optimize-sibling-calls
# Linked in, because loading libraries is slow in a guest.
LDFLAGS += -static
LDLIBS += -ljansson

HELPERS := $(patsubst ../lib/%.c,helper-%.o,$(wildcard ../lib/*.c))
LOCAL_HDRS += $(wildcard ../lib/*.h) ../load/request.h
EXTRA_CLEAN += $(HELPERS)

include ../common.mk

helper-%.o: ../lib/%.c $(LOCAL_HDRS)
	$(CC) $(CFLAGS) -c -o $@ $<

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): $(HELPERS)
