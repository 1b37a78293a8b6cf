// SPDX-License-Identifier: GPL-2.0
/*
 * Most rows come from .eh_frame. The rest are patches: rules for well-known code that has no FDE,
 * though many stacks pass through it.
 */
#include "maker.h"

#include <dwarf.h>

#include "base/util.h"
#include "cfi.h"

/* Entry code without an FDE is taken for what it is only if the next function follows this soon. */
#define ENTRY_SIZE_MAX		128
#define CLONE_GAP_MAX		16
#define PATCHES_MAX		64
#define X86_PLT_HEADER		16
#define X86_PLT_PUSHED		11
#define ARM64_PLT_HEADER	32

static const struct cpt_unwind_rule no_rule;

struct patch {
	uint32_t start, end;
	struct cpt_unwind_rule rule;
	bool is_lazy_plt;		/* of x86-64, in place of @rule */
};

struct maker {
	Elf *elf;
	enum cpt_machine machine;
	struct eh_frame frame;
	struct patch *patches;
	size_t nr_patches;
	struct unwind_rows rows;
};

/* The first function that ends after @position, or NULL. */
static const struct fde *function_after(const struct maker *maker, uint32_t position)
{
	const struct eh_frame *frame = &maker->frame;
	size_t index = PARTITION_POINT(i, 0, frame->nr_fdes, frame->fdes[i].end <= position);

	return index < frame->nr_fdes ? &frame->fdes[index] : NULL;
}

/* Unless the file says something of that code itself. */
static void add_patch(struct maker *maker, struct patch patch)
{
	const struct fde *next = function_after(maker, patch.start);

	if (patch.start >= patch.end || (next && next->start < patch.end) ||
	    maker->nr_patches == PATCHES_MAX)
		return;
	for_each_item(other, maker->patches, maker->nr_patches)
		if (other->start < patch.end && patch.start < other->end)
			return;
	*APPEND(maker->patches, maker->nr_patches) = patch;
}

static bool code_is(const struct maker *maker, uint32_t position, const void *bytes, size_t size)
{
	Elf_Data *code = elf_getdata_rawchunk(maker->elf, position, size, ELF_T_BYTE);

	return code && !memcmp(code->d_buf, bytes, size);
}

/* The dynamic linker's entry has no FDE, and is the outermost frame while a program starts. */
static void patch_entry(struct maker *maker, uint64_t address)
{
	struct patch patch = { .rule.kind = CPT_RULE_OUTERMOST };
	const struct fde *next;

	if (!address || !elf_code_position(maker->elf, address, 1, &patch.start))
		return;
	next = function_after(maker, patch.start);
	if (!next || next->start - patch.start > ENTRY_SIZE_MAX)
		return;
	patch.end = next->start;
	add_patch(maker, patch);
}

/*
 * lld, and every linker for arm64, describes no PLT. Its header moves the stack, and is left out.
 */
static void patch_plts(struct maker *maker)
{
	bool is_x86 = maker->machine == CPT_X86_64, has_second_plt = false;
	struct patch lazy = {};
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(maker->elf, &names))
		return;
	while ((section = elf_nextscn(maker->elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(maker->elf, names, header.sh_name) ?: "";
		struct patch patch = { .rule = cpt_entry_rule(maker->machine) };

		if (!name_is_among(name, ".plt .plt.sec .plt.got .iplt") ||
		    !elf_code_position(maker->elf, header.sh_addr, header.sh_size, &patch.start))
			continue;
		patch.end = patch.start + header.sh_size;
		has_second_plt |= !strcmp(name, ".plt.sec");
		if (strcmp(name, ".plt"))
			add_patch(maker, patch);
		else
			lazy = patch;
	}
	lazy.start += MIN(lazy.end - lazy.start, is_x86 ? X86_PLT_HEADER : ARM64_PLT_HEADER);
	lazy.is_lazy_plt = is_x86;
	/* With a second PLT, the entries of the first have another layout. */
	if (!has_second_plt)
		add_patch(maker, lazy);
}

/* A signal's trampoline on arm64 is "nop; mov x8, #139; svc #0" in the vDSO. */
static void patch_sigreturn(struct maker *maker)
{
	static const uint8_t code[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };
	size_t size = 0;
	const char *bytes = elf_rawfile(maker->elf, &size);
	const char *found = bytes ? memmem(bytes, size, code, sizeof(code)) : NULL;

	/* In the system call, the pc is just after the last instruction. */
	if (found && found - bytes >= 4)
		add_patch(maker, (struct patch){
			found - bytes - 4, found - bytes + sizeof(code) + 1,
			.rule.kind = CPT_RULE_SIGNAL,
		});
}

/* Whether arm64 code makes no call, and neither moves the stack pointer nor stores by it. */
static bool is_frameless(const struct maker *maker, const struct patch *range)
{
	Elf_Data *code = elf_getdata_rawchunk(maker->elf, range->start, range->end - range->start,
					      ELF_T_WORD);

	for (size_t i = 0; code && i < code->d_size / sizeof(uint32_t); i++) {
		uint32_t word = ((const uint32_t *)code->d_buf)[i];

		if ((word & 0xfc000000) == 0x94000000 ||	/* bl */
		    (word & 0xfffffc1f) == 0xd63f0000 ||	/* blr */
		    (word & 0x3f00001f) == 0x1100001f ||	/* add or sub, to sp */
		    (word & 0x0a4003e0) == 0x080003e0)		/* a store, by sp */
			return false;
	}
	return code;
}

/*
 * The vDSO of arm64 has no .eh_frame, and its clocks set no frame pointer, so a walk by that would
 * skip their caller.
 */
static void patch_frameless(struct maker *maker)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	while ((section = elf_nextscn(maker->elf, section)) && gelf_getshdr(section, &header)) {
		bool is_wanted = header.sh_type == SHT_DYNSYM;
		Elf_Data *symbols = is_wanted ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
			struct patch patch = { .rule = cpt_entry_rule(CPT_ARM64) };

			if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
			    !elf_code_position(maker->elf, symbol.st_value, symbol.st_size,
					       &patch.start))
				continue;
			patch.end = patch.start + symbol.st_size;
			if (is_frameless(maker, &patch))
				add_patch(maker, patch);
		}
	}
}

