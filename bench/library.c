/* Times libtarn's allocators beside jemalloc's malloc and free, for a buffer of 1 MiB that nobody
 * touches. Rounds alternate between them, and each figure is the median. Fails if one of them
 * loses.
 *
 *     make -C build tests/bin/bench-library && build/tests/bin/bench-library */
#include <dlfcn.h>
#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/arith.h"
#include "tarn.h"

#define ROUNDS 301
#define CALLS 2000

static tarn_type *type;
static tarn_pool *pool;
static tarn_workspace *scoped;
static tarn_tensor *tensor;
static void *volatile sink; /* keeps the compiler from dropping a malloc */

static void require(bool condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "bench-library: %s\n", message);
        exit(2);
    }
}

static void check(tarn_status status)
{
    if (status != TARN_OK)
        require(false, tarn_status_text(status));
}

static void with_jemalloc(void)
{
    void *data = sink = malloc(MIB);
    free(data);
}

static void with_pool(void)
{
    void *data;
    check(tarn_pool_get(pool, type, &data));
    check(tarn_pool_reclaim(pool, data));
}

static void with_scope(void)
{
    void *data;
    check(tarn_workspace_enter(scoped));
    check(tarn_workspace_alloc(scoped, MIB, &data));
    check(tarn_workspace_leave(scoped));
}

static void with_tensor(void)
{
    check(tarn_tensor_allocate(tensor));
    check(tarn_tensor_release(tensor));
}

static const struct {
    const char *name;
    void (*call)(void);
} WAYS[] = {
    {"jemalloc: malloc, free", with_jemalloc},
    {"pool: get, reclaim", with_pool},
    {"scoped workspace: enter, alloc, leave", with_scope},
    {"pooled tensor: allocate, release", with_tensor},
};

static uint64_t bytes_from_jemalloc(void)
{
    uint64_t bytes = 0;
    size_t size = sizeof bytes;
    require(mallctl("thread.allocated", &bytes, &size, NULL, 0) == 0, "jemalloc has no statistics");
    return bytes;
}

static const char *jemalloc_version(void)
{
    Dl_info found;
    uint64_t before = bytes_from_jemalloc();
    with_jemalloc();
    require(bytes_from_jemalloc() - before >= MIB &&
                dladdr(dlsym(RTLD_DEFAULT, "malloc"), &found) &&
                strstr(found.dli_fname, "libjemalloc.so") != NULL,
            "malloc is not libjemalloc's");
    const char *version = "";
    size_t size = sizeof(const char *);
    mallctl("version", &version, &size, NULL, 0);
    return version;
}

static void *nothing(void *argument)
{
    return argument;
}

static void set_up(void)
{
    /* glibc's locks are cheaper until a process has had a second thread. A server has. */
    pthread_t thread;
    require(pthread_create(&thread, NULL, nothing, NULL) == 0, "cannot start a thread");
    pthread_join(thread, NULL);

    const int64_t dims[] = {1, 4, 256, 256};
    tarn_tensor_options options = TARN_TENSOR_OPTIONS_INIT;
    check(tarn_type_create(TARN_KIND_F32, 4, dims, &type));
    check(tarn_pool_create(NULL, &pool));
    check(tarn_workspace_create(NULL, &scoped));
    options.pool = pool;
    check(tarn_tensor_create(type, &options, &tensor));
}

static double nanoseconds_per_call(void (*call)(void))
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int count = 0; count < CALLS; count++)
        call();
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
           CALLS;
}

static int compare(const void *first, const void *second)
{
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

int main(void)
{
    printf("jemalloc %s; %d rounds of %d calls\n\n", jemalloc_version(), ROUNDS, CALLS);
    set_up();
    double times[COUNT_OF(WAYS)][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t way = 0; way < COUNT_OF(WAYS); way++)
            times[way][round] = nanoseconds_per_call(WAYS[way].call);
    }

    bool lost = false;
    printf("| 1 MiB | ns | Middle half | Times as fast |\n|---|---|---|---|\n");
    for (size_t way = 0; way < COUNT_OF(WAYS); way++) {
        double *sorted = times[way];
        qsort(sorted, ROUNDS, sizeof *sorted, compare);
        double ratio = times[0][ROUNDS / 2] / sorted[ROUNDS / 2];
        printf("| %s | %.0f | %.0f to %.0f | %.1f |\n", WAYS[way].name, sorted[ROUNDS / 2],
               sorted[ROUNDS / 4], sorted[3 * ROUNDS / 4], ratio);
        lost |= ratio < 1;
    }
    return lost;
}
