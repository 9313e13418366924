/* An HTTP server with a fixed list of paths, each answered by a job. libmicrohttpd speaks the
 * protocol. This adds the bounds: one request for each connection, a time for all of it however it
 * drips in, and room for a new client however many others stall. */
#pragma once

#include <stddef.h>

#include "cli/serve/job.h"

struct endpoint {
    const char *path;
    const char *content_type;
    struct job *job;
};

/* Logs why if it returns false. */
bool http_load_library(void);

/* Returns an exit status, at SIGINT or SIGTERM. The address is that of --listen. The endpoints end
 * with one that has no path. */
int http_serve(int listener, const char *address, const struct endpoint *endpoints);
