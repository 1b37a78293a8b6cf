// SPDX-License-Identifier: GPL-2.0
/*
 * No socket here ever blocks, and a reply is made in memory before it is sent,
 * so no client can hold up another or the program.
 */
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "protocol.h"
#include "request.h"
#include "server.h"

/* Each client takes one of the program's descriptors. A further one displaces the idlest. */
#define MAX_CLIENTS 16
#define REQUEST_TIMEOUT_NS (10 * NS_PER_SECOND)
#define REPLY_TIMEOUT_NS (60 * NS_PER_SECOND)
#define ACCEPT_PAUSE_NS (100 * NS_PER_MS)
#define OVERFLOW_UID 65534

struct client {
	int fd;
	uint64_t deadline;
	size_t received, sent;
	bool has_reply;		/* all of it has been sent */
	struct reply reply;	/* has a heading once the request is in */
	char line[TELL_LINE_MAX + 1];
};

/* Only the serving thread changes these, and the set of clients only under the mutex. */
static pthread_mutex_t clients_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct client *clients[MAX_CLIENTS];
static uint64_t accept_after;

static int listener = -1;
static struct stat listener_identity;
static bool interrupted;

int server_open(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	unsigned long long unique;
	int length, error;

	if (getrandom(&unique, sizeof(unique), GRND_NONBLOCK) != sizeof(unique))
		unique = now_ns();
	length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1,
			  TELL_SOCKET_PREFIX "%d/%016llx", getpid(), unique);
	length += offsetof(struct sockaddr_un, sun_path) + 1;
	listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (listener < 0)
		return -errno;
	store_relaxed(&interrupted, false);
	if (!bind(listener, (struct sockaddr *)&address, length) && !listen(listener, SOMAXCONN) &&
	    !fstat(listener, &listener_identity))
		return 0;
	error = -errno;
	close(listener);
	listener = -1;
	return error;
}

/* Daemons close all descriptors, so the listener's number may name another file by now. */
static bool listener_is_ours(void)
{
	struct stat status;

	return !fstat(listener, &status) && status.st_dev == listener_identity.st_dev &&
	       status.st_ino == listener_identity.st_ino;
}

void server_freeze(void)
{
	pthread_mutex_lock(&clients_mutex);
}

void server_thaw(void)
{
	pthread_mutex_unlock(&clients_mutex);
}

static void drop_client(int index)
{
	struct client *client = clients[index];

	if (!client)
		return;
	if (!client->has_reply)
		reply_roll_back(&client->reply);
	server_freeze();
	clients[index] = NULL;
	close(client->fd);
	server_thaw();
	reply_release(&client->reply);
	free(client);
}

/* In a user namespace, all users from outside look like the overflow user. */
static bool all_users_are_mapped(void)
{
	FILE *map = fopen("/proc/self/uid_map", "re");
	char line[64];
	bool all = map && fgets(line, sizeof(line), map) && strstr(line, " 4294967295\n");

	if (map)
		fclose(map);
	return all;
}

static bool peer_is_allowed(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return false;
	if (peer.uid == OVERFLOW_UID && !all_users_are_mapped())
		return false;
	return !peer.uid || peer.uid == geteuid();
}

/* Whether to drop @client before @other. Clients that have sent no request go first. */
static bool is_idler(const struct client *client, const struct client *other)
{
	if (!client->reply.heading[0] != !other->reply.heading[0])
		return !client->reply.heading[0];
	return client->deadline < other->deadline;
}

static int make_room(void)
{
	int idlest = 0;

	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (!clients[i])
			return i;
		if (is_idler(clients[i], clients[idlest]))
			idlest = i;
	}
	drop_client(idlest);
	return idlest;
}

/* A client of another user is refused at once, so it cannot displace an allowed one. */
static void accept_client(void)
{
	static const char refusal[] = TELL_ERROR "only the program's user and root may do this\n";
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct client *client = NULL;
	int index;

	if (fd < 0) {
		/* Out of descriptors: the client stays queued, and poll() would spin on it. */
		accept_after = now_ns() + ACCEPT_PAUSE_NS;
		return;
	}
	if (peer_is_allowed(fd))
		client = calloc(1, sizeof(*client));
	else
		send(fd, refusal, strlen(refusal), MSG_NOSIGNAL);
	if (!client) {
		close(fd);
		return;
	}
	client->fd = fd;
	client->deadline = now_ns() + REQUEST_TIMEOUT_NS;
	index = make_room();
	server_freeze();
	clients[index] = client;
	server_thaw();
}

