/* The recording format, which docs/formats.md describes: the file header, the records, and their
 * encoding in version 1. format/codec.h has the later one. It opens no file and does not judge
 * whether records agree with each other.
 *
 * Numbers here are released for good. Add kinds, flags and trailing fields; change none. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RECORDING_MAGIC "TARNREC\n"
#define RECORDING_VERSION 3
#define RECORDING_SUFFIX ".tarn"
#define RECORDING_SEGMENTS 4

/* A file in the recording's folder. Processes record while its first byte is CONTROL_STARTED. */
#define CONTROL_FILE "control"
#define NAMES_FILE "names.json"
#define CONTROL_STARTED '1'
#define CONTROL_STOPPED '0'

#define RECORD_MAX_FIELDS 16
#define RECORD_MAX_TAIL 65536
#define STACK_MAX_FRAMES 128
#define RECORDING_MAX_STACKS 100000
#define RECORDING_MAX_MODULES 4096
#define RECORDING_MAX_TYPES 100000
#define RECORDING_MAX_SOURCES 100000
#define RECORDING_MAX_NAMES 100000 /* of objects, their types and labels together */
#define RECORDING_MAX_DOMAINS 256
#define DOMAIN_MAX_NAME 63
#define DOMAIN_NAME_GLIBC "glibc" /* of the small blocks, if it serves them */
#define MARK_MAX_LABEL 128
#define OBJECT_MAX_NAME 63

/* In a frame, this module number says that the address is the id of a SOURCE. */
#define MODULE_OF_SOURCES 0xffff

/* The one frame, in module 0, of a buffer that was allocated before the recording began. */
#define ADDRESS_OF_EARLIER 1

enum recording_flag {
    RECORDING_EXITED = 1,    /* the process called exit; unset after a kill, _exit or exec */
    RECORDING_CUT_SHORT = 2, /* the recorder gave up, as on a full disk, and the process ran on */
    RECORDING_OBSERVED = 4, /* buffers were left to the next allocator: spills, with no footprint */
    RECORDING_FORKED = 8,   /* a forked child; buffers that it inherited are its parent's */
    RECORDING_NO_STACKS = 16,
    RECORDING_OVERFLOWED = 32, /* a limit above was reached, and later stacks or types are 0 */
    RECORDING_GUARDED = 64,
    RECORDING_SMALL_PAGES = 128,  /* the kernel has no huge pages to turn on, or none were wanted */
    RECORDING_ONLY_BUFFERS = 256, /* the other domains outgrew the window, and were dropped */
    RECORDING_ATTACHED =
        512 /* it began in a running process; of what was live, it has the buffers */
};

/* A run of records that opens with a snapshot and defines every id that it uses. */
struct recording_segment {
    uint64_t sequence; /* from 1, the order to read in; 0 if unused */
    uint64_t offset;   /* in the file */
    uint64_t length;   /* of its whole records, published last */
};

/* Little-endian, at the start of the file. */
struct recording_header {
    char magic[8];
    uint32_t version;
    uint32_t flags;
    uint32_t pid;
    uint32_t parent_pid;
    uint64_t wall_clock;      /* nanoseconds since the epoch, at the process's time 0 */
    uint64_t monotonic_clock; /* the same moment, for ordering processes */
    uint64_t page_size;
    uint64_t huge_page_size; /* 0 if huge pages were off */
    struct recording_segment segments[RECORDING_SEGMENTS];
};

enum record_kind {
    /* A snapshot, in this order, but that a LIVE outside the workspace may come just before STATE.
     * One opens each segment, and follows each pause. */
    RECORD_START = 1,
    RECORD_PLAN = 2, /* tail: the plan's text */
    RECORD_LIVE = 3,
    RECORD_IDLE = 4,
    RECORD_HELD = 5,
    RECORD_STATE = 6,

    /* Definitions, anywhere before their first use. Ids count from 1, and 0 means none. They keep
     * their meaning for the whole file, though each segment defines them again. */
    RECORD_MODULE = 7,
    RECORD_STACK = 8,
    RECORD_TYPE = 9,

    /* Events, in the order that they happened; those of routed buffers in the router's own. Each
     * starts with `delay`, the nanoseconds since the last event or START. */
    RECORD_THREAD = 10, /* no event itself: names the thread of those that follow */
    RECORD_GET = 11,
    RECORD_RECLAIM = 12,
    RECORD_RELEASE = 13,
    RECORD_WARM = 14,
    RECORD_MARK = 15,
    RECORD_RETYPE = 16,
    RECORD_SAMPLE = 17,

    /* More definitions. */
    RECORD_SOURCE = 18,
    RECORD_ADAPTER = 19,

    /* In a snapshot, between HELD and STATE. Tail: the state of what follows the plan. */
    RECORD_PLAN_CURSOR = 20,

    /* The pools and workspaces that the program made with libtarn: two definitions, which draw on
     * one series of ids, and an event. The router knows nothing of them. */
    RECORD_OBJECT = 21,
    RECORD_POOL_TYPE = 22,
    RECORD_USE = 23,

