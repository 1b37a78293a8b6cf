// SPDX-License-Identifier: GPL-2.0
/* Known loads. The arguments are steps, each a word and its value, taken in order. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timex.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long number(const char *text)
{
	return strtol(text, NULL, 10);
}

static int must_open(const char *path, int flags)
{
	int fd = path ? open(path, flags, 0600) : -1;

	if (fd < 0)
		err(1, "%s", path ?: "no path");
	return fd;
}

static void call(long count)
{
	while (count--)
		syscall(SYS_getppid);
}

static void calls(const char *count)
{
	call(number(count));
}

/* Spread over time, so that intervals end in the middle of it. */
static void paced(const char *count)
{
	for (long i = 0; i < number(count) / 100; i++) {
		call(100);
		usleep(5000);
	}
}

static void child(const char *count)
{
	if (!fork()) {
		calls(count);
		_exit(0);
	}
	wait(NULL);
}

static void *thread_main(void *count)
{
	calls(count);
	return NULL;
}

static void thread(const char *count)
{
	pthread_t id;

	if (pthread_create(&id, NULL, thread_main, (void *)count))
		errx(1, "pthread_create failed");
	/* pthread_join() makes a system call or not, by which thread is quicker. */
	while (pthread_tryjoin_np(id, NULL))
		;
}

static void cpu(const char *which)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(number(which), &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %s", which);
}

static void cgroup(const char *procs)
{
	if (write(must_open(procs, O_WRONLY), "0", 1) != 1)
		err(1, "%s", procs);
}

static void name(const char *comm)
{
	prctl(PR_SET_NAME, comm);
}

/* Descriptors 1000 and 1001 are not open: two of each three closes go to the first. */
static void closes(const char *count)
{
	for (long i = 0; i < number(count); i++)
		close(1000 + (i % 3 == 2));
}

static void signals(const char *count)
{
	signal(SIGUSR2, SIG_IGN);
	for (long i = 0; i < number(count); i++)
		kill(getpid(), SIGUSR2);
}

static void faults(const char *count)
{
	size_t page = getpagesize(), size = number(count) * page;
	char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		memory[at] = 1;
}

static void naps(const char *count)
{
	for (long i = 0; i < number(count); i++)
		usleep(20000);
}

/* Sleeps once, and prints the nanoseconds that CLOCK_MONOTONIC has counted around it. */
static void timed_nap(const char *ms)
{
	struct timespec from, to;

	clock_gettime(CLOCK_MONOTONIC, &from);
	usleep(number(ms) * 1000);
	clock_gettime(CLOCK_MONOTONIC, &to);
	printf("%ld\n", (to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec);
}

/* Sets the pace of the machine's clocks, in percent of the true one. */
static void pace(const char *percent)
{
	struct timex setting = { .modes = ADJ_TICK, .tick = 100 * number(percent) };

	if (adjtimex(&setting) < 0)
		err(1, "adjtimex");
}

static void spin(const char *cpu_ms)
{
	clock_t end = clock() + number(cpu_ms) * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		for (int i = 0; i < 1000000; i++)
			__asm__ __volatile__("");
}

static void allocate(const char *count)
{
	for (long i = 0; i < number(count); i++)
		free(malloc(4096));
}

/* A socket on a free port of the loopback device, whose address is left in @address. */
static int bound_socket(int type, struct sockaddr_in *address)
{
	socklen_t size = sizeof(*address);
	int fd = socket(AF_INET, type, 0);

	*address = (struct sockaddr_in){ .sin_family = AF_INET };
	address->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	if (bind(fd, (void *)address, size) || getsockname(fd, (void *)address, &size))
		err(1, "bind");
	return fd;
}

static void connects(const char *count)
{
	struct sockaddr_in address;

	if (listen(bound_socket(SOCK_STREAM, &address), number(count)))
		err(1, "listen");
	for (long i = 0; i < number(count); i++)
		if (connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof(address)))
			err(1, "connect");
}

static void connects6(const char *count)
{
	struct sockaddr_in6 address = { .sin6_family = AF_INET6, .sin6_addr = in6addr_loopback };
	int fd = socket(AF_INET6, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	if (bind(fd, (void *)&address, size) || getsockname(fd, (void *)&address, &size) ||
	    listen(fd, number(count)))
		err(1, "listen");
	for (long i = 0; i < number(count); i++)
		if (connect(socket(AF_INET6, SOCK_STREAM, 0), (void *)&address, size))
			err(1, "connect");
}

static void reject_packets(int fd)
{
	struct sock_filter reject = BPF_STMT(BPF_RET | BPF_K, 0);
	const struct sock_fprog filter = { .len = 1, .filter = &reject };

	if (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)))
		err(1, "SO_ATTACH_FILTER");
}

