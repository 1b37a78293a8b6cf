// SPDX-License-Identifier: GPL-2.0
// A program that measures itself. A scope also ends when an exception leaves it.
#include <cputrace.h>

#include <stdexcept>
#include <string>

static int parse(const std::string &text)
{
	CPUTRACE_SCOPE("parse", CPUTRACE_INSTRUCTIONS | CPUTRACE_PAGE_FAULTS);

	return std::stoi(text);
}

int main()
{
	cputrace_start();
	for (int i = 0; i < 1000; i++) {
		try {
			parse(i % 10 ? std::to_string(i) : "none");
		} catch (const std::invalid_argument &) {
			CPUTRACE_SCOPE("recover", 0);
		}
	}
	cputrace_stop();
	return cputrace_dump(stdout, CPUTRACE_JSON, nullptr, nullptr) ? 1 : 0;
}
