/* What happens to the pages of buffers, on a pretend kernel. */
#include "support/test_heap.h"

#define HUGE (2 * MIB)

static struct heap *start(void)
{
    return test_heap_create(OPTION_DEFAULTS, HUGE, NULL);
}

/* No promotion then trades a buffer's pages for fresh ones. */
static struct heap *start_on_huge_pages(void)
{
    struct options options = OPTION_DEFAULTS;
    options.huge_pages = HUGE_PAGES_ALWAYS;
    return test_heap_create(options, HUGE, NULL);
}

static char *touched(struct heap *heap, size_t size, size_t part)
{
    char *data = test_malloc_in(heap, size);
    fake_touch(data, part);
    return data;
}

static size_t count_all(const struct heap *heap, unsigned state)
{
    return fake_count(fake_pages.base, heap->vm.region.size, state);
}

TEST(a_chunk_gets_a_huge_page_only_once_nearly_all_of_it_is_resident)
{
    struct heap *heap = start();
    size_t least = HUGE - HUGE / CHUNK_UNTOUCHED_SHARE;
    char *full = touched(heap, HUGE, least);
    touched(heap, HUGE, least - FAKE_PAGE);
    assert_int_equal(count_all(heap, PAGE_HUGE), 0);
    assert_true(vm_promote_some(&heap->vm, 1));
    assert_false(vm_promote_some(&heap->vm, 1));
    assert_int_equal(fake_count(full, HUGE, PAGE_HUGE), HUGE);
    assert_int_equal(count_all(heap, PAGE_RESIDENT), HUGE + least - FAKE_PAGE);
    test_heap_destroy(heap);
}

TEST(promotion_hurries_for_no_more_than_one_copy_of_the_workspace)
{
    struct heap *heap = start();
    char *data = touched(heap, 4 * HUGE, HUGE);
    size_t hurried = 0;
    for (int round = 0; round < 100; round++) {
        hurried += vm_promote_some(&heap->vm, 1);
        assert_int_equal(fake_count(data, HUGE, PAGE_HUGE), HUGE);
        vm_use_small_pages(&heap->vm, data, HUGE, false);
    }
    assert_in_range(hurried, 1, heap->vm.region.size / HUGE);
    test_heap_destroy(heap);
}

TEST(fresh_buffers_of_any_density_add_at_most_a_32nd_to_what_is_touched)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct heap *heap = start();
        uint64_t state = seed << 32;
        size_t used = 0;
        for (int count = 0; count < 20; count++) {
            size_t pages = 16 + random_below(&state, 2000);
            size_t gap = 1 + random_below(&state, 80);
            bool is_dense = random_below(&state, 2) == 0;
            char *data = test_malloc_in(heap, pages * FAKE_PAGE);
            for (size_t page = 0; page < pages; page++) {
                if ((page % gap == 0) != is_dense) {
                    fake_touch(data + page * FAKE_PAGE, 1);
                    used += FAKE_PAGE;
                }
            }
            vm_promote_some(&heap->vm, 1);
        }
        assert_in_range(count_all(heap, PAGE_RESIDENT), used, used * 32 / 31);
        test_heap_destroy(heap);
    }
}

TEST(what_sparse_owners_of_a_big_buffer_touch_does_not_add_up)
{
    struct heap *heap = start();
    for (size_t round = 0; round < 8; round++) {
        char *data = test_malloc_in(heap, 32 * MIB - FAKE_PAGE * round + 8 * FAKE_PAGE);
        for (size_t at = 0; at < 32 * MIB; at += HUGE)
            fake_touch(data + at + round * 128 * KIB, 128 * KIB);
        assert_int_equal(count_all(heap, PAGE_RESIDENT), 2 * MIB);
        heap_free(heap, data);
    }
    test_heap_destroy(heap);
}

TEST(a_buffer_that_is_never_filled_is_looked_at_ever_more_seldom)
{
    struct chunk_state chunk = {0};
    int looks = 0;
    for (int loan = 0; loan < 10000; loan++)
        looks += chunk_is_due(&chunk);
    assert_in_range(looks, 10, 16);
}

TEST(a_chunk_that_a_fork_has_shared_is_not_promoted_until_it_is_freed)
{
    struct heap *heap = start();
    char *data = touched(heap, HUGE, MIB);
    vm_before_fork(&heap->vm);
    fake_touch(data, HUGE);
    vm_promote_some(&heap->vm, 1);
    assert_int_equal(count_all(heap, PAGE_HUGE), 0);
    heap_free(heap, data);
    test_malloc_in(heap, HUGE - FAKE_PAGE);
    assert_int_equal(count_all(heap, PAGE_HUGE), HUGE);
    test_heap_destroy(heap);
}

