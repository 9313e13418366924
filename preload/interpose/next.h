/* The definition of a function that tarn stands in front of, looked up at its first use. */
#pragma once

#include "os/symbols.h"
#include "os/sys.h"

#define NEXT(name)                                 \
    __extension__({                                \
        static __typeof__(&(name)) next;           \
        if (LOAD(next) == NULL)                    \
            STORE(next, symbols_find_next(#name)); \
        LOAD(next);                                \
    })
