/* How long a heap keeps idle memory, as its bursts come and go. */
#include "support/test_heap.h"

#define BURST (32 * MIB)

static struct heap *create(bool learns)
{
    struct heap *heap = test_heap_create(OPTION_DEFAULTS, 0, NULL);
    heap->clock.learns = learns;
    return heap;
}

/* Returns the second of the pause at which the burst's memory went back, or 0. */
static unsigned burst_and_pause(struct heap *heap, size_t size, unsigned seconds)
{
    heap_free(heap, test_malloc_in(heap, size));
    unsigned released_at = 0;
    for (unsigned second = 0; second <= seconds; second++, fake_pages.now += NS_PER_SECOND) {
        assert_true(heap_enter(heap));
        heap_begin(heap, false);
        heap_tick_locked(heap);
        heap_end(heap);
        heap_leave(heap);
        if (released_at == 0 && test_heap_counters(heap).of[COUNTER_FOOTPRINT_BYTES] == 0)
            released_at = second;
    }
    return released_at;
}

TEST(memory_stays_through_a_pause_like_the_last_and_goes_after_a_longer_one)
{
    struct heap *heap = create(true);
    assert_int_equal(burst_and_pause(heap, BURST, 15), 10);
    for (int burst = 0; burst < 10; burst++)
        assert_int_equal(burst_and_pause(heap, BURST, 15), 0);
    assert_in_range(burst_and_pause(heap, BURST, 600), 24, 25);
    assert_int_equal(burst_and_pause(heap, BURST, 600), 10);
    test_heap_destroy(heap);
}

TEST(ever_longer_pauses_keep_memory_for_a_minute_at_most)
{
    struct heap *heap = create(true);
    unsigned longest = 0;
    for (unsigned pause = 11; pause < 200; pause += pause / 4) {
        unsigned released_at = burst_and_pause(heap, BURST, pause);
        longest = (unsigned)max_size(longest, released_at != 0 ? released_at : pause);
    }
    assert_in_range(longest, 45, 61);
    test_heap_destroy(heap);
}

TEST(a_small_request_after_a_pause_teaches_nothing)
{
    struct heap *heap = create(true);
    burst_and_pause(heap, BURST, 15);
    assert_int_equal(burst_and_pause(heap, BURST / 4, 15), 10);
    test_heap_destroy(heap);
}

TEST(a_decay_time_that_the_user_has_set_is_kept)
{
    struct heap *heap = create(false);
    for (int burst = 0; burst < 3; burst++)
        assert_int_equal(burst_and_pause(heap, BURST, 15), 10);
    test_heap_destroy(heap);
}
