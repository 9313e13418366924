/* The type that an adapter expects this thread's next buffer of that size to have. */
#pragma once

#include "engine/type.h"
#include "system/sys.h"

extern THREAD_LOCAL struct tarn_type pending_type; /* none while its size is 0 */

static inline void pending_drop(void)
{
    pending_type.size = 0;
}

/* Uses up the type if it has this size, or returns NULL. */
static inline const struct tarn_type *pending_take(size_t size)
{
    if (size == 0 || pending_type.size != size)
        return NULL;
    pending_drop();
    return &pending_type;
}
