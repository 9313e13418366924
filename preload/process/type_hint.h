/* The type that an adapter expects this thread's next buffer of that size to have. */
#pragma once

#include "engine/type.h"
#include "os/sys.h"

extern THREAD_LOCAL struct tarn_type type_hint; /* none while its size is 0 */

static inline void type_hint_drop(void)
{
    type_hint.size = 0;
}

/* Uses up the type if it has this size, or returns NULL. */
static inline const struct tarn_type *type_hint_take(size_t size)
{
    if (size == 0 || type_hint.size != size)
        return NULL;
    type_hint_drop();
    return &type_hint;
}
