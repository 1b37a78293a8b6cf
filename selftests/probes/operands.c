// SPDX-License-Identifier: GPL-2.0
/* Static probes in the plain form that the module takes: operands, semaphores and bad input. */
#include <stdint.h>

#include "harness.h"
#include "subjects/sites.h"

#define JIT_ENABLE "/proc/sys/net/core/bpf_jit_enable"

static uint16_t semaphores[2] __attribute__((section(".data")));
static int32_t numbers[] = { -7, 11, 13, 17 };

static const char *offset_of(const void *address)
{
	return strrchr(user_place(address), ':') + 1;
}

static int raised(int which)
{
	return *(volatile uint16_t *)&semaphores[which];
}

MODULE_TEST(every_register_has_its_number)
{
	int session = open_private();

	for (int id = 0; id < NR_FILLED; id++)
		if (id != SP)
			command(session, "count usdt:%s operands=u64@r%d name=r%d by=$arg1",
				user_place(filled_site), id, id);
	command(session, "count usdt:%s operands=u64@[r%d] name=r%d by=$arg1",
		user_place(filled_site), SP, SP);
	fill_registers();
	for (int id = 0; id < NR_FILLED; id++)
		EXPECT_STREQ(format("%d=1", 100 + id), rows(peek(session, format("r%d", id))));
	EXPECT_STREQ(format("%d=1", 100 + SP), rows(peek(session, format("r%d", SP))));
}

MODULE_TEST(widths_signs_constants_and_memory)
{
	int session = session_with("count usdt:%s name=registers "
				   "by=$arg1,$arg2,$arg3,$arg4,$arg5,$arg6,$arg7 "
				   "operands=s8@" A ",u8@" A ",s16@" A ",u32@" A ",u8@" A ">>8,"
				   "s32@-5,u8@-1\n"
				   "count usdt:%s name=memory by=$arg1,$arg2,$arg3,$arg4,$arg5 "
				   "operands=s32@[" C "-4],u16@[" C "-4],s32@[" C "+" B "*4-4],"
				   "s32@[pc%+ld],s32@[%p]",
				   user_place(first_site), user_place(first_site),
				   (long)&numbers[2] - (long)first_site, numbers);

	first_site(0x1000080fe, 3, numbers + 1);
	EXPECT_STREQ("-2,254,-32514,33022,128,-5,255=1", rows(peek(session, "registers")));
	EXPECT_STREQ("-7,65529,17,13,-7=1", rows(peek(session, "memory")));
}

MODULE_TEST(each_site_has_its_own_operands)
{
	int session = session_with("count usdt:%s entries=%s,%s by=$arg1,$arg2 "
				   "operands=u64@" A ",u64@9//s32@" B,
				   user_place(first_site), offset_of(second_site),
				   offset_of(third_site));

	first_site(1, 2, NULL);
	second_site(3, 4, NULL);
	third_site(5, -6, NULL);
	EXPECT_STREQ("-6,(fault)=1 1,9=1 3,9=1", rows(finish_one(session)));
}

static void check_unreadable(struct __test_metadata *_metadata)
{
	const char *start = format("count usdt:%s operands=u64@[" C "]", user_place(first_site));
	int session = session_with("%s name=key by=$arg1:u8\n%s name=sum sum=$arg1:u8\n"
				   "%s name=filter if $arg1 != 1\n%s name=text by=+%lu($arg1):string",
				   start, start, start, start, (unsigned long)"wrong");
	const long five = 5;

	first_site(0, 0, NULL);
	first_site(0, 0, (void *)0xffffffff81000000);
	first_site(0, 0, &five);
	EXPECT_STREQ("(fault)=2 5=1", rows(peek(session, "key")));
	EXPECT_EQ(5, number(peek(session, "sum"), "rows/0/values/$arg1:u8/sum"));
	EXPECT_EQ(1, count_now(session, "filter"));
	EXPECT_STREQ("(fault)=2 =1", rows(peek(session, "text")));
}

