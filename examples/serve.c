/* A small image classifier that serves a few requests and reports what they cost.
 *
 * The network is the front of MobileNetV2 with random weights, in NHWC order. It gets its memory
 * as PyTorch does on a CPU: weights are allocated once, and every operator returns a new tensor
 * from posix_memalign, which is freed after its last use. It knows nothing of tarn.
 *
 *     cc -O2 -g -o serve serve.c -lm && ./serve [REQUESTS]
 */

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum {
    BATCH = 8,
    IMAGE_SIDE = 224,
    COLOURS = 3,
    STEM_CHANNELS = 16,
    FEATURES = 128,
    CLASSES = 1000,
    BLOCKS = 2,
    EXPANSION = 6,
    KERNEL = 3,
    STRIDE = 2,
    LANES = 8, /* Divides every layer's outputs. Loops of a fixed length vectorise at -O2. */
    ALIGNMENT = 64,
    DEFAULT_REQUESTS = 5,
    MAX_REQUESTS = 1000000,
};

/* BATCH square images. */
struct tensor {
    size_t side, channels;
    float *data;
};

struct layer {
    size_t inputs, outputs;
    float *weights; /* inputs x outputs */
    float *scale, *shift;
};

struct block {
    struct layer expand, depthwise, project;
};

struct model {
    struct layer stem, head, classifier;
    struct block blocks[BLOCKS];
};

/* Memory */

/* Inlined, it draws a false -Wdangling-pointer from GCC 12. */
__attribute__((noinline)) static float *alloc_floats(size_t count)
{
    void *data = NULL;
    if (posix_memalign(&data, ALIGNMENT, count * sizeof(float)) != 0) {
        (void)fprintf(stderr, "serve: no memory for %zu floats\n", count);
        exit(1);
    }
    return data;
}

static size_t pixels(size_t side)
{
    return BATCH * side * side;
}

static struct tensor alloc_tensor(size_t side, size_t channels)
{
    return (struct tensor){side, channels, alloc_floats(pixels(side) * channels)};
}

/* Like `x = next` in Python: the old tensor goes once the new one is complete. */
static void assign(struct tensor *x, struct tensor next)
{
    free(x->data);
    *x = next;
}

/* Weights and inputs */

static void fill_random(float *values, size_t count, float centre, float spread, uint32_t *seed)
{
    for (size_t i = 0; i < count; i++) {
        *seed = *seed * 1664525U + 1013904223U;
        values[i] = centre + spread * ((float)(*seed >> 8) * 0x1p-23F - 1.0F);
    }
}

static struct layer load_layer(size_t inputs, size_t outputs, uint32_t *seed)
{
    struct layer layer = {inputs, outputs, alloc_floats(inputs * outputs), alloc_floats(outputs),
                          alloc_floats(outputs)};
    fill_random(layer.weights, inputs * outputs, 0.0F, sqrtf(6.0F / (float)inputs), seed);
    fill_random(layer.scale, outputs, 1.0F, 0.1F, seed);
    fill_random(layer.shift, outputs, 0.0F, 0.1F, seed);
    return layer;
}

static struct model load_model(uint32_t *seed)
{
    static const size_t widths[BLOCKS + 1] = {STEM_CHANNELS, 24, 32};
    const size_t taps = (size_t)KERNEL * KERNEL;
    struct model model;
    model.stem = load_layer(taps * COLOURS, STEM_CHANNELS, seed);
    for (size_t i = 0; i < BLOCKS; i++) {
        size_t hidden = widths[i] * EXPANSION;
        model.blocks[i].expand = load_layer(widths[i], hidden, seed);
        model.blocks[i].depthwise = load_layer(taps, hidden, seed);
        model.blocks[i].project = load_layer(hidden, widths[i + 1], seed);
    }
    model.head = load_layer(widths[BLOCKS], FEATURES, seed);
    model.classifier = load_layer(FEATURES, CLASSES, seed);
    return model;
}

static void unload_layer(const struct layer *layer)
{
    free(layer->weights);
    free(layer->scale);
    free(layer->shift);
}

