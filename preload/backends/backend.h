/* Where big buffers come from. The process chooses one backend as it starts, and the heap knows it
 * only through this table. A backend counts what it serves; the heap locks and records. */
#pragma once

#include "os/allocator.h"
#include "router/router.h"
#include "stack/stack.h"
#include "vm/vm.h"

struct request {
    struct tarn_type type;
    size_t alignment;
    unsigned flags;                    /* enum get_flag */
    const struct stack *stack;         /* or NULL, as are the next two */
    const struct tarn_type *late_type; /* for the recording alone */
    const void *from;                  /* the buffer that a realloc leaves */
    bool is_cacheable;                 /* any buffer of its size would do */
    bool only_if_warm;                 /* fail rather than raise the footprint or the peak */
    struct ready_spill prepared;       /* memory that was fetched before the lock */
};

/* How a request was met, and what is left to do once the lock is dropped. */
struct lease {
    char *data;          /* after a failure, NULL or a block that is none of the heap's */
    size_t span;         /* 0 outside the workspace, as is the next */
    struct extent dirty; /* the part that may not be zero */
    enum route route;
    unsigned flags; /* enum get_flag */
    size_t growth;  /* of the footprint, that a cgroup should be asked about; the heap's to set */
    bool may_move_pages; /* from the buffer that a realloc leaves */
    bool is_cacheable;   /* a cache may pass it on without the backend's knowledge */
    bool plan_matched;   /* call router_warm */
};

enum reclaim_result {
    RECLAIM_DONE,
    RECLAIM_UNKNOWN, /* it is no live buffer */
    RECLAIM_CORRUPT  /* and that was reported */
};

struct backend {
    const struct backend_calls *calls;
    struct counters *counters; /* of this process's own buffers */
    struct router *router;     /* which holds the idle memory; NULL if the backend keeps none */

    /* The allocator whose blocks the buffers are, or NULL. It frees and reallocates them. */
    const struct allocator *owner;
};

struct backend_calls {
    uint32_t recording_flags;
    bool finds_misuse; /* so it needs stacks, and every pointer is worth showing to `was_freed` */

    /* Optional, and before the heap's lock. */
    void (*prepare)(struct backend *backend, struct request *request);

    /* Under it. `resize` works in place on `from`, or fails. */
    bool (*get)(struct backend *backend, const struct request *request, struct lease *lease);
    bool (*resize)(struct backend *backend, const struct request *request,
                   struct lease *lease); /* optional */
    enum reclaim_result (*reclaim)(struct backend *backend, void *data, const struct stack *stack);
    size_t (*size_of)(const struct backend *backend, const void *data); /* 0 unless it is live */
    bool (*was_freed)(const struct backend *backend, const void *data); /* optional */

    void (*become_child)(struct backend *backend); /* inherited buffers no longer count */
    const char *(*check)(const struct backend *backend);
};

/* The arguments must last. Each returns NULL for lack of memory. */
struct backend *routed_create(struct vm *vm, const struct options *options,
                              const struct plan *plan);
struct backend *passthrough_create(const struct allocator *next);
struct backend *guard_create(void);
