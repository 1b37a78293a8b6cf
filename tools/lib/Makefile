# SPDX-License-Identifier: GPL-2.0
#
# libcputrace.
#
#   make [O=DIR]    DIR/libcputrace.so and DIR/libcputrace.a (DIR is ../../build/tools/lib)
#   make install    with DESTDIR, PREFIX and LIBDIR
#
# Cross builds take CC or CROSS_COMPILE. SANITIZE adds flags to compiler and linker.

TOP := $(abspath $(CURDIR)/../..)
O ?= $(TOP)/build/tools/lib
override O := $(abspath $(O))
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
CFLAGS ?= -O2 -g

ifeq ($(origin CC),default)
CC := $(if $(CROSS_COMPILE),$(CROSS_COMPILE)gcc,cc)
endif
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

header_version = $(shell sed -n 's/^.define CPUTRACE_VERSION_$(1) //p' $(TOP)/include/cputrace.h)
MAJOR := $(call header_version,MAJOR)
VERSION := $(MAJOR).$(call header_version,MINOR)
SONAME := libcputrace.so.$(MAJOR)
SHARED := libcputrace.so.$(VERSION)

LIB_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(TOP)/include
# Link-time optimisation would hide the symbols from objcopy.
LIB_CFLAGS := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -pthread -fPIC -fvisibility=hidden \
	-fno-plt -fno-lto $(SANITIZE)
# Each end does one exchange on a line of its own, which is not worth a call.
ifneq ($(filter aarch64%,$(shell $(CC) -dumpmachine)),)
LIB_CFLAGS += -mno-outline-atomics
endif

OBJECTS := $(patsubst %.c,$(O)/%.o,$(wildcard *.c))
PAGES := $(patsubst %.md,$(O)/%,$(wildcard man/*.md))

show = $(if $(filter 1,$(V)),,@echo '  $(1) $(@F)';)

.PHONY: all install clean print-cflags
.DELETE_ON_ERROR:

all: $(O)/libcputrace.so $(O)/libcputrace.a $(PAGES)

$(O)/man/%: man/%.md ../man/page.awk ../man/roff.awk
	@mkdir -p $(@D)
	@awk -v SHARED=/dev/null -f ../man/page.awk -f ../man/roff.awk $< >$@

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(call show,CC) $(CC) $(LIB_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(LIB_CFLAGS) -MMD -MP -c $< -o $@

# nodelete: threads run the library's code when they end, which may be after dlclose().
$(O)/$(SHARED): $(OBJECTS) libcputrace.map
	@grep -q '^LIBCPUTRACE_$(VERSION) ' libcputrace.map || \
		{ echo 'libcputrace.map lacks version $(VERSION) of cputrace.h' >&2; exit 1; }
	$(call show,LD) $(CC) $(CFLAGS) $(LIB_CFLAGS) -shared $(LDFLAGS) $(OBJECTS) -o $@ \
		-Wl,-soname,$(SONAME),--version-script,libcputrace.map,--no-undefined-version \
		-Wl,-z,nodelete,-z,now,-z,relro

$(O)/libcputrace.so: $(O)/$(SHARED)
	@ln -sf $(SHARED) $(O)/$(SONAME)
	@ln -sf $(SONAME) $@

# One object, so that any use brings in the constructor and inner names can be made local.
$(O)/libcputrace.a: $(OBJECTS)
	@$(RM) $@
	@$(CC) -r -nostdlib $^ -o $(O)/libcputrace.o
	@$(OBJCOPY) --wildcard --keep-global-symbol='cputrace_*' --keep-global-symbol='*.*' \
		$(O)/libcputrace.o
	$(call show,AR) $(AR) rcs $@ $(O)/libcputrace.o

# A page is also installed under every other name in its NAME section.
install: all
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) $(TOP)/include/cputrace.h
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(O)/libcputrace.a $(O)/$(SHARED)
	ln -sf $(SHARED) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libcputrace.so
	sed -e '/SPDX/d; s|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' \
		-e 's|@LIBDIR@|$(LIBDIR:$(PREFIX)/%=$${prefix}/%)|' \
		-e 's|@INCLUDEDIR@|$(INCLUDEDIR:$(PREFIX)/%=$${prefix}/%)|' cputrace.pc.in | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(LIBDIR)/pkgconfig/cputrace.pc
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man3 $(PAGES)
	cd $(O)/man && for page in *.3; do \
		for name in $$(sed -n '/^\.SH NAME/{n;s/ \\-.*//;s/,//g;p;}' $$page); do \
			[ $$name.3 = $$page ] || \
				ln -sf $$page $(abspath $(DESTDIR)$(MANDIR))/man3/$$name.3 || exit; \
		done; \
	done

clean:
	$(RM) $(O)/*.[od] $(O)/libcputrace.* $(PAGES)

print-cflags:
	@echo $(LIB_CPPFLAGS) $(LIB_CFLAGS)

-include $(OBJECTS:.o=.d)
