# SPDX-License-Identifier: GPL-2.0
# For rows/library*.sh. Linked with the shared library, which is the dearer way.

library library_pmu: $(O)/library $(O)/library-protected

$(O)/lib/libcputrace.so: $(wildcard $(TOP)/tools/lib/*.[ch] $(TOP)/include/cputrace.h)
	$(MAKE) -C $(TOP)/tools/lib O=$(@D) CC='$(CC)' >/dev/null

$(O)/library: PROTECTOR := -fno-stack-protector
$(O)/library-protected: PROTECTOR := -fstack-protector-strong

$(O)/library $(O)/library-protected: library.c $(O)/lib/libcputrace.so
	$(CC) $(CFLAGS) $(PROTECTOR) -I$(TOP)/include $< -L$(O)/lib -lcputrace -pthread \
		-Wl,-rpath,'$$ORIGIN/lib' -o $@
