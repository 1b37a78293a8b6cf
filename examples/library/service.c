// SPDX-License-Identifier: GPL-2.0
/*
 * A service that is measured from outside, when somebody wants to know:
 *
 *	CPUTRACE_LISTEN=1 ./service &
 *	cputrace tell $! start; sleep 1; cputrace tell $! dump
 *
 * or from launch to exit, here for 300 requests:
 *
 *	CPUTRACE_DUMP=- ./service 300
 */
#include <cputrace.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned char block[65536];

static void checksum(void)
{
	CPUTRACE_SCOPE("checksum", CPUTRACE_CYCLES | CPUTRACE_INSTRUCTIONS);
	unsigned int sum = 1;

	for (size_t i = 0; i < sizeof(block); i++)
		sum = sum * 31 + block[i];
	block[0] = (unsigned char)sum;
}

static void flush(void)
{
	CPUTRACE_SCOPE("flush", CPUTRACE_CONTEXT_SWITCHES | CPUTRACE_CPU_TIME);

	usleep(1000);
}

/* The name is known only at run time, so each kind of request is a scope of its own. */
static void serve(const char *kind, int writes)
{
	struct cputrace_call call;

	cputrace_begin(&call, kind, CPUTRACE_CONTEXT_SWITCHES);
	checksum();
	if (writes)
		flush();
	cputrace_end(&call);
}

int main(int argc, char **argv)
{
	unsigned long requests = argc > 1 ? strtoul(argv[1], NULL, 10) : -1UL;

	for (unsigned long i = 0; i < requests; i++) {
		if (i % 3)
			serve("request.get", 0);
		else
			serve("request.put", 1);
	}
	return 0;
}
