/* tarn: tensors, and the pools, workspaces and groups that hold their memory; packing, and copies
 * between layouts.
 *
 * Objects are opaque handles. Option structs start with their own size, so that later releases can
 * append fields: initialise them with the TARN_*_INIT macros. A call that fails returns a status
 * and changes nothing, but for the counters that count failures and where its comment says so.
 * Nothing here aborts. Any call that returns a status fails with INVALID for a NULL that it does
 * not allow; the getters of types and tensors need a real object.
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
    TARN_ERROR_INVALID = 1,     /* an argument is null, out of range, or wrong for this object */
    TARN_ERROR_NO_MEMORY = 2,   /* the heap or the backing refused */
    TARN_ERROR_OVERFLOW = 3,    /* a size does not fit in 64 bits */
    TARN_ERROR_EXHAUSTED = 4,   /* a fixed pool or a refusing workspace has nothing left */
    TARN_ERROR_BUSY = 5,        /* buffers are still in use */
    TARN_ERROR_NOT_LENT = 6,    /* the buffer is foreign, or was already given back */
    TARN_ERROR_NO_STORAGE = 7,  /* the tensor has no data now */
    TARN_ERROR_MISALIGNED = 8,  /* an address is not a multiple of the alignment */
    TARN_ERROR_READ_ONLY = 9,   /* the tensor's owner forbids writing */
    TARN_ERROR_FILE = 10,       /* a file cannot be opened or mapped; errno says why */
    TARN_ERROR_UNSUPPORTED = 11 /* the kind, device or version has no match on the other side */
} tarn_status;

/* Describes a status. The text is static. Thread-safe. */
const char *tarn_status_text(tarn_status status);

/* The library's release, such as "0.1.0". The text is static. Thread-safe. */
const char *tarn_version(void);

/* ---- Types ----
 * The one descriptor: an element kind, dims, strides and an alignment, plus scale and zero point
 * for the quantised kinds. Whatever takes a type copies it.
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

/* A kind's spelling ("f32"), or NULL if there is no such kind. The text is static. Thread-safe. */
const char *tarn_kind_name(tarn_kind kind);

/* Bytes per element, or 0 if there is no such kind. Thread-safe. */
size_t tarn_kind_size(tarn_kind kind);

typedef struct tarn_type tarn_type;

/* Creates a dense type, which the caller destroys. A type without dims has no elements.
 * Fails with INVALID (kind, rank, a negative dim), OVERFLOW or NO_MEMORY. */
tarn_status tarn_type_create(tarn_kind kind, size_t rank, const int64_t *dims, tarn_type **type);

/* Creates the type of one element and no dims. Fails with INVALID or NO_MEMORY. */
tarn_status tarn_type_create_scalar(tarn_kind kind, tarn_type **type);

/* Destroys a type; NULL is ignored. */
void tarn_type_destroy(tarn_type *type);

/* Sets one stride per dim, in elements; they may be zero or negative. The order follows them.
 * Fails with INVALID or OVERFLOW. */
tarn_status tarn_type_set_strides(tarn_type *type, const int64_t *strides);

/* Makes the type dense with its axes stored in this order, outermost first; the dims stay as they
 * are listed. Over dims N, C, H, W, {0, 1, 2, 3} is NCHW and {0, 2, 3, 1} is NHWC. The order fixes
 * the rank; a type without dims takes any, for the dims that a tensor gets later.
 * Fails with INVALID (another rank, no permutation) or OVERFLOW. */
tarn_status tarn_type_set_order(tarn_type *type, size_t rank, const size_t *order);

/* Asks for buffers that start at a multiple of `alignment`: any integer for a tensor, a power of
 * two for a pool. 0, as at first, means the workspace's own, 64 on the heap, and no check of the
 * caller's memory. Fails with OVERFLOW. */
tarn_status tarn_type_set_alignment(tarn_type *type, size_t alignment);

/* Sets the scale (1 at first) and the zero point (0). Fails with INVALID unless the kind is
 * quantised and the scale is positive and finite. */
tarn_status tarn_type_set_quantization(tarn_type *type, float scale, int32_t zero_point);

tarn_kind tarn_type_kind(const tarn_type *type);
size_t tarn_type_rank(const tarn_type *type);
size_t tarn_type_alignment(const tarn_type *type);
float tarn_type_scale(const tarn_type *type);
int32_t tarn_type_zero_point(const tarn_type *type);

