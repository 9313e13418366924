/* A server of 24 requests with the habit that its argument names, for the findings and their near
 * misses. A second argument changes the number of requests. */
#include "victim.h"

#define MOST_REQUESTS 4096
#define CACHED 6

static void *kept[MOST_REQUESTS];

static NOINLINE void compute(size_t size)
{
    for (size_t layer = 0; layer < opaque(3); layer++)
        free(fill(malloc(size), size, 1));
}

static NOINLINE void keep_output(size_t place, size_t size)
{
    free(kept[place]);
    kept[place] = fill(malloc(size), size, 1);
}

static NOINLINE void append_by_copy(void)
{
    char *cache = NULL;
    for (size_t step = 0; step < 12; step++) {
        char *larger = fill(malloc(MiB + step * 4 * KiB), MiB + step * 4 * KiB, 1);
        free(cache);
        cache = larger;
    }
    free(cache);
}

/* Leaves holes that the next buffer does not fit, unless the pins go first. */
static NOINLINE void leave_holes(bool pinned)
{
    void *holes[12];
    for (size_t index = 0; index < COUNT(holes); index++) {
        holes[index] = fill(malloc(4 * MiB), 4 * MiB, 1);
        keep_output(index, BIG);
    }
    for (size_t index = 0; index < COUNT(holes); index++) {
        free(holes[index]);
        if (!pinned)
            free(kept[index]);
    }
    compute(48 * MiB);
}

static NOINLINE void keep_small_blocks(size_t bytes)
{
    static void *volatile last;
    for (size_t done = 0; done < bytes; done += 4 * KiB)
        last = fill(malloc(4 * KiB), 4 * KiB, 1);
    CHECK(last != NULL);
    /* Samples of the resident size are this far apart. */
    usleep(25000);
}

/* Named after the function through which ggml reserves its buffer for a graph. */
static NOINLINE void ggml_gallocr_reserve_n(void)
{
    keep_output(0, 8 * MiB);
    CHECK(kept[0] != NULL);
}

static void serve(const char *habit, size_t request)
{
    size_t size = is(habit, "varied") ? BIG + request * 7919 % 23 * 64 * KiB : BIG;
    char *input = fill(malloc(size), size, 1);
    compute(is(habit, "large") ? 40 * MiB : MiB);
    if (is(habit, "leak") || (is(habit, "rare-leak") && request % 3 == 0) ||
        (is(habit, "warm-up") && request < 2))
        keep_output(request, 2 * BIG);
    else if (is(habit, "cache"))
        keep_output(request % CACHED, 2 * BIG);
    else if (is(habit, "batches"))
        keep_output(request % CACHED, request % CACHED == 0 ? BIG : 2 * BIG);
    else if (is(habit, "varied"))
        keep_output(0, BIG + request * 104729 % 17 * 64 * KiB);
    else if (is(habit, "appends"))
        CHECK((kept[0] = realloc(kept[0], (request + 1) * BIG)) != NULL);
    else if (is(habit, "regrowth"))
        append_by_copy();
    else if (is(habit, "small-leak"))
        keep_small_blocks(3 * MiB);
    for (size_t place = 0; is(habit, "batches") && request % CACHED == 5 && place < CACHED;
         place++) {
        free(kept[place]);
        kept[place] = NULL;
    }
    free(input);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    const char *habit = argv[1];
    size_t requests = argc > 2 ? strtoul(argv[2], NULL, 10) : 24;
    CHECK(requests <= MOST_REQUESTS);
    if (is(habit, "holes") || is(habit, "no-holes"))
        leave_holes(is(habit, "holes"));
    else if (is(habit, "small-blocks") || is(habit, "few-small-blocks"))
        keep_small_blocks(is(habit, "small-blocks") ? 96 * MiB : 16 * MiB);
    else if (is(habit, "arena"))
        ggml_gallocr_reserve_n();
    else if (is(habit, "one-block"))
        keep_output(0, 8 * MiB);
    for (size_t request = 0; request < requests; request++)
        serve(habit, request);
    /* As an interpreter does, which hides a leak from a look at the end alone. */
    for (size_t place = 0; !is(habit, "no-holes") && place < MOST_REQUESTS; place++)
        free(kept[place]);
}
