// SPDX-License-Identifier: GPL-2.0
/* A library with one function, behind PADDING bytes of other code. */
#define TEXT(number) #number
#define FILL(count) ".fill " TEXT(count) ", 1, 0x90"

void padding(void)
{
	__asm__(FILL(PADDING));
}

int work(int value)
{
	return value + 1;
}
