/* An image pipeline that allocates nothing once it is warm: it crops a camera's frame, turns the
 * pixels into planes and scales them for a model.
 *
 *     cc pipeline.c $(pkg-config --cflags --libs tarn) && ./a.out [FRAMES] */
#include <string.h>

#include "check.h"

enum {
    HEIGHT = 480,
    WIDTH = 640,
    SIDE = 224
};

static tarn_tensor *image(tarn_kind kind, int64_t height, int64_t width, const size_t *order,
                          const tarn_tensor_options *options)
{
    const int64_t dims[] = {1, 3, height, width};
    tarn_type *type;
    tarn_tensor *tensor;
    check(tarn_type_create(kind, 4, dims, &type));
    check(tarn_type_set_order(type, 4, order));
    check(tarn_tensor_create(type, options, &tensor));
    tarn_type_destroy(type);
    return tensor;
}

/* Stands in for a camera: red is the frame's number, green the column and blue the row. */
static void capture(uint8_t pixels[HEIGHT][WIDTH][3], long number)
{
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            const uint8_t pixel[] = {(uint8_t)number, (uint8_t)x, (uint8_t)y};
            memcpy(pixels[y][x], pixel, sizeof pixel);
        }
    }
}

int main(int count, char **arguments)
{
    static const size_t nchw[] = {0, 1, 2, 3}, nhwc[] = {0, 2, 3, 1};
    static uint8_t pixels[HEIGHT][WIDTH][3];
    long frames = count > 1 ? strtol(arguments[1], NULL, 10) : 3;

    /* Temporaries live in a workspace, which learns its size. Outputs outlive a cycle: a pool. */
    tarn_tensor_options temporary = TARN_TENSOR_OPTIONS_INIT, lasting = TARN_TENSOR_OPTIONS_INIT;
    check(tarn_workspace_create(NULL, &temporary.workspace));
    check(tarn_pool_create(NULL, &lasting.pool));

    /* Tensors are made once. Only their storage comes and goes. */
    tarn_tensor *frame = image(TARN_KIND_U8, HEIGHT, WIDTH, nhwc, NULL);
    tarn_tensor *planes = image(TARN_KIND_U8, SIDE, SIDE, nchw, &temporary);
    tarn_tensor *output = image(TARN_KIND_F32, SIDE, SIDE, nchw, &lasting);
    tarn_tensor *crop;
    check(tarn_tensor_import(frame, pixels, sizeof pixels));
    check(tarn_tensor_region(frame, 0, (WIDTH - SIDE) / 2, (HEIGHT - SIDE) / 2, SIDE, SIDE, &crop));

    for (long number = 1; number <= frames; number++) {
        capture(pixels, number);
        check(tarn_workspace_enter(temporary.workspace));
        check(tarn_tensor_allocate(planes));
        check(tarn_tensor_copy(planes, crop));
        check(tarn_tensor_allocate(output));
        const uint8_t *from = (const uint8_t *)tarn_tensor_data(planes);
        float *to = (float *)tarn_tensor_data(output);
        for (int index = 0; index < 3 * SIDE * SIDE; index++)
            to[index] = (float)from[index] / 255;
        check(tarn_workspace_leave(temporary.workspace));

        printf("frame %ld: first pixel %.3f %.3f %.3f, spilled %d\n", number, to[0],
               to[SIDE * SIDE], to[2 * SIDE * SIDE],
               (int)tarn_workspace_read(temporary.workspace, TARN_WORKSPACE_SPILLED));
        check(tarn_tensor_release(output));
    }

    tarn_tensor_destroy(crop);
    tarn_tensor_destroy(frame);
    tarn_tensor_destroy(planes);
    tarn_tensor_destroy(output);
    check(tarn_workspace_destroy(temporary.workspace));
    check(tarn_pool_destroy(lasting.pool));
    return 0;
}
