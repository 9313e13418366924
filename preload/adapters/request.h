/* Hooks for calls that serve one request each and whose arguments tarn has no need to read. They
 * pass machine words on as they came, so they hold for every build in which the call has up to
 * seven integer or pointer arguments and returns at most one. */
#pragma once

#include "adapters/adapter.h"
#include "adapters/forward.h"

/* For a call that has no way to fail. */
#define REQUEST_CANNOT_FAIL INTPTR_MIN

struct request_hook {
    struct hook hook; /* whose `on_resolve` returns 0 for a build that it does not recognise */
    const char *label;
    intptr_t failure; /* the result when no library defines the call */
};

uintptr_t request_pass(struct request_hook *request, const void *caller, struct forward *call);

/* Notes the adapter, and tells whether the library defines `companion` as its runtime does. */
bool request_recognise(const char *name, const struct link_map *definer, const char *companion);

/* Exports the function `name`. */
#define REQUEST_HOOK(name, label, recognise, failure)                                      \
    EXPORT uintptr_t name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
                          uintptr_t f, uintptr_t g);                                       \
    EXPORT uintptr_t name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
                          uintptr_t f, uintptr_t g)                                        \
    {                                                                                      \
        static struct request_hook request = {                                             \
            {.symbol = #name, .on_resolve = (recognise)}, (label), (failure)};             \
        return request_pass(&request, __builtin_return_address(0),                         \
                            &(struct forward){.words = {a, b, c, d, e, f, g}});            \
    }
