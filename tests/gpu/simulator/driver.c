/* libcuda.so.1 */
#include <cuda.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>

#include "devices.h"

#define MOST_RANGES 65536

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct user *self;
static bool has_context[DEVICES];
static struct range {
    char *start;
    size_t size, charged;
    int device;
} ranges[MOST_RANGES];
static size_t range_count;

int visible_count(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible == NULL ? DEVICES : (int)(strlen(visible) + 1) / 2;
}

int device_of(int ordinal)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible == NULL ? ordinal : visible[2 * ordinal] - '0';
}

void make_context(int device)
{
    pthread_mutex_lock(&lock);
    for (struct user *user = all_users(); self == NULL; user++) {
        pid_t pid = user->pid;
        if ((pid == 0 || kill(pid, 0) != 0) &&
            __sync_bool_compare_and_swap(&user->pid, pid, getpid())) {
            memset(user->used, 0, sizeof user->used);
            self = user;
        }
    }
    self->used[device] += has_context[device] ? 0 : CONTEXT_SIZE;
    has_context[device] = true;
    pthread_mutex_unlock(&lock);
}

static bool charge(int device, size_t size)
{
    make_context(device);
    if (size > CAPACITY - used_of(device))
        return false;
    __sync_fetch_and_add(&self->used[device], size);
    return true;
}

/* Not through libc, where tarn would take it for the host's memory. */
static void *reserve(int device, size_t size, size_t charged)
{
    char *start = (char *)syscall(SYS_mmap, NULL, size, PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pthread_mutex_lock(&lock);
    if (start == MAP_FAILED || range_count == MOST_RANGES)
        abort();
    ranges[range_count++] = (struct range){start, size, charged, device};
    pthread_mutex_unlock(&lock);
    return start;
}

void *device_allocate(int device, size_t size)
{
    return charge(device, size) ? reserve(device, size, size) : NULL;
}

static void release(struct range *range)
{
    syscall(SYS_munmap, range->start, range->size);
    __sync_fetch_and_sub(&self->used[range->device], range->charged);
    *range = ranges[--range_count];
}

bool device_free(void *address)
{
    pthread_mutex_lock(&lock);
    size_t place = 0;
    while (place < range_count && ranges[place].start != address)
        place++;
    bool is_known = place < range_count;
    if (is_known)
        release(&ranges[place]);
    pthread_mutex_unlock(&lock);
    return is_known;
}

void device_reset(int device)
{
    pthread_mutex_lock(&lock);
    for (size_t place = range_count; place-- != 0;)
        if (ranges[place].device == device)
            release(&ranges[place]);
    pthread_mutex_unlock(&lock);
}

int device_at(const void *address)
{
    int device = -1;
    pthread_mutex_lock(&lock);
    for (size_t place = 0; place < range_count; place++)
        if ((uintptr_t)address - (uintptr_t)ranges[place].start < ranges[place].size)
            device = ranges[place].device;
    pthread_mutex_unlock(&lock);
    return device;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = (CUcontext)has_context;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned *flags, int *is_active)
{
    *flags = 0;
    *is_active = has_context[device_of(ordinal)];
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice ordinal)
{
    *value = 0;
    return CUDA_SUCCESS;
}

/* On the first device. */
CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
    *address = (CUdeviceptr)device_allocate(device_of(0), size);
    return *address != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr wish,
                             unsigned long long flags)
{
    *address = (CUdeviceptr)reserve(device_of(0), size, 0);
    return CUDA_SUCCESS;
}

/* A handle is the size, with the device in its low bits. */
CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    int device = device_of(properties->location.id);
    *handle = size + device;
    return charge(device, size) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    __sync_fetch_and_sub(&self->used[handle % DEVICES], handle - handle % DEVICES);
    return CUDA_SUCCESS;
}
