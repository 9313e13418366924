/* Poisson sampling by bytes, for allocations that are too many to record one by one.
 *
 * Lay a thread's allocations end to end, and drop points on that line at random, on average one
 * `interval` apart. An allocation is sampled if a point falls in it, which for one of `size` bytes
 * has the chance p = 1 - exp(-size / interval), whatever came before. A sample stands for size / p
 * bytes, so the sum of the weights of any set of allocations is an unbiased estimate of their
 * bytes. Each thread keeps only the distance to its next point.
 *
 * Unless the user chose the interval, a thread that allocates very fast lengthens its own, which
 * bounds the time that sampling takes. The weights stay unbiased, since each goes by the interval
 * that its distance was drawn with.
 *
 * A source counts each allocation after it is made, and asks about each block before it is freed:
 *
 *     if (sampler_is_due(size))
 *         sampler_take(domain, data, size, NULL);
 *     if (sampler_may_hold(data))
 *         sampler_forget(domain, data);
 *
 * All of it is thread-safe and leaves errno alone. */
#pragma once

#include "engine/type.h"
#include "os/sys.h"

#define SAMPLER_FILTER_SIZE (128 * KIB)

/* The mean distance in bytes, or 0 while nothing is sampled. */
extern HIDDEN uint64_t sampler_interval;
extern HIDDEN THREAD_LOCAL size_t sampler_distance;

/* A bit is set while a live sample has its number, which is the low bits of the address. Every free
 * reads it, so it is small, and neighbouring blocks share a cache line. */
extern HIDDEN uint64_t sampler_filter[SAMPLER_FILTER_SIZE / 64];

/* `option` is the value of --sample, other than off. */
void sampler_start(uint64_t option);

/* After the recorder has dropped the live samples. */
void sampler_stop(void);

/* After true, sampler_take must follow. */
static inline bool sampler_is_due(size_t size)
{
    return __builtin_expect(__builtin_sub_overflow(sampler_distance, size, &sampler_distance), 0);
}

/* Whether this thread's next `size` bytes hold a sample, for a source that must prepare for one. */
static inline bool sampler_is_near(size_t size)
{
    return sampler_distance < size && sampler_interval != 0;
}

/* `data` is NULL if the allocation failed, and `type` may be NULL. */
void sampler_take(uint32_t domain, const void *data, size_t size, const struct tarn_type *type);

/* For an allocation that is not counted but taken for certain, and so stands for itself alone. */
void sampler_keep(uint32_t domain, const void *data, size_t size);

static inline size_t sampler_bit_of(const void *data)
{
    return (uintptr_t)data / 16 % SAMPLER_FILTER_SIZE;
}

static inline bool sampler_may_hold(const void *data)
{
    size_t bit = sampler_bit_of(data);
    uint64_t word = __atomic_load_n(&sampler_filter[bit / 64], __ATOMIC_RELAXED);
    return __builtin_expect((word >> bit % 64 & 1) != 0, 0);
}

void sampler_forget(uint32_t domain, const void *data);
