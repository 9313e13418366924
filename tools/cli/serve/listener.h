/* The socket of --listen. */
#pragma once

#include <stdbool.h>

/* Returns a socket that listens at HOST:PORT, and says where. Else it logs why not, and returns the
 * exit status, negated. */
int listener_open(const char *address);

bool listener_is_loopback(int listener);

/* Whether a request's Host header is one that no stranger can point at loopback: an IP address,
 * localhost, or the host of --listen. A web page can do so with its own name (DNS rebinding). */
bool listener_trusts_host(const char *address, const char *header);
