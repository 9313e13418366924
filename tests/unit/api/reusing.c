#include "support/fake.h"
#include "support/handles.h"

static char *filled(tarn_workspace *workspace, size_t size, int value)
{
    char *data = alloc(workspace, size);
    memset(data, value, size);
    return data;
}

static void assert_filled(const char *data, size_t size, char value)
{
    assert_true(data[0] == value && memcmp(data, data + 1, size - 1) == 0);
}

TEST(freed_neighbours_merge_and_serve_again)
{
    tarn_workspace *workspace = REUSING(.capacity = 3 * MIB);
    char *first = filled(workspace, MIB, 1);
    char *second = filled(workspace, MIB, 2);
    char *third = filled(workspace, MIB, 3);
    assert_ok(tarn_workspace_free(workspace, first));
    assert_ok(tarn_workspace_free(workspace, second));
    assert_ptr_equal(filled(workspace, 2 * MIB, 4), first);
    assert_figure(workspace, GROWTHS, 0);
    assert_figure(workspace, SPILLS, 0);
    assert_filled(third, MIB, 3);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_block_grows_to_its_limit_then_spills_and_releases_idle_pages)
{
    tarn_workspace *workspace = REUSING(.capacity = 2 * MIB, .limit = 4 * MIB);
    char *first = filled(workspace, 2 * MIB, 1);
    assert_figure(workspace, GROWTHS, 0);
    char *second = filled(workspace, 2 * MIB, 2);
    assert_ptr_equal(second, first + 2 * MIB);
    assert_figure(workspace, GROWTHS, 1);
    char *third = filled(workspace, 2 * MIB, 3);
    assert_figure(workspace, SPILLED, 2 * MIB);
    assert_figure(workspace, ALLOCATED, 6 * MIB);
    assert_figure(workspace, FOOTPRINT, 6 * MIB);
    assert_ok(tarn_workspace_free(workspace, third));
    assert_figure(workspace, SPILLED, 0);

    assert_ok(tarn_workspace_free(workspace, first));
    assert_int_equal(tarn_workspace_release(workspace), 2 * MIB);
    assert_figure(workspace, RELEASED, 2 * MIB);
    assert_figure(workspace, FOOTPRINT, 2 * MIB);
    assert_filled(second, 2 * MIB, 2);
    assert_ptr_equal(alloc(workspace, 2 * MIB), first);
    assert_filled(first, 2 * MIB, 0);
    assert_figure(workspace, SPILLS, 1);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_release_spares_pages_that_a_live_buffer_shares)
{
    struct fake *fake = fake_create(4 * KIB, 0);
    tarn_workspace *workspace = REUSING(.backing = &fake->backing);
    fake_use(fake, alloc(workspace, 100), 100);
    char *middle = alloc(workspace, 12 * KIB);
    fake_use(fake, alloc(workspace, 100), 100);
    assert_ok(tarn_workspace_free(workspace, middle));
    assert_int_equal(tarn_workspace_release(workspace), 8 * KIB);
    assert_int_equal(tarn_workspace_release(workspace), 0);
    assert_ok(tarn_workspace_destroy(workspace));
    fake_destroy(fake);
}

TEST(a_double_or_foreign_free_is_refused)
{
    tarn_workspace *workspace = REUSING();
    char *data = alloc(workspace, 100);
    assert_int_equal(tarn_workspace_free(workspace, data + 64), TARN_ERROR_NOT_LENT);
    assert_int_equal(tarn_workspace_free(workspace, NULL), TARN_ERROR_NOT_LENT);
    assert_ok(tarn_workspace_free(workspace, data));
    assert_int_equal(tarn_workspace_free(workspace, data), TARN_ERROR_NOT_LENT);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_reusing_workspace_has_no_cycles_and_expands_in_place)
{
    tarn_workspace *workspace = REUSING(.limit = MIB, .overflow = TARN_OVERFLOW_REFUSE);
    char *data = filled(workspace, 128, 5);
    assert_int_equal(tarn_workspace_enter(workspace), TARN_ERROR_INVALID);
    assert_int_equal(tarn_workspace_leave(workspace), TARN_ERROR_INVALID);
    assert_ok(tarn_workspace_expand_by(workspace, 64 * KIB));
    assert_figure(workspace, CAPACITY, 64 * KIB + 128);
    assert_int_equal(tarn_workspace_expand_to(workspace, MIB + 1), TARN_ERROR_EXHAUSTED);
    assert_int_equal(failed_alloc(workspace, MIB), TARN_ERROR_EXHAUSTED);
    assert_ptr_equal(filled(workspace, MIB - 128, 6), data + 128);
    assert_filled(data, 128, 5);
    assert_ok(tarn_workspace_destroy(workspace));
}

TEST(a_refusing_workspace_tells_no_memory_from_no_room)
{
    struct fake *fake = fake_create(4 * KIB, 0);
    tarn_workspace *workspace =
        REUSING(.overflow = TARN_OVERFLOW_REFUSE, .backing = &fake->backing);
    for (long calls = 0; fake->usable == 0; calls++) {
        fault_after(calls);
        void *data;
        tarn_status status = tarn_workspace_alloc(workspace, MIB, &data);
        assert_int_equal(status, fault_struck() ? TARN_ERROR_NO_MEMORY : TARN_OK);
    }
    fault_after(0);
    assert_int_equal(failed_alloc(workspace, 2 * MIB), TARN_ERROR_NO_MEMORY);
    fault_after(FAULT_NEVER);
    assert_int_equal(failed_alloc(workspace, fake->range + 1), TARN_ERROR_EXHAUSTED);
    assert_ok(tarn_workspace_destroy(workspace));
    fake_destroy(fake);
}

TEST(an_alignment_above_the_page_size_is_kept)
{
    struct fake *fake = fake_create(4 * KIB, 0);
    tarn_workspace *workspace = REUSING(.alignment = MIB, .backing = &fake->backing);
    for (int count = 0; count < 3; count++)
        assert_aligned(alloc(workspace, 100), MIB);
    assert_figure(workspace, SPILLS, 0);
    assert_ok(tarn_workspace_destroy(workspace));
    fake_destroy(fake);
}
