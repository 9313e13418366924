/* libcudart.so.12. A copy from a device gives zeros. */
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <string.h>

#include "devices.h"

static __thread int current;
static __thread cudaError_t last_error;

static cudaError_t fail(cudaError_t error)
{
    return last_error = error;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorMemoryAllocation ? "out of memory" : "an error of the simulator";
}

const char *cudaGetErrorName(cudaError_t error)
{
    return cudaGetErrorString(error);
}

/* ---- Devices ---- */

#define ANSWER(where, value) (*(where) = (value), cudaSuccess)

cudaError_t cudaDriverGetVersion(int *version)
{
    return ANSWER(version, CUDART_VERSION);
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return ANSWER(version, CUDART_VERSION);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return ANSWER(count, visible_count());
}

cudaError_t cudaGetDevice(int *ordinal)
{
    return ANSWER(ordinal, current);
}

cudaError_t cudaSetDevice(int ordinal)
{
    if (ordinal < 0 || ordinal >= visible_count())
        return fail(cudaErrorInvalidDevice);
    make_context(device_of(ordinal));
    return ANSWER(&current, ordinal);
}

cudaError_t cudaDeviceReset(void)
{
    device_reset(device_of(current));
    return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int room, int ordinal)
{
    snprintf(text, room, "0000:%02X:00.0", BUS_OF(device_of(ordinal)));
    return cudaSuccess;
}

static const struct cudaDeviceProp PROPERTIES = {
    .name = "Simulated GPU",
    .totalGlobalMem = CAPACITY,
    .major = 8,
    .multiProcessorCount = 108,
    .warpSize = 32,
    .maxThreadsPerBlock = 1024,
    .maxThreadsPerMultiProcessor = 2048,
    .maxBlocksPerMultiProcessor = 32,
    .maxThreadsDim = {1024, 1024, 64},
    .maxGridSize = {INT32_MAX, 65535, 65535},
    .regsPerBlock = 65536,
    .regsPerMultiprocessor = 65536,
    .sharedMemPerBlock = 48 << 10,
    .sharedMemPerBlockOptin = 163 << 10,
    .sharedMemPerMultiprocessor = 164 << 10,
};

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int ordinal)
{
    return ANSWER(properties, PROPERTIES);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int ordinal)
{
    return ANSWER(value, attribute == cudaDevAttrMultiProcessorCount
                             ? PROPERTIES.multiProcessorCount
                             : attribute == cudaDevAttrMemoryPoolsSupported);
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int ordinal, int peer)
{
    return ANSWER(can, 0);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    *least = 0;
    return ANSWER(greatest, -3);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *result)
{
    *function = dlsym(RTLD_DEFAULT, name);
    return ANSWER(result, *function != NULL ? cudaDriverEntryPointSuccess
                                            : cudaDriverEntryPointSymbolNotFound);
}

/* ---- Memory ---- */

cudaError_t cudaMemGetInfo(size_t *free, size_t *capacity)
{
    make_context(device_of(current));
    *free = CAPACITY - used_of(device_of(current));
    return ANSWER(capacity, CAPACITY);
}

cudaError_t cudaMalloc(void **data, size_t size)
{
    if (getenv("SIMULATED_REFUSAL_OF_CONTEXT") != NULL)
        return fail(cudaErrorMemoryAllocation);
    *data = size != 0 ? device_allocate(device_of(current), size) : NULL;
    return size == 0 || *data != NULL ? cudaSuccess : fail(cudaErrorMemoryAllocation);
}

cudaError_t cudaMallocManaged(void **data, size_t size, unsigned flags)
{
    return cudaMalloc(data, size);
}

cudaError_t cudaMallocAsync(void **data, size_t size, cudaStream_t stream)
{
    return cudaMalloc(data, size);
}

cudaError_t cudaMallocPitch(void **data, size_t *pitch, size_t width, size_t height)
{
    *pitch = (width + 511) / 512 * 512;
    return cudaMalloc(data, *pitch * height);
}

cudaError_t cudaFree(void *data)
{
    return data == NULL || device_free(data) ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t cudaFreeAsync(void *data, cudaStream_t stream)
{
    return cudaFree(data);
}

/* As the driver's: a shared mapping that is resident at once. The first page has the size. */
cudaError_t cudaHostAlloc(void **data, size_t size, unsigned flags)
{
    size_t *start = mmap(NULL, size + getpagesize(), PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (start == MAP_FAILED)
        return fail(cudaErrorMemoryAllocation);
    *start = size + getpagesize();
    return ANSWER(data, (char *)start + getpagesize());
}

cudaError_t cudaMallocHost(void **data, size_t size)
{
    return cudaHostAlloc(data, size, 0);
}

/* It touches a little memory of its own first, so the process is at its largest in here. */
cudaError_t cudaFreeHost(void *data)
{
    static volatile char records[512 << 10];
    for (size_t at = 0; at < sizeof records; at += getpagesize())
        records[at]++;
    size_t *start = (size_t *)((char *)data - getpagesize());
    munmap(start, *start);
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *data)
{
    *attributes = (struct cudaPointerAttributes){.device = current};
    return ANSWER(&attributes->type,
                  device_at(data) >= 0 ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    if (kind == cudaMemcpyDeviceToHost)
        memset(to, 0, size);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy(to, from, size, kind);
}

/* ---- Streams, events and kernels ---- */

static void *new_handle(void)
{
    static uintptr_t last = 4096;
    return (void *)__sync_add_and_fetch(&last, 16);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    return ANSWER(stream, new_handle());
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return ANSWER(event, new_handle());
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    return ANSWER(status, cudaStreamCaptureStatusNone);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **nodes, size_t *count)
{
    return ANSWER(status, cudaStreamCaptureStatusNone);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function)
{
    *attributes = (struct cudaFuncAttributes){
        .maxThreadsPerBlock = 1024, .numRegs = 32, .ptxVersion = 80, .binaryVersion = 80};
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks,
                                                                   const void *function, int size,
                                                                   size_t shared, unsigned flags)
{
    return ANSWER(blocks, 2);
}