/*
 * glibc ends the FDEs of clone() and clone3() on x86-64 just before their system call, since the
 * child goes on from there with another stack. That is where posix_spawn() waits.
 */
static bool is_clone_gap(const struct maker *maker, uint32_t start, const struct fde *next)
{
	static const uint8_t syscall_and_test[] = { 0x0f, 0x05, 0x48, 0x85, 0xc0 };

	/* The child's function follows, and starts by saying that it has no caller. */
	return next->start - start <= CLONE_GAP_MAX && reader_has_more(&next->instructions) &&
	       *next->instructions.at == DW_CFA_undefined &&
	       code_is(maker, start, syscall_and_test, sizeof(syscall_and_test));
}

static void patch_gaps(struct maker *maker)
{
	const struct eh_frame *frame = &maker->frame;

	for (size_t i = 0; i < frame->nr_fdes; i++) {
		const struct fde *fde = &frame->fdes[i];
		struct patch patch = { fde->end, fde->end + 1, .rule.kind = CPT_RULE_SIGNAL };

		/* In the system call that ends a signal's trampoline, the pc is just after it. */
		if (frame->cies[fde->cie].is_signal) {
			add_patch(maker, patch);
		} else if (i + 1 < frame->nr_fdes && fde->end < fde[1].start &&
			   is_clone_gap(maker, fde->end, fde + 1)) {
			patch.end = fde[1].start;
			patch.rule = cpt_entry_rule(CPT_X86_64);
			patch.rule.kind = CPT_RULE_CLONE;
			add_patch(maker, patch);
		}
	}
}

static int compare_patches(const void *left, const void *right)
{
	const struct patch *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void add_rows(struct maker *maker)
{
	const struct eh_frame *frame = &maker->frame;
	size_t patches = 0, functions = 0;

	SORT(maker->patches, maker->nr_patches, compare_patches);
	while (patches < maker->nr_patches || functions < frame->nr_fdes) {
		if (functions == frame->nr_fdes ||
		    (patches < maker->nr_patches &&
		     maker->patches[patches].start < frame->fdes[functions].start)) {
			const struct patch *patch = &maker->patches[patches++];

			if (patch->is_lazy_plt)
				cfi_add_plt(&maker->rows, patch->start, patch->end, X86_PLT_PUSHED);
			else
				unwind_rows_add(&maker->rows, patch->start, &patch->rule);
			unwind_rows_add(&maker->rows, patch->end, &no_rule);
		} else {
			const struct fde *fde = &frame->fdes[functions++];

			cfi_add_function(&maker->rows, maker->machine, frame, fde);
			unwind_rows_add(&maker->rows, fde->end, &no_rule);
		}
	}
}

void *unwind_table_make(Elf *elf, bool is_vdso, size_t *size)
{
	struct maker maker = { .elf = elf };
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
		return NULL;
	maker.machine = header.e_machine == EM_X86_64 ? CPT_X86_64 : CPT_ARM64;
	eh_frame_read(&maker.frame, elf);
	patch_entry(&maker, header.e_entry);
	patch_plts(&maker);
	if (maker.machine == CPT_X86_64) {
		patch_gaps(&maker);
	} else if (is_vdso) {
		patch_sigreturn(&maker);
		patch_frameless(&maker);
	}
	add_rows(&maker);
	eh_frame_release(&maker.frame);
	free(maker.patches);
	return unwind_rows_finish(&maker.rows, maker.machine, size);
}
