/* SPDX-License-Identifier: GPL-2.0 */
/* Sites for static probes, at which the registers are known, for one program to include. */
#ifndef SELFTESTS_SITES_H
#define SELFTESTS_SITES_H

/* Each starts with a nop, where its arguments are in the registers A, B and C. */
void first_site(long a, long b, const void *c);
void second_site(long a, long b, const void *c);
void third_site(long a, long b, const void *c);
/* Sets each register below NR_FILLED, but for the stack pointer, to 100 plus its number. */
void fill_registers(void);
extern const char filled_site[];

__asm__(".text\n"
	".globl first_site, second_site, third_site, fill_registers, filled_site\n"
	"first_site: nop; ret\n"
	"second_site: nop; ret\n"
	"third_site: nop; ret\n"
#ifdef __x86_64__
#define A "r5"
#define B "r4"
#define C "r1"
#define SP 7
#define NR_FILLED 16
	"fill_registers: .irp r, rbx, rbp, r12, r13, r14, r15; push %\\r; .endr\n"
	".set id, 100\n"
	".irp r, rax, rdx, rcx, rbx, rsi, rdi, rbp, r8, r8, r9, r10, r11, r12, r13, r14, r15\n"
	"mov $id, %\\r; .set id, id + 1; .endr\n"
	"push $107\n"
	"filled_site: nop; pop %rax\n"
	".irp r, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr; ret\n"
#else
#define A "r0"
#define B "r1"
#define C "r2"
#define SP 31
#define NR_FILLED 18
	"fill_registers: mov x0, 131; str x0, [sp, -16]!\n"
	".irp r, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17\n"
	"mov x\\r, 100 + \\r; .endr\n"
	"filled_site: nop; add sp, sp, 16; ret\n"
#endif
);

#endif
