// SPDX-License-Identifier: GPL-2.0
/*
 * No x86 guest has a PMU, so this stands in for one: the linker gives the
 * library a page of ours, and a signal handler carries out each rdpmc.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "check.h"
#include "kselftest_harness.h"

#define WIDTH 48
/* No processor has this counter, so rdpmc faults even where it is allowed. */
#define COUNTER 0x1234

static struct perf_event_mmap_page page = {
	.index = COUNTER + 1, .cap_user_rdpmc = 1, .pmc_width = WIDTH,
};

static volatile int64_t pmc;
static volatile bool switch_during_read;

long __wrap_syscall(long number, ...)
{
	return open("/dev/null", O_RDONLY);
}

void *__wrap_mmap64(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	return &page;
}

/* As the kernel does: the count stays, but is split anew between page and register. */
static void reschedule(int64_t new_pmc)
{
	page.lock += 2;
	page.offset += pmc - new_pmc;
	pmc = new_pmc;
}

static void emulate(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	if (memcmp((void *)registers[REG_RIP], "\x0f\x33", 2) ||
	    (uint32_t)registers[REG_RCX] != COUNTER)
		abort();
	registers[REG_RAX] = (uint32_t)pmc;
	registers[REG_RDX] = (pmc & ((1LL << WIDTH) - 1)) >> 32;
	registers[REG_RIP] += 2;
	if (switch_during_read)
		reschedule(-123456789);
	switch_during_read = false;
}

static void count(int64_t cycles)
{
	CPUTRACE_SCOPE("counted", CPUTRACE_CYCLES);

	pmc += cycles;
}

TEST(wrapping_rescheduling_and_multiplexing)
{
	const struct sigaction action = { .sa_sigaction = emulate, .sa_flags = SA_SIGINFO };

	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGILL, &action, NULL);
	cputrace_start();
	reschedule(-(1LL << 40));
	count(1LL << 33);
	reschedule(-100);
	count(1000);
	switch_during_read = true;
	count(7);
	{
		CPUTRACE_SCOPE("counted", CPUTRACE_CYCLES);

		page.time_enabled += 50;
		reschedule(-5);
	}
	EXPECT_EQ(figure("counted", VALUES "cpu_cycles/sum"), (1LL << 33) + 1007);
	EXPECT_EQ(figure("counted", VALUES "cpu_cycles/min"), 7);
	EXPECT_EQ(figure("counted", VALUES "cpu_cycles/unmeasured"), 1);
}

TEST_HARNESS_MAIN
