// SPDX-License-Identifier: GPL-2.0
/* Static probes whose operands the compiler chooses. Prints how often one was enabled. */
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <sys/sdt.h>

#define SEMAPHORE(name) volatile unsigned short name##_semaphore __attribute__((section(".probes")))

SEMAPHORE(shop_order);
SEMAPHORE(shop_guarded);
SEMAPHORE(shop_done);
SEMAPHORE(shop_price);
SEMAPHORE(bank_done);

int stock = -3;
short shelves[] = { 10, -20, 30 };

static __attribute__((noipa)) void order(signed char small, const char *item, long shelf)
{
	STAP_PROBE3(shop, order, small, item, shelves[shelf]);
}

int main(int argc, char **argv)
{
	int enabled = 0;

	/* A probe reads only pages that the program has touched. */
	stock -= argc + (*(volatile const char *)"tea" != 't');
	shelves[0] += argc;
	for (int i = 0; i < 10; i++) {
		order(-1, "tea", 1);
		STAP_PROBE3(shop, order, 200U, "jam", stock);
		if (shop_guarded_semaphore) {
			STAP_PROBE1(shop, guarded, i);
			enabled++;
		}
		STAP_PROBE1(shop, done, i % 2);
	}
	STAP_PROBE(bank, done);
	STAP_PROBE2(shop, price, argc * 1.5, argc);
	printf("%d\n", enabled);
	return 0;
}