MODULE_TEST(unreadable_and_kernel_memory_is_a_fault)
{
	check_unreadable(_metadata);
	write_file(JIT_ENABLE, "0");
	check_unreadable(_metadata);
	write_file(JIT_ENABLE, "1");
}

MODULE_TEST(semaphores_are_raised_in_the_target_while_it_runs)
{
	int session = session_with("count usdt:%s entries=%s,%s semaphores=%s,%s name=a pid=%d",
				   user_place(first_site), offset_of(second_site),
				   offset_of(third_site), offset_of(&semaphores[0]),
				   offset_of(&semaphores[1]), getpid());

	EXPECT_EQ(1, raised(0));
	EXPECT_EQ(2, raised(1));
	command(session, "stop");
	EXPECT_EQ(0, raised(0) + raised(1));
	command(session, "start");
	EXPECT_EQ(3, raised(0) + raised(1));
	command(session, "remove a");
	EXPECT_EQ(0, raised(0) + raised(1));
	command(session, "count usdt:%s semaphores=%s pid=%d", user_place(first_site),
		offset_of(semaphores), getppid());
	EXPECT_EQ(0, raised(0));
	EXPECT_TRUE(refused(session, format("count usdt:%s", user_place(first_site)), EINVAL,
			    "another semaphore"));
}

MODULE_TEST(a_pair_takes_values_from_both_sides)
{
	int session = session_with("scope usdt:%s..usdt:%s match=$arg2..$arg1 by=$arg1,end.$arg2 "
				   "operands=s32@[" C "],u8@" A "..u8@" B ",s8@" A,
				   user_place(first_site), user_place(second_site));

	first_site(1, 0, numbers);
	first_site(2, 0, NULL);
	second_site(-1, 1, NULL);
	second_site(-2, 2, NULL);
	EXPECT_STREQ("(fault),-2=1 -7,-1=1", rows(finish_one(session)));
}

MODULE_TEST(bad_input_is_refused)
{
	static const char *const cases[][2] = {
		{ "by=$arg1", "no arguments" },
		{ "operands=u8@1 by=$arg2", "no argument after" },
		{ "operands=?,u8@1 by=$arg1", "cannot be read" },
		{ "operands=u24@r1", "bad operand" },
		{ "operands=u8@r32", "bad operand" },
		{ "operands=u8@[r1", "bad operand" },
		{ "operands=u8@r1+r2", "bad operand" },
		{ "operands=u8@r1*3", "bad operand" },
		{ "operands=u8@r1-r2*1", "bad operand" },
		{ "operands=u8@1,", "bad operand" },
		{ "operands=?,?,?,?,?,?,?,?,?,?,?,?,?", "limit of 12" },
		{ "operands=u8@1/u8@2", "one part for each offset" },
		{ "operands=..u8@1", "in a pair" },
		{ "entries=8,8 operands=u8@1", "no offset may repeat" },
		{ "semaphores=2,4", "one part for each offset" },
		{ "semaphores=3", "even offset" },
		{ "semaphores=0xfffffffffffffffe", "within the file" },
		{ "returns=none", "for a scope on a function" },
#ifdef __x86_64__
		{ "operands=u8@[r1+r16*2]", "r0 to r15" },
#endif
	};
	const char *place = user_place(first_site);
	int session = open_private();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_TRUE(refused(session, format("count usdt:%s %s", place, cases[i][0]), 0,
				    cases[i][1]));
	EXPECT_TRUE(refused(session, format("scope usdt:%s", place), EINVAL, "has no end"));
	EXPECT_TRUE(refused(session, format("count uretprobe:%s operands=u8@1 by=$arg1", place),
			    EINVAL, "no arguments"));
	EXPECT_TRUE(refused(session, "count ctload_call semaphores=2", EINVAL, "are for usdt"));
}

TEST_HARNESS_MAIN
