/* Compares every kernel set of this processor with the plain walk, over seeded random layouts that
 * end or start at a guard page. It needs no test library, so that it can be built for any target.
 *
 * usage: relayout-property [ROUNDS [SEED]] */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arith.h"
#include "plain.h"
#include "relayout/nest.h"

#define ARENA (2 * MIB)
#define MARGIN ((size_t)128)
#define LONGEST_COPY (192 * KIB)

struct trial {
    tarn_kind kind;
    struct layout to;
    struct layout from;
};

static const char *const SETS[] = {"", "portable", "sse2", "avx2", "neon"};
static const tarn_kind KINDS[] = {TARN_KIND_U8, TARN_KIND_F16, TARN_KIND_F32, TARN_KIND_F64,
                                  TARN_KIND_C128};

static uint64_t seed;
static char *sources;
static char *targets;
static char *expected;
static size_t methods_seen[TARN_RELAYOUT_WALK + 1];

static int64_t below(size_t bound)
{
    return (int64_t)((scramble(scramble(++seed)) >> 16) % bound);
}

static bool one_in(size_t chances)
{
    return below(chances) == 0;
}

static char *map_guarded(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *data = mmap(NULL, ARENA + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED || mprotect(data + page, ARENA, PROT_READ | PROT_WRITE) != 0) {
        perror("mmap");
        exit(2);
    }
    return data + page;
}

/* Mostly channel counts, and lengths next to those of tiles and blocks. */
static int64_t random_extent(void)
{
    switch (below(4)) {
    case 0:
        return 1 + below(8);
    case 1:
        return (INT64_C(8) << below(7)) + (one_in(2) ? 0 : below(3) - 1);
    default:
        return 1 + below(one_in(3) ? 1500 : 70);
    }
}

/* Lays the dims out in memory, in a random order if `shuffles`, and with gaps and reversals if
 * `rough`. The result never aliases itself. */
static void lay_out(struct layout *layout, bool shuffles, bool rough)
{
    size_t order[TARN_MAX_RANK] = {0};
    for (size_t at = 0; at < layout->rank; at++) {
        size_t other = shuffles ? (size_t)below(at + 1) : at;
        order[at] = order[other];
        order[other] = at;
    }
    int64_t stride = rough && one_in(5) ? 2 + below(2) : 1;
    for (size_t at = layout->rank; at-- != 0;) {
        layout->strides[order[at]] = rough && one_in(5) ? -stride : stride;
        stride *= layout->dims[order[at]];
        if (rough && one_in(3))
            stride += 1 + below(5);
        else if (rough && one_in(4) && stride > 100)
            stride = (int64_t)align_up((size_t)stride, 1024);
    }
}

static void random_permutation(struct trial *trial)
{
    struct layout *from = &trial->from;
    from->rank = 1 + (size_t)below(one_in(4) ? TARN_MAX_RANK : 4);
    for (size_t at = 0; at < from->rank; at++)
        from->dims[at] = from->rank > 4 && !one_in(8) ? 1 + below(4) : random_extent();
    trial->to = *from;
    /* The same dims in another order often leave the sides with no shape in common. */
    if (one_in(5)) {
        size_t other = (size_t)below(from->rank);
        trial->to.dims[0] = from->dims[other];
        trial->to.dims[other] = from->dims[0];
    }
    lay_out(&trial->to, one_in(2), one_in(3));
    lay_out(from, !one_in(4), one_in(3));
    if (one_in(8))
        from->strides[below(from->rank)] = below(3);
}

/* [m,n,c] to [n,m,c], which is where the vector kernels are. */
static void random_transpose(struct trial *trial)
{
    int64_t m = random_extent();
    int64_t n = random_extent();
    int64_t c = one_in(2) ? 1 : one_in(2) ? 3 : 1 + below(20);
    /* Pixels, split into planes or joined from them. */
    if (one_in(3)) {
        static const int64_t channels[] = {2, 3, 4, 8};
        *(one_in(2) ? &m : &n) = channels[below(COUNT_OF(channels))];
        c = 1;
    }
    int64_t from_pitch = n * c + (one_in(5) ? below(40) : 0);
    int64_t to_pitch = m * c + (one_in(5) ? below(40) : 0);
    /* Pitches that make rows collide in the cache. */
    if (one_in(4) && n > 8)
        from_pitch = (int64_t)align_up((size_t)from_pitch, 4096 / tarn_kind_size(trial->kind));
    if (one_in(4) && m > 8)
        to_pitch = (int64_t)align_up((size_t)to_pitch, 4096 / tarn_kind_size(trial->kind));
    trial->from = (struct layout){3, {n, m, c}, {c, one_in(10) ? -from_pitch : from_pitch, 1}};
    trial->to = (struct layout){3, {n, m, c}, {one_in(10) ? -to_pitch : to_pitch, c, 1}};
}

