/* The parts of bindings.bats, each chosen by a macro. It needs no CUDA header. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define GIB ((size_t)1 << 30)
#define REPORT_BLOCK "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

struct device {
    int8_t type, index;
};

int cudaMalloc(void **data, size_t size);
int cudaGetLastError(void);
void report_block(void *data, int64_t change, size_t allocated, size_t reserved,
                  struct device device) __asm__(REPORT_BLOCK);

#if defined RUNTIME
static int last_error;
static pid_t owner;

/* As in CUDA, every call fails in the forked child of a process that has used it. */
static int enter(void)
{
    owner = owner != 0 ? owner : getpid();
    return owner == getpid() ? 0 : (last_error = 3);
}

int cudaMalloc(void **data, size_t size)
{
    *data = (void *)(RUNTIME * 64 * GIB);
    return size > 16 * GIB ? (last_error = 2) : enter();
}

int cudaGetDevice(int *number)
{
    *number = 0;
    return enter();
}

int cudaDeviceGetPCIBusId(char *text, int room, int number)
{
    snprintf(text, room, "0000:%d:00.0", RUNTIME);
    return enter();
}

int cudaGetLastError(void)
{
    int error = last_error;
    last_error = 0;
    return error;
}

#elif defined USER
/* Returns the last error of the runtime that it was linked with. */
int allocate(size_t size)
{
    void *data;
    if (size != 0)
        cudaMalloc(&data, size);
    return cudaGetLastError();
}

#elif defined WRAPPER
int wrapped_calls;

int cudaMalloc(void **data, size_t size)
{
    __typeof__(cudaMalloc) *next = dlvsym(RTLD_NEXT, "cudaMalloc", "libcudart.so.12");
    int error = next(data, size);
    wrapped_calls++;
    return error;
}

#elif defined PROFILER
void report_block(void *data, int64_t change, size_t allocated, size_t reserved,
                  struct device device)
{
}

#elif defined TWO_RUNTIMES
int main(void)
{
    printf("found: %d\n", dlsym(RTLD_DEFAULT, "cudaMalloc") != NULL);
    int (*older)(size_t) = dlsym(dlopen("./user12.so", RTLD_NOW | RTLD_GLOBAL), "allocate");
    int (*newer)(size_t) = dlsym(dlopen("./user13.so", RTLD_NOW), "allocate");
    int error = newer(1024 * GIB);
    printf("errors: %d %d\n", older(0), error);
    return newer(GIB);
}

#elif defined OWN_POOL
/* Reports a block in a segment that libc10_cuda did not get itself, and frees it in a child. */
int main(void)
{
    void *data;
    cudaMalloc(&data, GIB);
    report_block(data, GIB / 2, GIB / 2, GIB, (struct device){1, 0});
    int status = 0;
    if (fork() == 0) {
        report_block(data, -(int64_t)GIB / 2, 0, GIB, (struct device){1, 0});
        return cudaGetLastError();
    }
    wait(&status);
    return status != 0;
}
#endif
