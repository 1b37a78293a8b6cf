/* SPDX-License-Identifier: GPL-2.0 */
/* Functions whose instructions are known, for one program to include. */
#ifndef SELFTESTS_ASSEMBLY_H
#define SELFTESTS_ASSEMBLY_H

/*
 * subject() and sibling() both return their argument by way of common_return.
 * subject() calls its second argument first.
 */
long subject(long value, void (*callback)(void));
long sibling(long value);
extern const char common_return[];

/* Never run: what the kernel would take for a jump, and what it refuses. */
extern const char misread[], unsteppable[];

__asm__(".text\n"
	".globl subject, sibling, common_return, misread, unsteppable\n"
#ifdef __x86_64__
	"subject: push %rdi; call *%rsi; pop %rdi\n"
	"sibling: mov %rdi, %rax\n"
	"common_return: ret\n"
	"misread: vpor %xmm0, %xmm1, %xmm2\n"
	"unsteppable: hlt\n"
#else
	"subject: stp x0, x30, [sp, -16]!; blr x1; ldp x0, x30, [sp], 16\n"
	"sibling: add x0, x0, 0\n"
	"common_return: ret\n"
	"misread: unsteppable: ldxr x0, [x0]\n"
#endif
);

#endif
