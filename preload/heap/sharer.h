/* What the heap tells share/, which lies above it. All of it is zero without --share. */
#pragma once

#include "os/sys.h"

struct sharer {
    bool admits;   /* new buffers; atomic */
    bool has_work; /* for the decay thread; guarded by the heap's lock */

    /* Outside tarn, once nothing more will be done to the buffer's pages. */
    void (*note_get)(void *data, size_t size);

    /* Under the heap's lock. After the first, the buffer's pages are left as they are; it tells
     * whether they may be views, which must neither move nor be cut. */
    bool (*note_resize)(const void *data);
    void (*note_free)(const void *data);
    void (*become_child)(void);

    /* On the decay thread. The first has files of its own, and returns the longest pause before the
     * next. The second has the program's standard error. */
    uint64_t (*round)(void);
    void (*after_round)(void);
};

static inline void *sharer_hand_out(const struct sharer *sharer, void *data, size_t size)
{
    if (__builtin_expect(LOAD(sharer->admits), false))
        sharer->note_get(data, size);
    return data;
}
