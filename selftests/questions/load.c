// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: load ACTION[=TEXT]...
 *
 * Does things whose number and size answers.py knows, and prints "NAME NUMBER" for what only the
 * kernel can tell. Sockets stay on loopback.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <malloc.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/sdt.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define MIB (1L << 20)
#define PORT 7001

#define TIMES(count) for (int turn = 0; turn < (count); turn++)
#define MUST(call) must(call, #call)

static char block[16 * PAGE] __attribute__((aligned(PAGE)));

static long must(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

static void nap_ms(long ms)
{
	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
}

static void spin_ms(clockid_t clock, long ms)
{
	struct timespec start, now;

	clock_gettime(clock, &start);
	do
		clock_gettime(clock, &now);
	while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < ms);
}

static void move_to_cpu(const char *number)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(atoi(number), &set);
	MUST(sched_setaffinity(0, sizeof(set), &set));
}

/* Processes */

static void children(const char *unused)
{
	TIMES(3) {
		if (!MUST(fork()))
			execl("/proc/self/exe", "load", "exit=3", "two words", NULL);
		wait(NULL);
	}
}

static void leave(const char *status)
{
	nap_ms(50);
	exit(atoi(status));
}

static void signals(const char *unused)
{
	signal(SIGUSR1, SIG_IGN);
	TIMES(4)
		kill(getpid(), SIGUSR1);
	kill(0x3fffffff, SIGUSR2);
}

static void *thread_main(void *unused)
{
	return NULL;
}

static void threads(const char *unused)
{
	pthread_t thread;

	TIMES(2) {
		pthread_create(&thread, NULL, thread_main, NULL);
		pthread_join(thread, NULL);
	}
}

static void users(const char *unused)
{
	if (!MUST(fork())) {
		MUST(setresuid(11, 12, 13));
		_exit(!setuid(14));
	}
	wait(NULL);
}

static void calls(const char *unused)
{
	TIMES(700)
		syscall(SYS_getppid);
	TIMES(9)
		syscall(SYS_fchdir, -1);
}

static void naps(const char *unused)
{
	TIMES(2)
		nap_ms(21);
	TIMES(3)
		syscall(SYS_nanosleep, &(struct timespec){ 0, 21000000 }, NULL);
}

/* Outlasts an interval of the tools that print each second. */
static void take_pause(const char *unused)
{
	nap_ms(1500);
}

/* Three processes want one CPU for a second. */
static void crowd(const char *unused)
{
	struct rusage usage;

	TIMES(3) {
		if (!MUST(fork())) {
			spin_ms(CLOCK_MONOTONIC, 1000);
			_exit(0);
		}
	}
	TIMES(3)
		wait(NULL);
	getrusage(RUSAGE_CHILDREN, &usage);
	printf("switches %ld\n", usage.ru_nivcsw + usage.ru_nvcsw);
}

static void wake(const char *unused)
{
	int ends[2];

	MUST(pipe(ends));
	if (!MUST(fork())) {
		TIMES(4)
			MUST(read(ends[0], block, 1));
		_exit(0);
	}
	TIMES(4) {
		nap_ms(100);
		MUST(write(ends[1], block, 1));
	}
	wait(NULL);
}

/* Each call takes the pipe's mutex once. */
static void locks(const char *unused)
{
	int ends[2];

	MUST(pipe(ends));
	TIMES(123)
		MUST(fcntl(ends[0], F_GETPIPE_SZ));
}

static void collections(const char *unused)
{
	TIMES(2) {
		DTRACE_PROBE1(hotspot, gc__begin, turn);
		nap_ms(10);
		DTRACE_PROBE(hotspot, gc__end);
	}
}

/* Memory */

static void *kept;

static void leak_malloc(void)
{
	kept = malloc(1000);
}

static void leak_calloc(void)
{
	kept = calloc(7, 100);
}

static void leak_realloc(void)
{
	kept = realloc(realloc(kept, 10), 50000);
}

static void leak_aligned(void)
{
	kept = aligned_alloc(64, 640);
}

static void leak_posix(void)
{
	MUST(-posix_memalign(&kept, 128, 384));
}

static void hold_briefly(void)
{
	kept = malloc(3000);
	kept = realloc(kept, 90000);
	free(kept);
	kept = calloc(3, 30);
	free(kept);
	kept = NULL;
}

static void leaks(const char *unused)
{
	TIMES(5) {
		leak_malloc();
		leak_calloc();
		leak_aligned();
		leak_posix();
		hold_briefly();
		leak_realloc();
	}
	/* A child frees its own copy of a block. */
	if (!MUST(fork())) {
		free(kept);
		_exit(0);
	}
	wait(NULL);
}

