/* calls SCENE: a C program on the CUDA runtime. main has the scenes. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <signal.h>
#include <sys/time.h>

#include "victim.h"

#define NAMED __attribute__((noinline))

NAMED void *load_weights(void)
{
    void *data;
    CHECK(cudaMalloc(&data, 96 * MiB) == cudaSuccess);
    return data;
}

NAMED void *stage_input(void)
{
    void *data;
    CHECK(cudaHostAlloc(&data, 48 * MiB, 0) == cudaSuccess);
    return data;
}

NAMED void other_kinds(void)
{
    void *data[3];
    size_t pitch;
    CHECK(cudaMallocAsync(&data[0], 8 * MiB, NULL) == cudaSuccess);
    CHECK(cudaMallocManaged(&data[1], 4 * MiB, cudaMemAttachGlobal) == cudaSuccess);
    CHECK(cudaMallocPitch(&data[2], &pitch, 2000, 1024) == cudaSuccess && pitch == 2048);
    CHECK(cudaFreeAsync(data[0], NULL) == cudaSuccess);
    CHECK(cudaFree(data[1]) == cudaSuccess && cudaFree(data[2]) == cudaSuccess);
    CHECK(cudaMalloc(&data[0], 0) == cudaSuccess && cudaFree(NULL) == cudaSuccess);
}

NAMED void keep_result(void)
{
    void *data;
    CHECK(cudaMalloc(&data, 2 * MiB) == cudaSuccess);
}

NAMED void handle_request(void)
{
    void *scratch;
    CHECK(cudaMalloc(&scratch, 16 * MiB) == cudaSuccess);
    keep_result();
    CHECK(cudaFree(scratch) == cudaSuccess);
}

NAMED void use_scratch(void)
{
    void *scratch;
    CHECK(cudaMalloc(&scratch, 16 * MiB) == cudaSuccess);
    usleep(10000);
    CHECK(cudaFree(scratch) == cudaSuccess);
}

/* tarn's own questions must leave the error for the program. */
NAMED void ask_too_much(void)
{
    void *data;
    CHECK(cudaMalloc(&data, 1024 * GiB) == cudaErrorMemoryAllocation);
    CHECK(cudaGetLastError() == cudaErrorMemoryAllocation);
}

static void *churn(void *unused)
{
    for (int round = 0; round < 3000; round++) {
        void *data;
        CHECK(cudaMalloc(&data, MiB) == cudaSuccess && cudaFree(data) == cudaSuccess);
    }
    return unused;
}

/* The device is full, so the first call cannot even make a context. */
static void find_no_room(void)
{
    void *data;
    unsigned flags;
    int is_active = 0;
    setenv("SIMULATED_REFUSAL_OF_CONTEXT", "1", true);
    CHECK(cudaMalloc(&data, MiB) == cudaErrorMemoryAllocation);
    CHECK(cuDevicePrimaryCtxGetState(0, &flags, &is_active) == CUDA_SUCCESS && !is_active);
}

static volatile sig_atomic_t signals;

static void free_nothing(int number)
{
    signals += cudaFree(NULL) == cudaSuccess;
}

/* As exit handlers do, if a signal handler calls exit. */
static void free_in_signal_handlers(void)
{
    free_nothing(0);
    signal(SIGALRM, free_nothing);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (signals < 500)
        cudaFree(NULL);
    signal(SIGALRM, SIG_IGN);
}

int main(int count, char **words)
{
    CHECK(count == 2);
    if (is(words[1], "unseen")) {
        CUdeviceptr address;
        CHECK(cudaSetDevice(0) == cudaSuccess && cuMemAlloc(&address, GiB) == CUDA_SUCCESS);
        filled(8 * MiB, 1);
        return (int)sleep(2);
    }
    if (is(words[1], "full")) {
        find_no_room();
        return 0;
    }
    load_weights();
    if (is(words[1], "signals"))
        free_in_signal_handlers();
    if (is(words[1], "kinds")) {
        other_kinds();
        void *staged = stage_input();
        sleep(2);
        CHECK(cudaFreeHost(staged) == cudaSuccess && cudaDeviceReset() == cudaSuccess);
    }
    for (int request = 0; is(words[1], "leak") && request < 30; request++)
        handle_request();
    if (is(words[1], "probe") || is(words[1], "fail") || is(words[1], "hold"))
        ask_too_much();
    if (is(words[1], "probe"))
        keep_result();
    if (is(words[1], "hold") || is(words[1], "serve")) {
        fclose(fopen("ready", "w"));
        while (is(words[1], "serve"))
            use_scratch();
        pause();
    }
    if (is(words[1], "fork") && fork() == 0)
        return filled(8 * MiB, 1) == NULL;
    wait(NULL);
    if (is(words[1], "threads")) {
        pthread_t threads[] = {start_thread(churn, NULL), start_thread(churn, NULL)};
        join(threads[0]);
        join(threads[1]);
    }
}
