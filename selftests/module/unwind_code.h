/* SPDX-License-Identifier: GPL-2.0 */
/* The assembly of unwind.c. */
#ifndef SELFTESTS_UNWIND_CODE_H
#define SELFTESTS_UNWIND_CODE_H

/* Each calls its argument, and has no FDE. One keeps a frame pointer, and the other spoils it. */
void framed(void (*function)(void));
void frameless(void (*function)(void));
extern const char framed_end[], __executable_start[];

#ifdef __x86_64__
asm(".pushsection .text\n"
	".globl framed, framed_end, frameless\n"
	"framed: push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret\n"
	"framed_end:\n"
	"frameless: push %rbp; mov $7, %ebp; call *%rdi; pop %rbp; ret\n"
	".popsection");
#else
asm(".pushsection .text\n"
	".globl framed, framed_end, frameless\n"
	"framed: stp x29, x30, [sp, -32]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 32; ret\n"
	"framed_end:\n"
	"frameless: stp x29, x30, [sp, -16]!; mov x29, 7; blr x0; ldp x29, x30, [sp], 16; ret\n"
	".popsection");
#endif

#endif
