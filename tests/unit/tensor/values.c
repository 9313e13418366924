/* Setting, copying and iterating; preallocated tensors; resize and reshape. */
#include "tensor/tensors.h"

static const uint8_t BYTES[] = {1, 2, 3};
static const float FLOATS[] = {1, 2, 3};

static tarn_type *no_dims(void)
{
    return type_with(TARN_KIND_F32, 0, NULL);
}

static tarn_tensor *clone_of(const tarn_tensor *tensor)
{
    tarn_tensor *clone = NULL;
    assert_ok(tarn_tensor_clone(tensor, &clone));
    return clone;
}

static void set_after_release(tarn_tensor *tensor)
{
    assert_ok(tarn_tensor_release(tensor));
    assert_ok(tarn_tensor_set(tensor, BYTES, 3));
    assert_values(tensor, uint8_t, 1, 2, 3);
    DESTROY(tensor);
}

TEST(a_set_allocates_again_after_a_release)
{
    tarn_tensor *tensor = allocated(TENSOR(U8, 3, 1));
    memset(mapped_once(tensor), 9, 3);
    set_after_release(tensor);
}

TEST(a_set_follows_a_release_of_nothing)
{
    set_after_release(TENSOR(U8, 3, 1));
}

TEST(a_clone_has_the_same_values_at_another_address)
{
    tarn_tensor *tensor = TENSOR(U8, 3, 1);
    tarn_tensor *bare = clone_of(tensor);
    assert_true(tarn_tensor_resizable(bare));
    assert_ok(tarn_tensor_set(tensor, BYTES, 3));
    tarn_tensor *clone = clone_of(tensor);
    assert_dims(clone, 3, 1);
    assert_int_equal(count_of(clone), 3);
    assert_ptr_not_equal(tarn_tensor_data(clone), tarn_tensor_data(tensor));
    DESTROY(tensor);
    assert_values(clone, uint8_t, 1, 2, 3);
    DESTROY(clone, bare);
}

TEST(a_tensor_maps_only_between_allocate_and_release)
{
    tarn_tensor *tensor = TENSOR(F32, 1, 1, 1);
    assert_int_equal(count_of(tensor), 1);
    assert_null(mapped_once(tensor));
    assert_non_null(mapped_once(allocated(tensor)));
    assert_ok(tarn_tensor_release(tensor));
    assert_null(mapped_once(tensor));
    DESTROY(tensor);
}

TEST(an_order_without_dims_has_rank_zero_and_waits_for_its_rank)
{
    tarn_tensor *planar = tensor_of(ordered(no_dims(), NCHW), NULL);
    tarn_tensor *pixels = tensor_of(ordered(no_dims(), NHWC), NULL);
    assert_int_equal(tarn_type_rank(tarn_tensor_type(planar)), 0);
    assert_status(tarn_tensor_resize(planar, SHAPE(3, 4, 8)), INVALID);
    assert_ok(tarn_tensor_resize(pixels, SHAPE(1, 3, 4, 8)));
    assert_strides(pixels, 96, 1, 24, 3);
    DESTROY(planar, pixels);
}

TEST(a_set_gives_a_tensor_without_dims_one_axis)
{
    tarn_tensor *tensor = tensor_of(ordered(no_dims(), 1, ORDER(0)), NULL);
    assert_ok(tarn_tensor_set(tensor, FLOATS, 3));
    assert_dims(tensor, 3);
    assert_int_equal(tarn_tensor_size(tensor), 12);
    assert_values(tensor, float, 1, 2, 3);
    DESTROY(tensor);
}

TEST(a_clone_reads_through_a_const_pointer)
{
    tarn_tensor *tensor = TENSOR(F32, 1, 1, 1);
    assert_ok(tarn_tensor_set(tensor, FLOATS, 1));
    tarn_tensor *clone = clone_of(tensor);
    const tarn_tensor *constant = clone;
    assert_true(*float_at(constant, 0) == 1);
    DESTROY(tensor, clone);
}

TEST(no_dims_and_a_zero_dim_both_count_no_elements)
{
    tarn_tensor *tensors[] = {tensor_of(no_dims(), NULL), TENSOR(F32, 1, 1, 1), TENSOR(F32, 0)};
    for (size_t index = 0; index < COUNT_OF(tensors); index++) {
        assert_int_equal(count_of(tensors[index]), index == 1);
        assert_int_equal(tarn_tensor_data(allocated(tensors[index])) != NULL, index == 1);
        DESTROY(clone_of(tensors[index]), tensors[index]);
    }
}

