# SPDX-License-Identifier: GPL-2.0
#
#   make              build the tests
#   make run_tests    as root: run them on this kernel, loading and unloading the modules
#
# TARGETS chooses collections, and MORE_TARGETS adds to the usual ones.
# "make test" at the top runs them in guests instead.

TOP := $(abspath $(CURDIR)/..)
KDIR ?= /lib/modules/$(shell uname -r)/build
TARGETS ?= $(patsubst %/Makefile,%,$(wildcard $(addsuffix /Makefile, \
	module parser command questions probes formats report library safety compat $(MORE_TARGETS) install)))
TEST_MODULES := $(dir $(wildcard $(CURDIR)/load/Kbuild $(TOP)/examples/anchor/Kbuild))
MAKEFLAGS += --no-print-directory

.PHONY: all tools modules run_tests list_targets clean $(TARGETS)

# Several collections build the tools, in the same place. Each is still built in parallel.
.NOTPARALLEL:

all: $(TARGETS)

$(TARGETS):
	$(MAKE) -C $@

# Few of the tests that are built for another machine use the command.
$(filter-out module parser machines torture,$(TARGETS)): $(if $(CROSS_COMPILE),,tools)
$(filter probes report,$(TARGETS)): tools

tools:
	$(MAKE) -C $(TOP)/tools

modules:
	mkdir -p $(TOP)/build/modules
	set -e; for folder in $(TOP) $(TEST_MODULES); do \
		$(MAKE) -C $(KDIR) M=$$folder modules; \
		ln -sf $$folder/*.ko $(TOP)/build/modules/; \
	done

run_tests: all modules
	@status=0; for target in $(TARGETS); do \
		$(MAKE) -s -C $$target run_tests || status=1; \
	done; exit $$status

list_targets:
	@echo $(TARGETS)

clean:
	set -e; for makefile in */Makefile; do $(MAKE) -C $${makefile%/*} clean; done
	$(if $(wildcard $(KDIR)),$(foreach folder,$(TEST_MODULES),$(MAKE) -C $(KDIR) M=$(folder) clean;))