static char *touch(long size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(memory == MAP_FAILED ? -1 : madvise(memory, size, MADV_NOHUGEPAGE));
	for (long i = 0; i < size; i += PAGE)
		memory[i] = 1;
	return memory;
}

static void write_text(const char *path, const char *text)
{
	int fd = MUST(open(path, O_WRONLY));

	MUST(write(fd, text, strlen(text)));
	close(fd);
}

static void outgrow(const char *cgroup_procs)
{
	pid_t child = MUST(fork());

	if (!child) {
		write_text(cgroup_procs, "0");
		touch(64 * MIB);
		_exit(0);
	}
	wait(NULL);
	printf("victim %d\n", child);
}

static void swap(const char *unused)
{
	char *memory = touch(100 * PAGE);

	MUST(madvise(memory, 100 * PAGE, MADV_PAGEOUT));
	TIMES(100)
		memory[turn * PAGE]++;
}

/* Asks for more huge pages than there is memory, and gives them back. */
static void exhaust(const char *unused)
{
	write_text("/proc/sys/vm/nr_hugepages", "9999");
	write_text("/proc/sys/vm/nr_hugepages", "0");
}

static void change_node(const char *unused)
{
	char *memory;

	move_to_cpu("0");
	memory = touch(4 * MIB);
	move_to_cpu("1");
	TIMES(400) {
		spin_ms(CLOCK_THREAD_CPUTIME_ID, 10);
		for (long i = 0; i < 4 * MIB; i += PAGE)
			memory[i]++;
	}
}

static void pipes(const char *unused)
{
	int ends[2];

	TIMES(300) {
		MUST(pipe(ends));
		close(ends[0]);
		close(ends[1]);
	}
}

/* Files */

static void names(const char *unused)
{
	struct stat status;

	close(MUST(creat("known", 0600)));
	TIMES(3)
		close(MUST(open("known", O_RDONLY)));
	TIMES(2)
		open("absent", O_RDONLY);
	TIMES(4)
		MUST(stat("known", &status));
	TIMES(2)
		MUST(statfs("known", &(struct statfs){}));
	nap_ms(100);
	MUST(unlink("known"));
	MUST(mkdir("place", 0700));
	MUST(mount("nothing", "place", "tmpfs", MS_NOEXEC, NULL));
	MUST(umount("place"));
}

/* Six writes of two pages, a sync, and four reads of a page. */
static void file(const char *path)
{
	int fd = MUST(open(path, O_RDWR | O_CREAT, 0600));

	TIMES(6)
		MUST(write(fd, block, 2 * PAGE));
	MUST(fsync(fd));
	TIMES(4)
		MUST(pread(fd, block, PAGE, turn * PAGE));
}

/* Reads 50 pages four times, of which the first are from the disk. */
static void reread(const char *path)
{
	int fd = MUST(open(path, O_RDONLY));

	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	TIMES(4 * 50)
		MUST(pread(fd, block, PAGE, turn % 50 * PAGE));
}

/* Reads 30 pages ahead, and uses 10. */
static void read_ahead(const char *path)
{
	int fd = MUST(open(path, O_RDONLY));

	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	MUST(readahead(fd, 0, 30 * PAGE));
	nap_ms(100);
	TIMES(10)
		MUST(pread(fd, block, PAGE, turn * PAGE));
}

/* 11 reads of two pages in a row, and 10 apart. */
static void disk(const char *path)
{
	int fd = MUST(open(path, O_RDONLY | O_DIRECT));

	TIMES(21)
		MUST(pread(fd, block, 2 * PAGE, turn < 11 ? turn * 2 * PAGE : turn * MIB));
}

static void flush(const char *path)
{
	int fd = MUST(open(path, O_WRONLY));

	TIMES(3)
		MUST(fsync(fd));
}

static void write_back(const char *path)
{
	int fd = MUST(open(path, O_WRONLY | O_CREAT, 0600));

	MUST(write(fd, block, sizeof(block)));
	MUST(syncfs(fd));
}

/* Sockets */

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static union address loopback(const char *version, int port)
{
	if (*version == '6')
		return (union address){ .v6 = { AF_INET6, htons(port), 0, in6addr_loopback, 0 } };
	return (union address){ .v4 = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) }, {} } };
}