TEST(a_scalar_tensor_holds_one_value)
{
    tarn_type *type = NULL;
    assert_ok(tarn_type_create_scalar(TARN_KIND_F32, &type));
    tarn_tensor *scalar = tensor_of(type, NULL);
    assert_status(tarn_tensor_set(scalar, FLOATS, 3), INVALID);
    assert_ok(tarn_tensor_set(scalar, FLOATS + 1, 1));
    tarn_tensor *clone = clone_of(scalar);
    assert_ok(tarn_tensor_reshape(clone, SHAPE(1, 1)));
    assert_ok(tarn_tensor_reshape(clone, 0, NULL));
    assert_true(tarn_type_equal(tarn_tensor_type(clone), tarn_tensor_type(scalar)));
    assert_values(clone, float, 2);
    DESTROY(scalar, clone);
}

TEST(the_c_element_type_must_hold_the_kind)
{
    tarn_type *type = TYPE(F16, 1, 3, 227, 227);
    tarn_tensor *tensor = NULL;
    assert_status(tarn_tensor_create(type, TENSOR_OPTIONS(.element = TARN_KIND_F32), &tensor),
                  INVALID);
    assert_status(tarn_tensor_create(type, TENSOR_OPTIONS(.element = TARN_KIND_U8), &tensor),
                  INVALID);
    assert_null(tensor);
    tensor = tensor_of(type, TENSOR_OPTIONS(.element = TARN_KIND_I16));
    type = TYPE(F32, 1);
    assert_status(tarn_tensor_set_type(tensor, type), INVALID);
    tarn_type_destroy(type);
    DESTROY(tensor);
}

TEST(one_call_makes_a_tensor_from_values)
{
    tarn_tensor *tensor = NULL;
    assert_status(tarn_tensor_from_values(TARN_KIND_F32, FLOATS, SIZE_MAX, &tensor), OVERFLOW);
    assert_status(tarn_tensor_from_values(TARN_KIND_F32, NULL, 3, &tensor), INVALID);
    assert_ok(tarn_tensor_from_values(TARN_KIND_F32, FLOATS, 3, &tensor));
    assert_values(tensor, float, 1, 2, 3);
    DESTROY(tensor);
}

TEST(a_preallocated_tensor_is_usable_at_once_and_ends_at_its_count)
{
    float memory[] = {0.1F, 0.2F, 0.3F};
    tarn_tensor *tensor = tensor_over(TYPE(F32, 2, 1), memory, 0);
    assert_values(tensor, float, 0.1F, 0.2F);
    assert_ptr_equal(tarn_tensor_data(tensor), memory);
    DESTROY(tensor);
}

TEST(preallocated_memory_that_is_null_short_or_misaligned_is_refused)
{
    static _Alignas(16) float memory[4];
    tarn_type *type = TYPE(F32, 1);
    tarn_type *pair = aligned_to(TYPE(F32, 2), 16);
    tarn_tensor *tensor = NULL;
    assert_status(tarn_tensor_from_memory(type, NULL, 0, &tensor), INVALID);
    assert_status(tarn_tensor_from_memory(type, NULL, 5, &tensor), INVALID);
    assert_status(tarn_tensor_from_memory(type, memory, SIZE_MAX, &tensor), OVERFLOW);
    assert_status(tarn_tensor_from_memory(pair, memory, 1, &tensor), INVALID);
    assert_status(tarn_tensor_from_memory(pair, memory + 1, 2, &tensor), MISALIGNED);
    assert_null(tensor);
    tarn_type_destroy(type);
    tarn_type_destroy(pair);
    DESTROY(tensor_over(no_dims(), NULL, 0));
}

static void *resized_to(tarn_tensor *tensor, int64_t rows)
{
    assert_ok(tarn_tensor_resize(tensor, SHAPE(rows, 1)));
    return mapped_once(tensor);
}

TEST(an_oversize_resize_of_preallocated_memory_is_not_permanent)
{
    float memory[3];
    tarn_tensor *tensor = tensor_over(TYPE(F32, 2, 1), memory, 0);
    assert_null(resized_to(tensor, 3));
    assert_status(tarn_tensor_set(tensor, FLOATS, 3), EXHAUSTED);
    assert_ptr_equal(resized_to(tensor, 1), memory);
    assert_ptr_equal(resized_to(tensor, 2), memory);
    DESTROY(tensor);
}

