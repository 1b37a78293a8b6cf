// SPDX-License-Identifier: GPL-2.0
/*
 * Functions with every kind of argument, each called once. The values that main() passes
 * are the answers. Builds as C too.
 */
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
#define FUNCTION extern "C" __attribute__((noinline))
#else
#define FUNCTION __attribute__((noinline))
#endif
/* Makes the compiler keep a value, and all that it may point to. */
#define USE(value) __asm__ volatile("" : : "g"(value) : "memory")

enum colour { RED, GREEN = 200, BLUE = -3 };

struct command {
	const char *name;
	char tag[8];
	short grid[2][3];
};

typedef struct client {
	long id;
	struct command *command;
	struct client *next;
	unsigned int ready:1, level:5;
	int delta:7;
	enum colour colour;
	union {
		int code;
		void *data;
	};
} client;

struct pair { int x, y; };
struct span { const char *text; long length; };
struct mixed { long count; double weight; };
struct point { double x, y; };
struct large { long a, b, c; };

static struct command get = { "get", "read", { { 1, 2, 3 }, { 4, 5, -6 } } };
static client last = { 2, &get, NULL, 0, 0, 0, RED, { 0 } };
static client first = { 1, &get, &last, 1, 21, -9, BLUE, { 77 } };

FUNCTION client *members(client *c, void *opaque, enum colour colour, bool flag, signed char small)
{
	USE(c); USE(opaque); USE(colour); USE(flag); USE(small);
	return c->next;
}

FUNCTION int floats(double a, int b, float c, struct point d, long e, long double f, short g)
{
	USE(&a); USE(b); USE(&c); USE(&d); USE(e); USE(&f); USE(g);
	return -b;
}

FUNCTION struct pair by_value(struct pair p, struct span s, struct mixed m, struct large l, int n)
{
	USE(p.x); USE(s.text); USE(s.length); USE(m.count); USE(&l); USE(n);
	return p;
}

FUNCTION void stacked(long a, long b, long c, long d, long e, struct span s, int f, short g,
		      long double h, long i, const char *j)
{
	USE(a); USE(b); USE(c); USE(d); USE(e); USE(&s); USE(f); USE(g); USE(&h); USE(i); USE(j);
}

FUNCTION struct large returns_large(long n)
{
	struct large result = { n, n + 1, n + 2 };

	USE(&result);
	return result;
}

FUNCTION double returns_float(long n)
{
	USE(n);
	return n;
}

/* An optimiser may drop the first argument, and move the second. */
static __attribute__((noinline)) void trimmed(long unused, long kept)
{
	USE(kept);
}

#ifdef __cplusplus
namespace shop {

struct item {
	int price;
};

struct owner {
	long id;
	~owner() { USE(id); }
};

class cart : public item {
public:
	static int carts;
	int count;
	__attribute__((noinline)) owner add(const item &extra, owner buyer, int times);
};

owner cart::add(const item &extra, owner buyer, int times)
{
	USE(this); USE(&extra); USE(&buyer); USE(times);
	return { buyer.id + 1 };
}

}
#endif

int main(int argc, char **argv)
{
	struct pair pair = { 3, -4 };
	struct span span = { "text", 4 };
	struct mixed mixed = { 5, 0.5 };
	struct point point = { 1.5, 2.5 };
	struct large large = { 6, 7, 8 };

	/* A probe reads only pages that the program has touched. */
	USE(*(volatile const char *)get.name + *(volatile long *)&first.id);
	USE(*(volatile char *)get.tag + *(volatile long *)&last.id);
	USE(members(&first, &get, GREEN, true, -5));
	USE(floats(0.5, 11, 1.5, point, 12, 2.5, -13));
	USE(by_value(pair, span, mixed, large, 9).x);
	stacked(1, 2, 3, 4, 5, span, 6, -7, 0.5, 8, "nine");
	USE(returns_large(20).a);
	USE((long)returns_float(30));
	trimmed(argc, argc + 40);
#ifdef __cplusplus
	shop::cart cart;

	cart.price = 15;
	cart.count = 16;
	cart.add({ 17 }, { 18 }, 19);
#endif
	return 0;
}
