/* All that vm/ asks of the system. vm/kernel.h has the real thing, and the tests have fakes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct vm_hooks {
    /* Fresh pages at this address. Unless it `replaces`, it fails where something is mapped. */
    bool (*map)(void *data, size_t size, bool replaces);
    bool (*advise)(void *data, size_t size, int advice);
    bool (*protect)(void *data, size_t size, int protection);
    void (*populate)(void *data, size_t size);

    /* Bytes in memory, or SIZE_MAX if some are not mapped. */
    size_t (*resident)(void *data, size_t size);

    /* Those of them that are the process's alone, or 0 if that is unknown. It leaves out the zero
     * page, which stands in for every page that was only read. Slower than `resident`. */
    size_t (*owned)(void *data, size_t size);

    /* Moves pages and leaves fresh ones behind. It may fail halfway, and unmap the target. */
    bool (*remap)(void *target, void *source, size_t size);

    /* Zeroed memory outside the workspace, or NULL. One call runs at a time. */
    void *(*spill)(size_t size, size_t alignment);
    void (*unspill)(void *data);

    size_t (*address_limit)(void); /* the lower of `ulimit -v` and `-d`, or SIZE_MAX */
    size_t (*mappings)(void);      /* how many the process has, or SIZE_MAX */
    unsigned (*numa_node)(void);   /* of the calling thread */
    uint64_t (*now)(void);
};
