/* Imported memory, alignment and padding. */
#include <stdlib.h>

#include "tensor/tensors.h"

#define PLANES TYPE(F32, 3, 16, 24)
#define PADDING(...) (&(tarn_padding){__VA_ARGS__})

static _Alignas(64) char memory[20000];

static void check_padding(const tarn_tensor *tensor, const tarn_padding *expected)
{
    tarn_padding padding = tarn_tensor_padding(tensor);
    assert_memory_equal(&padding, expected, sizeof padding);
}

static tarn_tensor *padded_planes(void)
{
    tarn_tensor *tensor = tensor_of(PLANES, NULL);
    bool grew = false;
    assert_ok(tarn_tensor_pad(tensor, PADDING(3, 5, 2, 4), &grew));
    assert_true(grew);
    return tensor;
}

static void release(tarn_tensor *tensor)
{
    assert_false(tarn_tensor_resizable(tensor));
    assert_ok(tarn_tensor_release(tensor));
    assert_true(tarn_tensor_resizable(tensor));
    assert_null(tarn_tensor_data(tensor));
    DESTROY(tensor);
}

TEST(an_import_of_null_or_of_too_few_bytes_is_refused)
{
    tarn_tensor *tensor = tensor_of(PLANES, NULL);
    assert_status(tarn_tensor_import(tensor, NULL, TARN_NO_LIMIT), INVALID);
    assert_status(tarn_tensor_import(tensor, memory, 4607), INVALID);
    assert_true(tarn_tensor_resizable(tensor));
    assert_ok(tarn_tensor_import(tensor, memory + 1, 4608));
    release(tensor);
}

TEST(an_import_must_meet_an_alignment_that_is_no_power_of_two)
{
    tarn_tensor *tensor = tensor_of(aligned_to(PLANES, 339), NULL);
    char *multiple = memory + 339 - (uintptr_t)memory % 339;
    assert_status(tarn_tensor_import(tensor, multiple + 4, TARN_NO_LIMIT), MISALIGNED);
    assert_true(tarn_tensor_resizable(tensor));
    assert_ok(tarn_tensor_import(tensor, multiple, TARN_NO_LIMIT));
    release(tensor);
}

TEST(imported_memory_is_borrowed_and_never_freed)
{
    char *own = malloc(4608);
    tarn_tensor *tensor = tensor_of(PLANES, NULL);
    assert_ok(tarn_tensor_import(tensor, own, 4608));
    assert_ptr_equal(tarn_tensor_data(tensor), own);
    release(tensor);
    memset(own, 1, 4608);
    free(own);
}

TEST(an_operator_works_in_place_on_aligned_imported_memory)
{
    char *own = malloc(4672);
    char *first = own + (align_up((uintptr_t)own, 64) - (uintptr_t)own);
    tarn_tensor *tensor = tensor_of(aligned_to(PLANES, 64), NULL);
    assert_ok(tarn_tensor_import(tensor, first, (size_t)(own + 4672 - first)));
    rectify(tensor, first, 1536, 96);
    release(tensor);
    free(own);
}

TEST(padding_surrounds_every_plane)
{
    tarn_tensor *tensor = padded_planes();
    check_padding(tensor, PADDING(3, 5, 2, 4));
    assert_strides(tensor, 2772 / 4, 132 / 4, 1);
    assert_int_equal(tarn_tensor_offset(tensor), 412 / 4);
    assert_int_equal(tarn_tensor_size(tensor), 8316);
    assert_ok(tarn_tensor_import(tensor, memory, 8316));
    assert_ptr_equal(tarn_tensor_at(tensor, 0), memory + 412);
    assert_ptr_equal(tarn_tensor_at(tensor, 1151), memory + 8028);
    DESTROY(tensor);
}

TEST(an_operator_leaves_imported_padding_untouched)
{
    tarn_tensor *tensor = padded_planes();
    memset(memory, 0xff, 8316);
    assert_status(tarn_tensor_import(tensor, memory, 8315), INVALID);
    assert_ok(tarn_tensor_import(tensor, memory, 8316));
    rectify(tensor, memory + 412, 2772, 132);
    size_t untouched = 0;
    for (size_t at = 0; at < 8316; at += 4)
        untouched += memcmp(memory + at, "\xff\xff\xff\xff", 4) == 0 ? 4 : 0;
    assert_int_equal(untouched, 3708);
    release(tensor);
}

TEST(an_allocation_has_the_type_s_alignment_or_64)
{
    tarn_tensor *tensor = allocated(tensor_of(aligned_to(PLANES, 1024), NULL));
    tarn_tensor *plain = allocated(TENSOR(U8, 1));
    assert_non_null(tarn_tensor_data(tensor));
    assert_aligned(tarn_tensor_data(tensor), 1024);
    assert_int_equal(tarn_type_alignment(tarn_tensor_type(tensor)), 1024);
    assert_aligned(tarn_tensor_data(plain), 64);
    DESTROY(tensor, plain);
}

