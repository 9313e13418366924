/* The shared CUDA runtime: what it allocates on a device, and pinned memory. Every call is passed
 * on unchanged. tarn's own calls only ask, and none of them makes a context.
 *
 * The parameters are those of cuda_runtime_api.h, with handles as plain pointers. */
#include "adapters/cuda.h"

#include <errno.h>
#include <stdlib.h>

#include "adapters/adapter.h"
#include "process/process.h"
#include "process/startup.h"
#include "process/type_hint.h"
#include "stack/modules.h"
#include "trace/recorder.h"

enum {
    CUDA_SUCCESS = 0,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NO_DEVICE = 100 /* the answer where no library defines the call */
};

#define VERSION "libcudart.so."

/* ---- Questions to the runtime ---- */

/* Returns -1 if it is unknown. */
static int current_device(const void *caller)
{
    static struct hook hook = {.symbol = "cudaGetDevice", .versions = VERSION};
    int (*get_device)(int *) = hook_resolve(&hook, caller).function;
    int number = -1;
    return get_device != NULL && get_device(&number) == CUDA_SUCCESS ? number : -1;
}

bool cuda_meet_device(int number, const void *caller)
{
    static struct hook hook = {.symbol = "cudaDeviceGetPCIBusId", .versions = VERSION};
    if (number < 0 || number >= MOST_DEVICES)
        return false;
    if (devices_know((unsigned)number)) {
        /* A program on a GPU may allocate nothing else. */
        if (attach_is_due(&process_heap.live))
            attach_attend(caller);
        return true;
    }
    if (devices_are_inherited() || !startup_ready())
        return false;
    int saved = errno;
    int (*get_bus)(char *, int, int) = hook_resolve(&hook, caller).function;
    char text[32] = "";
    if (get_bus != NULL && get_bus(text, sizeof text - 1, number) != CUDA_SUCCESS)
        text[0] = '\0';
    devices_add((unsigned)number, device_bus_of(text));
    errno = saved;
    return true;
}

/* What was refused may have been the context itself, which cudaMemGetInfo would try to make. */
static bool has_context(int number, const void *caller)
{
    static struct hook hook = {.symbol = "cuDevicePrimaryCtxGetState"};
    int (*get_state)(int, unsigned *, int *) = hook_resolve(&hook, caller).function;
    unsigned flags;
    int is_active = 0;
    return get_state != NULL && get_state(number, &flags, &is_active) == CUDA_SUCCESS &&
           is_active != 0;
}

void cuda_note_refusal(int number, enum device_part part, size_t size, const void *caller)
{
    static struct hook hook = {.symbol = "cudaMemGetInfo", .versions = VERSION};
    if (!cuda_meet_device(number, caller))
        return;
    int saved = errno;
    size_t free = 0;
    size_t capacity = 0;
    bool asks = recorder_is_on() && part != DEVICE_SEGMENTS && has_context(number, caller);
    int (*get_memory)(size_t *, size_t *) = asks ? hook_resolve(&hook, caller).function : NULL;
    if (get_memory != NULL && get_memory(&free, &capacity) != CUDA_SUCCESS)
        free = capacity = 0;
    errno = saved;
    devices_refused((unsigned)number, part, size, free, capacity);
}

/* ---- Notes ---- */

static uintptr_t note_runtime(const struct link_map *library)
{
    adapter_note("cuda", true, "%s", library->l_name);
    return 0;
}

/* Read once, as PyTorch does. Another thread may be changing the environment later. */
static bool torch_has_cache(void)
{
    static int answer; /* 1 or -1, once it is known */
    if (LOAD(answer) == 0) {
        const char *uncached = getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
        STORE(answer, uncached != NULL && strcmp(uncached, "0") != 0 ? -1 : 1);
    }
    return LOAD(answer) > 0;
}

/* What PyTorch's caching allocator gets is only reserved, if it tells tarn of the blocks. */
static enum device_part part_of_caller(const void *caller)
{
    struct placement placement;
    if (!modules_place((uintptr_t)caller, &placement) || placement.object == NULL ||
        !symbols_object_is(placement.object, "libc10_cuda"))
        return DEVICE_DIRECT;
    if (!symbols_imports(placement.object, TORCH_REPORT_BLOCK)) {
        adapter_note("torch.cuda", false,
                     "this build reports no blocks, so GPU tensors are not seen");
        return DEVICE_DIRECT;
    }
    return torch_has_cache() ? DEVICE_SEGMENTS : DEVICE_DIRECT;
}

