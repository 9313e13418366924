/* tarn: pools and workspaces for tensor memory.
 *
 * Objects are opaque handles. Option structs start with their own size, so that later releases can
 * append fields: initialise them with the TARN_*_INIT macros. A call that fails returns a status
 * and changes nothing, but for the counters that count failures. Nothing here aborts.
 * Dims and strides are listed outermost first. */
#ifndef TARN_H
#define TARN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Status ---- */

typedef enum tarn_status {
    TARN_OK = 0,
    TARN_ERROR_INVALID = 1,   /* an argument is null, out of range, or wrong for this object */
    TARN_ERROR_NO_MEMORY = 2, /* the heap or the backing refused */
    TARN_ERROR_OVERFLOW = 3,  /* a size does not fit in 64 bits */
    TARN_ERROR_EXHAUSTED = 4, /* a fixed pool or a refusing workspace has nothing left */
    TARN_ERROR_BUSY = 5,      /* buffers are still in use */
    TARN_ERROR_NOT_LENT = 6   /* the buffer is foreign, or was already given back */
} tarn_status;

/* Describes a status. The text is static. Thread-safe. */
const char *tarn_status_text(tarn_status status);

/* The library's release, such as "0.1.0". The text is static. Thread-safe. */
const char *tarn_version(void);

/* ---- Types ----
 * A type is an element kind, dims and strides, plus scale and zero point for the quantised kinds.
 * Any number of threads may read a type while none changes it. */

#define TARN_MAX_RANK 12

typedef enum tarn_kind {
    TARN_KIND_BYTES = 0, /* untyped bytes */
    TARN_KIND_F64 = 1,
    TARN_KIND_F32 = 2,
    TARN_KIND_F16 = 3,
    TARN_KIND_BF16 = 4,
    TARN_KIND_I64 = 5,
    TARN_KIND_I32 = 6,
    TARN_KIND_I16 = 7,
    TARN_KIND_I8 = 8,
    TARN_KIND_U64 = 9,
    TARN_KIND_U32 = 10,
    TARN_KIND_U16 = 11,
    TARN_KIND_U8 = 12,
    TARN_KIND_BOOL = 13,
    TARN_KIND_C64 = 14,  /* two f32 */
    TARN_KIND_C128 = 15, /* two f64 */
    TARN_KIND_QI8 = 16,  /* this and the next two are quantised */
    TARN_KIND_QU8 = 17,
    TARN_KIND_QI32 = 18,
    TARN_KIND_F8E4M3 = 19,
    TARN_KIND_F8E5M2 = 20
} tarn_kind;

/* A kind's spelling ("f32"), or NULL if there is no such kind. The text is static. */
const char *tarn_kind_name(tarn_kind kind);

/* Bytes per element, or 0 if there is no such kind. */
size_t tarn_kind_size(tarn_kind kind);

typedef struct tarn_type tarn_type;

/* Creates a dense type, which the caller destroys. A type without dims has no elements.
 * Fails with INVALID (kind, rank, a negative dim), OVERFLOW or NO_MEMORY. */
tarn_status tarn_type_create(tarn_kind kind, size_t rank, const int64_t *dims, tarn_type **type);

/* Creates the type of one element and no dims. Fails with INVALID or NO_MEMORY. */
tarn_status tarn_type_create_scalar(tarn_kind kind, tarn_type **type);

/* Destroys a type; NULL is ignored. Pools keep copies, so it need not outlive them. */
void tarn_type_destroy(tarn_type *type);

/* Sets one stride per dim, in elements; they may be zero or negative.
 * Fails with INVALID or OVERFLOW. */
tarn_status tarn_type_set_strides(tarn_type *type, const int64_t *strides);

/* Sets the scale (1 at first) and the zero point (0). Fails with INVALID unless the kind is
 * quantised and the scale is positive and finite. */
tarn_status tarn_type_set_quantization(tarn_type *type, float scale, int32_t zero_point);

tarn_kind tarn_type_kind(const tarn_type *type);
size_t tarn_type_rank(const tarn_type *type);

/* These arrays have one entry per dim and belong to the type. */
const int64_t *tarn_type_dims(const tarn_type *type);
const int64_t *tarn_type_strides(const tarn_type *type);

/* The number of elements. */
size_t tarn_type_count(const tarn_type *type);

/* The bytes that a buffer of this type takes: from its lowest element through its highest. */
size_t tarn_type_size(const tarn_type *type);

/* The bytes from the start of such a buffer to element (0, ..., 0): 0 unless a stride is negative.
 */
size_t tarn_type_origin(const tarn_type *type);

/* Equal sizes do not make types equal: every property counts. */
bool tarn_type_equal(const tarn_type *a, const tarn_type *b);

/* ---- Backings ----
 * Where a workspace gets memory. It never reads or writes that memory, which may therefore be a
 * device's. Callbacks run under the workspace's lock and must not call back into it. */

