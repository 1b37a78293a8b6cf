// SPDX-License-Identifier: GPL-2.0
/* Socket addresses in memory. */
#include <net/inet_sock.h>

#include "../lang/network.h"
#include "read.h"
#include "socket.h"

/* The family comes first, as a short address can end where its page does. */
bool cpt_read_sockaddr(char *out, unsigned long address, bool user_only)
{
	return cpt_read(out, address, CPT_FAMILY_SIZE, user_only) &&
	       cpt_read(out + CPT_FAMILY_SIZE, address + CPT_FAMILY_SIZE,
			cpt_sockaddr_size(out) - CPT_FAMILY_SIZE, user_only);
}

/* A socket that has been closed has given up its number, but remembers it as its source port. */
static bool read_local_port(__be16 *port, const struct inet_sock *inet,
			    const struct sock_common *common)
{
	*port = htons(common->skc_num);
	return *port || cpt_read_kernel(port, &inet->inet_sport, sizeof(*port));
}

/* One end of the struct sock at @sock. Request and time-wait sockets begin in the same way. */
bool cpt_read_socket_end(char *out, unsigned long sock, bool is_remote)
{
	const struct inet_sock *inet = (const struct inet_sock *)sock;
	struct sock_common common;
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} end = {};

	BUILD_BUG_ON(sizeof(end) != CPT_SOCKADDR_SIZE);
	if (!cpt_read_kernel(&common, inet, offsetof(struct sock_common, skc_cookie)))
		return false;
	end.v4.sin_family = common.skc_family;
	end.v4.sin_port = common.skc_dport;
	if (common.skc_family == AF_INET)
		end.v4.sin_addr.s_addr = is_remote ? common.skc_daddr : common.skc_rcv_saddr;
#if IS_ENABLED(CONFIG_IPV6)
	if (common.skc_family == AF_INET6)
		end.v6.sin6_addr = is_remote ? common.skc_v6_daddr : common.skc_v6_rcv_saddr;
#endif
	if (!is_remote && !read_local_port(&end.v4.sin_port, inet, &common))
		return false;
	memcpy(out, &end, sizeof(end));
	return true;
}