static void unload_model(const struct model *model)
{
    unload_layer(&model->stem);
    for (size_t i = 0; i < BLOCKS; i++) {
        unload_layer(&model->blocks[i].expand);
        unload_layer(&model->blocks[i].depthwise);
        unload_layer(&model->blocks[i].project);
    }
    unload_layer(&model->head);
    unload_layer(&model->classifier);
}

static struct tensor receive_images(uint32_t *seed)
{
    struct tensor images = alloc_tensor(IMAGE_SIDE, COLOURS);
    fill_random(images.data, pixels(IMAGE_SIDE) * COLOURS, 0.0F, 1.0F, seed);
    return images;
}

/* Operators */

/* The input pixel under one tap of output pixel `index`'s kernel; NULL in the padding. */
static const float *under_tap(struct tensor in, size_t index, size_t tap)
{
    size_t side = in.side / STRIDE;
    /* Left of or above the image, these wrap round to a huge value. */
    size_t x = index % side * STRIDE + tap % KERNEL - KERNEL / 2;
    size_t y = index / side % side * STRIDE + tap / KERNEL - KERNEL / 2;
    if (x >= in.side || y >= in.side)
        return NULL;
    return in.data + ((index / (side * side) * in.side + y) * in.side + x) * in.channels;
}

/* Lays each kernel's window out as one pixel, so that a full convolution becomes pointwise. */
static struct tensor unfold(struct tensor in)
{
    const size_t taps = (size_t)KERNEL * KERNEL;
    struct tensor out = alloc_tensor(in.side / STRIDE, taps * in.channels);
    float *to = out.data;
    for (size_t i = 0; i < pixels(out.side); i++) {
        for (size_t tap = 0; tap < taps; tap++) {
            const float *from = under_tap(in, i, tap);
            for (size_t c = 0; c < in.channels; c++)
                *to++ = from ? from[c] : 0.0F;
        }
    }
    return out;
}

static struct tensor pointwise_conv(struct tensor in, const struct layer *layer)
{
    struct tensor out = alloc_tensor(in.side, layer->outputs);
    for (size_t i = 0; i < pixels(in.side); i++) {
        const float *from = in.data + i * in.channels;
        for (size_t c = 0; c < out.channels; c += LANES) {
            float sums[LANES] = {0};
            for (size_t k = 0; k < in.channels; k++) {
                const float *weights = layer->weights + k * out.channels + c;
#pragma GCC unroll 8
                for (size_t lane = 0; lane < LANES; lane++)
                    sums[lane] += from[k] * weights[lane];
            }
            memcpy(out.data + i * out.channels + c, sums, sizeof sums);
        }
    }
    return out;
}

/* sums += left * right, over `count` values. */
static void multiply_add(float *restrict sums, const float *restrict left,
                         const float *restrict right, size_t count)
{
    for (size_t c = 0; c < count; c += LANES) {
        for (size_t lane = 0; lane < LANES; lane++)
            sums[c + lane] += left[c + lane] * right[c + lane];
    }
}

static struct tensor depthwise_conv(struct tensor in, const struct layer *layer)
{
    struct tensor out = alloc_tensor(in.side / STRIDE, in.channels);
    for (size_t i = 0; i < pixels(out.side); i++) {
        float *to = memset(out.data + i * out.channels, 0, out.channels * sizeof(float));
        for (size_t tap = 0; tap < layer->inputs; tap++) {
            const float *from = under_tap(in, i, tap);
            if (from)
                multiply_add(to, from, layer->weights + tap * in.channels, in.channels);
        }
    }
    return out;
}

static struct tensor batch_norm(struct tensor in, const struct layer *layer)
{
    struct tensor out = alloc_tensor(in.side, in.channels);
    for (size_t i = 0; i < pixels(in.side); i++) {
        float *to = memcpy(out.data + i * in.channels, layer->shift, in.channels * sizeof(float));
        multiply_add(to, in.data + i * in.channels, layer->scale, in.channels);
    }
    return out;
}