/* Gives the client's end and the server's. The client's port is one above the server's. */
static void connect_pair(const char *version, int port, int ends[2])
{
	union address server = loopback(version, port), client = loopback(version, port + 1);
	int listener = MUST(socket(server.any.sa_family, SOCK_STREAM, 0));

	ends[0] = MUST(socket(server.any.sa_family, SOCK_STREAM, 0));
	MUST(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	MUST(bind(listener, &server.any, sizeof(server)));
	MUST(listen(listener, 17));
	MUST(bind(ends[0], &client.any, sizeof(client)));
	MUST(connect(ends[0], &server.any, sizeof(server)));
	ends[1] = MUST(accept(listener, NULL, NULL));
	close(listener);
}

/* The client sends 5 KiB and gets 2. */
static void talk(const char *version)
{
	int ends[2];

	connect_pair(version, PORT, ends);
	MUST(write(ends[0], block, 5120));
	MUST(recv(ends[1], block, 5120, MSG_WAITALL));
	MUST(write(ends[1], block, 2048));
	MUST(recv(ends[0], block, 2048, MSG_WAITALL));
	nap_ms(100);
	close(ends[0]);
	close(ends[1]);
	nap_ms(50);
}

/* The server's filter drops what comes, for a while. */
static void lose(const char *version)
{
	struct sock_filter refuse = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog program = { 1, &refuse };
	socklen_t size = sizeof(struct tcp_info);
	struct tcp_info info;
	int ends[2];

	connect_pair(version, PORT + 10, ends);
	MUST(setsockopt(ends[1], SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program)));
	MUST(write(ends[0], block, 100));
	nap_ms(1000);
	MUST(setsockopt(ends[1], SOL_SOCKET, SO_DETACH_FILTER, &(int){ 0 }, sizeof(int)));
	MUST(recv(ends[1], block, 100, MSG_WAITALL));
	nap_ms(100);
	MUST(getsockopt(ends[0], IPPROTO_TCP, TCP_INFO, &info, &size));
	printf("retransmits %u\n", info.tcpi_total_retrans);
}

/* Three connections wait to be accepted. */
static void backlog(const char *version)
{
	union address server = loopback(version, PORT + 20);
	int listener = MUST(socket(server.any.sa_family, SOCK_STREAM, 0));

	MUST(bind(listener, &server.any, sizeof(server)));
	MUST(listen(listener, 9));
	TIMES(3)
		MUST(connect(socket(server.any.sa_family, SOCK_STREAM, 0), &server.any,
			     sizeof(server)));
}

static void unix_data(const char *unused)
{
	int ends[2];

	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	MUST(write(ends[0], "one\0two", 7));
	MUST(read(ends[1], block, 7));
}

static void hosts(const char *unused)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST }, *found;

	TIMES(2)
		getaddrinfo("127.0.0.1", NULL, &hints, &found);
}

/* Both ends are here, and a cipher without certificates joins them. */
static void tls(const char *unused)
{
	struct ssl_ctx_st *context = SSL_CTX_new(TLS_method());
	struct ssl_st *ssl[2];
	int ends[2];

	MUST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
	SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_cipher_list(context, "AECDH-AES128-SHA:@SECLEVEL=0");
	TIMES(2) {
		ssl[turn] = SSL_new(context);
		SSL_set_fd(ssl[turn], ends[turn]);
		(turn ? SSL_set_accept_state : SSL_set_connect_state)(ssl[turn]);
	}
	TIMES(5)
		SSL_do_handshake(ssl[turn % 2]);
	TIMES(3) {
		MUST(SSL_write(ssl[0], block, 77));
		MUST(SSL_read(ssl[1], block, 100));
	}
}

#define ACTION(name) { #name, name }

static const struct {
	const char *name;
	void (*act)(const char *text);
} actions[] = {
	{ "cpu", move_to_cpu }, { "exit", leave }, ACTION(children), ACTION(signals),
	ACTION(threads), ACTION(users), ACTION(calls), ACTION(naps), ACTION(crowd), ACTION(wake),
	ACTION(locks), ACTION(collections), ACTION(leaks), ACTION(outgrow), ACTION(swap),
	ACTION(exhaust), ACTION(change_node), ACTION(pipes), ACTION(names), ACTION(file),
	ACTION(reread), ACTION(read_ahead), ACTION(disk), ACTION(flush), ACTION(write_back),
	ACTION(talk), ACTION(lose), ACTION(backlog), ACTION(unix_data), ACTION(hosts), ACTION(tls),
	{ "pause", take_pause }, {},
};

int main(int argc, char **argv)
{
	setbuf(stdout, NULL);
	for (char **word = argv + 1; *word; word++) {
		char *text = strdupa(*word), *name = strsep(&text, "=");
		int i = 0;

		while (actions[i].name && strcmp(actions[i].name, name))
			i++;
		if (!actions[i].name)
			errx(2, "there is no action '%s'", name);
		actions[i].act(text);
	}
	printf("pid %d\n", getpid());
	return 0;
}
