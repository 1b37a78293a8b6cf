# SPDX-License-Identifier: GPL-2.0
# Everything at once, for a debug kernel. TORTURE_SECONDS and TORTURE_SEED steer it,
# and TORTURE_VERBOSE shows the commands that are refused.

TEST_GEN_PROGS := torture allocations delicate mappings
KERNELS := debug
OWN_TABLE := mappings

include ../lib/lib.mk
include ../lib/own_table.mk

$(OUTPUT)/torture: clients.c commands.c loads.c sweep.c progress.c workers.c torture.h leaks.h
$(OUTPUT)/allocations: injection.c injection.h leaks.h
