// SPDX-License-Identifier: GPL-2.0
/* A stand-in for a kernel. Its BTF is what rewrite.sh translates with; run, it prints offsets. */
#include <linux/types.h>
#include <netinet/in.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

enum colour { RED, GREEN = 5, BLUE = -2 };

typedef __be16 port_t;

struct inner {
	short pad;
	unsigned long total;
	void (*function)(void);
};

struct file {
	long position;
};

struct sock_common {
	struct in6_addr address;
};

struct sock {
	struct sock_common common;
};

struct request {
	int status, depth;
	const char *path;
};

struct task_struct {
	char pad[24];
	int pid;
	char comm[16];
	struct task_struct *parent;
	struct inner inner;
	union {
		struct {
			char filler;
			const char *label;
		};
		long other;
	};
	unsigned short slots[4];
	enum colour colour;
	unsigned int flag:1, wide:9;
	int tilt:3;
	int sig;
	port_t port;
	__be32 addresses[2];
	struct file *file;
	struct sockaddr_in peer;
	struct request request;
	void *private;
};

int __traceiter_swap(void *data, struct task_struct *prev, struct task_struct *next)
{
	return 0;
}

int __traceiter_wake(void *data, struct task_struct *next)
{
	return 0;
}

int look_up(const char *name, unsigned int size, struct task_struct **list)
{
	return 0;
}

int look_down(void *from, unsigned int size)
{
	return 0;
}

int look_back(unsigned int size)
{
	return 0;
}

__be32 route(const __be16 port, __be64 cookie, __le32 little)
{
	return 0;
}

struct file *receive(struct sock *sk, struct sockaddr *from, int fd, char *data)
{
	return NULL;
}

int by_value(struct inner whole, int behind)
{
	return 0;
}

#define SHOW(name, member) printf(name "=%zu\n", offsetof(struct task_struct, member))

int main(void)
{
	SHOW("pid", pid);
	SHOW("comm", comm);
	SHOW("parent", parent);
	SHOW("total", inner.total);
	SHOW("function", inner.function);
	SHOW("label", label);
	SHOW("slot", slots[3]);
	SHOW("colour", colour);
	SHOW("sig", sig);
	SHOW("port", port);
	SHOW("address", addresses[1]);
	SHOW("file", file);
	SHOW("peer", peer);
	SHOW("request", request);
	SHOW("private", private);
	return 0;
}