TEST(altered_ranges_that_overflowed_the_list_are_forgotten_as_they_are_freed)
{
    struct altered_ranges set = {0};
    for (uintptr_t at = MIB; at <= 80 * MIB; at += MIB)
        altered_ranges_add(&set, (void *)at, MIB);
    for (uintptr_t at = MIB; at <= 80 * MIB; at += MIB) {
        assert_true(altered_ranges_overlap(&set, (void *)at, MIB));
        altered_ranges_remove(&set, (void *)at, MIB);
    }
    assert_int_equal(set.count, 0);
}

TEST(near_a_limit_the_kernel_is_offered_each_chunk_that_no_buffer_uses)
{
    struct heap *heap = start();
    char *before = touched(heap, HUGE, HUGE);
    char *parts[] = {touched(heap, 3 * MIB, 3 * MIB), touched(heap, 2 * MIB, 2 * MIB)};
    char *kept = touched(heap, MIB, MIB);
    heap_free(heap, before);
    assert_int_equal(count_all(heap, PAGE_OFFERED), 0);
    heap->pressure.is_tight = true;
    test_heap_counters(heap);
    assert_int_equal(count_all(heap, PAGE_OFFERED), HUGE);
    heap_free(heap, parts[0]);
    assert_int_equal(count_all(heap, PAGE_OFFERED), 2 * HUGE);
    heap_free(heap, parts[1]);
    assert_int_equal(count_all(heap, PAGE_OFFERED), 3 * HUGE);
    assert_int_equal(fake_count(kept - MIB, HUGE, PAGE_OFFERED), 0);
    test_heap_destroy(heap);
}

TEST(a_partly_released_huge_page_is_kept_from_filling_up_again)
{
    struct heap *heap = start_on_huge_pages();
    char *kept = touched(heap, MIB, MIB);
    heap_free(heap, touched(heap, 3 * MIB, 3 * MIB));
    assert_int_equal(heap_release(heap, RELEASE_TRIM, 0), 3 * MIB);
    assert_int_equal(count_all(heap, PAGE_RESIDENT), MIB);
    assert_int_equal(fake_count(kept, HUGE, PAGE_SMALL), HUGE);
    test_heap_destroy(heap);
}

TEST(locked_pages_are_released_by_mapping_over_them)
{
    struct heap *heap = start();
    char *data = touched(heap, HUGE, HUGE);
    data[0] = 1;
    fake_set(data, HUGE, PAGE_LOCKED);
    heap_free(heap, data);
    heap_release(heap, RELEASE_TRIM, 0);
    assert_int_equal(count_all(heap, PAGE_RESIDENT | PAGE_LOCKED), 0);
    assert_int_equal(data[0], 0);
    test_heap_destroy(heap);
}

TEST(what_an_owner_did_to_its_pages_does_not_reach_the_next)
{
    struct heap *heap = start();
    char *buffers[100];
    for (size_t index = 0; index < COUNT_OF(buffers); index++) {
        buffers[index] = test_malloc_in(heap, MIB);
        heap_note_altered(heap, buffers[index] + FAKE_PAGE, FAKE_PAGE);
        fake_set(buffers[index] + FAKE_PAGE, FAKE_PAGE, PAGE_READ_ONLY | PAGE_NOT_INHERITED);
    }
    for (size_t index = 0; index < COUNT_OF(buffers); index++) {
        heap_free(heap, buffers[index]);
        assert_int_equal(count_all(heap, PAGE_READ_ONLY | PAGE_NOT_INHERITED),
                         (COUNT_OF(buffers) - 1 - index) * FAKE_PAGE);
    }
    test_heap_destroy(heap);
}

/* Leaves a hole of one huge page, and asks for a buffer that does not fit it. */
static char *outgrow_a_hole(struct heap *heap)
{
    char *hole = touched(heap, HUGE, HUGE);
    touched(heap, HUGE, HUGE);
    heap_free(heap, hole);
    return test_malloc_in(heap, 2 * HUGE);
}

TEST(free_huge_pages_move_to_a_new_buffer)
{
    struct heap *heap = start_on_huge_pages();
    assert_int_equal(fake_count(outgrow_a_hole(heap), 2 * HUGE, PAGE_RESIDENT), HUGE);
    assert_int_equal(count_all(heap, PAGE_RESIDENT), 2 * HUGE);
    test_heap_destroy(heap);
}

