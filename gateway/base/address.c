/* Network addresses, CIDR lists and the X-Forwarded-For header. */
#include "base/address.h"

#include <arpa/inet.h>

#define MAPPED_BYTES 12
static const Address mapped_prefix = {{[10] = 0xff, [11] = 0xff}};
static const Address same_host; /* "::", from which no packet can open a connection */

static bool
is_ipv4(Address address)
{
    return memcmp(address.bytes, mapped_prefix.bytes, MAPPED_BYTES) == 0;
}

static bool
address_parse(Text text, Address *address)
{
    char string[INET6_ADDRSTRLEN];

    if (text.len == 0 || text.len >= sizeof(string) || !text_is_printable(text))
        return false;
    *put_text(string, text) = '\0';
    *address = mapped_prefix;
    return inet_pton(AF_INET, string, address->bytes + MAPPED_BYTES) == 1 ||
           inet_pton(AF_INET6, string, address->bytes) == 1;
}

Address
address_of_socket(const struct sockaddr_storage *socket_address)
{
    Address address = mapped_prefix;

    if (socket_address->ss_family == AF_UNIX)
        return same_host;
    if (socket_address->ss_family == AF_INET6)
        memcpy(address.bytes, &((const struct sockaddr_in6 *) socket_address)->sin6_addr, 16);
    else
        memcpy(address.bytes + MAPPED_BYTES,
               &((const struct sockaddr_in *) socket_address)->sin_addr, 4);
    return address;
}

void
address_format(Address address, char out[INET6_ADDRSTRLEN])
{
    if (is_ipv4(address))
        inet_ntop(AF_INET, address.bytes + MAPPED_BYTES, out, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, address.bytes, out, INET6_ADDRSTRLEN);
}

Address
address_subscriber(Address address)
{
    if (!is_ipv4(address))
        memset(address.bytes + 8, 0, 8);
    return address;
}

bool
address_split_port(Text text, Text *host, Text *port)
{
    *port = text;
    if (text_skip_nocase(port, TEXT("[")))
    {
        *host = text_split(port, ']');
        if (port->base && port->len == 0)
            *port = NO_TEXT;
        else if (!text_skip_nocase(port, TEXT(":")))
            return false;
        return true;
    }
    *host = text_split(port, ':');
    if (port->base && memchr(port->base, ':', port->len))
    {
        /* A bare IPv6 address. */
        *host = text;
        *port = NO_TEXT;
    }
    return true;
}

bool
networks_parse(Text list, Networks *networks)
{
    networks->count = 0;
    while (list.base)
    {
        Text length = text_trim(text_split(&list, ','));
        Text base = text_split(&length, '/');
        Address address;
        int width;
        int64_t bits;

        if (base.len == 0 && !length.base)
            continue;
        if (networks->count == MAX_NETWORKS || !address_parse(base, &address))
            return false;
        bits = width = memchr(base.base, ':', base.len) ? 128 : 32;
        if (length.base && (!text_to_int64(length, &bits) || bits < 0 || bits > width))
            return false;
        networks->items[networks->count].address = address;
        networks->items[networks->count++].prefix_bits = (int) bits + 128 - width;
    }
    return true;
}

bool
networks_contain(const Networks *networks, Address address)
{
    for (int i = 0; i < networks->count; i++)
    {
        const uint8_t *base = networks->items[i].address.bytes;
        int whole = networks->items[i].prefix_bits / 8;
        int rest = networks->items[i].prefix_bits % 8;

        if (memcmp(base, address.bytes, whole) == 0 &&
            (rest == 0 || (base[whole] ^ address.bytes[whole]) >> (8 - rest) == 0))
            return true;
    }
    return memcmp(&address, &same_host, sizeof(address)) == 0;
}

/* Each proxy appends whom it heard from. What lies left of an untrusted entry is hearsay. */
Address
address_forwarded(Address sender, Text header, const Networks *trusted)
{
    while (header.len > 0 && networks_contain(trusted, sender))
    {
        const char *comma = memrchr(header.base, ',', header.len);
        size_t start = comma ? comma - header.base + 1 : 0;
        Text entry = text_trim((Text){header.base + start, header.len - start});
        Text host;
        Text port;
        Address previous;

        if (!address_split_port(entry, &host, &port) || !address_parse(host, &previous))
            break;
        sender = previous;
        header.len = comma ? start - 1 : 0;
    }
    return sender;
}
