# SPDX-License-Identifier: GPL-2.0
#
# The cputrace command, and libcputrace in lib/.
#
#   make [O=DIR]    DIR/cputrace, and DIR/cputrace.a for tests (DIR is ../build/tools)
#   make asan       the same in DIR/asan, under ASan and UBSan
#   make install    with DESTDIR and PREFIX
#
# LINK=shared links the helper libraries dynamically. Loading them is a large
# part of a short run, so by default their archives are used.

TOP := $(abspath $(CURDIR)/..)
O ?= $(TOP)/build/tools
override O := $(abspath $(O))
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
LINK ?= static
UNITDIR ?= $(PREFIX)/lib/systemd/system
RELEASE := $(shell sed -n 's/^PACKAGE_VERSION=//p' $(TOP)/dkms.conf)

TOOL_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(CURDIR)/cputrace -I$(TOP)/include \
	-I$(TOP)/module -I$(O)
TOOL_CFLAGS := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -pthread \
	-ffunction-sections -fdata-sections $(SANITIZE)
SANITIZERS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

archive = $(filter /%,$(shell $(CC) -print-file-name=lib$(1).a))
link_static = $(or $(call archive,$(1)),-l$(1))
link_shared = -l$(1)
HELPER_LIBS := Zydis json-c traceevent bpf dw elf iberty zstd z lzma ncursesw tinfo
TOOL_LIBS := $(foreach lib,$(HELPER_LIBS),$(call link_$(LINK),$(lib))) -lm -ldl

# The module's parsers use no kernel service, so both sides share one grammar.
MODULE_SOURCES := $(wildcard $(TOP)/module/lang/*.c)
SOURCES := $(wildcard cputrace/*.c cputrace/*/*.c)
OBJECTS := $(SOURCES:cputrace/%.c=$(O)/obj/%.o) $(MODULE_SOURCES:$(TOP)/%.c=$(O)/obj/%.o)
MAIN := $(O)/obj/main.o
# The manual pages are also the source of the options and of --help; see man/page.awk.
PAGES := $(patsubst %.md,$(O)/%,$(wildcard man/*.[15].md))
AWK_PAGE := awk -v SHARED=man/shared-options.md -f man/page.awk
GENERATED := $(addprefix $(O)/,release.inc syscalls.inc questions.inc usage.inc)
QUESTIONS := $(sort $(wildcard questions/*.cputrace))

# V=1 shows the commands.
show = $(if $(filter 1,$(V)),,@$(if $(findstring s,$(firstword -$(MAKEFLAGS))),, \
	echo '  $(1) $(@:$(O)/%=%)';))
COMPILE = $(call show,CC) $(CC) $(TOOL_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(TOOL_CFLAGS) \
	-MMD -MP -c $< -o $@

.PHONY: all command lib asan install clean print-cflags print-libs
.DELETE_ON_ERROR:

all: command lib $(PAGES)
command: $(O)/cputrace

lib:
	$(MAKE) -C lib O=$(O)/lib

asan:
	$(MAKE) command O=$(O)/asan SANITIZE='$(SANITIZERS)'

$(O)/cputrace: $(MAIN) $(O)/cputrace.a
	$(call show,LD) $(CC) $(CFLAGS) $(TOOL_CFLAGS) -Wl,--gc-sections,--as-needed $(LDFLAGS) \
		$^ $(TOOL_LIBS) -o $@

$(O)/cputrace.a: $(filter-out $(MAIN),$(OBJECTS))
	@$(RM) $@
	$(call show,AR) $(AR) qcs $@ $^

$(O)/obj/%.o: cputrace/%.c
	@mkdir -p $(@D)
	$(COMPILE)

# The assembler includes it, which the compiler's list of dependencies misses.
$(O)/obj/format/svg.o: cputrace/format/flamegraph.js

$(O)/obj/module/%.o: $(TOP)/module/%.c
	@mkdir -p $(@D)
	$(COMPILE)

$(MAIN): $(O)/release.inc
$(MAIN) $(filter $(O)/obj/cmd/%,$(OBJECTS)): $(O)/usage.inc
$(O)/obj/names/constants.o: $(O)/syscalls.inc
$(O)/obj/live/command_file.o: $(O)/questions.inc

$(O)/release.inc: $(TOP)/dkms.conf
	@mkdir -p $(@D)
	$(call show,GEN) echo '#define RELEASE "$(RELEASE)"' >$@

# The system calls of the compiler's architecture.
$(O)/syscalls.inc:
	@mkdir -p $(@D)
	$(call show,GEN) echo '#include <asm/unistd.h>' | $(CC) $(CPPFLAGS) -E -dM - | \
		sed -n -e '/__NR_\(syscalls\|arch_specific_syscall\) /d' \
			-e 's/^#define __NR_\([a-z0-9_]*\) .*/[__NR_\1] = "\1",/p' | sort >$@
	@test -s $@

# The folder itself changes when a question is removed.
$(O)/questions.inc: $(QUESTIONS) questions
	@mkdir -p $(@D)
	$(call show,GEN) sed -s -e 1F -e 's/[\\"]/\\&/g' -e 's/.*/"&\\n"/' -e '$$a },' $(QUESTIONS) | \
		sed 's|^questions/\(.*\)\.cputrace$$|{ "\1",|' >$@

$(O)/usage.inc: $(wildcard man/*.1.md) man/shared-options.md man/page.awk man/usage.awk
	@mkdir -p $(@D)
	$(call show,GEN) $(AWK_PAGE) -f man/usage.awk -v CODES=$(O)/option_codes.inc \
		$(sort $(filter %.1.md,$^)) >$@

$(O)/man/%: man/%.md $(wildcard man/*.md) man/page.awk man/roff.awk
	@mkdir -p $(@D)
	$(call show,GEN) $(AWK_PAGE) -f man/roff.awk $< >$@

install: all
	install -D -m 755 $(O)/cputrace $(DESTDIR)$(PREFIX)/bin/cputrace
	for page in $(PAGES); do \
		install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man$${page##*.} $$page || exit; \
	done
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/cputrace/questions $(QUESTIONS)
	install -D -m 644 cputrace.bash $(DESTDIR)$(PREFIX)/share/bash-completion/completions/cputrace
	for unit in $(notdir $(wildcard systemd/*.service)); do \
		sed 's|^\(Exec[A-Za-z]*=\)cputrace |\1$(PREFIX)/bin/cputrace |' systemd/$$unit | \
			install -D -m 644 /dev/stdin $(DESTDIR)$(UNITDIR)/$$unit || exit; \
	done
	$(MAKE) -C lib O=$(O)/lib PREFIX=$(PREFIX) install

clean:
	$(RM) -r $(O)/obj $(O)/asan $(O)/lib $(O)/man $(O)/cputrace $(O)/cputrace.a $(O)/*.inc

# For tests and linters that compile against these sources.
print-cflags: $(GENERATED)
	@echo $(TOOL_CPPFLAGS) $(TOOL_CFLAGS)
print-libs:
	@echo $(TOOL_LIBS)

-include $(OBJECTS:.o=.d)