/* In place, as in torchvision's models. */
static void relu6(struct tensor x)
{
    const float *end = x.data + pixels(x.side) * x.channels;
    for (float *values = x.data; values < end; values += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            float capped = values[lane] < 6.0F ? values[lane] : 6.0F;
            values[lane] = values[lane] > 0.0F ? capped : 0.0F;
        }
    }
}

static struct tensor average_pool(struct tensor in)
{
    size_t area = in.side * in.side;
    struct tensor out = alloc_tensor(1, in.channels);
    memset(out.data, 0, pixels(1) * out.channels * sizeof(float));
    for (size_t i = 0; i < pixels(in.side); i++) {
        float *to = out.data + i / area * out.channels;
        for (size_t c = 0; c < in.channels; c++)
            to[c] += in.data[i * in.channels + c] / (float)area;
    }
    return out;
}

/* The network */

static void activate(struct tensor *x, const struct layer *layer)
{
    assign(x, batch_norm(*x, layer));
    relu6(*x);
}

static void bottleneck(struct tensor *x, const struct block *block)
{
    assign(x, pointwise_conv(*x, &block->expand));
    activate(x, &block->expand);
    assign(x, depthwise_conv(*x, &block->depthwise));
    activate(x, &block->depthwise);
    assign(x, pointwise_conv(*x, &block->project));
    assign(x, batch_norm(*x, &block->project));
}

static struct tensor classify(const struct model *model, struct tensor images)
{
    struct tensor x = unfold(images);
    assign(&x, pointwise_conv(x, &model->stem));
    activate(&x, &model->stem);
    for (size_t i = 0; i < BLOCKS; i++)
        bottleneck(&x, &model->blocks[i]);
    assign(&x, pointwise_conv(x, &model->head));
    activate(&x, &model->head);
    assign(&x, average_pool(x));
    assign(&x, pointwise_conv(x, &model->classifier));
    return x;
}

/* Serves one request, and folds every bit of its scores into the checksum (FNV-1a). */
static void serve_request(const struct model *model, uint32_t *seed, uint32_t *checksum)
{
    struct tensor images = receive_images(seed);
    struct tensor scores = classify(model, images);
    const unsigned char *bytes = (const unsigned char *)scores.data;
    for (size_t i = 0; i < pixels(scores.side) * scores.channels * sizeof(float); i++)
        *checksum = (*checksum ^ bytes[i]) * 16777619U;
    free(scores.data);
    free(images.data);
}

/* Measuring */

struct usage {
    double ms;
    long faults, peak_kib;
};

static struct usage usage_so_far(void)
{
    struct timespec now;
    struct rusage usage;
    clock_gettime(CLOCK_MONOTONIC, &now);
    getrusage(RUSAGE_SELF, &usage);
    double ms = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    return (struct usage){ms, usage.ru_minflt, usage.ru_maxrss};
}

static long parse_requests(int argc, char **argv)
{
    if (argc < 2)
        return DEFAULT_REQUESTS;
    char *end = NULL;
    long requests = strtol(argv[1], &end, 10);
    if (argc > 2 || *end != '\0' || requests < 1 || requests > MAX_REQUESTS) {
        (void)fprintf(stderr, "usage: serve [REQUESTS], from 1 to %d\n", MAX_REQUESTS);
        exit(2);
    }
    return requests;
}

int main(int argc, char **argv)
{
    long requests = parse_requests(argc, argv);
    uint32_t seed = 1;
    uint32_t checksum = 2166136261U;
    struct model model = load_model(&seed);

    /* Not timed: every allocator has to fault its pages in once. */
    serve_request(&model, &seed, &checksum);

    struct usage before = usage_so_far();
    for (long i = 0; i < requests; i++)
        serve_request(&model, &seed, &checksum);
    struct usage after = usage_so_far();

    printf("%.0f ms per request, %ld faults per request, peak %ld MiB, checksum %08" PRIx32 "\n",
           (after.ms - before.ms) / (double)requests, (after.faults - before.faults) / requests,
           after.peak_kib / 1024, checksum);
    unload_model(&model);
    return 0;
}
