/* The interposer's settings, read once from the environment and constant afterwards. */
#pragma once

#include "format/plan.h"
#include "router/options.h"

struct settings {
    struct options options;  /* with absolute paths */
    const struct plan *plan; /* or NULL */
    bool is_first;           /* it started as the command's first process */
    char run[ORIGIN_TOKEN_LENGTH + 1];
};

extern struct settings settings;

/* A bad value leaves the default in place, with a warning from the command's first process. */
void settings_load(void);
