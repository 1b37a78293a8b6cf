# SPDX-License-Identifier: GPL-2.0
# What worked with an earlier release still works. Each release has a folder of
# files that it accepted or wrote, which are never changed.

TEST_PROGS := commands.py stored.py
TESTS_host := stored.py
TEST_GEN_PROGS_EXTENDED := load

include ../lib/lib.mk
