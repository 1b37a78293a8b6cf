# SPDX-License-Identifier: GPL-2.0
# After lib.mk: builds the test OWN_TABLE with the command's table maker, and without frame pointers.

COMMAND := ../../tools/cputrace

$(OUTPUT)/$(OWN_TABLE): $(addprefix $(COMMAND)/unwind/,cfi.c eh_frame.c maker.c rows.c) \
	$(addprefix $(COMMAND)/base/,buffer.c escape.c index.c memory.c message.c strings.c system.c) \
	../../module/lang/lex.c
$(OUTPUT)/$(OWN_TABLE): private CFLAGS += -I$(COMMAND) -I../../module -fomit-frame-pointer
$(OUTPUT)/$(OWN_TABLE): private LDLIBS += -lelf -lz