TEST(padding_only_grows_and_only_without_storage)
{
    tarn_tensor *tensor = padded_planes();
    for (int round = 0; round < 2; round++) {
        bool grew = round != 0;
        assert_ok(tarn_tensor_pad(tensor, PADDING(1, 6, 0, 0), &grew));
        assert_int_equal(grew, round == 0);
        assert_int_equal(tarn_tensor_size(tensor), 8568);
    }
    assert_status(tarn_tensor_pad(allocated(tensor), PADDING(9, 9, 9, 9), NULL), BUSY);
    check_padding(tensor, PADDING(3, 6, 2, 4));
    DESTROY(tensor);
}

TEST(automatic_padding_has_no_rows_at_rank_one)
{
    tarn_tensor *planes = tensor_of(PLANES, NULL);
    assert_ok(tarn_tensor_pad(planes, NULL, NULL));
    assert_strides(planes, 6144 / 4, 256 / 4, 1);
    assert_int_equal(tarn_tensor_offset(planes), 1040 / 4);
    assert_int_equal(tarn_tensor_size(planes), 18432);

    tarn_tensor *row = TENSOR(U8, 10);
    assert_ok(tarn_tensor_pad(row, NULL, NULL));
    check_padding(row, PADDING(0, 36, 0, 4));
    assert_int_equal(tarn_tensor_size(row), 50);
    assert_ok(tarn_tensor_pad(row, PADDING(1, 0, 2, 0), NULL));
    assert_int_equal(tarn_tensor_offset(row), 54);
    assert_int_equal(tarn_tensor_size(row), 200);
    DESTROY(planes, row);
}

TEST(padding_that_overflows_or_has_no_plane_changes_nothing)
{
    tarn_tensor *tensor = padded_planes();
    static const size_t huge[] = {SIZE_MAX, INT64_MAX, (size_t)1 << 58};
    for (size_t index = 0; index < COUNT_OF(huge); index++) {
        assert_status(tarn_tensor_pad(tensor, PADDING(.top = huge[index]), NULL), OVERFLOW);
        assert_status(tarn_tensor_pad(tensor, PADDING(.right = huge[index]), NULL), OVERFLOW);
    }
    check_padding(tensor, PADDING(3, 5, 2, 4));
    assert_int_equal(tarn_tensor_size(tensor), 8316);
    tarn_tensor *none = tensor_of(type_with(TARN_KIND_F32, 0, NULL), NULL);
    assert_status(tarn_tensor_pad(none, NULL, NULL), INVALID);
    DESTROY(tensor, none);
}

TEST(a_sub_tensor_shares_the_buffer_and_must_lie_within_it)
{
    tarn_tensor *parent = padded_planes();
    tarn_tensor *view = NULL;
    assert_status(tarn_tensor_view(parent, 3, DIMS(1, 2, 3), DIMS(1, 4, 8), &view), NO_STORAGE);
    assert_ok(tarn_tensor_import(parent, memory, 8316));
    assert_status(tarn_tensor_view(parent, 3, DIMS(1, 2, 17), DIMS(1, 4, 8), &view), INVALID);
    assert_status(tarn_tensor_view(parent, 3, DIMS(1, -1, 0), DIMS(1, 4, 8), &view), INVALID);
    assert_status(tarn_tensor_view(parent, 3, DIMS(0, 0, INT64_MAX), DIMS(1, 1, 1), &view),
                  INVALID);
    assert_status(tarn_tensor_view(parent, 2, DIMS(1, 2), DIMS(1, 4), &view), INVALID);
    assert_null(view);
    assert_ok(tarn_tensor_view(parent, 3, DIMS(1, 2, 3), DIMS(1, 4, 8), &view));
    assert_ptr_equal(tarn_tensor_data(view), memory + 3460);
    assert_strides(view, 2772 / 4, 132 / 4, 1);
    DESTROY(parent, view);
}

TEST(a_tensor_takes_another_type_only_while_resizable_and_keeps_its_padding)
{
    tarn_tensor *tensor = allocated(padded_planes());
    tarn_type *type = TYPE(U8, 1, 1);
    assert_status(tarn_tensor_set_type(tensor, type), BUSY);
    assert_dims(tensor, 3, 16, 24);
    assert_ok(tarn_tensor_release(tensor));
    assert_ok(tarn_tensor_set_type(tensor, type));
    assert_int_equal(tarn_tensor_size(tensor), 6 * 10);
    assert_ok(tarn_tensor_resize(tensor, SHAPE(2, 2)));
    assert_int_equal(tarn_tensor_size(tensor), 7 * 11);
    tarn_type_destroy(type);
    DESTROY(tensor);
}

TEST(a_tensor_with_negative_strides_gets_its_whole_span)
{
    tarn_tensor *tensor = tensor_of(strided(TYPE(U8, 2, 3), DIMS(-3, 1)), NULL);
    assert_ok(tarn_tensor_set(tensor, "abcdef", 6));
    assert_int_equal(tarn_tensor_offset(tensor), 3);
    assert_memory_equal(mapped_once(tensor), "defabc", 6);
    tarn_tensor *view = NULL;
    assert_ok(tarn_tensor_view(tensor, 2, DIMS(1, 1), DIMS(1, 2), &view));
    assert_values(view, char, 'e', 'f');
    DESTROY(tensor, view);
}
