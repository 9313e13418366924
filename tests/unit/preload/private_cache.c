/* One thread's private cache. The heap's clock stands still, so any heap that is used gets hot. */
#include "support/test_heap.h"

#define LIVE 8

static struct heap *create_as_if_decaying(void)
{
    struct heap *heap = test_heap_create(OPTION_DEFAULTS, 0, NULL);
    heap->decay.is_running = heap->decay.is_alive = true;
    return heap;
}

/* Each step replaces one of a few buffers with one of 1 to 4 units. */
static void mix(struct heap *heap, size_t unit, size_t steps, uint64_t step_time)
{
    char *live[LIVE] = {0};
    for (uint64_t seed = 1; steps-- != 0; fake_pages.now += step_time) {
        char **slot = &live[random_below(&seed, LIVE)];
        if (*slot != NULL)
            heap_free(heap, *slot);
        *slot = test_malloc_in(heap, unit + random_below(&seed, 13) * unit / 4);
    }
    for (size_t index = 0; index < LIVE; index++)
        heap_free(heap, live[index]);
}

TEST(a_hot_heap_serves_mixed_sizes_without_the_backend)
{
    struct heap *heap = create_as_if_decaying();
    mix(heap, MIB, 2000, 0);
    uint64_t gets = heap->backend->counters->of[COUNTER_GETS];
    mix(heap, MIB, 2000, 0);
    assert_in_range(heap->backend->counters->of[COUNTER_GETS] - gets, 0, 20);
    assert_int_equal(test_heap_counters(heap).of[COUNTER_GETS], 4000);
    test_heap_destroy(heap);
}

TEST(a_heap_whose_buffers_take_time_gets_no_private_cache)
{
    struct heap *heap = create_as_if_decaying();
    mix(heap, MIB, 2000, NS_PER_MS / 20);
    assert_int_equal(heap->private_caches.most_opened, 0);
    test_heap_destroy(heap);
}

TEST(spares_add_no_more_than_the_allowance_to_the_peak)
{
    size_t peaks[2];
    for (size_t is_hot = 0; is_hot < 2; is_hot++) {
        struct heap *heap = create_as_if_decaying();
        for (size_t unit = MIB / 4; unit <= 8 * MIB; unit *= 2)
            mix(heap, unit, 1000, is_hot ? 0 : NS_PER_MS);
        peaks[is_hot] = test_heap_counters(heap).of[COUNTER_PEAK_LIVE_BYTES];
        test_heap_destroy(heap);
    }
    assert_in_range(peaks[1], peaks[0] - HOT_ALLOWANCE,
                    peaks[0] + peaks[0] / HOT_ALLOWANCE_SHARE + HOT_ALLOWANCE);
}

TEST(a_small_buffer_that_stays_gives_back_the_rest_of_its_spare)
{
    struct heap *heap = create_as_if_decaying();
    mix(heap, MIB, 2000, 0);
    char *kept = test_malloc_in(heap, MIB / 2 + 1);
    assert_true(entry_is_private(size_cache_find(&heap->sizes, kept)));
    assert_int_equal(heap_size(heap, kept, CALL_USABLE_SIZE), MIB / 2 + 1);
    assert_int_equal(test_heap_counters(heap).of[COUNTER_LIVE_BYTES], MIB / 2 + 1);
    assert_int_equal(heap_size(heap, kept, CALL_USABLE_SIZE), MIB / 2 + 1);
    test_heap_destroy(heap);
}

TEST(a_typed_get_comes_from_the_cache_too)
{
    struct heap *heap = create_as_if_decaying();
    mix(heap, MIB, 2000, 0);
    struct tarn_type type;
    assert_int_equal(type_init(&type, TARN_KIND_F32, 2, (int64_t[]){512, 512}), TARN_OK);
    char *tensor = heap_get(heap, MIB, 64, false, &type, NULL);
    assert_true(entry_is_private(size_cache_find(&heap->sizes, tensor)));
    test_heap_destroy(heap);
}
