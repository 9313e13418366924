/* Stands in for libdw, so that no path in an input is opened. */
#pragma once

#include "passes/symbols/parts.h"

const char *module_look_up(const struct module *module, const struct search *search,
                           struct location **locations, size_t count, struct intern *strings)
{
    (void)module, (void)search, (void)locations, (void)count, (void)strings;
    return NULL;
}
