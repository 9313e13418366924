#include <pthread.h>

#include "tensor/tensors.h"

static tarn_tensor *image(tarn_type *type, size_t rank, const size_t *order)
{
    return allocated(tensor_of(ordered(type, rank, order), NULL));
}

/* The expectations are in stored order. */
static void check_region(tarn_tensor *view, tarn_tensor *parent, const int64_t *dims,
                         const size_t *order, const int64_t *strides, size_t offset, size_t last)
{
    const tarn_type *type = tarn_tensor_type(view);
    for (size_t position = 0; position < 4; position++) {
        size_t axis = tarn_type_axis(type, position);
        assert_int_equal(axis, order[position]);
        assert_int_equal(tarn_type_dims(type)[axis], dims[position]);
        assert_int_equal(tarn_type_strides(type)[axis], strides[position]);
    }
    char *base = tarn_tensor_data(parent);
    assert_ptr_equal(mapped_once(view), base);
    assert_int_equal(tarn_tensor_offset(view), offset);
    assert_ptr_equal(tarn_tensor_data(view), base + offset);
    assert_ptr_equal(tarn_tensor_at(view, count_of(view) - 1), base + last);
    DESTROY(view, parent);
}

TEST(a_region_of_planes_has_the_parent_s_strides_and_an_offset)
{
    tarn_tensor *parent = image(TYPE(U8, 1, 3, 6, 5), NCHW);
    check_region(region(parent, 0, 2, 1, 2, 4), parent, DIMS(1, 3, 4, 2), ORDER(0, 1, 2, 3),
                 DIMS(90, 30, 5, 1), 7, 83);
}

TEST(a_region_of_pixels_keeps_the_parent_s_order)
{
    tarn_tensor *parent = image(TYPE(U8, 1, 3, 4, 8), NHWC);
    check_region(region(parent, 0, 3, 2, 5, 2), parent, DIMS(1, 2, 5, 3), ORDER(0, 2, 3, 1),
                 DIMS(96, 24, 3, 1), 57, 95);
}

TEST(a_region_that_is_outside_or_empty_or_of_another_layout_is_refused)
{
    tarn_tensor *parent = image(TYPE(U8, 1, 3, 4, 4), NCHW);
    tarn_tensor *other = image(TYPE(U8, 1, 3, 4, 4), 4, ORDER(0, 1, 3, 2));
    tarn_tensor *flat = allocated(TENSOR(U8, 3, 4, 4));
    tarn_tensor *bare = TENSOR(U8, 1, 3, 4, 4);
    tarn_tensor *view = NULL;
    assert_status(tarn_tensor_region(parent, 0, 1, 1, 4, 4, &view), INVALID);
    assert_status(tarn_tensor_region(parent, 0, 1, 0, 4, 4, &view), INVALID);
    assert_status(tarn_tensor_region(parent, 0, 0, 1, 4, 4, &view), INVALID);
    assert_status(tarn_tensor_region(parent, 1, 0, 0, 1, 1, &view), INVALID);
    assert_status(tarn_tensor_region(parent, 0, 0, 0, 0, 1, &view), INVALID);
    assert_status(tarn_tensor_region(other, 0, 0, 0, 1, 1, &view), INVALID);
    assert_status(tarn_tensor_region(flat, 0, 0, 0, 1, 1, &view), INVALID);
    assert_status(tarn_tensor_region(bare, 0, 0, 0, 1, 1, &view), NO_STORAGE);
    assert_null(view);
    DESTROY(parent, other, flat, bare);
}

TEST(regions_nest_and_select_an_image)
{
    tarn_tensor *single = image(TYPE(U8, 1, 3, 6, 5), NCHW);
    tarn_tensor *outer = region(single, 0, 2, 1, 2, 4);
    tarn_tensor *inner = region(outer, 0, 1, 1, 1, 2);
    assert_int_equal(tarn_tensor_offset(inner), 13);
    tarn_tensor *batch = image(TYPE(U8, 2, 3, 6, 5), NCHW);
    tarn_tensor *second = region(batch, 1, 2, 1, 2, 4);
    assert_int_equal(tarn_tensor_offset(second), 97);
    DESTROY(single, outer, inner, batch, second);
}

TEST(a_region_keeps_the_storage_alive_and_clones_to_dense_storage)
{
    tarn_tensor *parent = TENSOR(U8, 1, 2, 2, 3);
    assert_ok(tarn_tensor_set(parent, "abcdefghijkl", 12));
    tarn_tensor *view = region(parent, 0, 1, 1, 2, 1);
    assert_ok(tarn_tensor_set(allocated(parent), "------------", 12));
    DESTROY(parent);
    tarn_tensor *clone = NULL;
    assert_ok(tarn_tensor_clone(view, &clone));
    assert_int_equal(tarn_tensor_size(clone), 4);
    assert_memory_equal(tarn_tensor_data(clone), "efkl", 4);
    DESTROY(view, clone);
}

TEST(a_view_takes_no_other_storage_until_a_release_makes_it_dense)
{
    char memory[90];
    tarn_tensor *parent = image(TYPE(U8, 1, 3, 6, 5), NHWC);
    tarn_tensor *view = region(parent, 0, 2, 1, 2, 4);
    assert_status(tarn_tensor_allocate(view), INVALID);
    assert_status(tarn_tensor_import(view, memory, sizeof memory), INVALID);
    assert_ok(tarn_tensor_release(view));
    assert_strides(allocated(view), 24, 1, 6, 3);
    assert_int_equal(tarn_tensor_offset(view), 0);
    assert_int_equal(tarn_tensor_size(view), 24);
    DESTROY(parent, view);
}

static void *fill_and_destroy(void *view)
{
    memset(tarn_tensor_data(view), 1, count_of(view));
    tarn_tensor_destroy(view);
    return NULL;
}

TEST(the_last_of_several_threads_gives_shared_storage_back)
{
    tarn_pool *pool = pool_on(NULL, false);
    tarn_tensor *parent = tensor_of(TYPE(U8, 4, 1, 8, 8), TENSOR_OPTIONS(.pool = pool));
    for (int round = 0; round < 20; round++) {
        pthread_t threads[4];
        allocated(parent);
        for (int n = 0; n < 4; n++)
            assert_int_equal(
                pthread_create(&threads[n], NULL, fill_and_destroy, region(parent, n, 0, 0, 8, 8)),
                0);
        assert_ok(tarn_tensor_release(parent));
        for (int n = 0; n < 4; n++)
            pthread_join(threads[n], NULL);
    }
    assert_int_equal(tarn_pool_read(pool, TARN_POOL_RECLAIMS), 20);
    DESTROY(parent);
    assert_ok(tarn_pool_destroy(pool));
}
