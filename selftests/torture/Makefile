# SPDX-License-Identifier: GPL-2.0
# Everything at once, for a debug kernel. TORTURE_SECONDS and TORTURE_SEED steer it,
# and TORTURE_VERBOSE shows the commands that are refused.

TEST_GEN_PROGS := torture allocations
KERNELS := debug

include ../lib/lib.mk

$(OUTPUT)/torture: commands.c workers.c torture.h