static bool fits(const struct layout *layout, size_t element)
{
    double count = 1;
    for (size_t at = 0; at < layout->rank; at++)
        count *= (double)layout->dims[at];
    return count * (double)element <= (double)LONGEST_COPY &&
           layout_span(layout) * element + 2 * MARGIN <= ARENA;
}

static struct trial random_trial(void)
{
    struct trial trial = {.kind = KINDS[one_in(4) ? 0 : below(COUNT_OF(KINDS))]};
    size_t element = tarn_kind_size(trial.kind);
    void (*make)(struct trial *) = one_in(2) ? random_transpose : random_permutation;
    do
        make(&trial);
    while (!fits(&trial.to, element) || !fits(&trial.from, element));
    return trial;
}

static void describe(const char *name, const struct layout *layout)
{
    printf("%s (dim:stride):", name);
    for (size_t at = 0; at < layout->rank; at++)
        printf(" %" PRId64 ":%" PRId64, layout->dims[at], layout->strides[at]);
    putchar('\n');
}

/* Where a span starts: against the lower guard, against the upper one, or at any alignment. */
static size_t place(size_t span, size_t way)
{
    return way == 0 ? 0 : way == 1 ? ARENA - span : (size_t)below(MARGIN);
}

/* Runs one set in one placement, and compares the destination's span and the margins round it. */
static bool agrees(const struct trial *trial, const struct kernels *set, size_t way)
{
    size_t element = tarn_kind_size(trial->kind);
    size_t span = layout_span(&trial->to) * element;
    size_t start = place(span, way);
    size_t low = excess(start, MARGIN);
    size_t size = min_size(start + span + MARGIN, ARENA) - low;
    size_t to = start + layout_below(&trial->to) * element;
    const char *from = sources + place(layout_span(&trial->from) * element, way) +
                       layout_below(&trial->from) * element;
    memset(targets + low, 0xff, size);
    memset(expected + low, 0xff, size);
    plain_walk(&trial->to, expected + to, &trial->from, from, element);

    tarn_type *to_type = layout_type(&trial->to, trial->kind);
    tarn_type *from_type = layout_type(&trial->from, trial->kind);
    struct nest nest;
    tarn_status status = nest_init(&nest, to_type, from_type, set);
    tarn_type_destroy(to_type);
    tarn_type_destroy(from_type);
    if (status != TARN_OK || !nest_accepts(&nest, targets + to, from))
        return false;
    methods_seen[nest.method]++;
    /* Left alone, only copies of many megabytes would stream. */
    nest.streams = set->stream_runs != NULL && one_in(2);
    size_t parts = one_in(4) ? 2 + (size_t)below(6) : 1;
    for (size_t part = parts; part-- != 0;)
        nest_run(&nest, targets + to, from, part, parts);
    return memcmp(targets + low, expected + low, size) == 0;
}

static bool passes(const struct kernels *set, uint64_t first_seed, uint64_t rounds)
{
    memset(methods_seen, 0, sizeof methods_seen);
    for (uint64_t round = first_seed; round < first_seed + rounds; round++) {
        seed = scramble(round);
        struct trial trial = random_trial();
        for (size_t way = 0; way < 3; way++) {
            if (agrees(&trial, set, way))
                continue;
            printf("%s: seed %" PRIu64 " differs from the plain walk, for %s\n", SETS[set->name],
                   round, tarn_kind_name(trial.kind));
            describe("to", &trial.to);
            describe("from", &trial.from);
            return false;
        }
    }
    printf("%s: agrees on %zu copies, %zu rows, %zu transposes, %zu permutations and %zu walks\n",
           SETS[set->name], methods_seen[TARN_RELAYOUT_COPY], methods_seen[TARN_RELAYOUT_ROWS],
           methods_seen[TARN_RELAYOUT_TRANSPOSE], methods_seen[TARN_RELAYOUT_PERMUTE],
           methods_seen[TARN_RELAYOUT_WALK]);
    return true;
}

int main(int count, char **arguments)
{
    uint64_t rounds = count > 1 ? strtoull(arguments[1], NULL, 10) : 1000;
    uint64_t first_seed = count > 2 ? strtoull(arguments[2], NULL, 10) : 1;
    sources = map_guarded();
    targets = map_guarded();
    expected = map_guarded();
    for (size_t at = 0; at < ARENA; at++)
        sources[at] = (char)below(255);
    if (mprotect(sources, ARENA, PROT_READ) != 0)
        return 2;

    bool passed = true;
    const struct kernels *set = kernels_find(TARN_RELAYOUT_BEST);
    for (; set != NULL; set = set->narrower)
        passed &= passes(set, first_seed, rounds);
    return !passed;
}