/* Returns the error. */
static int note(int error, void *const *data, size_t size, bool may_be_segment, const void *caller)
{
    if (devices_are_inherited() ||
        (error != CUDA_OUT_OF_MEMORY && (error != CUDA_SUCCESS || size == 0 || *data == NULL)))
        return error;
    int number = current_device(caller);
    enum device_part part = may_be_segment ? part_of_caller(caller) : DEVICE_DIRECT;
    if (error != CUDA_SUCCESS)
        cuda_note_refusal(number, part, size, caller);
    else if (cuda_meet_device(number, caller))
        devices_allocated((unsigned)number, part, (uintptr_t)*data, size,
                          part == DEVICE_DIRECT ? type_hint_take(size) : NULL);
    return error;
}

static int note_pinned(int error, void *const *data, size_t size)
{
    if (error == CUDA_SUCCESS && size != 0 && *data != NULL && startup_ready())
        devices_pinned((uintptr_t)*data, size);
    return error;
}

static int note_pitched(int error, void *const *data, const size_t *pitch, size_t width,
                        size_t height, const void *caller)
{
    return note(error, data, (error == CUDA_SUCCESS ? *pitch : width) * height, false, caller);
}

static void note_reset(const void *caller)
{
    int number = devices_are_inherited() ? -1 : current_device(caller);
    if (number >= 0)
        devices_resetting((unsigned)number);
}

/* ---- The calls ---- */

/* Programs look for these names with dlsym, to learn whether CUDA is loaded. That passes over a
 * hidden version, to which only a caller that was linked with the runtime is bound. */
#define EXPORT_AS(name, major, version)                                                            \
    EXPORT __typeof__(hooked_##name) hooked_##name##major __attribute__((alias("hooked_" #name))); \
    __asm__(".symver hooked_" #name #major ", " #name "@" VERSION version);

/* Exports `name`, which returns `result`. That has the runtime's function as `real`. */
#define CUDA_CALL(name, parameters, result)                                     \
    static int hooked_##name parameters                                         \
    {                                                                           \
        static struct hook hook = {                                             \
            .symbol = #name, .versions = VERSION, .on_resolve = note_runtime};  \
        const void *caller = __builtin_return_address(0);                       \
        __typeof__(hooked_##name) *real = hook_resolve(&hook, caller).function; \
        return real != NULL ? (result) : CUDA_NO_DEVICE;                        \
    }                                                                           \
    EXPORT_AS(name, 11, "11.0")                                                 \
    EXPORT_AS(name, 12, "12")                                                   \
    EXPORT_AS(name, 13, "13")

/* A program that is compiled with a default stream for each thread calls the second. */
#define CUDA_STREAM_CALL(name, parameters, result) \
    CUDA_CALL(name, parameters, result)            \
    CUDA_CALL(name##_ptsz, parameters, result)

CUDA_CALL(cudaMalloc, (void **data, size_t size), note(real(data, size), data, size, true, caller))
CUDA_CALL(cudaMallocManaged, (void **data, size_t size, unsigned flags),
          note(real(data, size, flags), data, size, false, caller))
CUDA_CALL(cudaMallocPitch, (void **data, size_t *pitch, size_t width, size_t height),
          note_pitched(real(data, pitch, width, height), data, pitch, width, height, caller))
CUDA_STREAM_CALL(cudaMallocAsync, (void **data, size_t size, void *stream),
                 note(real(data, size, stream), data, size, false, caller))
CUDA_STREAM_CALL(cudaMallocFromPoolAsync, (void **data, size_t size, void *pool, void *stream),
                 note(real(data, size, pool, stream), data, size, false, caller))

CUDA_CALL(cudaMallocHost, (void **data, size_t size), note_pinned(real(data, size), data, size))
CUDA_CALL(cudaHostAlloc, (void **data, size_t size, unsigned flags),
          note_pinned(real(data, size, flags), data, size))

CUDA_CALL(cudaFree, (void *data), (devices_freeing((uintptr_t)data), real(data)))
CUDA_CALL(cudaFreeHost, (void *data), (devices_freeing((uintptr_t)data), real(data)))
CUDA_STREAM_CALL(cudaFreeAsync, (void *data, void *stream),
                 (devices_freeing((uintptr_t)data), real(data, stream)))
CUDA_CALL(cudaDeviceReset, (void), (note_reset(caller), real()))