/* The next three functions return false when the connection is to be closed. */
static bool receive_request(struct client *client)
{
	ssize_t size = recv(client->fd, client->line + client->received,
			    sizeof(client->line) - client->received, 0);
	char *end;

	if (size < 0)
		return errno == EAGAIN;
	client->received += size;
	end = size ? memchr(client->line, '\n', client->received) : client->line + client->received;
	if (!end && client->received < sizeof(client->line))
		return true;
	if (!end) {
		request_refuse(&client->reply, "the command is longer than 4096 bytes");
	} else if (memchr(client->line, '\0', end - client->line)) {
		request_refuse(&client->reply, "the command holds a NUL byte");
	} else {
		*end = '\0';
		request_serve(client->line, &client->reply);
	}
	client->deadline = now_ns() + REPLY_TIMEOUT_NS;
	return true;
}

static bool send_reply(struct client *client)
{
	const struct reply *reply = &client->reply;
	size_t heading = strlen(reply->heading), total = heading + reply->body_length;
	ssize_t size;

	if (client->sent < heading)
		size = send(client->fd, reply->heading + client->sent, heading - client->sent,
			    MSG_NOSIGNAL);
	else
		size = send(client->fd, reply->body + client->sent - heading, total - client->sent,
			    MSG_NOSIGNAL);
	if (size < 0)
		return errno == EAGAIN;
	client->sent += size;
	client->deadline = now_ns() + REPLY_TIMEOUT_NS;
	client->has_reply = client->sent == total;
	return !client->has_reply || reply->held;
}

/* Reads "commit" or "rollback". Either is far shorter than a socket's buffer, so it comes whole. */
static bool receive_commit(struct client *client)
{
	static const char done[] = TELL_OK "0\n";
	char word[sizeof(TELL_ROLLBACK)] = "";

	if (recv(client->fd, word, sizeof(word) - 1, 0) < 0 && errno == EAGAIN)
		return true;
	if (strcmp(word, TELL_COMMIT))
		reply_roll_back(&client->reply);
	send(client->fd, done, strlen(done), MSG_NOSIGNAL);
	return false;
}

static void serve_client(int index, short events)
{
	struct client *client = clients[index];
	bool keep;

	if (events && client->has_reply)
		keep = receive_commit(client);
	/* A client that has given up no longer wants its command carried out. */
	else if (events & POLLHUP)
		keep = false;
	else if (!events)
		keep = now_ns() < client->deadline;
	else
		keep = client->reply.heading[0] ? send_reply(client) : receive_request(client);
	if (keep)
		return;
	/* Unlike close(), this ends the connection even if a fork has copied the descriptor. */
	shutdown(client->fd, SHUT_RDWR);
	drop_client(index);
}

/*
 * Fills @watched with the clients and then the listener. poll() refuses more entries than
 * RLIMIT_NOFILE, so free slots are left out. Returns the number of clients.
 */
static int watch(struct pollfd *watched, int *indexes, int *timeout_ms)
{
	uint64_t now = now_ns(), wake = accept_after > now ? accept_after : UINT64_MAX;
	int count = 0;

	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (!clients[i])
			continue;
		indexes[count] = i;
		watched[count++] = (struct pollfd){
			.fd = clients[i]->fd,
			.events = clients[i]->reply.heading[0] && !clients[i]->has_reply ? POLLOUT :
											   POLLIN,
		};
		wake = clients[i]->deadline < wake ? clients[i]->deadline : wake;
	}
	watched[count].fd = listener;
	watched[count].events = accept_after > now ? 0 : POLLIN;
	watched[count].revents = 0;
	if (wake == UINT64_MAX)
		*timeout_ms = -1;
	else
		*timeout_ms = wake > now ? (wake - now) / NS_PER_MS + 1 : 0;
	return count;
}

void server_run(void)
{
	static const struct timespec pause = { .tv_nsec = ACCEPT_PAUSE_NS };
	struct pollfd watched[MAX_CLIENTS + 1];
	int indexes[MAX_CLIENTS];

	for (;;) {
		int timeout_ms, count = watch(watched, indexes, &timeout_ms);

		if (poll(watched, count + 1, timeout_ms) < 0)
			nanosleep(&pause, NULL);
		if (load_relaxed(&interrupted) || !listener_is_ours())
			return;
		for (int i = 0; i < count; i++)
			serve_client(indexes[i], watched[i].revents);
		if (watched[count].revents)
			accept_client();
	}
}

bool server_interrupt(void)
{
	store_relaxed(&interrupted, true);
	return listener_is_ours() && !shutdown(listener, SHUT_RDWR);
}

void server_close(void)
{
	bool ours = listener_is_ours();

	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (clients[i] && !ours)
			clients[i]->fd = -1;
		drop_client(i);
	}
	if (ours)
		close(listener);
	listener = -1;
}
