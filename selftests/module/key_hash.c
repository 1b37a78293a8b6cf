// SPDX-License-Identifier: GPL-2.0
/* The hash of keys. Its faults change no count, and show only as long chains. */
#include "../../module/lang/key_hash.h"
#include "kselftest_harness.h"

#define SEEDS		16
#define KEY_BITS	(3 * 64)

static u64 nth_seed(unsigned int nth)
{
	return (nth + 1) * 0xd1342543de82ef95ULL;
}

static u64 hash_with_flips(u64 seed, unsigned int first, unsigned int second)
{
	u64 key[KEY_BITS / 64] = { 0x2f706d742f, 0x656d616e, 7 };

	key[first / 64] ^= 1ULL << first % 64;
	key[second / 64] ^= 1ULL << second % 64;
	return cpt_hash_words(seed, key, KEY_BITS / 64);
}

TEST(no_bit_of_a_key_undoes_another)
{
	for (unsigned int nth = 0; nth < SEEDS; nth++) {
		u64 seed = nth_seed(nth), unchanged = hash_with_flips(seed, 0, 0);

		for (unsigned int first = 1; first < KEY_BITS; first++)
			for (unsigned int second = 0; second < first; second++)
				ASSERT_NE(unchanged, hash_with_flips(seed, first, second));
	}
}

/* Chance alone would put up to about 8 of them in one chain. */
TEST(neighbouring_numbers_spread_over_the_chains)
{
	for (unsigned int nth = 0; nth < SEEDS; nth++) {
		unsigned int chains[1 << 10] = {};

		for (u64 number = 0; number < ARRAY_SIZE(chains); number++)
			ASSERT_GT(8, chains[cpt_hash_words(nth_seed(nth), &number, 1) >> 54]++);
	}
}

TEST_HARNESS_MAIN