TEST(a_move_that_breaks_off_leaves_no_hole_and_no_resident_source)
{
    struct heap *heap = start();
    fake_pages.breaks_moves = true;
    outgrow_a_hole(heap);
    assert_int_equal(fake_pages.moves, 1);
    assert_int_equal(count_all(heap, PAGE_MAPPED), 4 * HUGE);
    assert_int_equal(fake_count(fake_pages.base, HUGE, PAGE_RESIDENT), 0);
    test_heap_destroy(heap);
}

TEST(calloc_writes_zeros_on_resident_pages_and_drops_mostly_untouched_ones)
{
    struct heap *heap = test_heap_create(OPTION_DEFAULTS, 0, NULL);
    for (size_t used = FAKE_PAGE; used <= MIB; used *= 256) {
        char *data = touched(heap, MIB, used);
        data[0] = 1;
        heap_free(heap, data);
        assert_ptr_equal(heap_get(heap, MIB, 1, true, NULL, NULL), data);
        assert_int_equal(data[0], 0);
        assert_int_equal(count_all(heap, PAGE_RESIDENT), used == MIB ? MIB : 0);
        heap_free(heap, data);
    }
    test_heap_destroy(heap);
}

TEST(a_site_that_never_frees_gets_fresh_pages_and_one_that_frees_keeps_warm_ones)
{
    static const char scratch, temporary;
    struct heap *heap = start_on_huge_pages();
    heap_get(heap, MIB, 1, false, NULL, &scratch);
    for (int count = 0; count < 40; count++) {
        char *data = heap_get(heap, 4 * MIB, 1, false, NULL, &temporary);
        assert_true(count == 0 || fake_count(data, 4 * MIB, PAGE_RESIDENT) == 4 * MIB);
        fake_touch(data, 4 * MIB);
        heap_free(heap, data);
    }
    char *kept = heap_get(heap, 4 * MIB, 1, false, NULL, &scratch);
    assert_int_equal(fake_count(kept, 4 * MIB, PAGE_RESIDENT), 0);
    test_heap_destroy(heap);
}

/* Keeps `count` buffers of 4 MiB, each after so many temporaries. Returns the resident bytes that
 * nobody touched. */
static size_t untouched_after_keeping(size_t count, size_t temporaries)
{
    struct heap *heap = start();
    for (size_t kept = 0; kept < count; kept++) {
        for (size_t index = 0; index < temporaries; index++)
            heap_free(heap, touched(heap, 4 * MIB, 4 * MIB));
        touched(heap, 4 * MIB, FAKE_PAGE);
    }
    size_t resident = count_all(heap, PAGE_RESIDENT);
    test_heap_destroy(heap);
    return resident - count * FAKE_PAGE;
}

TEST(what_sparse_buffers_keep_of_recycled_pages_does_not_grow_with_their_number)
{
    for (size_t temporaries = 1; temporaries <= 9; temporaries += 4) {
        size_t untouched = untouched_after_keeping(40, temporaries);
        assert_in_range(untouched, 0, 6 * REUSE_AUDIT_BUDGET);
        assert_int_equal(untouched_after_keeping(160, temporaries), untouched);
    }
}

TEST(a_program_that_reaches_no_new_peak_keeps_its_warm_pages)
{
    struct heap *heap = start_on_huge_pages();
    for (int request = 0; request < 12; request++) {
        char *layers[16];
        size_t before = fake_pages.calls;
        for (size_t index = 0; index < COUNT_OF(layers); index++) {
            heap_free(heap, touched(heap, 4 * MIB, 4 * MIB));
            layers[index] = touched(heap, 4 * MIB, 4 * MIB);
        }
        for (size_t index = 0; index < COUNT_OF(layers); index++)
            heap_free(heap, layers[index]);
        assert_true(request < 4 || fake_pages.calls == before);
    }
    test_heap_destroy(heap);
}

TEST(audits_do_not_lengthen_for_piles_that_go_again)
{
    struct heap *heap = start_on_huge_pages();
    heap_free(heap, touched(heap, 4 * MIB, 4 * MIB));
    size_t most_fresh = 0;
    for (size_t depth = 8; depth <= 64; depth += 8) {
        char *layers[64];
        size_t fresh = 0;
        for (size_t index = 0; index < depth; index++) {
            for (int temporary = 0; temporary < 40; temporary++) {
                char *data = test_malloc_in(heap, 4 * MIB);
                fresh += fake_count(data, 4 * MIB, PAGE_RESIDENT) == 0;
                fake_touch(data, 4 * MIB);
                heap_free(heap, data);
            }
            layers[index] = touched(heap, 4 * MIB, 4 * MIB);
        }
        for (size_t index = 0; index < depth; index++)
            heap_free(heap, layers[index]);
        most_fresh = max_size(most_fresh, fresh);
    }
    assert_in_range(most_fresh, 1, 40);
    test_heap_destroy(heap);
}

