/* The socket of --listen. */
#pragma once

/* Returns a socket that listens at HOST:PORT, and says where. Else it logs why not, and returns the
 * exit status, negated. */
int listener_open(const char *address);
