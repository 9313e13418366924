#include <pthread.h>

#include "support/fake.h"
#include "support/handles.h"

static void next_cycle(tarn_workspace *workspace)
{
    assert_ok(tarn_workspace_leave(workspace));
    assert_ok(tarn_workspace_enter(workspace));
}

/* The capacity that a workspace of 128 bytes learns from ten allocations of as much. */
static uint64_t learnt_capacity(tarn_workspace *workspace)
{
    for (int count = 0; count < 10; count++)
        alloc(workspace, 128);
    next_cycle(workspace);
    uint64_t capacity = tarn_workspace_read(workspace, TARN_WORKSPACE_CAPACITY);
    assert_ok(tarn_workspace_destroy(workspace));
    return capacity;
}

TEST(a_new_workspace_is_empty)
{
    tarn_workspace *workspace = SCOPED(.capacity = 1024);
    assert_figure(workspace, CAPACITY, 1024);
    assert_figure(workspace, ALLOCATED, 1024);
    assert_figure(workspace, OFFSET, 0);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_workspace_spills_then_grows_to_its_demand)
{
    tarn_workspace *workspace = SCOPED(.capacity = 128);
    alloc(workspace, 8);
    assert_ok(tarn_workspace_leave(workspace));
    assert_figure(workspace, OFFSET, 0);
    assert_figure(workspace, SPILLED, 0);

    assert_ok(tarn_workspace_enter(workspace));
    for (int count = 0; count < 10; count++)
        memset(alloc(workspace, 128), 1, 128);
    assert_figure(workspace, OFFSET, 128);
    assert_figure(workspace, SPILLED, 1152);
    assert_figure(workspace, SPILLS, 9);
    assert_figure(workspace, DEMAND, 1280);

    assert_ok(tarn_workspace_leave(workspace));
    assert_figure(workspace, ALLOCATED, 1280);
    assert_ok(tarn_workspace_enter(workspace));
    assert_figure(workspace, OFFSET, 0);
    assert_figure(workspace, CAPACITY, 1280);
    assert_figure(workspace, SPILLED, 0);
    assert_figure(workspace, DEMAND, 0);
    alloc(workspace, 8);
    assert_figure(workspace, OFFSET, 8);

    next_cycle(workspace);
    assert_figure(workspace, CAPACITY, 1280);
    assert_figure(workspace, GROWTHS, 1);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_clone_is_empty_and_as_big_as_the_demand)
{
    tarn_workspace *workspace = SCOPED(.capacity = 65536);
    alloc(workspace, 131072);
    tarn_workspace *clone;
    assert_ok(tarn_workspace_clone(workspace, &clone));
    assert_figure(workspace, SPILLED, 131072);
    assert_ok(tarn_workspace_destroy(workspace));
    assert_figure(clone, CAPACITY, 131072);
    assert_figure(clone, OFFSET, 0);
    assert_figure(clone, SPILLED, 0);
    memset(alloc(clone, 200000), 1, 200000);
    assert_ok(tarn_workspace_destroy(clone));
}

