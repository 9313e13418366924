/* The extent set against a plain model: one flag per unit. */
#include "engine/extents.h"
#include "unit.h"

#define UNITS 2048
#define MOST_TAKEN 40

struct model {
    bool taken[UNITS];
    size_t count;
    struct extent extents[MOST_TAKEN];
};

static bool all_free(const struct model *model, struct extent extent)
{
    return memchr(model->taken + extent.offset, true, extent.size) == NULL;
}

/* Lists the holes from the lowest, and returns the top. */
static size_t list_holes(const struct model *model, struct extent *holes, size_t *count)
{
    size_t top = 0;
    *count = 0;
    for (const bool *next; (next = memchr(model->taken + top, true, UNITS - top)) != NULL;) {
        size_t unit = (size_t)(next - model->taken);
        if (unit > top)
            holes[(*count)++] = (struct extent){top, unit - top};
        top = (size_t)((const bool *)memchr(next, false, UNITS - unit) - model->taken);
    }
    return top;
}

/* Compares the holes and the top, and returns the best fit for `size` at any alignment. */
static size_t compare(const struct model *model, const struct extents *set, size_t size)
{
    struct extent holes[MOST_TAKEN];
    size_t count;
    struct extent best = {list_holes(model, holes, &count), SIZE_MAX};
    assert_int_equal(set->top, best.offset);
    struct extent hole = {.offset = SIZE_CEILING};
    while (count-- != 0) {
        assert_true(extents_hole_below(set, hole.offset, &hole));
        assert_memory_equal(&hole, &holes[count], sizeof hole);
        if (hole.size >= size && hole.size <= best.size)
            best = hole;
    }
    assert_false(extents_hole_below(set, hole.offset, &hole));
    return best.offset;
}

static void take(struct model *model, struct extents *set, struct extent extent)
{
    assert_true(extent.offset + extent.size < UNITS && all_free(model, extent));
    extents_take(set, extent);
    memset(model->taken + extent.offset, true, extent.size);
    model->extents[model->count++] = extent;
}

static void random_step(struct model *model, struct extents *set, uint64_t *seed)
{
    struct extent wanted = {random_below(seed, UNITS / 2), 1 + random_below(seed, 20)};
    assert_int_equal(extents_find(set, wanted.size, 1, 0), compare(model, set, wanted.size));
    assert_int_equal(extents_is_free(set, wanted), all_free(model, wanted));

    size_t victim = random_below(seed, MOST_TAKEN);
    if (victim < model->count) {
        struct extent extent = model->extents[victim];
        extents_give(set, extent);
        memset(model->taken + extent.offset, false, extent.size);
        model->extents[victim] = model->extents[--model->count];
        return;
    }
    if (victim % 8 != 0 || !all_free(model, wanted)) {
        size_t alignment = (size_t)1 << random_below(seed, 5);
        size_t origin = random_below(seed, 100);
        wanted.offset = extents_find(set, wanted.size, alignment, origin);
        assert_aligned(origin + wanted.offset, alignment);
        /* The top serves only if no hole is sure to fit. */
        assert_true(wanted.offset < set->top ||
                    compare(model, set, wanted.size + alignment - 1) == set->top);
    }
    fault_after(victim % 2 == 0 ? 0 : FAULT_NEVER);
    if (extents_prepare(set, model->count + 1))
        take(model, set, wanted);
    else
        assert_true(fault_struck());
}

TEST(the_extent_set_agrees_with_a_plain_model)
{
    for (uint64_t run = 0; run < 20; run++) {
        uint64_t seed = run << 32;
        struct model model = {0};
        struct extents set = {0};
        for (int step = 0; step < 1000; step++)
            random_step(&model, &set, &seed);
        assert_in_range(set.nodes, 10, MOST_TAKEN);
        extents_destroy(&set);
    }
}

TEST(a_hole_that_fits_is_found_behind_many_misaligned_ones)
{
    struct extents set = {0};
    assert_true(extents_prepare(&set, 32));
    extents_take(&set, (struct extent){0, 1000});
    for (size_t hole = 0; hole < 30; hole++)
        extents_give(&set, (struct extent){16 * hole + 1, 8});
    extents_give(&set, (struct extent){801, 23});
    assert_int_equal(extents_find(&set, 8, 16, 0), 816);
    extents_destroy(&set);
}