/* Sends to a peer that hears nothing, until at least so many have been made. */
static void retransmits(const char *count)
{
	struct sockaddr_in address;
	int listener = bound_socket(SOCK_STREAM, &address), fd = socket(AF_INET, SOCK_STREAM, 0);
	struct tcp_info info = {};
	socklen_t size = sizeof(info);

	if (listen(listener, 1) || connect(fd, (void *)&address, sizeof(address)))
		err(1, "connect");
	reject_packets(accept(listener, NULL, NULL));
	if (write(fd, "", 1) != 1)
		err(1, "write");
	while (!getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) &&
	       info.tcpi_total_retrans < number(count))
		usleep(20000);
	/* A reset in place of a FIN leaves nothing to send again later. */
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
}

static void drops(const char *count)
{
	struct sockaddr_in address;
	int fd = bound_socket(SOCK_DGRAM, &address);

	reject_packets(fd);
	for (long i = 0; i < number(count); i++)
		if (sendto(fd, "", 1, 0, (void *)&address, sizeof(address)) != 1)
			err(1, "sendto");
}

/* For uprobes. */
static long step_first(long value)
{
	return value + 1;
}

static long step_second(long value)
{
	return step_first(value) + 1;
}

static void steps(const char *count)
{
	for (long i = 0; i < number(count); i++) {
		step_first(7);
		step_second(8);
		getpgid(0);
	}
}

static int returns_minus_one(void)
{
	return -1;
}

static void fails(const char *count)
{
	for (long i = 0; i < number(count); i++)
		returns_minus_one();
}

/* Prints the kernel's own counts of this process's faults and switches, after a label. */
static void usage(const char *label)
{
	struct rusage used;

	getrusage(RUSAGE_SELF, &used);
	fprintf(stderr, "usage %s %ld %ld\n", label, used.ru_minflt + used.ru_majflt,
		used.ru_nvcsw + used.ru_nivcsw);
}

/* Makes FIFO.ready, then waits until the FIFO is opened. */
static void after(const char *fifo)
{
	char ready[256];

	snprintf(ready, sizeof(ready), "%s.ready", fifo);
	close(must_open(ready, O_WRONLY | O_CREAT));
	close(must_open(fifo, O_RDONLY));
}

static void touch(const char *path)
{
	close(must_open(path, O_WRONLY | O_CREAT));
}

static void hang(const char *unused)
{
	for (;;)
		pause();
}

static void read_five(int ack)
{
	char bytes[5];

	if (read(ack, bytes, sizeof(bytes)) != sizeof(bytes) ||
	    memcmp(bytes, "ack\n", sizeof(bytes)))
		errx(1, "the ack is not perf's five bytes");
}

/* As a shell's read does: up to the newline, and dropping NULs. */
static void read_line(int ack)
{
	char line[8] = "", byte;

	while (read(ack, &byte, 1) == 1 && byte != '\n' && strlen(line) < sizeof(line) - 1)
		line[strlen(line)] = byte;
	if (strcmp(line, "ack"))
		errx(1, "'%s' is not an ack", line);
}

static void tell(const char *style, const char *command)
{
	static int ctl = -1, ack = -1;

	if (ctl < 0) {
		ctl = must_open(getenv("PERF_STAT_CTL_FIFO"), O_WRONLY);
		ack = must_open(getenv("PERF_STAT_ACK_FIFO"), O_RDONLY);
	}
	if (write(ctl, command, strlen(command)) < 0)
		err(1, "%s", command);
	if (strcmp(style, "five"))
		read_line(ack);
	else
		read_five(ack);
	if (strcmp(style, "reopen"))
		return;
	close(ctl);
	close(ack);
	ctl = -1;
}

/* The style is five, line or reopen. */
static void client(const char *style)
{
	call(100);
	tell(style, "enable\n");
	call(1000);
	tell(style, "disable\n");
	call(100);
}

int main(int argc, char **argv)
{
	static const struct step {
		const char *word;
		void (*take)(const char *value);
	} known[] = {
		{ "calls", calls }, { "paced", paced }, { "child", child }, { "thread", thread },
		{ "cpu", cpu }, { "cgroup", cgroup }, { "name", name }, { "closes", closes },
		{ "signals", signals }, { "faults", faults }, { "naps", naps }, { "steps", steps },
		{ "after", after }, { "touch", touch }, { "hang", hang }, { "client", client },
		{ "spin", spin }, { "allocate", allocate }, { "connects", connects },
		{ "drops", drops }, { "connects6", connects6 }, { "retransmits", retransmits },
		{ "fails", fails }, { "usage", usage }, { "timed_nap", timed_nap },
		{ "pace", pace }, {}
	};

	for (int i = 1; i < argc; i += 2) {
		const struct step *step = known;

		while (step->word && strcmp(step->word, argv[i]))
			step++;
		if (!step->word)
			errx(2, "unknown step '%s'", argv[i]);
		step->take(argv[i + 1] ?: "");
	}
	return 0;
}
