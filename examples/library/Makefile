# SPDX-License-Identifier: GPL-2.0
# Builds the examples against an installed libcputrace.

CFLAGS ?= -O2 -Wall -Wextra
CXXFLAGS ?= -O2 -Wall -Wextra
override CPPFLAGS += $(shell pkg-config --cflags cputrace)
LDLIBS ?= $(shell pkg-config --libs cputrace)

PROGRAMS := service parser sort

all: $(PROGRAMS)

clean:
	$(RM) $(PROGRAMS)

.PHONY: all clean
