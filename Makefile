# SPDX-License-Identifier: GPL-2.0
#
#   make                 cputrace.ko for the running kernel (or KDIR), and the tools
#   make install         all of it, under DESTDIR and PREFIX; through DKMS unless DKMS=no
#   make install-tools   only the command, library and manuals
#   make uninstall       remove what either has installed
#
# The rest install the Debian packages that they lack, and name them as they do.
# They load modules in throwaway guests only, never into this machine's kernel.
#
#   make deb             Debian packages, in build/deb
#   make demo            the module at work
#   make test            the tests, on Linux 6.1 and 6.12
#   make test-all        adds PREEMPT_RT, the newest kernel, arm64, NUMA and two small kernels
#   make sweep           only the slow sweeps of test-all: probes on every function
#   make coverage        the lines of the module that the tests reach
#   make test-install    as root: installing and removing, on a fresh Debian system
#   make torture         races on a debug kernel, for TORTURE_SECONDS
#   make fuzz            the parsers, the snapshot reader and generated code, for FUZZ_SECONDS
#   make bench           costs beside BPF, perf and ftrace; ROWS and QUICK=1 choose
#   make bench-report    "cputrace report" beside perf's own
#   make lint            style and static analysis
#   make packages        only install what test and lint need

KDIR ?= /lib/modules/$(shell uname -r)/build
PLACES ?= host 6.1 6.12
TORTURE_SECONDS ?= 300
FUZZ_SECONDS ?= 3600
MAKEFLAGS += --no-print-directory

VM := selftests/vm
INSTALL := @$(VM)/install-packages $(VM)/packages
TEST_PACKAGES := $(wildcard tools/packages tools/lib/packages \
	$(filter-out $(VM)/% selftests/bench/% selftests/lint/%,$(wildcard selftests/*/packages)))

.PHONY: all module tools demo test test-all test-install sweep coverage torture bench \
	bench-report lint fuzz packages clean

all: module
	@if $(VM)/install-packages --check tools/packages || \
		{ ! command -v dpkg-query >/dev/null && $(MAKE) -s tools 2>/dev/null; }; then \
		$(MAKE) tools; \
	else \
		echo "cputrace.ko is ready. The tools were left out: install the above, then 'make tools'."; \
	fi

module:
	@test -e $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR): install linux-headers-$$(uname -r), or set KDIR." >&2; \
		exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

tools:
	$(MAKE) -C tools

include packaging/install.mk

demo:
	$(INSTALL)
	@$(VM)/run $(VM)/demo

test:
	$(INSTALL) $(TEST_PACKAGES)
	@$(VM)/test $(PLACES)

test-all:
	$(INSTALL) $(TEST_PACKAGES) $(VM)/packages.cross $(VM)/packages.debug \
		selftests/questions/packages.toolbox
	@MORE_TARGETS=machines MORE_BOOTS='sweep toolbox' \
		$(VM)/test host 6.1 6.12 6.1-rt 6.12-rt newest arm64 fp bare

sweep:
	$(INSTALL) $(TEST_PACKAGES) $(VM)/packages.cross
	@TARGETS=probes BOOTS=sweep $(VM)/test 6.1 6.12 newest arm64

coverage:
	$(INSTALL) $(TEST_PACKAGES) $(VM)/packages.debug $(VM)/packages.coverage
	@TARGETS="$${TARGETS:-module safety torture}" $(VM)/coverage 90

test-install:
	$(INSTALL) selftests/install/packages.host
	@selftests/install/run

torture:
	$(INSTALL) $(TEST_PACKAGES) $(VM)/packages.debug
	@$(VM)/torture $(TORTURE_SECONDS) $(if $(TORTURE_SEED),TORTURE_SEED=$(TORTURE_SEED))

fuzz:
	$(INSTALL) $(TEST_PACKAGES)
	@$(MAKE) -s -C selftests/parser fuzz-long FUZZ_SECONDS=$(FUZZ_SECONDS)
	@$(MAKE) -s -C selftests TARGETS=module
	@$(VM)/run --timeout $$(($(FUZZ_SECONDS) + 600)) FUZZ_SECONDS=$(FUZZ_SECONDS) \
		selftests/module/generated

bench:
	$(INSTALL) $(TEST_PACKAGES) selftests/bench/packages $(VM)/packages.cross
	@selftests/bench/run $(if $(QUICK),--quick) $(foreach glob,$(ROWS),'$(glob)')

bench-report:
	$(INSTALL) $(TEST_PACKAGES)
	@$(MAKE) -s tools
	@$(MAKE) -C selftests/report bench

lint: packages
	@selftests/lint/run

packages:
	$(INSTALL) $(TEST_PACKAGES) selftests/lint/packages

clean:
	$(if $(wildcard $(KDIR)/Makefile),$(MAKE) -C $(KDIR) M=$(CURDIR) clean)
	$(MAKE) -C selftests clean
	$(RM) -r build
