/* Whose the memory is that the kernel charges, at each reading. Every byte has one owner, or counts
 * as unexplained. passes/account/ works it out. */
#pragma once

#include "model/sites.h"
#include "model/types.h"

enum owner_kind {
    OWNER_BUFFERS,
    OWNER_SMALL_BLOCKS,
    OWNER_PYTHON_OBJECTS,
    OWNER_MAPPINGS,
    OWNER_COPIED,
    OWNER_FILES,
    OWNER_SHARED_MEMORY,
    OWNER_IDLE,
    OWNER_STACKS,
    OWNER_KERNEL,
    OWNER_PAGE_CACHE,
    OWNER_TARN,
    OWNER_KIND_COUNT
};

extern const char *const OWNER_KIND_KEYS[OWNER_KIND_COUNT];

/* As a sentence has them: "small blocks". */
extern const char *const OWNER_KIND_WORDS[OWNER_KIND_COUNT];

/* An owner's part of one reading. */
struct owner_share {
    uint64_t bytes;
    uint64_t error;          /* how far it can be off; 0 unless it is an estimate */
    uint64_t deviation;      /* the estimate's standard one */
    uint64_t requested;      /* its allocations' size, resident or not; or a file's resident size */
    const struct type *type; /* of its largest allocation, if most of its bytes have one */
};

struct owner {
    enum owner_kind kind;
    const char *name;        /* any bytes: a site's label, a tensor's name, a path, a description */
    const char *group;       /* a part of its kind, such as "code" or a runtime's arena; or NULL */
    const struct site *site; /* or NULL; of sites that read the same, the one that held the most */
    const struct type *type; /* at the peak, or NULL */
    struct owner_share *shares; /* one for each point */
    struct owner_share peak;    /* the one at the account's peak */
    uint64_t growth;            /* its steady rise between the account's two points, or 0 */
};

/* The name of an allocator's idle memory is this, and the allocator's. */
#define IDLE_NAME_PREFIX "free memory in "

struct account_point {
    uint64_t time; /* nanoseconds since the first process began */
    uint64_t total, unexplained;
    uint64_t kinds[OWNER_KIND_COUNT];
    uint64_t process_count;
    const struct reading *reading; /* NULL in ACCOUNT_SAMPLE */
};

enum account_scope {
    ACCOUNT_NONE,      /* there are no points */
    ACCOUNT_SAMPLE,    /* without readings: the largest process's highest RSS, and no sites */
    ACCOUNT_PROCESSES, /* the sum of their PSS */
    ACCOUNT_CONTAINER  /* the cgroup's charge */
};

extern const char *const ACCOUNT_SCOPE_KEYS[];

struct account {
    enum account_scope scope;
    uint64_t limit; /* the container's, or 0 */
    ARRAY(struct account_point) points;
    ARRAY(struct account_point) history; /* coarse, with no reading and no owners */
    size_t peak; /* of the points within a hundredth of the highest total, the one most in use */
    size_t end;  /* the last point before the program shuts down */
    size_t growth_from;         /* where the last part of the run starts, which lasts up to that */
    ARRAY(struct owner) owners; /* the largest at the peak first */
    struct intern strings;
};

/* What the kernel cannot take back without swap. */
static inline uint64_t account_unreclaimable(const struct account_point *point)
{
    return point->total - point->kinds[OWNER_FILES] - point->kinds[OWNER_PAGE_CACHE];
}

static inline enum owner_kind owner_kind_of(enum domain_kind kind)
{
    return kind == DOMAIN_SMALL_BLOCKS     ? OWNER_SMALL_BLOCKS
           : kind == DOMAIN_PYTHON_OBJECTS ? OWNER_PYTHON_OBJECTS
           : kind == DOMAIN_MAPPINGS       ? OWNER_MAPPINGS
                                           : OWNER_BUFFERS;
}

/* The highest total without the page cache, which the kernel drops before it kills. */
uint64_t account_most_resident(const struct account *account);

/* The most that --share has saved, at any point. */
uint64_t account_most_saved(const struct account *account);

void account_free(struct account *account);

/* "the container's charge, with 3 processes", to be freed. */
char *account_scope_text(const struct account *account);
