/* What the public calls make of bad arguments, and of structs from other releases. */
#include <math.h>

#include "api/handles.h"
#include "base/sized.h"
#include "support/fake.h"
#include "support/handles.h"

static tarn_status try_workspace(const tarn_workspace_options *options)
{
    tarn_workspace *workspace = NULL;
    tarn_status status = tarn_workspace_create(options, &workspace);
    assert_int_equal(workspace != NULL, status == TARN_OK);
    assert_ok(tarn_workspace_destroy(workspace));
    return status;
}

static tarn_status try_pool(const tarn_pool_options *options)
{
    tarn_pool *pool = NULL;
    tarn_status status = tarn_pool_create(options, &pool);
    assert_ok(tarn_pool_destroy(pool));
    return status;
}

#define assert_invalid(...) \
    assert_int_equal(try_workspace(&WORKSPACE_OPTIONS(__VA_ARGS__)), TARN_ERROR_INVALID)

TEST(bad_workspace_options_are_refused)
{
    char memory[8];
    assert_invalid(.use = (tarn_workspace_use)2);
    assert_invalid(.overflow = (tarn_overflow)-1);
    assert_invalid(.learning = (tarn_learning)3);
    assert_invalid(.reset = (tarn_reset)2);
    assert_invalid(.alignment = 48);
    assert_invalid(.alignment = (size_t)1 << 63);
    assert_invalid(.capacity = 101, .limit = 100);
    assert_invalid(.capacity = SIZE_MAX);
    assert_invalid(.capacity = SIZE_MAX, .external = memory);
    assert_invalid(.headroom = -0.1);
    assert_invalid(.headroom = NAN);
    assert_invalid(.use = TARN_WORKSPACE_REUSING, .capacity = SIZE_MAX);
    assert_invalid(.use = TARN_WORKSPACE_REUSING, .external = memory);
    assert_invalid(.use = TARN_WORKSPACE_REUSING, .reset = TARN_RESET_RING);
}

TEST(a_backing_needs_the_callbacks_of_its_use)
{
    struct fake *fake = fake_create(4 * KIB, 0);
    tarn_backing backings[8];
    for (size_t index = 0; index < COUNT_OF(backings); index++)
        backings[index] = fake->backing;
    backings[0].allocate = NULL;
    backings[1].deallocate = NULL;
    backings[2].reserve = NULL;
    backings[3].unreserve = NULL;
    backings[4].extend = NULL;
    backings[5].release = NULL;
    backings[6].page_size = 3000;
    backings[7].huge_page_size = 2 * KIB;
    for (size_t index = 0; index < COUNT_OF(backings); index++) {
        assert_invalid(.use = TARN_WORKSPACE_REUSING, .backing = &backings[index]);
        assert_int_equal(try_workspace(&WORKSPACE_OPTIONS(.backing = &backings[index])),
                         index < 2 ? TARN_ERROR_INVALID : TARN_OK);
    }
    fake_destroy(fake);
}

TEST(a_struct_from_a_newer_release_is_taken_unless_it_sets_a_new_field)
{
    struct fake *fake = fake_create(4 * KIB, 0);
    struct {
        tarn_workspace_options known;
        size_t added;
    } workspace = {TARN_WORKSPACE_OPTIONS_INIT, 0};
    struct {
        tarn_pool_options known;
        size_t added;
    } pool = {TARN_POOL_OPTIONS_INIT, 0};
    struct {
        tarn_backing known;
        size_t added;
    } backing = {fake->backing, 0};
    workspace.known.struct_size = sizeof workspace;
    pool.known.struct_size = sizeof pool;
    backing.known.struct_size = sizeof backing;

    for (size_t added = 0; added < 2; added++) {
        tarn_status expected = added == 0 ? TARN_OK : TARN_ERROR_INVALID;
        workspace.added = pool.added = backing.added = added;
        assert_int_equal(try_workspace(&workspace.known), expected);
        assert_int_equal(try_pool(&pool.known), expected);
        assert_int_equal(try_workspace(&WORKSPACE_OPTIONS(.backing = &backing.known)), expected);
    }
    fake_destroy(fake);
}