    /* Definitions, from version 3 on. A LABEL draws on the ids of OBJECT and POOL_TYPE. */
    RECORD_DOMAIN = 24,
    RECORD_LABEL = 25,

    /* Later kinds of event are numbered from here, so that a reader that passes over one still
     * knows to add its delay. */
    RECORD_FIRST_LATER_EVENT = 128,
    RECORD_LEVEL = RECORD_FIRST_LATER_EVENT,
    RECORD_REFUSAL = 129
};

/* Where allocations come from. Domain 0 is never defined: it holds the big buffers that reach the
 * heap, and is the only one before version 3. Every other has a DOMAIN record, with one of these
 * kinds. A kind that a reader does not know reads as DOMAIN_OTHER. */
enum domain_kind {
    DOMAIN_BUFFERS,
    DOMAIN_SMALL_BLOCKS,
    DOMAIN_PYTHON_OBJECTS,
    DOMAIN_MAPPINGS,
    DOMAIN_ARENA, /* what a runtime hands out of its own blocks */
    DOMAIN_PINNED,
    DOMAIN_DEVICE, /* never added to the host's memory */
    DOMAIN_OTHER
};

enum get_flag {
    GET_ZEROED = 1,   /* calloc */
    GET_RESIZED = 2,  /* realloc */
    GET_IN_PLACE = 4, /* the buffer in `from` stayed where it was; its RECLAIM came just before */
    GET_PLANNED = 8,  /* the buffer got its planned place */
    GET_MOVED = 16    /* pages of free extents were moved to it */
};

enum release_cause {
    RELEASE_DECAY,    /* argument: the time of the tick */
    RELEASE_TRIM,     /* malloc_trim; or a refused growth, with argument: capacity left + 1 */
    RELEASE_PRESSURE, /* argument: the bytes wanted, near the cgroup's limit */
    RELEASE_FORK,
    RELEASE_CAUSE_COUNT
};

/* Marks belong to the thread that made them. */
enum mark_edge {
    MARK_BEGIN, /* a cycle begins */
    MARK_END,
    MARK_NEXT /* one ends, if any is open, and the next begins */
};

enum mark_origin {
    MARK_BY_PROGRAM,
    MARK_BY_ADAPTER,

    /* These come from Python's frames. They belong to the process, and nothing marks their end. */
    MARK_BY_SERVER, /* an HTTP request */
    MARK_BY_CALL,   /* a call of a model, from outside any other */
    MARK_BY_PART    /* such a call that is seen to be one of several in a request */
};

enum object_kind {
    OBJECT_POOL,
    OBJECT_SCOPED,
    OBJECT_REUSING,
    OBJECT_KIND_COUNT
};

enum object_flag {
    OBJECT_TAKES_RESERVES = 1, /* a plan would break none of its promises */
    OBJECT_SHARES = 2          /* a pool that draws on a workspace */
};

enum object_action {
    ACTION_CREATE,
    ACTION_DESTROY,
    ACTION_HIT,      /* a pool lent an idle buffer */
    ACTION_INLINE,   /* a pool made one to lend */
    ACTION_ALLOCATE, /* from a workspace, by the program or by a pool */
    ACTION_REFUSE,   /* a get or an allocation failed */
    ACTION_RECLAIM,
    ACTION_RESERVE, /* the program made a reserve in a pool, or expanded a workspace */
    ACTION_ENTER,
    ACTION_COUNT
};

/* A slot names an allocation until its reclaim, and then serves again. All domains draw on one
 * series of slots, which is dense: none is far above the most allocations that ever existed at
 * once. A `page` is an offset in the workspace, in pages. A `time` is in nanoseconds since the
 * process's time 0.
 *
 * GET and LIVE end with the same five fields, which but for the address are 0 in domain 0:
 * - `domain`: a DOMAIN's id.
 * - `weight`: the bytes that a sampled allocation stands for, or 0 if just its size.
 * - `parent`: the slot of the live allocation that this one lies inside, plus 1. It may be of any
 *   domain. If the parent ends first, this one has none from then on.
 * - `address`: what the source calls it, which for memory is its address. A buffer's GET has 0
 *   if its `page` counts from the same address as that of the last one since the START.
 * - `label`: a LABEL's id.
 * The fields that tell how a buffer was routed (`route`, `page`, `pages`, `fresh`, `spilled`,
 * `pooled`, and `dropped` in a RECLAIM) are 0 in every other domain, and replay skips those. */
struct record {
    enum record_kind kind;
    union {
        uint64_t fields[RECORD_MAX_FIELDS];

        /* `continues` is 1 if no event is missing since the previous segment, whose reader can then
         * pass over the snapshot. Tail: the command line, each word ended by a NUL. The workspace
         * can have the `range` of addresses from `base`, and the private jemalloc as many after it.
         * `container` is the same only for the processes of one cgroup, or 0 if it is unknown. The
         * workspace's first `inherited` bytes have a parent's buffers from before the recording. */
        struct {
            uint64_t time, continues, threshold, reserve, limit, decay, small, base, range;
            uint64_t container, inherited;
        } start;
        /* A buffer that is live at the snapshot, got at `time`. */
        struct {
            uint64_t slot, size, route, stack, page, type, time, pages, alignment, spilled, pooled;
            uint64_t domain, weight, parent, address, label;
        } live;
        /* An idle buffer of a pool reserve; each type's are listed from the coldest. */
        struct {
            uint64_t size, page, pages, alignment, type;
        } idle;
        /* Pages that the workspace holds, and the tick since which they are unused, plus 1. */
        struct {
            uint64_t page, pages, idle_since;
        } held;
        struct {
            uint64_t footprint, capacity, plan_stage, plan_seen;
        } state;

