// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's blacklist is not complete. Its own tracers cover the gaps by
 * refusing every function that ftrace does not list, which is all of lib/ and
 * much that is worth measuring. These checks refuse only what does harm;
 * selftests/probes/sweep.c tries all the rest.
 */
#include <linux/module.h>
#include <linux/uaccess.h>
#ifdef CONFIG_UNWINDER_ORC
#include <asm/unwind.h>
#endif

#include "../lang/clone.h"
#include "../lang/lex.h"
#include "kprobe_hazards.h"

/* Each of these lists holds globs over the names of functions. */

static const char *const return_twice[] = {
#ifdef CONFIG_X86
	"__switch_to",
#else
	"__cpu_suspend_enter",
#endif
	"ret_from_fork*", "swsusp_arch_suspend", "swsusp_arch_resume", NULL
};

static const char *const without_exceptions[] = {
#ifdef CONFIG_X86
	"*startup_64*", "start_cpu0", "soft_restart_cpu", "verify_cpu", "sev_verify_cbit",
	"start_secondary", "early_setup_idt", "early_idt_handler*", "vc_*_ghcb", "setup_ghcb",
	"cr4_init", "native_write_cr[04]", "cr4_update_irqsoff", "cpu_init_exception_handling",
	"cpu_init_fred_*", "cpu_init_secondary", "load_current_idt", "native_load_[gi]dt",
	"native_load_tr_desc", "native_write_gdt_entry", "get_cpu_entry_area", "load_direct_gdt",
	"load_fixmap_gdt", "*idt_invalidate", "native_gdt_invalidate", "wakeup_long64",
	"do_suspend_lowlevel", "*restore_processor_state", "restore_registers", "restore_image",
	"core_restore_code", "relocate_kernel", "identity_mapped", "virtual_mapped", "swap_pages",
	"native_write_msr", "set_bringup_idt_handler",
#else
	"secondary_*", "__secondary_*", "__cpu_secondary_*", "__cpu_setup", "__enable_mmu",
	"*cpu_resume", "cpu_do_resume", "init_kernel_el", "init_el[12]", "*finalise_el2",
	"set_cpu_boot_mode_flag", "cpu_soft_restart",
#endif
	NULL
};

static const char *const copied_or_patched[] = {
	"ftrace_caller*", "ftrace_call", "ftrace_regs_call*", "ftrace_epilogue",
	"optprobe_template_*", "__SCT__*", NULL
};

static const char *const in_probe_handling[] = {
	"*_return_thunk", "__x86_indirect_*", "*_untrain_ret", "srso_*safe_ret",
	"objpool_push", "objpool_try_add_slot", "rethook_recycle", NULL
};

/* A return probe on one of these would be hit again by the handling of its own return. */
static const char *const in_return_handling[] = {
	"objpool_push", "objpool_try_add_slot", "arch_rethook_*", "preempt_count_*",
	"rcu_read_lock_*held", "rcu_lockdep_current_cpu_online", NULL
};

static bool is_listed(const char *const *globs, const char *name)
{
	size_t len;

	cpt_clone_of(name, &len);
	while (*globs && !cpt_glob_matches(cpt_span_of(*globs), (struct cpt_span){ name, len }))
		globs++;
	return *globs;
}

static const char *breakpoint_hazard(const char *name)
{
	if (is_listed(without_exceptions, name))
		return "it runs while a CPU starts, resumes or stops, and can take no exception";
	if (is_listed(copied_or_patched, name))
		return "the kernel copies or patches that code, and expects no breakpoint there";
	if (is_listed(in_probe_handling, name))
		return "the code that handles a probe's hit runs through it";
	return NULL;
}

/*
 * A return probe overwrites the top of the stack. Labels in assembly code have
 * symbols too, so ask the unwinder whether a return address lies there.
 */
static bool starts_function(const struct kprobe *kprobe)
{
#ifdef CONFIG_UNWINDER_ORC
	unsigned long stack[2 * sizeof(struct pt_regs) / sizeof(long)] = { _THIS_IP_ };
	struct pt_regs regs = {
		.ip = (unsigned long)kprobe->addr,
		.cs = __KERNEL_CS,
		.sp = (unsigned long)stack,
		.bp = (unsigned long)(stack + ARRAY_SIZE(stack) / 2),
	};
	struct unwind_state state;

	unwind_start(&state, current, &regs, NULL);
	return !unwind_error(&state) && state.ip == stack[0] &&
	       state.sp == (unsigned long)&stack[1];
#else
	return true;
#endif
}

/*
 * Whether even registering a probe on the function at @address could oops. Unless it
 * starts with ftrace's call or nop, x86 decodes it to the end of its symbol. For the
 * last one of a module that is the end of the page, and the last instruction may cross it.
 * @buffer has KSYM_SYMBOL_LEN bytes.
 */
bool cpt_kprobe_overruns(unsigned long address, char *buffer)
{
	const u8 *code = (const u8 *)address;
	unsigned long size;
	u8 beyond;

	if (!IS_ENABLED(CONFIG_OPTPROBES))
		return false;
	sprint_symbol(buffer, address);
	if (sscanf(strchrnul(buffer, '/'), "/%lx", &size) != 1 ||
	    !copy_from_kernel_nofault(&beyond, code + size, 1))
		return false;
	/* A landing pad of four bytes may come first. */
	if (IS_ENABLED(CONFIG_X86_KERNEL_IBT) && (*code == 0xf3 || *code == 0x66))
		code += 4;
	return !IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) ||
	       (*code != 0xe8 && memcmp(code, "\x0f\x1f\x44", 3));
}

/* Why the function of this @name must not have its return probed, by any means; or NULL. */
const char *cpt_return_hazard(const char *name)
{
	if (is_listed(return_twice, name))
		return "it returns twice or as another task, which a return probe cannot follow";
	if (is_listed(in_return_handling, name))
		return "the code that handles a probed return runs through it";
	return NULL;
}

static const char *return_hazard(const struct kprobe *kprobe, const char *name)
{
	size_t len;

	if (cpt_clone_of(name, &len) == CPT_CLONE_COLD || str_has_prefix(name, "__pfx_") ||
	    !starts_function(kprobe))
		return "it is jumped to and not called, so it has no return of its own";
	return cpt_return_hazard(name);
}

/* Why @kprobe, registered but disabled, must not be armed; or NULL. @name is its symbol. */
const char *cpt_kprobe_hazard(const struct kprobe *kprobe, const char *name, bool at_return)
{
	const char *hazard = kprobe->flags & KPROBE_FLAG_FTRACE ? NULL : breakpoint_hazard(name);

	if (within_module((unsigned long)kprobe->addr, THIS_MODULE))
		return "it is cputrace's own code, which each hit would enter again";
	return hazard ?: at_return ? return_hazard(kprobe, name) : NULL;
}
