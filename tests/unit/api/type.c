#include <math.h>

#include "tensor/tensors.h"

TEST(a_new_type_is_dense_and_outermost_first)
{
    tarn_type *type = TYPE(F32, 3, 16, 24);
    assert_int_equal(tarn_type_kind(type), TARN_KIND_F32);
    assert_int_equal(tarn_type_rank(type), 3);
    assert_memory_equal(tarn_type_dims(type), DIMS(3, 16, 24), 3 * sizeof(int64_t));
    assert_memory_equal(tarn_type_strides(type), DIMS(384, 24, 1), 3 * sizeof(int64_t));
    assert_int_equal(tarn_type_size(type), 4608);
    tarn_type_destroy(type);
}

TEST(every_kind_has_a_name_and_a_size)
{
    static const size_t sizes[] = {1, 8, 4, 2, 2, 8, 4, 2, 1, 8, 4, 2, 1, 1, 8, 16, 1, 1, 4, 1, 1};
    for (size_t kind = 0; kind < COUNT_OF(sizes); kind++) {
        assert_int_equal(tarn_kind_size((tarn_kind)kind), sizes[kind]);
        assert_non_null(tarn_kind_name((tarn_kind)kind));
    }
    assert_string_equal(tarn_kind_name(TARN_KIND_BF16), "bf16");
    assert_null(tarn_kind_name((tarn_kind)COUNT_OF(sizes)));
    assert_int_equal(tarn_kind_size((tarn_kind)-1), 0);
}

TEST(a_type_without_dims_or_with_a_zero_dim_has_no_bytes)
{
    tarn_type *types[] = {type_with(TARN_KIND_F32, 0, NULL), TYPE(F32, 4, 0, 2), TYPE(U8, 0)};
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        assert_int_equal(tarn_type_size(types[index]), 0);
        tarn_type_destroy(types[index]);
    }
}

