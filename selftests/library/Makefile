# SPDX-License-Identifier: GPL-2.0

HOST_PROGRAMS := scopes dumps threads forks unload counters starved clients fifos hybrid
HOST_PROGRAMS += $(if $(CROSS_COMPILE),,$(if $(filter x86_64,$(shell uname -m)),rdpmc))
ASAN := $(addsuffix -asan,scopes dumps threads forks counters clients fifos)
TSAN := $(addsuffix -tsan,threads clients)

TEST_GEN_PROGS := $(HOST_PROGRAMS) pmu
TEST_PROGS := tell.sh install.sh sanitizers.sh privileges.sh stat.sh
TEST_GEN_FILES := subject plugin-shared.so plugin-static.so $(if $(CROSS_COMPILE),,$(ASAN) $(TSAN))
EXTRA_CLEAN := lib

TESTS_host := $(HOST_PROGRAMS) tell.sh install.sh sanitizers.sh
TESTS_pmu := pmu

CFLAGS += -I../../include -pthread
LDLIBS += -ljson-c

include ../common.mk

SANITIZE_asan := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_tsan := -fsanitize=thread
# The sanitized builds also take the path that a thread otherwise needs 2^31 calls for.
OFTEN := CPPFLAGS=-DSHARD_DRAIN_CALLS=64 CFLAGS='-O1 -g'
LIBRARY_SOURCES := $(wildcard $(TOP)/tools/lib/*.[ch] $(TOP)/include/cputrace.h)
PLAIN := lib/plain/libcputrace.a

.SECONDARY:

lib/%/libcputrace.a: $(LIBRARY_SOURCES)
	$(MAKE) -C $(TOP)/tools/lib O=$(CURDIR)/lib/$* CC='$(CC)' SANITIZE='$(SANITIZE_$*)' \
		$(if $(SANITIZE_$*),$(OFTEN))
	touch $@

lib/%/check.o: check.c check.h lib/%/libcputrace.a
	$(CC) $(CFLAGS) $(SANITIZE_$*) -c $< -o $@

build = $(CC) $(CFLAGS) $(1) $^ $(LDFLAGS) $(LDLIBS) -o $@

$(TEST_GEN_PROGS): $(OUTPUT)/%: %.c lib/plain/check.o $(PLAIN)
	$(call build,$(foreach function,$(WRAP_$*),-Xlinker --wrap=$(function)))

WRAP_starved := malloc calloc aligned_alloc pthread_mutex_lock clock_gettime sched_getcpu
WRAP_hybrid := syscall
WRAP_rdpmc := syscall mmap64

$(OUTPUT)/%-asan: %.c lib/asan/check.o lib/asan/libcputrace.a
	$(call build,-O1 $(SANITIZE_asan))

$(OUTPUT)/%-tsan: %.c lib/tsan/check.o lib/tsan/libcputrace.a
	$(call build,-O1 $(SANITIZE_tsan))

$(OUTPUT)/subject: subject.c $(PLAIN)
	$(CC) $(CFLAGS) $^ -o $@

$(OUTPUT)/plugin-static.so: plugin.c $(PLAIN)
	$(CC) $(CFLAGS) -fPIC -shared $^ -o $@

$(OUTPUT)/plugin-shared.so: plugin.c $(PLAIN)
	$(CC) $(CFLAGS) -fPIC -shared $< -Llib/plain -lcputrace -Wl,-rpath,'$$ORIGIN/lib/plain' -o $@