TEST(a_struct_smaller_than_the_first_release_s_is_refused)
{
    static const size_t sizes[] = {0, sizeof(size_t), SIZE_MAX};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        size_t size = sizes[index];
        assert_int_equal(try_workspace(&(tarn_workspace_options){.struct_size = size}),
                         TARN_ERROR_INVALID);
        assert_int_equal(try_pool(&(tarn_pool_options){.struct_size = size}), TARN_ERROR_INVALID);
        assert_invalid(.backing = &(tarn_backing){.struct_size = size});
    }
}

TEST(a_struct_from_an_older_release_leaves_later_fields_at_their_defaults)
{
    struct {
        size_t struct_size, first;
    } older = {sizeof older, 1};
    struct {
        size_t struct_size, first, added;
    } ours = {sizeof ours, 0, 7};
    assert_true(copy_sized(&ours, sizeof ours, &older, sizeof older));
    assert_true(ours.struct_size == sizeof ours && ours.first == 1 && ours.added == 7);
}

TEST(a_request_of_no_bytes_or_too_many_is_refused)
{
    tarn_workspace *workspaces[] = {SCOPED(.capacity = 64), REUSING(.capacity = 64)};
    for (size_t index = 0; index < COUNT_OF(workspaces); index++) {
        assert_int_equal(failed_alloc(workspaces[index], 0), TARN_ERROR_INVALID);
        assert_int_equal(failed_alloc(workspaces[index], SIZE_MAX), TARN_ERROR_OVERFLOW);
        assert_int_equal(tarn_workspace_alloc(workspaces[index], 1, NULL), TARN_ERROR_INVALID);
        assert_int_equal(tarn_workspace_clone(workspaces[index], NULL), TARN_ERROR_INVALID);
        assert_int_equal(tarn_workspace_read(workspaces[index], (tarn_workspace_figure)99), 0);
        assert_figure(workspaces[index], ALLOCATED, 64);
        assert_figure(workspaces[index], OFFSET, 0);
        assert_ok(tarn_workspace_destroy(workspaces[index]));
    }
}

TEST(a_null_workspace_is_refused)
{
    tarn_workspace *clone;
    assert_ok(try_workspace(NULL));
    assert_int_equal(tarn_workspace_create(NULL, NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_workspace_clone(NULL, &clone), TARN_ERROR_INVALID);
    assert_int_equal(failed_alloc(NULL, 1), TARN_ERROR_INVALID);
    assert_int_equal(tarn_workspace_free(NULL, &clone), TARN_ERROR_INVALID);
    assert_int_equal(tarn_workspace_enter(NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_workspace_leave(NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_workspace_expand_to(NULL, 1), TARN_ERROR_INVALID);
    assert_int_equal(tarn_workspace_release(NULL), 0);
    assert_figure(NULL, CAPACITY, 0);
}

TEST(creating_a_workspace_survives_a_failure_at_each_step)
{
    for (tarn_workspace_use use = TARN_WORKSPACE_SCOPED; use <= TARN_WORKSPACE_REUSING; use++) {
        tarn_status status = TARN_ERROR_NO_MEMORY;
        for (long calls = 0; status != TARN_OK; calls++) {
            struct fake *fake = fake_create(4 * KIB, 2 * MIB);
            fault_after(calls);
            status = try_workspace(
                &WORKSPACE_OPTIONS(.use = use, .capacity = MIB, .backing = &fake->backing));
            assert_int_equal(status, fault_struck() ? TARN_ERROR_NO_MEMORY : TARN_OK);
            assert_int_equal(meta_in_use(), 0);
            fake_destroy(fake);
        }
    }
}