TEST(a_bad_type_is_refused)
{
    const int64_t ones[TARN_MAX_RANK + 1] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const int64_t big = INT64_C(1) << 32;
    tarn_type *type = NULL;
    assert_int_equal(tarn_type_create((tarn_kind)99, 1, ones, &type), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_create(TARN_KIND_U8, 13, ones, &type), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_create(TARN_KIND_U8, 1, NULL, &type), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_create(TARN_KIND_U8, 1, ones, NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_create(TARN_KIND_U8, 2, DIMS(2, -1), &type), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_create(TARN_KIND_U8, 2, DIMS(big, big), &type), TARN_ERROR_OVERFLOW);
    assert_int_equal(tarn_type_create(TARN_KIND_F64, 1, DIMS(big << 30), &type),
                     TARN_ERROR_OVERFLOW);
    assert_null(type);
    tarn_type_destroy(type_with(TARN_KIND_U8, TARN_MAX_RANK, ones));
    tarn_type_destroy(NULL);
}

TEST(a_type_that_finds_no_memory_leaves_the_result_alone)
{
    tarn_type *old = TYPE(U8, 1);
    tarn_type *type = old;
    fault_after(0);
    assert_int_equal(tarn_type_create(TARN_KIND_U8, 1, DIMS(2), &type), TARN_ERROR_NO_MEMORY);
    assert_ptr_equal(type, old);
    tarn_type_destroy(old);
}

TEST(strides_set_the_size_and_bad_ones_change_nothing)
{
    tarn_type *type = TYPE(F32, 2, 3, 3);
    assert_ok(tarn_type_set_strides(type, DIMS(25, 5, 1)));
    assert_int_equal(tarn_type_size(type), 38 * 4);
    assert_int_equal(tarn_type_set_strides(type, DIMS(INT64_MIN, 3, 1)), TARN_ERROR_OVERFLOW);
    assert_int_equal(tarn_type_set_strides(type, DIMS(1, INT64_MAX, 1)), TARN_ERROR_OVERFLOW);
    assert_int_equal(tarn_type_set_strides(type, NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_set_strides(NULL, DIMS(1)), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_size(type), 38 * 4);
    assert_memory_equal(tarn_type_strides(type), DIMS(25, 5, 1), 3 * sizeof(int64_t));
    tarn_type_destroy(type);
}

TEST(negative_and_zero_strides_give_a_span_and_an_origin_within_it)
{
    tarn_type *type = TYPE(F32, 7, 8, 10);
    assert_int_equal(tarn_type_origin(type), 0);
    assert_ok(tarn_type_set_strides(type, DIMS(-80, 10, 1)));
    assert_int_equal(tarn_type_size(type), 560 * 4);
    assert_int_equal(tarn_type_origin(type), 480 * 4);
    assert_ok(tarn_type_set_strides(type, DIMS(10, 0, -1)));
    assert_int_equal(tarn_type_size(type), 70 * 4);
    assert_int_equal(tarn_type_origin(type), 9 * 4);
    assert_int_equal(tarn_type_count(type), 560);
    tarn_type_destroy(type);
}

TEST(a_scalar_has_one_element_and_differs_from_a_type_without_dims)
{
    tarn_type *none = type_with(TARN_KIND_F32, 0, NULL);
    tarn_type *scalar = NULL;
    assert_int_equal(tarn_type_create_scalar((tarn_kind)99, &scalar), TARN_ERROR_INVALID);
    assert_ok(tarn_type_create_scalar(TARN_KIND_F32, &scalar));
    assert_ok(tarn_type_set_strides(scalar, DIMS(0)));
    assert_int_equal(tarn_type_rank(scalar), 0);
    assert_int_equal(tarn_type_count(scalar), 1);
    assert_int_equal(tarn_type_size(scalar), 4);
    assert_int_equal(tarn_type_count(none), 0);
    assert_false(tarn_type_equal(scalar, none));
    tarn_type_destroy(none);
    tarn_type_destroy(scalar);
}

TEST(an_order_sets_the_strides_and_must_be_a_permutation_of_the_rank)
{
    tarn_type *type = TYPE(U8, 1, 3, 4, 8);
    assert_ok(tarn_type_set_order(type, 4, ORDER(0, 2, 3, 1)));
    assert_int_equal(tarn_type_set_order(type, 3, ORDER(0, 1, 2)), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_set_order(type, 4, ORDER(0, 1, 1, 2)), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_set_order(type, 4, ORDER(0, 1, 2, 4)), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_set_order(type, 4, NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_set_alignment(type, SIZE_MAX), TARN_ERROR_OVERFLOW);
    assert_memory_equal(tarn_type_dims(type), DIMS(1, 3, 4, 8), 4 * sizeof(int64_t));
    assert_memory_equal(tarn_type_strides(type), DIMS(96, 1, 24, 3), 4 * sizeof(int64_t));
    assert_int_equal(tarn_type_axis(type, 3), 1);
    tarn_type_destroy(type);
}

TEST(the_order_follows_the_strides)
{
    tarn_type *type = TYPE(U8, 1, 3, 4, 8);
    assert_ok(tarn_type_set_strides(type, DIMS(1, 1, -24, 3)));
    for (size_t position = 0; position < 4; position++)
        assert_int_equal(tarn_type_axis(type, position), ORDER(0, 2, 3, 1)[position]);
    tarn_type_destroy(type);
}

TEST(only_a_quantised_kind_takes_a_scale_and_only_a_positive_one)
{
    tarn_type *plain = TYPE(I8, 4);
    tarn_type *quantised = TYPE(QI8, 4);
    assert_int_equal(tarn_type_set_quantization(plain, 1, 0), TARN_ERROR_INVALID);
    assert_int_equal(tarn_type_set_quantization(NULL, 1, 0), TARN_ERROR_INVALID);
    const float bad[] = {0, -1, NAN, INFINITY};
    for (size_t index = 0; index < COUNT_OF(bad); index++)
        assert_int_equal(tarn_type_set_quantization(quantised, bad[index], 0), TARN_ERROR_INVALID);
    assert_ok(tarn_type_set_quantization(quantised, 0.5F, -3));
    assert_true(tarn_type_scale(quantised) == 0.5F && tarn_type_zero_point(quantised) == -3);
    tarn_type_destroy(plain);
    tarn_type_destroy(quantised);
}

TEST(types_of_equal_size_differ_by_any_property)
{
    tarn_type *types[] = {TYPE(QI8, 2, 2), TYPE(QI8, 2, 2), TYPE(QI8, 2, 2),    TYPE(QI8, 2, 2),
                          TYPE(QU8, 2, 2), TYPE(QI8, 4),    TYPE(QI8, 1, 2, 2), TYPE(QI8, 4, 1)};
    assert_true(tarn_type_equal(types[0], types[1]));
    assert_ok(tarn_type_set_strides(types[1], DIMS(1, 2)));
    assert_ok(tarn_type_set_quantization(types[2], 2, 0));
    assert_ok(tarn_type_set_quantization(types[3], 1, -1));
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        assert_int_equal(tarn_type_size(types[index]), 4);
        for (size_t other = index; other < COUNT_OF(types); other++)
            assert_int_equal(tarn_type_equal(types[index], types[other]), index == other);
        tarn_type_destroy(types[index]);
    }
}
