# SPDX-License-Identifier: GPL-2.0
#
# The kernel's lib.mk for a collection of this project. Set lib.mk's own
# variables (TEST_GEN_PROGS, TEST_PROGS, ...) and these, then include this file:
#
#   TESTS_host    tests that need no module, and so no guest
#   TESTS_<boot>  tests that need one of the special guests in vm/boots, in order
#   TESTS_plain   of those two kinds, the ones to run in an ordinary guest as well
#   KERNELS       the kernels whose guests run this collection (6.12)
#   ONLY_ON_<kernel>  the only tests that one of those kernels runs
#
# Every other test runs in an ordinary guest.

SELFTESTS := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
TOP := $(abspath $(SELFTESTS)/..)
KSELFTEST := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cputrace/source/tools/testing/selftests
KERNELS ?= 6.12
OUTPUT := $(CURDIR)

ifeq ($(wildcard $(KSELFTEST)/../../../recipe),)
$(shell $(SELFTESTS)/vm/fetch source >&2)
endif

CFLAGS += -O2 -g -Wall -Wextra -Wno-unused-parameter -isystem $(KSELFTEST)

include $(KSELFTEST)/lib.mk

# lib.mk looks for "settings" inside the kernel's tree, and never fails.
RUN_TESTS = $(SELFTESTS)/run-tests $(addprefix $(notdir $(CURDIR))/,$(notdir $(1)))

SPECIAL_BOOTS := host $(filter-out plain,$(shell awk '/^[a-z]/ { print $$1 }' $(SELFTESTS)/vm/boots))
ALL_TESTS = $(notdir $(TEST_GEN_PROGS) $(TEST_CUSTOM_PROGS) $(TEST_PROGS))
PLAIN_TESTS = $(filter-out $(foreach boot,$(SPECIAL_BOOTS),$(TESTS_$(boot))),$(ALL_TESTS))

# For vm/test: the tests that belong in BOOT on KERNEL. Only arm64 has the pmu boot.
list_tests:
	@echo $(if $(or $(filter $(KERNEL),$(KERNELS)),$(filter host pmu,$(BOOT))), \
		$(filter $(or $(ONLY_ON_$(KERNEL)),%), \
			$(if $(filter plain,$(BOOT)),$(PLAIN_TESTS)) $(TESTS_$(BOOT))))

.PHONY: list_tests