        /* Tail: the build id, then the path. */
        struct {
            uint64_t id, base, build_id_size;
        } module;
        /* Tail: two numbers per frame, innermost first: the module, and the return address as the
         * module's ELF file counts it. With module 0 it is a plain address. */
        struct {
            uint64_t id, truncated;
        } stack;
        /* A tarn_kind. Tail: one number per dim. */
        struct {
            uint64_t id, kind;
        } type;

        struct {
            uint64_t id;
        } thread;
        /* `alignment` is 0 up to a page. `fresh` is the footprint's rise in bytes. `from` is the
         * slot that realloc was given, plus 1; unless in place, its RECLAIM comes later. */
        struct {
            uint64_t delay, slot, size, route, stack, page, type, flags, fresh, alignment, from;
            uint64_t domain, weight, parent, address, label;
        } get;
        /* `dropped` is the footprint's fall, for a spill. */
        struct {
            uint64_t delay, slot, stack, dropped, in_place;
        } reclaim;
        /* The footprint fell by `bytes`, which may be 0: replay needs every tick. */
        struct {
            uint64_t delay, cause, bytes, argument, stack;
        } release;
        /* The plan matched, and up to `allowed` bytes of the reserve were touched. */
        struct {
            uint64_t delay, allowed, fresh;
        } warm;
        /* Tail: the label, which for an adapter is the name of the call. */
        struct {
            uint64_t delay, edge, origin;
        } mark;
        /* A live buffer's type became known after its GET. The router goes on without it. */
        struct {
            uint64_t delay, slot, type;
        } retype;
        /* The whole process: resident bytes, and faults since it began. `shared` is the part of
         * `anonymous` that a forked process has in common with others, or 0 if not measured. */
        struct {
            uint64_t delay, anonymous, file_backed, minor_faults, major_faults, peak_resident;
            uint64_t shared;
        } sample;

        /* `device` is the number of a DOMAIN_DEVICE's device. `interval` is the mean distance
         * between samples in bytes, or 0 if every allocation is recorded. Tail: the name. */
        struct {
            uint64_t id, kind, device, interval;
        } domain;

        /* The program's own name for an allocation. Tail: the name. */
        struct {
            uint64_t id;
        } label;
        /* What a domain's allocator says of itself: the bytes in use, with its overhead, and those
         * that it keeps for reuse. Neither need be resident. */
        struct {
            uint64_t delay, domain, used, idle;
        } level;

        /* An allocation failed for lack of memory. The last three are 0 for malloc and mmap. For a
         * DOMAIN_DEVICE, `free` and `capacity` are the whole device's bytes, or 0 if unknown. */
        struct {
            uint64_t delay, size, stack, domain, free, capacity;
        } refusal;

        /* A line of a Python program. Tail: the function, a NUL, and the file. */
        struct {
            uint64_t id, line;
        } source;
        /* An adapter met its runtime; a later record for the same name replaces this one.
         * Tail: the name, a NUL, and the build that it recognised or else what was missing. */
        struct {
            uint64_t active;
        } adapter;

        /* All objects of one kind, flags and name. Tail: the name. */
        struct {
            uint64_t id, kind, flags;
        } object;
        /* Tail: the type as a plan spells it. */
        struct {
            uint64_t id;
        } pool_type;
        /* One call on one object, with the levels after it, so that no snapshot is needed. For a
         * pool, `demand` is the bytes lent; `lent` and `reserved` count buffers of the type, the
         * latter by the program's own calls. For a workspace, `demand` is the capacity that the
         * call needed. The last three are what the call caused, `spilled` in bytes. */
        struct {
            uint64_t delay, object, action, stack, type, size, demand, capacity, lent, reserved,
                growths, spills, spilled;
        } use;
    };
    const uint8_t *tail;
    size_t tail_size;
};

#define NUMBER_MAX_SIZE 10

/* The most that a record takes, beside its tail. */
#define RECORD_MAX_HEAD (2 + (RECORD_MAX_FIELDS + 1) * NUMBER_MAX_SIZE)

/* Writes an unsigned LEB128 number and returns its end. */
uint8_t *number_encode(uint8_t *out, uint64_t value);

/* Reads one and returns its end, or NULL if it is cut off or too long. */
const uint8_t *number_decode(const uint8_t *in, const uint8_t *end, uint64_t *value);

/* Reads a record of version 1 and returns its end, or NULL if it is cut off or malformed. Missing
 * fields read as 0, and unknown kinds are returned too. The tail points into the input. */
const uint8_t *record_decode(const uint8_t *in, const uint8_t *end, struct record *record);
