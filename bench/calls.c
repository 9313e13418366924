/* Times the allocation calls themselves, under whichever allocator is preloaded. Prints the wall
 * time per step of one thread, in nanoseconds. calls.py drives it. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/arith.h"

#define MOST_THREADS 1024
#define MIX_LIVE 8
#define MIX_SIZES 16

static size_t size;
static size_t steps;
static void (*pattern)(size_t count);
static pthread_barrier_t barrier;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Also keeps the compiler from dropping a malloc and its free. */
static void *checked(void *data)
{
    static _Thread_local void *volatile last;
    last = data;
    if (last == NULL) {
        fputs("calls: out of memory\n", stderr);
        exit(1);
    }
    return data;
}

static void same(size_t count)
{
    for (size_t bytes = size; count != 0; count--)
        free(checked(malloc(bytes)));
}

/* From the size up to nearly five times that. */
static size_t mixed_size(uint64_t random)
{
    return size + (random >> 40) % MIX_SIZES * (size / 4);
}

/* Each step replaces one of a few live buffers with one of another size. */
static void mix(size_t count)
{
    void *live[MIX_LIVE] = {0};
    for (; count != 0; count--) {
        uint64_t random = scramble(count);
        void **slot = &live[(random >> 56) % MIX_LIVE];
        free(*slot);
        *slot = checked(malloc(mixed_size(random)));
    }
    for (size_t index = 0; index < MIX_LIVE; index++)
        free(live[index]);
}

/* Doubles a full buffer that has a neighbour in its way. */
static void grow(size_t count)
{
    for (; count != 0; count--) {
        void *data = checked(memset(checked(malloc(size)), 1, size));
        void *neighbour = checked(malloc(size));
        free(checked(realloc(data, 2 * size)));
        free(neighbour);
    }
}

/* Leaves so many buffers live, with a hole behind each that is too small for the pattern. */
static void scatter(size_t count)
{
    void **holes = checked(calloc(count + 1, sizeof *holes));
    for (size_t index = 0; index < count; index++) {
        checked(malloc(size / 2));
        holes[index] = checked(malloc(size / 2));
    }
    for (size_t index = 0; index < count; index++)
        free(holes[index]);
    free(holes);
}

struct timing {
    pthread_t thread;
    double start;
    double end;
};

static void *work(void *argument)
{
    struct timing *timing = argument;
    pattern(steps / 4);
    pthread_barrier_wait(&barrier);
    timing->start = now();
    pattern(steps);
    timing->end = now();
    return NULL;
}

static size_t number(const char *text)
{
    char *end;
    size_t value = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end != '\0') {
        fprintf(stderr, "calls: \"%s\" is not a whole number\n", text);
        exit(2);
    }
    return value;
}

int main(int argc, char **argv)
{
    const char *name = argc == 6 ? argv[1] : "";
    pattern = strcmp(name, "same") == 0   ? same
              : strcmp(name, "mix") == 0  ? mix
              : strcmp(name, "grow") == 0 ? grow
                                          : NULL;
    size_t threads = pattern != NULL ? number(argv[3]) : 0;
    if (threads == 0 || threads > MOST_THREADS) {
        fputs("usage: calls same|mix|grow BYTES THREADS LIVE STEPS\n", stderr);
        return 2;
    }
    size = number(argv[2]);
    steps = number(argv[5]);
    scatter(number(argv[4]));

    /* Even one worker is a thread, as a process without any skips the atomics in its locks. */
    static struct timing timings[MOST_THREADS];
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    for (size_t index = 0; index < threads; index++) {
        if (pthread_create(&timings[index].thread, NULL, work, &timings[index]) != 0) {
            fputs("calls: cannot start a thread\n", stderr);
            return 1;
        }
    }
    struct timing *all = &timings[0];
    for (struct timing *one = all; one < timings + threads; one++) {
        pthread_join(one->thread, NULL);
        all->start = one->start < all->start ? one->start : all->start;
        all->end = one->end > all->end ? one->end : all->end;
    }
    printf("%.2f\n", (all->end - all->start) / (double)max_size(steps, 1));
    return 0;
}