typedef struct tarn_backing {
    size_t struct_size;
    void *context; /* passed to every callback */

    /* Spills, and the block of a scoped workspace. allocate returns NULL to refuse. */
    void *(*allocate)(void *context, size_t size, size_t alignment);
    void (*deallocate)(void *context, void *data, size_t size);

    /* The rest serves reusing workspaces only, and speaks in whole pages. */
    size_t page_size;      /* a power of two */
    size_t huge_page_size; /* pages are held in runs of this size; 0 for no huge pages */

    /* Sets aside addresses for the block, aligned to both page sizes. `*size` holds the wish (the
     * limit, which may be SIZE_MAX) and may be lowered. Returns NULL to refuse. */
    void *(*reserve)(void *context, size_t *size);
    void (*unreserve)(void *context, void *data, size_t size);

    /* Makes more of the reserved range usable, as the block grows. Returns false to refuse. */
    bool (*extend)(void *context, void *data, size_t size);

    /* Optional notice that fresh pages are about to be used, in full if `dense`. */
    void (*populate)(void *context, void *data, size_t size, bool dense);

    /* Takes idle pages back. Their addresses must stay usable. */
    void (*release)(void *context, void *data, size_t size);
} tarn_backing;

/* ---- Workspaces ----
 * An allocator over one block. Every call but destroy is thread-safe. */

typedef struct tarn_workspace tarn_workspace;

#define TARN_NO_LIMIT SIZE_MAX

typedef enum tarn_workspace_use {
    TARN_WORKSPACE_SCOPED = 0, /* bump allocation between enter and leave */
    TARN_WORKSPACE_REUSING = 1 /* freed buffers merge and serve again; nothing moves or rewinds */
} tarn_workspace_use;

typedef enum tarn_learning {
    TARN_LEARN_ALWAYS = 0, /* grow to the last cycle's demand at every enter */
    TARN_LEARN_NEVER = 1,
    TARN_LEARN_ONCE = 2 /* grow once, after `learning_cycles` cycles, to their peak demand */
} tarn_learning;

typedef enum tarn_overflow {
    TARN_OVERFLOW_SPILL = 0, /* what does not fit comes from the backing's allocate */
    TARN_OVERFLOW_REFUSE = 1
} tarn_overflow;

typedef enum tarn_reset {
    TARN_RESET_AT_LEAVE = 0,
    TARN_RESET_RING = 1 /* scopes keep the offset; a request that does not fit restarts at 0 */
} tarn_reset;

typedef struct tarn_workspace_options {
    size_t struct_size;
    tarn_workspace_use use;
    tarn_overflow overflow;
    size_t capacity;             /* of the first block; may be 0 */
    size_t limit;                /* the most that the block grows to; 0 for no limit */
    size_t alignment;            /* of addresses, a power of two; 0 for 64 */
    const tarn_backing *backing; /* copied; NULL for the heap and anonymous mappings */

    /* Scoped use only. */
    tarn_learning learning;
    tarn_reset reset;
    size_t learning_cycles;
    double headroom; /* a learnt capacity is demand + floor(demand * headroom), ... */
    size_t minimum;  /* ... raised to this, then cut to the limit */
    void *external;  /* the caller's memory, of `capacity` bytes, as the block; never freed */
} tarn_workspace_options;

#define TARN_WORKSPACE_OPTIONS_INIT                                                                \
    {                                                                                              \
        sizeof(tarn_workspace_options), TARN_WORKSPACE_SCOPED, TARN_OVERFLOW_SPILL, 0, 0, 0, NULL, \
            TARN_LEARN_ALWAYS, TARN_RESET_AT_LEAVE, 0, 0.0, 0, NULL                                \
    }

typedef enum tarn_workspace_figure {
    TARN_WORKSPACE_CAPACITY = 0,
    TARN_WORKSPACE_OFFSET = 1,    /* the end of the last allocation in the block */
    TARN_WORKSPACE_SPILLED = 2,   /* requested bytes of the live spills */
    TARN_WORKSPACE_ALLOCATED = 3, /* capacity + spilled */
    TARN_WORKSPACE_DEMAND = 4,    /* scoped: the offset of an unlimited block, since enter */
    TARN_WORKSPACE_GROWTHS = 5,   /* how often the block grew to meet demand */
    TARN_WORKSPACE_SPILLS = 6,    /* how often a request spilled */
    TARN_WORKSPACE_FOOTPRINT = 7, /* reusing: the pages held, spills included */
    TARN_WORKSPACE_RELEASED = 8   /* reusing: bytes ever given back as idle */
} tarn_workspace_figure;

/* Creates a workspace, which the caller destroys. NULL options are the defaults.
 * Fails with INVALID or NO_MEMORY. */
tarn_status tarn_workspace_create(const tarn_workspace_options *options,
                                  tarn_workspace **workspace);

/* Frees the block and the spills, and with them every allocation; NULL is ignored. Other threads
 * must have detached it. Fails with BUSY while a pool draws on it. */
tarn_status tarn_workspace_destroy(tarn_workspace *workspace);

