// SPDX-License-Identifier: GPL-2.0
/* Uses every function and macro of release 1.0's header, and prints its scopes as JSON. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cputrace.h"

#define PAGES 7

static void touch_new_pages(void)
{
	char *pages = mmap(NULL, PAGES * 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert(pages != MAP_FAILED);
	memset(pages, 1, PAGES * 4096);
}

static void recurse(int depth)
{
	CPUTRACE_SCOPE("recurse", CPUTRACE_CONTEXT_SWITCHES | CPUTRACE_CPU_TIME);

	if (depth > 1)
		recurse(depth - 1);
}

static void touch_in_scope(const char *name)
{
	CPUTRACE_SCOPE_DYNAMIC(name, CPUTRACE_PAGE_FAULTS);

	touch_new_pages();
}

/* The library must stay within the sizes that this header gives its structures. */
static void use_structures(void)
{
	struct cputrace_counters *counters = cputrace_counters_open(CPUTRACE_PAGE_FAULTS);
	struct {
		struct cputrace_call call;
		__u64 after_call;
		struct cputrace_sample sample;
		__u64 after_sample;
	} guarded = { .after_call = 1, .after_sample = 2 };
	struct cputrace_sample before;

	assert(!cputrace_begin(&guarded.call, "span", 2 * CPUTRACE_CPU_TIME - 1));
	assert(!cputrace_counters_read(counters, &before));
	touch_new_pages();
	assert(!cputrace_counters_read(counters, &guarded.sample));
	assert(!cputrace_sample_subtract(&guarded.sample, &guarded.sample, &before));
	cputrace_end(&guarded.call);
	cputrace_counters_close(counters);

	assert(guarded.after_call == 1 && guarded.after_sample == 2);
	assert(guarded.sample.valid == CPUTRACE_PAGE_FAULTS && guarded.sample.time_ns > 0);
	assert(guarded.sample.page_faults >= PAGES && guarded.sample.page_faults < 10 * PAGES);
}

int main(void)
{
	char *text;

	recurse(1);
	assert(!cputrace_running() && !cputrace_start() && cputrace_running());
	recurse(2);
	assert(!cputrace_reset());
	recurse(3);
	text = cputrace_dump_string(CPUTRACE_TEXT | CPUTRACE_RESET, "rec*", "cpu-time");
	assert(text && strstr(text, "recurse"));
	free(text);

	assert(!cputrace_listen() && !cputrace_perf_enable());
	recurse(5);
	touch_in_scope("dynamic");
	touch_in_scope("dynamic");
	use_structures();
	assert(!cputrace_perf_disable() && !cputrace_unlisten() && !cputrace_stop());
	recurse(1);
	return -cputrace_dump(stdout, CPUTRACE_JSON, NULL, NULL);
}
