/* The interposer's settings, read once from the environment and constant afterwards. */
#pragma once

#include "format/plan.h"
#include "router/options.h"

struct settings {
    struct options options;  /* with absolute paths */
    const struct plan *plan; /* or NULL */
    bool sets_decay;         /* the user has, so it is not learnt */
    bool is_first;           /* it started as the command's first process */
    bool keeps_pages;        /* by the variables, as settings_note_mallopt tells */
    char run[ORIGIN_TOKEN_LENGTH + 1];
};

extern struct settings settings;

/* A bad value leaves the default in place, with a warning from the command's first process. */
void settings_load(void);

/* Notes a setting of glibc's allocator. Returns whether those so far promise that an address keeps
 * its page: glibc then never trims, and maps no block on its own, or only the biggest. Caches of
 * RDMA and io_uring registrations rely on that. */
bool settings_note_mallopt(int parameter, size_t value);