TEST(what_was_used_once_stays_only_with_a_reserve_or_without_decay)
{
    for (int asked = 0; asked < 3; asked++) {
        struct options options = OPTION_DEFAULTS;
        options.reserve = asked == 1 ? HUGE : 0;
        options.decay = asked == 2 ? DECAY_NEVER : options.decay;
        struct heap *heap = test_heap_create(options, HUGE, NULL);
        heap_free(heap, touched(heap, HUGE, HUGE));
        assert_int_equal(count_all(heap, PAGE_RESIDENT), asked != 0 ? HUGE : 0);
        test_heap_destroy(heap);
    }
}

TEST(freeing_a_big_buffer_defers_no_call_for_each_of_its_chunks)
{
    struct heap *heap = start();
    char *data = touched(heap, 64 * MIB, 64 * MIB);
    uint64_t before = heap->vm.deferred.added;
    heap_free(heap, data);
    assert_in_range(heap->vm.deferred.added - before, 1, 2);
    assert_int_equal(count_all(heap, PAGE_RESIDENT), 0);
    test_heap_destroy(heap);
}

TEST(pages_follow_another_node_only_if_that_is_asked_for)
{
    for (int asked = 0; asked < 2; asked++) {
        struct options options = OPTION_DEFAULTS;
        options.numa = asked;
        options.huge_pages = HUGE_PAGES_ALWAYS; /* so that no promotion drops them */
        struct heap *heap = test_heap_create(options, HUGE, NULL);
        heap_free(heap, touched(heap, HUGE, HUGE));
        fake_pages.node = 1;
        int drops = 0;
        for (int count = 0; count < 3 * NUMA_PATIENCE; count++) {
            char *data = test_malloc_in(heap, HUGE);
            drops += fake_count(data, HUGE, PAGE_RESIDENT) == 0;
            fake_touch(data, HUGE);
            heap_free(heap, data);
        }
        assert_int_equal(drops, asked);
        test_heap_destroy(heap);
    }
}

TEST(a_chunk_that_a_neighbour_shares_never_follows_another_node)
{
    struct options options = OPTION_DEFAULTS;
    options.numa = true;
    struct heap *heap = test_heap_create(options, HUGE, NULL);
    char *data = touched(heap, 4 * HUGE, 4 * HUGE);
    fake_pages.node = 1;
    for (int count = 0; count < 3 * NUMA_PATIENCE; count++)
        vm_adapt_to_owner(&heap->vm, data + FAKE_PAGE, 3 * HUGE - 2 * FAKE_PAGE, false);
    assert_int_equal(fake_count(data + HUGE, HUGE, PAGE_RESIDENT), 0);
    assert_int_equal(count_all(heap, PAGE_RESIDENT), 3 * HUGE);
    test_heap_destroy(heap);
}

TEST(growth_that_the_kernel_refuses_spills_and_a_refused_realloc_keeps_its_buffer)
{
    for (int by_realloc = 0; by_realloc < 2; by_realloc++) {
        struct heap *heap = start();
        fake_pages.most_mapped = 2 * HUGE;
        char *first = test_malloc_in(heap, HUGE);
        if (by_realloc)
            assert_null(heap_resize(heap, first, HUGE, 4 * HUGE));
        assert_int_equal(heap_size(heap, first, CALL_USABLE_SIZE), HUGE);
        char *second = test_malloc_in(heap, 4 * HUGE);
        assert_false(vm_holds(&heap->vm, second));
        assert_true(heap_owns(heap, second, CALL_FREE));
        heap_free(heap, second);
        assert_int_equal(fake_pages.spills, 0);
        test_heap_destroy(heap);
    }
}

TEST(reusing_a_buffer_makes_no_system_call)
{
    struct heap *heap = start_on_huge_pages();
    heap_free(heap, touched(heap, HUGE, HUGE));
    size_t before = fake_pages.calls;
    for (size_t size = 64 * KIB; size <= HUGE; size += 60 * KIB)
        heap_free(heap, test_malloc_in(heap, size));
    assert_int_equal(fake_pages.calls, before);
    test_heap_destroy(heap);
}