/* The axis that is stored at a position of the order, 0 being the outermost. */
size_t tarn_type_axis(const tarn_type *type, size_t position);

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

/* Equal sizes do not make types equal: every property counts, the order by its strides. */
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
    TARN_OVERFLOW_REFUSE = 1 /* a refused request adds no demand, so it causes no growth */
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

    const char *name; /* for either use: as in tarn_pool_options */
} tarn_workspace_options;

#define TARN_WORKSPACE_OPTIONS_INIT                                                                \
    {                                                                                              \
        sizeof(tarn_workspace_options), TARN_WORKSPACE_SCOPED, TARN_OVERFLOW_SPILL, 0, 0, 0, NULL, \
            TARN_LEARN_ALWAYS, TARN_RESET_AT_LEAVE, 0, 0.0, 0, NULL, NULL                          \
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
 * must have detached it. Fails with BUSY while a pool draws on it or, if it is
 * reusing, while a tensor has storage in it. */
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

/* Each thread has one current workspace, or NULL. Attaching returns the previous one.
 * A tensor that names no other source allocates from it. */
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

    /* What `tarn report` and plans call it; copied, up to 63 bytes. Those of one name count as one
     * and get the same reserves. With NULL it is known by its order of creation. */
    const char *name;
} tarn_pool_options;

