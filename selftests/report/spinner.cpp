// SPDX-License-Identifier: GPL-2.0
/* The workload's shared library. It is stripped, so only its debug file names the method. */

namespace engine {
template <typename Count> struct Wheel {
	static void turn(Count rounds)
	{
		for (volatile Count i = 0; i < rounds; i = i + 1)
			;
	}
};
}

extern "C" __attribute__((visibility("default"))) void library_spin(long rounds)
{
	engine::Wheel<long>::turn(rounds);
}
