/* Bad input is refused, with the destination as it was. */
#include "prepare.h"

static const struct layout FOUR = {1, {4}, {1}};

/* Both ways in must agree. Destroys the types. */
static void assert_types_refused(tarn_type *to_type, tarn_type *from_type, tarn_status status)
{
    int32_t from[16] = {1, 2, 3, 4, 5, 6};
    int32_t to[16] = {0};
    tarn_relayout *relayout = NULL;
    assert_int_equal(tarn_relayout_copy(to_type, to + 4, from_type, from), status);
    assert_int_equal(tarn_relayout_create(to_type, from_type, NULL, &relayout), status);
    assert_null(relayout);
    assert_memory_equal(to, (int32_t[16]){0}, sizeof to);
    tarn_type_destroy(to_type);
    tarn_type_destroy(from_type);
}

static void assert_refused(struct layout to, struct layout from, tarn_status status)
{
    tarn_type *to_type = layout_type(&to, TARN_KIND_I32);
    tarn_type *from_type = layout_type(&from, TARN_KIND_I32);
    assert_true(to_type != NULL && from_type != NULL);
    assert_types_refused(to_type, from_type, status);
}

TEST(relayout_refuses_different_counts)
{
    assert_refused((struct layout){1, {7}, {1}}, (struct layout){2, {3, 2}, {1, 3}},
                   TARN_ERROR_INVALID);
    assert_refused((struct layout){1, {0}, {1}}, FOUR, TARN_ERROR_INVALID);
}

TEST(relayout_refuses_a_destination_that_aliases_itself)
{
    assert_refused((struct layout){2, {2, 2}, {0, 1}}, FOUR, TARN_ERROR_INVALID);
    assert_refused((struct layout){2, {2, 2}, {1, 1}}, FOUR, TARN_ERROR_INVALID);
    assert_refused((struct layout){2, {2, 2}, {1, -1}}, FOUR, TARN_ERROR_INVALID);
    assert_refused((struct layout){1, {4}, {0}}, FOUR, TARN_ERROR_INVALID);
    struct layout eight = {1, {8}, {1}};
    assert_refused((struct layout){3, {2, 2, 2}, {3, -2, 1}}, eight, TARN_ERROR_INVALID);
    tarn_relayout_destroy(prepare((struct layout){3, {2, 2, 2}, {4, -2, 1}}, eight, 0));
    tarn_relayout_destroy(prepare((struct layout){3, {1, 4, 1}, {0, 1, 1}}, FOUR, 0));
}

TEST(relayout_refuses_different_kinds_and_quantisations)
{
    assert_types_refused(layout_type(&FOUR, TARN_KIND_I32), layout_type(&FOUR, TARN_KIND_F32),
                         TARN_ERROR_INVALID);
    for (int32_t zero_point = 0; zero_point < 2; zero_point++) {
        tarn_type *other = layout_type(&FOUR, TARN_KIND_QI8);
        assert_ok(tarn_type_set_quantization(other, zero_point == 0 ? 0.5F : 1, zero_point));
        assert_types_refused(layout_type(&FOUR, TARN_KIND_QI8), other, TARN_ERROR_INVALID);
    }
}

TEST(relayout_refuses_overlapping_spans)
{
    int32_t data[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    tarn_relayout *relayout = prepare(FOUR, (struct layout){1, {4}, {-1}}, 0);
    for (size_t at = 1; at < 8; at++) {
        assert_int_equal(tarn_relayout_run(relayout, data + at, data + 7), TARN_ERROR_INVALID);
        assert_int_equal(tarn_relayout_run_part(relayout, data + at, data + 7, 0, 1),
                         TARN_ERROR_INVALID);
        assert_int_equal(data[at], at);
    }
    assert_ok(tarn_relayout_run(relayout, data, data + 7));
    assert_ok(tarn_relayout_run(relayout, data + 8, data + 7));
    assert_memory_equal(data, ((int32_t[]){7, 6, 5, 4, 4, 5, 6, 7, 7, 6, 5, 4}), sizeof data);
    tarn_relayout_destroy(relayout);

    tarn_type *type = layout_type(&FOUR, TARN_KIND_I32);
    assert_int_equal(tarn_relayout_copy(type, data, type, data), TARN_ERROR_INVALID);
    tarn_type_destroy(type);
}

TEST(relayout_refuses_null_arguments_and_missing_parts)
{
    int32_t to[4];
    const int32_t from[4] = {0};
    assert_types_refused(NULL, layout_type(&FOUR, TARN_KIND_I32), TARN_ERROR_INVALID);
    assert_types_refused(layout_type(&FOUR, TARN_KIND_I32), NULL, TARN_ERROR_INVALID);
    assert_int_equal(try_prepare(FOUR, FOUR, TARN_KIND_I32, NULL, NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_relayout_run(NULL, to, from), TARN_ERROR_INVALID);
    assert_int_equal(tarn_relayout_run_part(NULL, to, from, 0, 1), TARN_ERROR_INVALID);
    assert_int_equal(tarn_relayout_read(NULL, TARN_RELAYOUT_BYTES), 0);

    tarn_relayout *relayout = prepare(FOUR, FOUR, 0);
    assert_int_equal(tarn_relayout_run(relayout, NULL, from), TARN_ERROR_INVALID);
    assert_int_equal(tarn_relayout_run(relayout, to, NULL), TARN_ERROR_INVALID);
    assert_int_equal(tarn_relayout_run_part(relayout, to, from, 2, 2), TARN_ERROR_INVALID);
    assert_int_equal(tarn_relayout_run_part(relayout, to, from, 0, 0), TARN_ERROR_INVALID);
    tarn_relayout_destroy(relayout);
}

TEST(relayout_refuses_options_of_an_unknown_size)
{
    struct {
        tarn_relayout_options known;
        size_t later;
    } options = {TARN_RELAYOUT_OPTIONS_INIT, 1};
    tarn_relayout *relayout = NULL;
    options.known.struct_size = sizeof(size_t);
    assert_int_equal(try_prepare(FOUR, FOUR, TARN_KIND_U8, &options.known, &relayout),
                     TARN_ERROR_INVALID);
    options.known.struct_size = sizeof options;
    assert_int_equal(try_prepare(FOUR, FOUR, TARN_KIND_U8, &options.known, &relayout),
                     TARN_ERROR_INVALID);
    options.later = 0;
    assert_ok(try_prepare(FOUR, FOUR, TARN_KIND_U8, &options.known, &relayout));
    tarn_relayout_destroy(relayout);
}

TEST(relayout_survives_each_failed_allocation)
{
    tarn_type *type = layout_type(&(struct layout){1, {4 * MIB}, {1}}, TARN_KIND_U8);
    tarn_relayout_options options = TARN_RELAYOUT_OPTIONS_INIT;
    options.threads = 3;
    size_t before = meta_in_use();
    tarn_relayout *relayout = NULL;
    long calls = 0;
    for (;; calls++) {
        fault_after(calls);
        tarn_status status = tarn_relayout_create(type, type, &options, &relayout);
        assert_int_equal(status, fault_struck() ? TARN_ERROR_NO_MEMORY : TARN_OK);
        if (status == TARN_OK)
            break;
        assert_null(relayout);
        assert_int_equal(meta_in_use(), before);
    }
    assert_int_not_equal(calls, 0);
    tarn_relayout_destroy(relayout);
    tarn_type_destroy(type);
}
