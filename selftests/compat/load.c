// SPDX-License-Identifier: GPL-2.0
/* The load under which releases answered the stored commands. A change makes the answers wrong. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "load.h"
#include "system.h"
#include "verdict.h"

/* Strings that a filter can spell as bare words, although most look like something else. */
static const char *const texts[] = {
	"plain", "a+b", "a-b", "a*b", "/usr/bin/sh", "kworker/0:1", "comm", "u8v", "1ms",
	"10.0.0.0/8", "a,b", "a?b:c", "100%", "$arg1", "min", "as", "#x", "5", "0x10", "-1", "a.b",
	"[x]", "x^y", "~x", "!x", "a b", "", "café", "if", "a\\b", "@home", "it's",
};

/* Each record has its own bit in u32v, so a sum of that field says which ones passed a filter. */
static void emit_records(void)
{
	for (int i = 0; i < COUNT_OF(texts); i++) {
		struct load_record record = {
			.u32v = 1U << i, .s32v = i - 16, .u8v = i % 4 * 85, .s8v = i % 3 - 1,
			.u16v = i % 3 * 0x1234, .s16v = i % 2 * -300,
			.s64v = (i % 3 - 1) * (1LL << 40), .u64v = i % 2 ? ~0ULL : 1000,
			.ip4 = { 10, 0, 0, i % 2 },
			.ip6 = { 0xfe, 0x80, [15] = i % 2 }, .mac = { 2, 0, 0, 0, 0, i % 2 },
		};

		snprintf(record.text, sizeof(record.text), "%s", texts[i]);
		emit(&record);
	}
}

static void make_system_calls(void)
{
	int null = must(open("/dev/null", O_WRONLY), "/dev/null");
	char missing[] = "/nowhere";

	fail_to_close(3);
	call_getppid(5);
	for (int size = 1; size <= 4; size++)
		must(write(null, missing, size), "write");
	syscall(SYS_unlinkat, AT_FDCWD, missing, 0);
	must(kill(getpid(), SIGURG), "kill");
}

int main(void)
{
	prctl(PR_SET_NAME, "known-load");
	pin(1);
	run(LOAD_HIT, 3, .key = 100, .value = 4096);
	pin(0);
	run(LOAD_HIT, 12, .key = 1, .keys = 4, .value = -5, .step = 3);
	run(LOAD_OTHER, 2);
	run(LOAD_PAIR, 6, .key = 1, .keys = 3, .value = 10, .step = 1);
	run(LOAD_PAIR, 1, .key = 7, .depth = 1);
	run(LOAD_CALL, 4, .key = 1, .keys = 2, .value = -2, .step = 1);
	run(LOAD_ANCHOR, 2);
	run(LOAD_OBJECT, 3, .key = 5, .keys = 2, .value = -1, .step = 2);
	run(LOAD_SHADOW, 2, .key = 40, .value = 40);
	emit_records();
	make_system_calls();
	return 0;
}