TEST(a_preallocated_tensor_resizes_up_to_its_stated_capacity)
{
    float memory[100];
    tarn_tensor *tensor = tensor_over(TYPE(F32, 2, 1), memory, 100);
    assert_null(resized_to(tensor, 101));
    assert_ptr_equal(resized_to(tensor, 100), memory);
    DESTROY(tensor);
}

TEST(iteration_stores_to_every_element)
{
    tarn_tensor *tensor = allocated(TENSOR(I32, 3, 2, 1));
    int32_t *element;
    for (size_t index = 0; (element = tarn_tensor_at(tensor, index)) != NULL; index++)
        *element = 5;
    assert_values(tensor, int32_t, 5, 5, 5, 5, 5, 5);
    DESTROY(tensor);
}

TEST(a_reshape_keeps_the_storage_and_needs_an_equal_count)
{
    tarn_tensor *tensor = allocated(TENSOR(F32, 3, 2, 1));
    void *data = tarn_tensor_data(tensor);
    assert_ok(tarn_tensor_reshape(tensor, SHAPE(2, 3)));
    assert_status(tarn_tensor_reshape(tensor, SHAPE(7)), INVALID);
    assert_status(tarn_tensor_reshape(tensor, SHAPE(-2, -3)), INVALID);
    assert_strides(tensor, 3, 1);
    assert_ptr_equal(tarn_tensor_data(tensor), data);
    tarn_tensor *gaps = tensor_of(strided(TYPE(U8, 2, 2), DIMS(3, 1)), NULL);
    assert_status(tarn_tensor_reshape(gaps, SHAPE(4)), INVALID);
    DESTROY(tensor, gaps);
}

TEST(a_resize_to_bad_dims_keeps_the_storage)
{
    static const int64_t ones[TARN_MAX_RANK + 1] = {1};
    tarn_tensor *tensor = TENSOR(F32, 3);
    assert_ok(tarn_tensor_set(tensor, FLOATS, 3));
    assert_status(tarn_tensor_resize(tensor, SHAPE(INT64_MAX, 2)), OVERFLOW);
    assert_status(tarn_tensor_resize(tensor, SHAPE(-1)), INVALID);
    assert_status(tarn_tensor_resize(tensor, COUNT_OF(ones), ones), INVALID);
    assert_status(tarn_tensor_resize(tensor, 1, NULL), INVALID);
    assert_values(tensor, float, 1, 2, 3);
    assert_ok(tarn_tensor_resize(tensor, SHAPE(INT64_MAX / 4)));
    assert_status(tarn_tensor_allocate(tensor), OVERFLOW);
    DESTROY(tensor);
}

TEST(a_copy_changes_the_order)
{
    tarn_tensor *planar = TENSOR(U8, 1, 3, 1, 2);
    tarn_tensor *pixels = allocated(tensor_of(ordered(TYPE(U8, 1, 3, 1, 2), NHWC), NULL));
    assert_status(tarn_tensor_copy(pixels, planar), NO_STORAGE);
    assert_status(tarn_tensor_copy(planar, pixels), NO_STORAGE);
    assert_ok(tarn_tensor_set(planar, "rRgGbB", 6));
    assert_ok(tarn_tensor_copy(pixels, planar));
    assert_memory_equal(tarn_tensor_data(pixels), "rgbRGB", 6);
    DESTROY(planar, pixels);
}

TEST(a_copy_to_another_kind_or_count_or_an_aliasing_destination_writes_nothing)
{
    char memory[] = "abcdefgh";
    tarn_tensor *source = tensor_over(TYPE(U8, 4), memory, 0);
    tarn_tensor *targets[] = {tensor_over(TYPE(I8, 4), memory + 4, 0),
                              tensor_over(TYPE(U8, 3), memory + 4, 0),
                              tensor_over(TYPE(U8, 4), memory + 3, 0),
                              TENSOR(U8, 0),
                              tensor_over(strided(TYPE(U8, 2, 2), DIMS(0, 1)), memory + 4, 0),
                              source};
    for (size_t index = 0; index < COUNT_OF(targets); index++) {
        assert_status(tarn_tensor_copy(targets[index], source), INVALID);
        DESTROY(targets[index]);
    }
    assert_string_equal(memory, "abcdefgh");
}
