// SPDX-License-Identifier: GPL-2.0
/* Of each hundred calls, ten throw. */
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>

#define APART __attribute((noipa))

long sink;

APART __attribute((cold)) void rare(long *value)
{
	sink += *value;
}

namespace text {

APART int parse(int i)
{
	if (i % 10 == 0)
		throw std::runtime_error(std::to_string(i));
	return 1;
}

APART int jumps_to_parse(int i)
{
	return parse(i);
}

APART int jumps_by_pointer(int (*function)(int), int i)
{
	return function(i);
}

/* The call of rare() goes into a cold part. */
APART long split(long i)
{
	long pair[2] = { i, i };

	if (i % 10 == 0) {
		rare(pair);
		rare(pair + 1);
	}
	return pair[0] + pair[1];
}

APART long overloaded(long i)
{
	return i;
}

APART long overloaded(const char *word)
{
	return *word;
}

}

template <typename Call> static int caught_in(Call call)
{
	int caught = 0;

	for (int i = 0; i < 100; i++) {
		try {
			call(i);
		} catch (const std::exception &) {
			caught++;
		}
	}
	return caught;
}

int main(int argc, char **argv)
{
	std::map<std::string, int> caught;
	long sum = 0;

	caught["direct"] = caught_in([](int i) { text::parse(i); });
	if (argc > 1) {
		caught["jump"] = caught_in([](int i) { text::jumps_to_parse(i); });
		caught["pointer"] = caught_in([](int i) { text::jumps_by_pointer(text::parse, i); });
	}
	for (long i = 0; i < 100; i++)
		sum += text::split(i) + text::overloaded(i) + (i < 5 ? text::overloaded("") : 0);
	for (const auto &[name, count] : caught)
		printf("%s=%d ", name.c_str(), count);
	printf("%ld\n", sum);
}