TEST(a_small_request_still_fits_after_a_spill)
{
    tarn_workspace *workspace = SCOPED(.capacity = 256);
    char *first = alloc(workspace, 100);
    assert_aligned(alloc(workspace, 200), 64);
    assert_ptr_equal(alloc(workspace, 100), first + 128);
    assert_figure(workspace, OFFSET, 228);
    assert_figure(workspace, SPILLED, 200);
    assert_figure(workspace, DEMAND, 484);
    next_cycle(workspace);
    assert_figure(workspace, CAPACITY, 484);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(policies_shape_the_learnt_capacity)
{
    assert_int_equal(learnt_capacity(SCOPED(.capacity = 128, .headroom = 0.3)), 1664);
    assert_int_equal(learnt_capacity(SCOPED(.capacity = 128, .headroom = 0.3, .limit = 1500)),
                     1500);
    assert_int_equal(learnt_capacity(SCOPED(.capacity = 128, .learning = TARN_LEARN_NEVER)), 128);
    assert_int_equal(learnt_capacity(SCOPED(.capacity = 128, .minimum = 4096)), 4096);
    assert_int_equal(learnt_capacity(SCOPED(.capacity = 128, .minimum = 4096, .limit = 2000)),
                     2000);
    assert_int_equal(learnt_capacity(SCOPED(.capacity = 128, .headroom = 1e300, .limit = 999)),
                     999);
}

TEST(learning_once_takes_the_peak_of_its_cycles_and_then_stops)
{
    tarn_workspace *workspace = SCOPED(.learning = TARN_LEARN_ONCE, .learning_cycles = 3);
    static const size_t demands[] = {100, 900, 300, 5000, 5000};
    static const size_t capacities[] = {0, 0, 900, 900, 900};
    assert_ok(tarn_workspace_enter(workspace));
    for (size_t cycle = 0; cycle < COUNT_OF(demands); cycle++) {
        alloc(workspace, demands[cycle]);
        next_cycle(workspace);
        assert_figure(workspace, CAPACITY, capacities[cycle]);
    }
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_refusing_workspace_never_spills)
{
    tarn_workspace *workspace = SCOPED(.capacity = 128, .overflow = TARN_OVERFLOW_REFUSE);
    alloc(workspace, 128);
    assert_int_equal(failed_alloc(workspace, 1), TARN_ERROR_EXHAUSTED);
    assert_figure(workspace, SPILLED, 0);
    assert_figure(workspace, DEMAND, 128);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_refused_request_does_not_make_a_workspace_grow)
{
    tarn_workspace *workspace = SCOPED(.capacity = 128, .overflow = TARN_OVERFLOW_REFUSE);
    assert_int_equal(failed_alloc(workspace, GIB), TARN_ERROR_EXHAUSTED);
    next_cycle(workspace);
    assert_figure(workspace, CAPACITY, 128);
    assert_ok(tarn_workspace_expand_to(workspace, 256));
    alloc(workspace, 256);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_ring_keeps_its_offset_and_restarts_when_full)
{
    tarn_workspace *workspace = SCOPED(.capacity = 256, .reset = TARN_RESET_RING);
    char *starts[3];
    for (size_t cycle = 0; cycle < 3; cycle++) {
        assert_ok(tarn_workspace_enter(workspace));
        starts[cycle] = alloc(workspace, 128);
        assert_ok(tarn_workspace_leave(workspace));
    }
    assert_ptr_equal(starts[1], starts[0] + 128);
    assert_ptr_equal(starts[2], starts[0]);
    alloc(workspace, 300);
    assert_figure(workspace, SPILLED, 300);
    assert_figure(workspace, OFFSET, 128);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(alignment_applies_to_the_block_and_to_spills)
{
    static const size_t alignments[] = {1, 64, 4096};
    static const size_t offsets[] = {108, 164, 8228};
    for (size_t index = 0; index < COUNT_OF(alignments); index++) {
        tarn_workspace *workspace = SCOPED(.capacity = 65536, .alignment = alignments[index]);
        for (int count = 0; count < 3; count++)
            assert_aligned(alloc(workspace, 36), alignments[index]);
        assert_aligned(alloc(workspace, 70000), alignments[index]);
        assert_figure(workspace, OFFSET, offsets[index]);
        assert_ok(tarn_workspace_destroy(workspace));
    }
}

TEST(a_scoped_free_does_nothing_and_enter_rewinds)
{
    tarn_workspace *workspace = SCOPED(.capacity = 256);
    assert_ok(tarn_workspace_free(workspace, alloc(workspace, 100)));
    assert_int_equal(tarn_workspace_release(workspace), 0);
    assert_figure(workspace, OFFSET, 100);
    assert_ok(tarn_workspace_enter(workspace));
    assert_figure(workspace, OFFSET, 0);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(expanding_only_grows_and_only_an_empty_block)
{
    tarn_workspace *workspace = SCOPED(.capacity = 100, .limit = 1000);
    assert_ok(tarn_workspace_expand_to(workspace, 50));
    assert_figure(workspace, CAPACITY, 100);
    assert_ok(tarn_workspace_expand_to(workspace, 300));
    assert_ok(tarn_workspace_expand_by(workspace, 200));
    assert_int_equal(tarn_workspace_expand_by(workspace, 501), TARN_ERROR_EXHAUSTED);
    assert_int_equal(tarn_workspace_expand_by(workspace, SIZE_MAX), TARN_ERROR_OVERFLOW);
    alloc(workspace, 1);
    assert_int_equal(tarn_workspace_expand_to(workspace, 600), TARN_ERROR_BUSY);
    assert_figure(workspace, CAPACITY, 500);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(failed_growth_keeps_the_old_block_and_is_tried_again)
{
    struct fake *fake = fake_create(4 * KIB, 0);
    for (tarn_learning learning = TARN_LEARN_ALWAYS; learning <= TARN_LEARN_ONCE; learning += 2) {
        tarn_workspace *workspace =
            SCOPED(.capacity = 128, .learning = learning, .backing = &fake->backing);
        fault_after(0);
        assert_int_equal(tarn_workspace_expand_to(workspace, 256), TARN_ERROR_NO_MEMORY);
        char *block = alloc(workspace, 1);
        alloc(workspace, 1000);
        fault_after(0);
        assert_int_equal(tarn_workspace_enter(workspace), TARN_ERROR_NO_MEMORY);
        assert_figure(workspace, ALLOCATED, 128);
        assert_ptr_equal(alloc(workspace, 1), block);
        alloc(workspace, 1000);
        next_cycle(workspace);
        assert_figure(workspace, CAPACITY, 1064);
        assert_ok(tarn_workspace_destroy(workspace));
    }
    fake_destroy(fake);
}

TEST(headroom_beyond_any_memory_is_out_of_memory)
{
    tarn_workspace *workspace = SCOPED(.headroom = 1e300);
    alloc(workspace, 1);
    assert_int_equal(tarn_workspace_enter(workspace), TARN_ERROR_NO_MEMORY);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_huge_request_is_one_spill_or_a_clean_error)
{
    const size_t size = UINT64_C(9663676416);
    struct fake *fake = fake_create(4 * KIB, 0);
    tarn_workspace *workspace = SCOPED(.capacity = 65536, .backing = &fake->backing);
    alloc(workspace, size);
    assert_int_equal(fake->allocated, 65536 + size);
    for (long calls = 0; calls < 2; calls++) {
        fault_after(calls);
        assert_int_equal(failed_alloc(workspace, size), TARN_ERROR_NO_MEMORY);
    }
    assert_figure(workspace, SPILLS, 1);
    assert_figure(workspace, SPILLED, size);
    assert_figure(workspace, DEMAND, size);
    assert_ok(tarn_workspace_destroy(workspace));
    fake_destroy(fake);
}

TEST(an_external_block_is_used_and_never_freed)
{
    static _Alignas(64) char memory[10000];
    struct fake *fake = fake_create(4 * KIB, 0);
    tarn_workspace *workspace =
        SCOPED(.external = memory, .capacity = sizeof memory, .backing = &fake->backing);
    assert_figure(workspace, CAPACITY, 10000);
    assert_figure(workspace, ALLOCATED, 10000);
    assert_ptr_equal(alloc(workspace, 400), memory);
    assert_figure(workspace, OFFSET, 400);
    assert_int_equal(fake->allocated, 0);

    tarn_workspace *clone;
    assert_ok(tarn_workspace_clone(workspace, &clone));
    assert_ptr_not_equal(alloc(clone, 400), memory);
    assert_ok(tarn_workspace_destroy(clone));

    alloc(workspace, 20000);
    next_cycle(workspace);
    assert_ptr_not_equal(alloc(workspace, 400), memory);
    assert_int_equal(fake->allocated, 20448);
    assert_ok(tarn_workspace_destroy(workspace));
    fake_destroy(fake);
}

TEST(a_misaligned_external_block_gives_aligned_addresses)
{
    static _Alignas(64) char memory[10001];
    tarn_workspace *packed = SCOPED(.external = memory + 1, .capacity = 10000, .alignment = 1);
    tarn_workspace *aligned = SCOPED(.external = memory + 1, .capacity = 10000);
    assert_ptr_equal(alloc(packed, 400), memory + 1);
    assert_figure(packed, OFFSET, 400);
    assert_ptr_equal(alloc(aligned, 400), memory + 64);
    assert_figure(aligned, OFFSET, 463);
    assert_ok(tarn_workspace_destroy(packed));
    assert_ok(tarn_workspace_destroy(aligned));
}

static void *attach_in_thread(void *workspace)
{
    return tarn_workspace_attach(workspace);
}

TEST(each_thread_has_its_own_current_workspace)
{
    tarn_workspace *first = SCOPED();
    tarn_workspace *second = SCOPED();
    assert_null(tarn_workspace_current());
    assert_null(tarn_workspace_attach(first));

    pthread_t thread;
    void *seen = first;
    assert_int_equal(pthread_create(&thread, NULL, attach_in_thread, second), 0);
    pthread_join(thread, &seen);
    assert_null(seen);

    assert_ptr_equal(tarn_workspace_current(), first);
    assert_ptr_equal(tarn_workspace_attach(second), first);
    tarn_workspace_detach();
    assert_null(tarn_workspace_current());
    tarn_workspace_attach(first);
    assert_ok(tarn_workspace_destroy(second));
    assert_ptr_equal(tarn_workspace_current(), first);
    assert_ok(tarn_workspace_destroy(first));
    assert_null(tarn_workspace_current());
}
