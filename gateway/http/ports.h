/* Listening sockets, opened at start-up. */
#pragma once

/*
 * Opens "count" sockets on one HOST:PORT or unix:PATH, among which the kernel shares connections,
 * or exits. Returns the address as it turned out, to be freed.
 */
char *port_bind(const char *option_name, const char *address, int count, int *descriptors);

/* Raises the limit on descriptors, and lowers --max-connections to fit beside the reserved ones. */
void ports_fit_descriptors(int reserved);
