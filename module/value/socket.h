/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Socket addresses in memory. Any context, with preemption off. Both functions fill in
 * as much of the CPT_SOCKADDR_SIZE bytes at @out as the family needs, or give false.
 */
#ifndef CPT_SOCKET_H
#define CPT_SOCKET_H

#include <linux/types.h>

bool cpt_read_sockaddr(char *out, unsigned long address, bool user_only);
bool cpt_read_socket_end(char *out, unsigned long sock, bool is_remote);

#endif
