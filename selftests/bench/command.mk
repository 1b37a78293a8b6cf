# SPDX-License-Identifier: GPL-2.0

PROGRAMS += $(O)/warm-cost command

command:
	$(MAKE) -C $(TOP)/tools command

.PHONY: command
