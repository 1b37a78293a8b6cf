// SPDX-License-Identifier: GPL-2.0
/* IP addresses, socket addresses and networks. Builds in user space too. */
#include "network.h"

/* Linux has the same numbers and layouts on every architecture. */
#define FAMILY_IPV4	2
#define FAMILY_IPV6	10
#define PORT_AT		2
#define IPV4_AT		4
#define IPV6_AT		8

/* Refuses a leading zero, which some programs read as octal. */
static bool parse_ipv4(u8 *bytes, struct cpt_span text)
{
	for (int i = 0; i < CPT_IPV4_SIZE; i++) {
		struct cpt_span part;
		u64 number;

		if (cpt_span_cut(&text, '.', &part) != (i < CPT_IPV4_SIZE - 1) ||
		    !cpt_parse_number(part, 10, &number) || number > 255 ||
		    (part.len > 1 && *part.text == '0'))
			return false;
		bytes[i] = number;
	}
	return true;
}

/* Gives the number of bytes in groups such as 1:2:3, which may end with an IPv4 address; or -1. */
static int parse_groups(u8 *bytes, struct cpt_span text)
{
	int size = 0;

	for (bool more = text.len; more; size += 2) {
		struct cpt_span group;
		u64 number;

		more = cpt_span_cut(&text, ':', &group);
		if (!more && size <= CPT_IPV6_SIZE - CPT_IPV4_SIZE &&
		    parse_ipv4(bytes + size, group))
			return size + CPT_IPV4_SIZE;
		if (size == CPT_IPV6_SIZE || group.len > 4 || !cpt_parse_number(group, 16, &number))
			return -1;
		bytes[size] = number >> 8;
		bytes[size + 1] = number;
	}
	return size;
}

/* @bytes starts zeroed. */
static bool parse_ipv6(u8 *bytes, struct cpt_span text)
{
	struct cpt_span head = { text.text, 0 }, tail = text;
	u8 last[CPT_IPV6_SIZE];
	int before, after;

	for (; !cpt_span_take(&tail, "::"); head.len++) {
		if (!tail.len)
			return parse_groups(bytes, text) == CPT_IPV6_SIZE;
		cpt_span_skip(&tail, 1);
	}
	before = parse_groups(bytes, head);
	after = parse_groups(last, tail);
	if (before < 0 || after < 0 || before + after >= CPT_IPV6_SIZE || cpt_span_has(head, "."))
		return false;
	memcpy(bytes + CPT_IPV6_SIZE - after, last, after);
	return true;
}

/* @text is ADDRESS or ADDRESS/BITS. */
int cpt_network_parse(struct cpt_network *network, struct cpt_span text, struct cpt_error *error)
{
	struct cpt_span address, digits = text;
	bool has_bits = cpt_span_cut(&digits, '/', &address);
	bool is_ipv6 = cpt_span_has(address, ":");
	u64 bits;

	*network = (struct cpt_network){ .size = is_ipv6 ? CPT_IPV6_SIZE : CPT_IPV4_SIZE };
	bits = 8ULL * network->size;
	if (!(is_ipv6 ? parse_ipv6(network->bytes, address) :
			parse_ipv4(network->bytes, address)) ||
	    (has_bits && (!cpt_parse_number(digits, 10, &bits) || bits > 8ULL * network->size)))
		return cpt_refuse(error, -EINVAL, text.text,
				  "'%.*s' is no address or network; write one such as 127.0.0.1, 10.0.0.0/8 or fe80::/10",
				  CPT_QUOTE(text));
	network->bits = bits;
	return 0;
}

/* An IPv4 network also has its addresses as an IPv6 socket sees them: ::ffff:a.b.c.d. */
bool cpt_network_has(const struct cpt_network *network, struct cpt_span address)
{
	static const u8 mapped[CPT_IPV6_SIZE - CPT_IPV4_SIZE] = { [10] = 0xff, 0xff };
	unsigned int whole = network->bits / 8, rest = network->bits % 8;

	if (network->size == CPT_IPV4_SIZE && address.len == CPT_IPV6_SIZE &&
	    !memcmp(address.text, mapped, sizeof(mapped)))
		cpt_span_skip(&address, sizeof(mapped));
	return address.len == network->size && !memcmp(address.text, network->bytes, whole) &&
	       (!rest || !(((u8)address.text[whole] ^ network->bytes[whole]) >> (8 - rest)));
}

/* Every family is below 256, so the byte order of the machine that wrote it does not matter. */
static unsigned int family_of(const char *sockaddr)
{
	unsigned int first = (u8)sockaddr[0], second = (u8)sockaddr[1];

	return first && second ? first | second << 8 : first | second;
}

/* How far a socket address has to be read, once its family has been. */
size_t cpt_sockaddr_size(const char *sockaddr)
{
	if (family_of(sockaddr) == FAMILY_IPV4)
		return IPV4_AT + CPT_IPV4_SIZE;
	return family_of(sockaddr) == FAMILY_IPV6 ? IPV6_AT + CPT_IPV6_SIZE : CPT_FAMILY_SIZE;
}

/* The address in a socket address. A shorter array is given as it is. */
struct cpt_span cpt_ip_within(struct cpt_span bytes)
{
	if (bytes.len < CPT_SOCKADDR_SIZE)
		return bytes;
	if (family_of(bytes.text) == FAMILY_IPV4)
		return (struct cpt_span){ bytes.text + IPV4_AT, CPT_IPV4_SIZE };
	if (family_of(bytes.text) == FAMILY_IPV6)
		return (struct cpt_span){ bytes.text + IPV6_AT, CPT_IPV6_SIZE };
	return (struct cpt_span){ bytes.text, CPT_FAMILY_SIZE };
}

/* The port in a socket address, or -1 if its family has none. */
long cpt_port_within(struct cpt_span bytes)
{
	if (bytes.len <= PORT_AT + 1 || cpt_sockaddr_size(bytes.text) == CPT_FAMILY_SIZE)
		return -1;
	return (u8)bytes.text[PORT_AT] << 8 | (u8)bytes.text[PORT_AT + 1];
}

/* What is shown where a family stands in place of an address. Gives the length in @out. */
size_t cpt_family_label(char *out, size_t size, const char *family)
{
	static const char *const names[] = {
		"UNSPEC", "UNIX", [16] = "NETLINK", "PACKET", [40] = "VSOCK",
	};
	unsigned int number = family_of(family);

	if (number < sizeof(names) / sizeof(*names) && names[number])
		snprintf(out, size, "(AF_%s)", names[number]);
	else
		snprintf(out, size, "(family %u)", number);
	return strlen(out);
}