#define TARN_POOL_OPTIONS_INIT                       \
    {                                                \
        sizeof(tarn_pool_options), false, NULL, NULL \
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
 * Fails with INVALID (a type of no bytes, its alignment), OVERFLOW, EXHAUSTED or NO_MEMORY. */
tarn_status tarn_pool_reserve(tarn_pool *pool, const tarn_type *type, size_t count);

/* Lends a buffer, not zeroed, until it is reclaimed; `*data` is its lowest address.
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

/* ---- Allocators ----
 * Storage behind handles, for memory that has an address only while it is locked. Callbacks run on
 * the thread of the tensor call that needs them. A handle may be locked more than once at a time.
 */

typedef enum tarn_access {
    TARN_ACCESS_READ = 0,
    TARN_ACCESS_WRITE = 1
} tarn_access;

typedef enum tarn_freed {
    TARN_FREED_RELEASED = 0,
    TARN_FREED_KEPT = 1 /* the memory stays at hand, so a resize allocates again */
} tarn_freed;

typedef struct tarn_allocator {
    size_t struct_size;
    void *context; /* passed to every callback */

    /* Returns a handle, which tarn never dereferences, or NULL to refuse. */
    void *(*allocate)(void *context, size_t size);
    tarn_freed (*deallocate)(void *context, void *handle);

    /* lock returns NULL to refuse, and is then not followed by an unlock. */
    void *(*lock)(void *context, void *handle, tarn_access access);
    void (*unlock)(void *context, void *handle);
} tarn_allocator;

/* ---- Tensors ----
 * A tensor is a type, padding and, at times, storage. Without storage it is resizable. Views and
 * DLPack exports share the storage, which goes back to its owner, once, when the last of them and
 * the tensor has let go. That cannot prolong memory that tarn only borrows: the caller's, a scoped
 * workspace's past its cycle, or a group's past its release.
 *
 * In a workspace, storage is aligned for the elements even if the workspace aligns less. The one
 * exception is an external block that is itself misaligned for them.
 *
 * One thread at a time uses a tensor, but any number may pass it as const. Tensors that share
 * storage may be used and destroyed on different threads.
 *
 * A call that changes the storage or the shape fails with BUSY while the tensor is mapped, and
 * while it is in a group, but for changes of shape before the end of its life. */

typedef struct tarn_tensor tarn_tensor;

typedef struct tarn_tensor_options {
    size_t struct_size;

    /* The C type through which the caller will reach the elements, or BYTES for any. It must be
     * the type's own kind or, where C lacks that (f16, qi8, ...), an integer of the same size. */
    tarn_kind element;

    /* Where storage comes from: at most one of these, which must outlive the tensor and its
     * storage. With none, it is the current workspace at the time of allocating, else the heap. */
    bool heap;
    tarn_pool *pool; /* lends the tensor's type; if it is padded, bytes[tarn_tensor_size] */
    tarn_workspace *workspace;
    const tarn_allocator *allocator; /* copied; its addresses are not checked for alignment */
} tarn_tensor_options;

#define TARN_TENSOR_OPTIONS_INIT                                              \
    {                                                                         \
        sizeof(tarn_tensor_options), TARN_KIND_BYTES, false, NULL, NULL, NULL \
    }

/* Elements around each plane of the two innermost stored axes. */
typedef struct tarn_padding {
    size_t top;
    size_t right;
    size_t bottom;
    size_t left;
} tarn_padding;

/* Creates a tensor without storage, which the caller destroys. NULL options are the defaults.
 * Fails with INVALID (the element, two sources, a missing callback) or NO_MEMORY. */
tarn_status tarn_tensor_create(const tarn_type *type, const tarn_tensor_options *options,
                               tarn_tensor **tensor);

/* Creates a tensor of dims [count] that holds a copy of the values, in the current workspace or
 * on the heap. The caller destroys it. Fails as tarn_type_create and tarn_tensor_set do. */
tarn_status tarn_tensor_from_values(tarn_kind kind, const void *values, size_t count,
                                    tarn_tensor **tensor);

/* Creates a preallocated tensor, which the caller destroys. Its storage is always the caller's
 * `memory` of `capacity` elements (0 for as many as the type takes), which is never freed; while
 * it is resized beyond that, it has none. Fails with INVALID (NULL memory with a capacity, a type
 * that does not fit), MISALIGNED, OVERFLOW or NO_MEMORY. */
tarn_status tarn_tensor_from_memory(const tarn_type *type, void *memory, size_t capacity,
                                    tarn_tensor **tensor);

/* Creates a tensor of bytes that owns a shared, writable mapping of a file; the caller destroys it.
 * `length` is cut at the end of the file, and 0 means up to there. Fails with INVALID (`offset` is
 * no multiple of the page size, or not below the file's size), FILE (missing, empty, not a regular
 * file, ...) or NO_MEMORY. */
tarn_status tarn_tensor_from_file(const char *path, size_t length, uint64_t offset,
                                  tarn_tensor **tensor);

/* Unmaps the tensor, takes it out of its group and its table, lets go of its storage and frees it.
 * The place of its life stays in the group's later plans. NULL is ignored. */
void tarn_tensor_destroy(tarn_tensor *tensor);

/* The type, with the strides that padding or a parent gives it. It is the tensor's, and changes
 * with it. */
const tarn_type *tarn_tensor_type(const tarn_tensor *tensor);

/* The bytes of the whole buffer, padding included; for a view, those of its parent's. */
size_t tarn_tensor_size(const tarn_tensor *tensor);

/* The elements from the start of that buffer to element (0, ..., 0). */
size_t tarn_tensor_offset(const tarn_tensor *tensor);

tarn_padding tarn_tensor_padding(const tarn_tensor *tensor);
bool tarn_tensor_resizable(const tarn_tensor *tensor);

/* -- Storage -- */

/* Replaces the storage with a buffer, not zeroed, from the tensor's source; a tensor of no bytes
 * stays without. From a scoped workspace, allocate anew in each cycle. Once warm, this takes no
 * memory but the buffer. Fails with INVALID (a view, an alignment that a pool cannot give), BUSY,
 * OVERFLOW, EXHAUSTED or NO_MEMORY. A pool or an allocator gets the old buffer back first, so if
 * it then refuses, the tensor has no storage. */
tarn_status tarn_tensor_allocate(tarn_tensor *tensor);

/* Replaces the storage with the caller's memory, which is neither copied nor ever freed. `buffer`
 * is the start of the padded buffer, and `size` its bytes, or TARN_NO_LIMIT if unknown. Fails with
 * INVALID (NULL, too small, a view), MISALIGNED, BUSY or NO_MEMORY. */
tarn_status tarn_tensor_import(tarn_tensor *tensor, void *buffer, size_t size);

/* Lets go of the storage, if any. A view becomes a dense tensor of its own. Fails with BUSY. */
tarn_status tarn_tensor_release(tarn_tensor *tensor);

/* Creates a tensor, which the caller destroys, with the type, source and storage of `tensor`, and
 * leaves that without storage. No callback runs. Fails with BUSY or NO_MEMORY. */
tarn_status tarn_tensor_move(tarn_tensor *tensor, tarn_tensor **moved);

/* -- Shape -- */

/* Gives a resizable tensor another type. Padding stays, and overrides the strides.
 * Fails with BUSY (not resizable), INVALID (the element, padding without dims) or OVERFLOW. */
tarn_status tarn_tensor_set_type(tarn_tensor *tensor, const tarn_type *type);

/* Raises each side of a resizable tensor's padding to at least `least`, and tells whether any grew
 * unless `grew` is NULL. NULL `least` is (4, 36, 4, 4), without top and bottom at rank 1. Strides
 * become dense over the padded planes. Fails with BUSY, INVALID (no dims) or OVERFLOW. */
tarn_status tarn_tensor_pad(tarn_tensor *tensor, const tarn_padding *least, bool *grew);

/* Lets go of the storage and takes new dims; kind, order and padding stay. It has storage
 * afterwards only if it is preallocated and fits, or if its allocator answered KEPT. Fails with
 * INVALID (a dim, a rank that the order rules out), OVERFLOW, BUSY or NO_MEMORY; if it was that
 * allocator that refused, the dims are the new ones. */
tarn_status tarn_tensor_resize(tarn_tensor *tensor, size_t rank, const int64_t *dims);

/* Takes new dims of the same count, and keeps the storage with every byte in its place. Fails with
 * INVALID (a dim, the count, the rank, a tensor that is padded or not dense), OVERFLOW or BUSY. */
tarn_status tarn_tensor_reshape(tarn_tensor *tensor, size_t rank, const int64_t *dims);

/* Creates a view, which the caller destroys, of the box of `dims` elements at `origin`; both have
 * `rank` entries. It has the parent's strides and shares its storage. Fails with INVALID (another
 * rank, a box that is empty or leaves the parent), NO_STORAGE or NO_MEMORY. */
tarn_status tarn_tensor_view(const tarn_tensor *parent, size_t rank, const int64_t *origin,
                             const int64_t *dims, tarn_tensor **view);

/* The view [1, C, height, width] at (x, y) of image `n` of an NCHW or NHWC tensor. Fails as
 * tarn_tensor_view does, and with INVALID for another order. */
tarn_status tarn_tensor_region(const tarn_tensor *parent, int64_t n, int64_t x, int64_t y,
                               int64_t width, int64_t height, tarn_tensor **view);

/* -- Elements -- */

/* The address of element (0, ..., 0), or NULL if there is none: without storage, in a group that is
 * not acquired, or on an allocator and not mapped. It does not tell of a read-only owner, as a map
 * does. */
void *tarn_tensor_data(const tarn_tensor *tensor);

/* The same for element number `index`, counted row-major over the dims; NULL past the last. */
void *tarn_tensor_at(const tarn_tensor *tensor, size_t index);

/* Locks the storage, if it is an allocator's, and gives the start of the buffer, to which
 * tarn_tensor_offset must be added. It is valid until the unmap. `element` is as in the options.
 * Fails with INVALID, NO_STORAGE, READ_ONLY, BUSY (mapped already) or NO_MEMORY (the lock was
 * refused), and sets `*buffer` to NULL. */
tarn_status tarn_tensor_map(tarn_tensor *tensor, tarn_kind element, tarn_access access,
                            void **buffer);

/* Ends a map that succeeded; otherwise it does nothing. */
void tarn_tensor_unmap(tarn_tensor *tensor);

/* Copies in `count` values, row-major over the dims, and first allocates if there is no storage.
 * A tensor without dims becomes [count]. Fails with INVALID (another count, values within the
 * tensor), or as tarn_tensor_allocate and tarn_tensor_copy do. */
tarn_status tarn_tensor_set(tarn_tensor *tensor, const void *values, size_t count);

/* Copies the elements by the rules of tarn_relayout_copy: shapes and strides may differ. Allocates
 * nothing. Fails with INVALID (kinds, counts, a destination that aliases itself or the source),
 * NO_STORAGE, READ_ONLY or NO_MEMORY (a lock was refused). */
tarn_status tarn_tensor_copy(tarn_tensor *to, const tarn_tensor *from);

/* Creates a deep copy on the heap, dense in the same order, which the caller destroys. It has
 * storage only if the original has data. Fails with OVERFLOW or NO_MEMORY. */
tarn_status tarn_tensor_clone(const tarn_tensor *tensor, tarn_tensor **clone);

/* ---- Binding tables ----
 * Tensors by key, such as the number or address of a graph's input. One thread at a time uses a
 * table and destroys its tensors. */

typedef struct tarn_table tarn_table;

/* Creates a table, which the caller destroys. Fails with NO_MEMORY. */
tarn_status tarn_table_create(tarn_table **table);

/* Clears the table and frees it; NULL is ignored. */
void tarn_table_destroy(tarn_table *table);

/* Hands a tensor over to the table. Fails with BUSY (the key is taken, the tensor is bound) or
 * NO_MEMORY, and the tensor is then still the caller's. */
tarn_status tarn_table_bind(tarn_table *table, uint64_t key, tarn_tensor *tensor);

/* The tensor at a key, which stays the table's; else NULL. */
tarn_tensor *tarn_table_find(const tarn_table *table, uint64_t key);

/* Destroy the tensor at a key, if any, and all tensors. Pooled buffers go back to their pools. */
void tarn_table_erase(tarn_table *table, uint64_t key);
void tarn_table_clear(tarn_table *table);

/* ---- Memory groups ----
 * Tensors whose lives do not overlap share memory. Declare each life with begin and end, in the
 * order of a run; the members then have data, not zeroed, between each acquire and release.
 * One thread at a time uses a group and its members; groups that share may be on different ones. */

typedef struct tarn_group tarn_group;

/* For the first two, a life takes the slot that was vacated last, or a new one. */
typedef enum tarn_group_plan {
    TARN_GROUP_BLOBS = 0,   /* a buffer per slot, the largest first */
    TARN_GROUP_OFFSETS = 1, /* one buffer of all slots, the one vacated last first */
    TARN_GROUP_PACKED = 2   /* one buffer laid out by tarn_pack, never larger than with OFFSETS */
} tarn_group_plan;

/* Creates a group, which the caller destroys. It takes turns in the heap buffers of `shares`,
 * unless that is NULL: each buffer is then as large as the largest need for it. They last until the
 * last of those groups is destroyed. Fails with INVALID or NO_MEMORY. */
tarn_status tarn_group_create(tarn_group_plan plan, tarn_group *shares, tarn_group **group);

/* Releases the group and frees it; NULL is ignored. Its members live on, without storage. */
void tarn_group_destroy(tarn_group *group);

/* Makes a tensor a member, which stays the caller's, and begins its life. Fails with BUSY (it has
 * storage or a group, the group is acquired) or NO_MEMORY. */
tarn_status tarn_group_begin(tarn_group *group, tarn_tensor *tensor);

/* Ends a life, and reads the member's size and alignment: it is no longer resizable, and can have
 * views. Fails with INVALID (no life of this group that has begun and not ended) or OVERFLOW. */
tarn_status tarn_group_end(tarn_group *group, tarn_tensor *tensor);

/* Plans the group now, as acquire otherwise does. With all groups that share prepared, the first
 * acquire allocates for them all. Fails with BUSY (a life has not ended), OVERFLOW or NO_MEMORY. */
tarn_status tarn_group_prepare(tarn_group *group);

/* The bytes of one of the buffers, by the plans of all groups that share it; 0 past the last. */
size_t tarn_group_size(const tarn_group *group, size_t buffer);

/* Gives the members their data, and allocates only if a plan is new. Fails as prepare does, and
 * with BUSY while this group or one that shares with it is acquired. */
tarn_status tarn_group_acquire(tarn_group *group);

/* Takes the data of the members and their views away, if the group is acquired. */
void tarn_group_release(tarn_group *group);

/* ---- DLPack ----
 * Passes tensors in host memory to and from other libraries, without a copy. Include
 * <dlpack/dlpack.h> to look inside the structs. Prefer the versioned ones (a Python capsule named
 * "dltensor_versioned"): only they tell whether a tensor may be written. */

struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* Describes the tensor in a struct that shares its storage, and keeps an allocator's locked. Its
 * receiver calls the deleter once, on any thread; the tensor need not live that long. BYTES pass as
 * u8. Fails with NO_STORAGE, UNSUPPORTED (a quantised kind), NO_MEMORY or, unversioned, READ_ONLY.
 */
tarn_status tarn_dlpack_export(const tarn_tensor *tensor,
                               struct DLManagedTensorVersioned **managed);
tarn_status tarn_dlpack_export_unversioned(const tarn_tensor *tensor,
                                           struct DLManagedTensor **managed);

/* Creates a tensor, which the caller destroys, and takes `managed` over: its deleter runs when the
 * storage is let go. After a failure it is still the caller's. Fails with UNSUPPORTED (version,
 * device, kind, over TARN_MAX_RANK dims), INVALID, MISALIGNED (for its kind), OVERFLOW or
 * NO_MEMORY. */
tarn_status tarn_dlpack_import(struct DLManagedTensorVersioned *managed, tarn_tensor **tensor);
tarn_status tarn_dlpack_import_unversioned(struct DLManagedTensor *managed, tarn_tensor **tensor);

/* ---- Packing ----
 * Gives buffers with known lifetimes their offsets in one block, so that no two overlap while both
 * live and the block is low. Fast heuristics come first, then a search, which ends at the lower
 * bound, at the capacity or with its budget. */

/* This struct never grows: further properties will come as arrays in the options. */
typedef struct tarn_pack_buffer {
    uint64_t lower; /* it lives over [lower, upper), in any unit of time */
    uint64_t upper;
    size_t size;
    size_t alignment; /* of its offset, a power of two; 0 for 1 */
} tarn_pack_buffer;

#define TARN_PACK_DEFAULT_STEPS UINT64_C(100000000)
#define TARN_PACK_ANY_STEPS UINT64_MAX

typedef struct tarn_pack_options {
    size_t struct_size;
    size_t alignment; /* of every offset, and sizes are rounded up to it; 0 for 1 */

    /* Stop at the first packing that fits in this, or on proof that none does.
     * TARN_NO_LIMIT asks for the lowest packing instead, ... */
    size_t capacity;
    double tolerance; /* ... and one within this fraction of the bound (0.01) is low enough */

    /* The search's budget; a step takes a few nanoseconds. 0 leaves only the heuristics. The same
     * arguments give the same offsets on every machine, unless the time-out strikes.
     * TARN_PACK_ANY_STEPS sets no budget: without a time-out, the call may then never return. */
    uint64_t steps;

    /* Ends the heuristics too, but for a first packing and the check; 0 for none. */
    uint64_t timeout_ns;
} tarn_pack_options;

#define TARN_PACK_OPTIONS_INIT                                                       \
    {                                                                                \
        sizeof(tarn_pack_options), 0, TARN_NO_LIMIT, 0.0, TARN_PACK_DEFAULT_STEPS, 0 \
    }

typedef struct tarn_pack_result {
    size_t struct_size;
    size_t height;  /* where the highest buffer ends */
    size_t peak;    /* the most bytes that live at once */
    size_t bound;   /* no packing is lower than this; at least the peak */
    uint64_t steps; /* taken by the search */
    bool timed_out;
} tarn_pack_result;

#define TARN_PACK_RESULT_INIT                       \
    {                                               \
        sizeof(tarn_pack_result), 0, 0, 0, 0, false \
    }

/* Writes the lowest packing found to `offsets`, one per buffer, after checking it. A buffer with
 * no bytes or an empty lifetime gets 0. NULL options are the defaults; `result` may be NULL.
 * Missing the capacity is no failure: the height is then above it, and so is the bound if no
 * packing fits. Fails with INVALID (upper < lower, an alignment, the tolerance), OVERFLOW (sizes
 * and alignments add up to more than 2^60, or 2^31 buffers) or NO_MEMORY.
 * It keeps no pointer and no state, and runs on the calling thread alone. Thread-safe. */
tarn_status tarn_pack(const tarn_pack_buffer *buffers, size_t count,
                      const tarn_pack_options *options, size_t *offsets, tarn_pack_result *result);

/* Checks offsets from any source, in O(n log n), and gives their height unless that is NULL.
 * Fails with INVALID (as above, a misaligned offset, two live buffers that overlap), OVERFLOW or
 * NO_MEMORY. It keeps no pointer. Thread-safe. */
tarn_status tarn_pack_check(const tarn_pack_buffer *buffers, size_t count, const size_t *offsets,
                            size_t *height);

/* ---- Relayout ----
 * Copies the k-th element of a source to the k-th element of a destination, each counted row-major
 * over its own dims. A side is a type and the address of its element (0, ..., 0), at any alignment.
 * The destination's gaps stay untouched. Source strides may be zero or negative.
 *
 * A pair of types is INVALID if their kinds, quantisations or element counts differ, or if the
 * destination may alias itself: in order of size, each stride must exceed the reach of those before
 * it. A pair of addresses is INVALID if one is NULL, or if the two spans, each from its lowest byte
 * to its highest, overlap. With no elements, any addresses succeed. */

typedef struct tarn_relayout tarn_relayout;

typedef enum tarn_relayout_method {
    TARN_RELAYOUT_NOTHING = 0,   /* there are no elements */
    TARN_RELAYOUT_COPY = 1,      /* one run of bytes */
    TARN_RELAYOUT_ROWS = 2,      /* a copy per run */
    TARN_RELAYOUT_TRANSPOSE = 3, /* dense [batch, height, width] of cells, last two swapped */
    TARN_RELAYOUT_PERMUTE = 4,   /* any other change of order, also in cache-sized blocks */
    TARN_RELAYOUT_WALK = 5       /* in order, element by element */
} tarn_relayout_method;

typedef enum tarn_relayout_kernels {
    TARN_RELAYOUT_BEST = 0, /* the fastest set that this processor runs */
    TARN_RELAYOUT_PORTABLE = 1,
    TARN_RELAYOUT_SSE2 = 2,
    TARN_RELAYOUT_AVX2 = 3,
    TARN_RELAYOUT_NEON = 4
} tarn_relayout_kernels;

typedef struct tarn_relayout_options {
    size_t struct_size;

    /* The most threads that share one run, the calling one included; 0 for 1. The relayout starts
     * the others, as many as its size repays, and keeps them until it is destroyed. */
    size_t threads;
    tarn_relayout_kernels kernels;
} tarn_relayout_options;

#define TARN_RELAYOUT_OPTIONS_INIT                           \
    {                                                        \
        sizeof(tarn_relayout_options), 0, TARN_RELAYOUT_BEST \
    }

typedef enum tarn_relayout_figure {
    TARN_RELAYOUT_METHOD = 0,  /* a tarn_relayout_method */
    TARN_RELAYOUT_KERNELS = 1, /* a tarn_relayout_kernels, never BEST */
    TARN_RELAYOUT_BYTES = 2,   /* copied by one run */
    TARN_RELAYOUT_THREADS = 3, /* that share one run, the calling one included */
    TARN_RELAYOUT_CELL = 4,    /* bytes that lie together on both sides, and so move as one */
    TARN_RELAYOUT_BATCH = 5,   /* this and the next two: the source of a TRANSPOSE; else 0 */
    TARN_RELAYOUT_HEIGHT = 6,
    TARN_RELAYOUT_WIDTH = 7
} tarn_relayout_figure;

/* Copies once, on the calling thread. Allocates nothing and keeps nothing. Fails with INVALID.
 * Thread-safe. */
tarn_status tarn_relayout_copy(const tarn_type *to_type, void *to, const tarn_type *from_type,
                               const void *from);

/* Prepares a relayout, which the caller destroys; the types need not outlive it. NULL options are
 * the defaults. Fails with INVALID (also for kernels that this processor lacks) or
 * NO_MEMORY (also when a thread cannot start). Thread-safe. */
tarn_status tarn_relayout_create(const tarn_type *to_type, const tarn_type *from_type,
                                 const tarn_relayout_options *options, tarn_relayout **relayout);

/* Ends a relayout's threads and frees it; NULL is ignored. No run may be in progress. */
void tarn_relayout_destroy(tarn_relayout *relayout);

/* Copies, and allocates nothing. Fails with INVALID. Thread-safe: a run that finds the relayout's
 * threads busy, or gone after a fork, works alone. */
tarn_status tarn_relayout_run(tarn_relayout *relayout, void *to, const void *from);

/* For the caller's own threads: copies share number `part` of `parts`, on the calling thread.
 * Shares write separate bytes, and in any order add up to one run. Allocates nothing.
 * Fails with INVALID (also unless part < parts). Thread-safe. */
tarn_status tarn_relayout_run_part(const tarn_relayout *relayout, void *to, const void *from,
                                   size_t part, size_t parts);

/* Reads one figure; 0 for one that this release does not know. Thread-safe. */
uint64_t tarn_relayout_read(const tarn_relayout *relayout, tarn_relayout_figure figure);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
