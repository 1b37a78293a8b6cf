# SPDX-License-Identifier: GPL-2.0

obj-m := cputrace.o

sources := $(patsubst $(src)/module/%.c,%,$(sort $(wildcard $(src)/module/*.c $(src)/module/*/*.c)))
unwinder := $(if $(CONFIG_UNWINDER_ORC),orc,$(if $(CONFIG_UNWINDER_FRAME_POINTER),frame,generic))
omitted := lib/features \
	$(addprefix value/unwind_,$(filter-out $(unwinder),orc frame generic)) \
	$(if $(CONFIG_PERF_EVENTS),,lib/perf_set) \
	$(if $(CONFIG_DYNAMIC_FTRACE),,source/ftrace source/fprobe) \
	$(if $(CONFIG_KRETPROBES),,source/kprobe_hazards source/kprobe_site) \
	$(if $(CONFIG_UPROBES),,source/arrivals source/uprobe_file source/user_call \
		source/user_operands) \
	$(if $(CONFIG_FTRACE_SYSCALLS),,source/syscall)
cputrace-y := $(patsubst %,module/%.o,$(filter-out $(omitted),$(sources)))

# What this kernel's headers offer, found out as the kernel makes its asm-offsets.h.
$(obj)/cputrace-features.h: $(obj)/module/lib/features.s FORCE
	$(call filechk,offsets,CPT_FEATURES_H)

$(addprefix $(obj)/,$(cputrace-y)): $(obj)/cputrace-features.h
ccflags-y := -I$(obj)
# The compiler cannot be asked about a function that may be missing altogether.
ccflags-y += -DCPT_HAVE_INODE_GET_MTIME=$(shell grep -cw -m1 inode_get_mtime $(srctree)/include/linux/fs.h)
targets += module/lib/features.s
clean-files := cputrace-features.h

# The classes of trace events that build against this kernel. The file is named like the
# object, and so gets the same flags. Debug information would double the time.
classes := module/source/typed_probes
quiet_cmd_classes = GEN     $@
      cmd_classes = $(CONFIG_SHELL) $(src)/$(classes).sh $< $@ $(objtree)/Module.symvers $(NM) \
		    $(CC) $(filter-out -Wp$(comma)%,$(c_flags))
$(obj)/$(classes).classes: $(src)/$(classes).c $(src)/$(classes).sh $(obj)/cputrace-features.h \
		$(wildcard $(objtree)/Module.symvers) FORCE
	$(call if_changed,classes)

$(obj)/$(classes).o: $(obj)/$(classes).classes
targets += $(classes).classes
CFLAGS_$(classes).o += -g0

# A tracer that traced the hit path would be called again by its own hits.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# These run for every hit, and index nothing on their stacks by what a task can choose.
unguarded := source/tracepoint source/syscall source/perf source/kprobe_site sink/count sink/pairing \
	sink/scope_hit dispatch/fanout value/fetch source/typed_probes source/ftrace source/task_state \
	source/fprobe
$(foreach file,$(unguarded),$(eval CFLAGS_module/$(file).o += -fno-stack-protector))
