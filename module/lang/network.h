/* SPDX-License-Identifier: GPL-2.0 */
/*
 * IP addresses, socket addresses and networks. An address is 4 or 16 bytes in network
 * order. A socket address of another family has none, and the 2 bytes of that family
 * stand in its place. Builds in user space too.
 */
#ifndef CPT_NETWORK_H
#define CPT_NETWORK_H

#include "lex.h"

#define CPT_FAMILY_SIZE		2
#define CPT_IPV4_SIZE		4
#define CPT_IPV6_SIZE		16
/* Of a struct sockaddr_in6. A record's array that is as long holds a socket address. */
#define CPT_SOCKADDR_SIZE	28

/**
 * struct cpt_network - what an address is compared with; plain data
 * @bytes: an address
 * @size: of that address
 * @bits: how many of its leading bits count
 */
struct cpt_network {
	u8 bytes[CPT_IPV6_SIZE];
	u8 size, bits;
};

int cpt_network_parse(struct cpt_network *network, struct cpt_span text, struct cpt_error *error);
bool cpt_network_has(const struct cpt_network *network, struct cpt_span address);

size_t cpt_sockaddr_size(const char *sockaddr);
struct cpt_span cpt_ip_within(struct cpt_span bytes);
long cpt_port_within(struct cpt_span bytes);
size_t cpt_family_label(char *out, size_t size, const char *family);

#endif
