/* Network addresses, CIDR lists and the X-Forwarded-For header. Pure functions. */
#pragma once

#include <netinet/in.h>

#include "base/text.h"

#define MAX_NETWORKS 64

/* An IPv6 address. IPv4 is held in its mapped form, ::ffff:a.b.c.d. */
typedef struct Address
{
    uint8_t bytes[16];
} Address;

typedef struct Networks
{
    int count;
    struct
    {
        Address address;
        int prefix_bits;
    } items[MAX_NETWORKS];
} Networks;

Address address_of_socket(const struct sockaddr_storage *socket_address);
void address_format(Address address, char out[INET6_ADDRSTRLEN]);

/* What one subscriber controls, and so what limits count by: an IPv4 address or an IPv6 /64. */
Address address_subscriber(Address address);

/* Splits "host", "host:port", "[host]" or "[host]:port". The port may come back absent. */
bool address_split_port(Text text, Text *host, Text *port);

/* Parses comma-separated CIDRs or plain addresses. */
bool networks_parse(Text list, Networks *networks);

/* The peer of a Unix socket is in every list. */
bool networks_contain(const Networks *networks, Address address);

/* Follows the header from its right end for as long as the sender is a trusted proxy. */
Address address_forwarded(Address sender, Text header, const Networks *trusted);
