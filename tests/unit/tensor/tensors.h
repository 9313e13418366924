/* Tensor calls that must succeed, in a form that returns their result. */
#pragma once

#include "support/handles.h"

#define ORDER(...) ((const size_t[]){__VA_ARGS__})
#define NCHW 4, ORDER(0, 1, 2, 3)
#define NHWC 4, ORDER(0, 2, 3, 1)
#define SHAPE(...) COUNT_OF(DIMS(__VA_ARGS__)), DIMS(__VA_ARGS__)

#define TENSOR_OPTIONS(...) \
    (&(tarn_tensor_options){.struct_size = sizeof(tarn_tensor_options), __VA_ARGS__})
#define TENSOR(...) tensor_of(TYPE(__VA_ARGS__), NULL)

#define assert_status(call, status) assert_int_equal(call, TARN_ERROR_##status)
#define assert_dims(tensor, ...) check_axes(tensor, tarn_type_dims, SHAPE(__VA_ARGS__))
#define assert_strides(tensor, ...) check_axes(tensor, tarn_type_strides, SHAPE(__VA_ARGS__))

static inline void check_axes(const tarn_tensor *tensor, const int64_t *(*read)(const tarn_type *),
                              size_t rank, const int64_t *expected)
{
    assert_int_equal(tarn_type_rank(tarn_tensor_type(tensor)), rank);
    assert_memory_equal(read(tarn_tensor_type(tensor)), expected, rank * sizeof *expected);
}

static inline tarn_type *ordered(tarn_type *type, size_t rank, const size_t *order)
{
    assert_ok(tarn_type_set_order(type, rank, order));
    return type;
}

static inline tarn_type *aligned_to(tarn_type *type, size_t alignment)
{
    assert_ok(tarn_type_set_alignment(type, alignment));
    return type;
}

static inline tarn_type *strided(tarn_type *type, const int64_t *strides)
{
    assert_ok(tarn_type_set_strides(type, strides));
    return type;
}

/* This and the next use up the type. */
static inline tarn_tensor *tensor_of(tarn_type *type, const tarn_tensor_options *options)
{
    tarn_tensor *tensor = NULL;
    assert_ok(tarn_tensor_create(type, options, &tensor));
    tarn_type_destroy(type);
    return tensor;
}

static inline tarn_tensor *tensor_over(tarn_type *type, void *memory, size_t capacity)
{
    tarn_tensor *tensor = NULL;
    assert_ok(tarn_tensor_from_memory(type, memory, capacity, &tensor));
    tarn_type_destroy(type);
    return tensor;
}

static inline tarn_tensor *allocated(tarn_tensor *tensor)
{
    assert_ok(tarn_tensor_allocate(tensor));
    return tensor;
}

static inline tarn_tensor *region(const tarn_tensor *parent, int64_t n, int64_t x, int64_t y,
                                  int64_t width, int64_t height)
{
    tarn_tensor *view = NULL;
    assert_ok(tarn_tensor_region(parent, n, x, y, width, height, &view));
    return view;
}

static inline size_t count_of(const tarn_tensor *tensor)
{
    return tarn_type_count(tarn_tensor_type(tensor));
}

static inline float *float_at(const tarn_tensor *tensor, size_t index)
{
    float *element = tarn_tensor_at(tensor, index);
    assert_non_null(element);
    return element;
}

/* What an untyped map for writing gives, NULL included. */
static inline void *mapped_once(tarn_tensor *tensor)
{
    void *buffer = tensor;
    tarn_status status = tarn_tensor_map(tensor, TARN_KIND_BYTES, TARN_ACCESS_WRITE, &buffer);
    assert_int_equal(status == TARN_OK, buffer != NULL);
    tarn_tensor_unmap(tensor);
    return buffer;
}

/* Iteration gives exactly these values. */
#define assert_values(tensor, type, ...)                            \
    check_values(tensor, (const type[]){__VA_ARGS__}, sizeof(type), \
                 COUNT_OF(((type[]){__VA_ARGS__})))

static inline void check_values(const tarn_tensor *tensor, const void *values, size_t size,
                                size_t count)
{
    size_t index = 0;
    for (const void *element; (element = tarn_tensor_at(tensor, index)) != NULL; index++) {
        assert_true(index < count);
        assert_memory_equal(element, (const char *)values + index * size, size);
    }
    assert_int_equal(index, count);
}

/* Fills f32 [3,16,24] from [-5, 5), runs max(x, 0) in place, and checks each result at `first`,
 * which is the caller's own pointer, with the caller's own strides in bytes. */
static inline void rectify(tarn_tensor *tensor, const char *first, size_t plane, size_t row)
{
    float values[1152];
    uint64_t seed = 1;
    for (size_t index = 0; index < COUNT_OF(values); index++)
        values[index] = (float)random_below(&seed, 10000) / 1000 - 5;
    assert_ok(tarn_tensor_set(tensor, values, COUNT_OF(values)));
    for (size_t index = 0; index < COUNT_OF(values); index++) {
        if (*float_at(tensor, index) < 0)
            *float_at(tensor, index) = 0;
    }
    for (size_t index = 0; index < COUNT_OF(values); index++) {
        float expected = values[index] < 0 ? 0 : values[index];
        assert_memory_equal(first + index / 384 * plane + index / 24 % 16 * row + index % 24 * 4,
                            &expected, sizeof expected);
    }
}

#define DESTROY(...) destroy_all((tarn_tensor *[]){__VA_ARGS__, NULL})
static inline void destroy_all(tarn_tensor *const *tensors)
{
    for (; *tensors != NULL; tensors++)
        tarn_tensor_destroy(*tensors);
}