/* Creates an empty workspace with the same options and a capacity of max(capacity, demand).
 * Fails with NO_MEMORY. */
tarn_status tarn_workspace_clone(tarn_workspace *workspace, tarn_workspace **clone);

/* Allocates `size` bytes, not zeroed. Scoped, they last until the next leave or enter; reusing,
 * until freed. Fails with INVALID (size 0), OVERFLOW, EXHAUSTED or NO_MEMORY. */
tarn_status tarn_workspace_alloc(tarn_workspace *workspace, size_t size, void **data);

/* Frees one allocation of a reusing workspace, or fails with NOT_LENT. Scoped, it does nothing. */
tarn_status tarn_workspace_free(tarn_workspace *workspace, void *data);

/* Starts a cycle: frees the spills, rewinds, and grows the block as the policies say. If growth
 * fails (NO_MEMORY), the cycle has still begun, on the old block. INVALID if reusing. */
tarn_status tarn_workspace_enter(tarn_workspace *workspace);

/* Ends a cycle and rewinds; spills stay until the next enter. INVALID if reusing. */
tarn_status tarn_workspace_leave(tarn_workspace *workspace);

/* Grow the block; they never shrink it. Fail with BUSY (scoped, while the offset is above 0),
 * EXHAUSTED (past the limit), OVERFLOW or NO_MEMORY. */
tarn_status tarn_workspace_expand_to(tarn_workspace *workspace, size_t capacity);
tarn_status tarn_workspace_expand_by(tarn_workspace *workspace, size_t size);

/* Gives a reusing workspace's idle pages back to the backing, and returns their size. */
size_t tarn_workspace_release(tarn_workspace *workspace);

/* Reads one figure; 0 for one that this release does not know. */
uint64_t tarn_workspace_read(tarn_workspace *workspace, tarn_workspace_figure figure);

/* Each thread has one current workspace, or NULL. Attaching returns the previous one. */
tarn_workspace *tarn_workspace_attach(tarn_workspace *workspace);
tarn_workspace *tarn_workspace_current(void);
void tarn_workspace_detach(void);

/* ---- Typed pools ----
 * One last-in-first-out stack of idle buffers per type. Every call but destroy is thread-safe. */

typedef struct tarn_pool tarn_pool;

typedef struct tarn_pool_options {
    size_t struct_size;
    bool fixed; /* get never allocates */

    /* A reusing workspace to draw on, which must outlive the pool; NULL for the heap. It takes
     * back idle buffers beyond the reserves whenever it places something else, and the pool
     * forgets a type that has neither reserve nor buffers. */
    tarn_workspace *workspace;
} tarn_pool_options;

#define TARN_POOL_OPTIONS_INIT                 \
    {                                          \
        sizeof(tarn_pool_options), false, NULL \
    }

typedef enum tarn_pool_figure {
    TARN_POOL_TYPES = 0,  /* types ever registered */
    TARN_POOL_IDLE = 1,   /* idle buffers now */
    TARN_POOL_ALLOCS = 2, /* buffers ever created */
    TARN_POOL_INLINE = 3, /* those of them that a get created */
    TARN_POOL_GETS = 4,   /* calls, failed ones included */
    TARN_POOL_RECLAIMS = 5,
    TARN_POOL_FREES = 6,
    TARN_POOL_LENT = 7 /* allocs - frees - idle */
} tarn_pool_figure;

/* Creates a pool, which the caller destroys. NULL options are the defaults.
 * Fails with INVALID or NO_MEMORY. */
tarn_status tarn_pool_create(const tarn_pool_options *options, tarn_pool **pool);

/* Frees the pool and its idle buffers; NULL is ignored. Fails with BUSY while any is lent. */
tarn_status tarn_pool_destroy(tarn_pool *pool);

/* Registers the type and creates `count` more idle buffers: all of them or none.
 * Fails with INVALID (a type of no bytes), OVERFLOW, EXHAUSTED or NO_MEMORY. */
tarn_status tarn_pool_reserve(tarn_pool *pool, const tarn_type *type, size_t count);

/* Lends a buffer, not zeroed, until it is reclaimed.
 * Fails with INVALID, OVERFLOW, EXHAUSTED or NO_MEMORY, and sets `*data` to NULL. */
tarn_status tarn_pool_get(tarn_pool *pool, const tarn_type *type, void **data);

/* Takes a lent buffer back. Fails with NOT_LENT for a foreign or idle one. */
tarn_status tarn_pool_reclaim(tarn_pool *pool, void *data);

/* A lent buffer's type, which is the pool's and lasts until the reclaim; else NULL. */
const tarn_type *tarn_pool_type_of(tarn_pool *pool, const void *data);

/* Frees the idle buffers and ends the reserves. Lent buffers can still come back. */
void tarn_pool_clear(tarn_pool *pool);

/* Reads one figure; 0 for one that this release does not know. */
uint64_t tarn_pool_read(tarn_pool *pool, tarn_pool_figure figure);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
