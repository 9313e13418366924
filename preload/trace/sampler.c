#include "trace/sampler.h"

#include <math.h>
#include <string.h>

#include "os/reentry.h"
#include "router/options.h"
#include "trace/trace.h"

#define DEFAULT_INTERVAL (256 * KIB)

/* A thread may take a sample each SAMPLE_PERIOD, and run ahead of that by BURST. For each further
 * DEBT_STEP, its interval grows by the default one. */
#define SAMPLE_PERIOD (3 * NS_PER_MS)
#define BURST (9 * NS_PER_SECOND)
#define DEBT_STEP (60 * NS_PER_MS)
#define MOST_STEPS 63

#define DEFAULT_MXCSR 0x1f80

uint64_t sampler_interval;
THREAD_LOCAL size_t sampler_distance;
uint64_t sampler_filter[SAMPLER_FILTER_SIZE / 64];

/* The samples behind each bit; and the same by a hash, which spares most false hits the lock. */
static uint8_t counts[SAMPLER_FILTER_SIZE], second_filter[SAMPLER_FILTER_SIZE];
static bool adapts;
static uint64_t mean_distance; /* lasts beyond a stop, for the sources that are still counting */

static THREAD_LOCAL struct {
    uint64_t random;
    uint64_t interval; /* that the distance was drawn with; 0 before the first */
    uint64_t paid_until;
} self;

void sampler_start(uint64_t option)
{
    adapts = option == SAMPLE_AUTO;
    mean_distance = adapts ? DEFAULT_INTERVAL : option;
    STORE(sampler_interval, mean_distance);
}

void sampler_stop(void)
{
    if (LOAD(sampler_interval) == 0)
        return;
    STORE(sampler_interval, 0);
    memset(counts, 0, sizeof counts);
    memset(second_filter, 0, sizeof second_filter);
    memset(sampler_filter, 0, sizeof sampler_filter);
}

/* ---- The interposer does without libm ---- */

/* -ln(x) for x in (0, 1], by the series of 2 atanh((1 - x) / (1 + x)). */
static double negative_log(double x)
{
    double sum = 0;
    while (x < 0.5) {
        x *= 2;
        sum += M_LN2;
    }
    double ratio = (1 - x) / (1 + x);
    double power = 2 * ratio;
    for (int odd = 1; odd < 16; odd += 2) {
        sum += power / odd;
        power *= ratio * ratio;
    }
    return sum;
}

/* 1 - exp(-x): by its series for a small part of x, which is then doubled again and again. */
static double chance_within(double x)
{
    enum {
        DOUBLINGS = 12,
        CERTAIN = 16
    };
    if (x >= CERTAIN)
        return 1;
    x /= 1 << DOUBLINGS;
    double chance = x * (1 - x / 2 * (1 - x / 3));
    for (int step = 0; step < DOUBLINGS; step++)
        chance *= 2 - chance;
    return chance;
}

/* ---- Samples ---- */

static void draw_distance(void)
{
    uint64_t now = sys_now();
    if (self.interval == 0)
        self.random = scramble(now ^ (uintptr_t)&self);
    self.paid_until = max_size(self.paid_until, now) + SAMPLE_PERIOD;
    self.paid_until = min_size(self.paid_until, now + BURST + MOST_STEPS * DEBT_STEP);
    uint64_t steps = adapts ? excess(self.paid_until, now + BURST) / DEBT_STEP : 0;
    self.interval = mean_distance * (1 + steps);

    self.random += UINT64_C(0x9e3779b97f4a7c15);
    double uniform = (double)((scramble(self.random) >> 11) + 1) * 0x1p-53;
    double distance = negative_log(uniform) * (double)self.interval;
    sampler_distance = distance < SIZE_CEILING ? (size_t)distance : SIZE_CEILING;
}

/* A count that reaches its top stays there, which only costs time. */
static void change_count(uint8_t *count, int change)
{
    uint8_t old = LOAD(*count);
    while (old != UINT8_MAX &&
           !__atomic_compare_exchange_n(count, &old, (uint8_t)(old + change), false,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
}

static void count(const void *data, int change)
{
    size_t bit = sampler_bit_of(data);
    uint64_t mask = UINT64_C(1) << bit % 64;
    change_count(&second_filter[scramble((uintptr_t)data) % SAMPLER_FILTER_SIZE], change);
    change_count(&counts[bit], change);
    if (LOAD(counts[bit]) == 0)
        __atomic_fetch_and(&sampler_filter[bit / 64], ~mask, __ATOMIC_SEQ_CST);
    /* Also after clearing it, since another thread may have counted a sample meanwhile. */
    if (__atomic_load_n(&counts[bit], __ATOMIC_SEQ_CST) != 0)
        __atomic_fetch_or(&sampler_filter[bit / 64], mask, __ATOMIC_SEQ_CST);
}

static void add(uint32_t domain, const void *data, size_t size, uint64_t weight,
                const struct tarn_type *type)
{
    if (data == NULL || reentry_is_inside)
        return;
    count(data, 1);
    if (!trace_allocation((struct allocation){
            .key = {domain, (uintptr_t)data}, .size = size, .weight = weight, .type = type}))
        count(data, -1);
}

/* Returns the allocation's weight, or 0 if it is no sample after all. */
NOINLINE uint64_t weigh_and_draw(size_t size)
{
    if (self.interval == 0) {
        /* A thread starts without a distance, and its first allocation must not be favoured. */
        draw_distance();
        if (!sampler_is_due(size))
            return 0;
    }
    double chance = chance_within((double)size / (double)self.interval);
    draw_distance();
    return size != 0 && size < SIZE_CEILING ? (uint64_t)((double)size / chance + 0.5) : 0;
}

void sampler_take(uint32_t domain, const void *data, size_t size, const struct tarn_type *type)
{
    /* The program may test the flags of floating-point exceptions, or trap on them. */
#if defined(__x86_64__)
    unsigned state = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(DEFAULT_MXCSR);
    uint64_t weight = weigh_and_draw(size);
    __builtin_ia32_ldmxcsr(state);
#else
    uint64_t state[2];
    __asm__ volatile("mrs %0, fpsr\n\tmrs %1, fpcr\n\tmsr fpcr, xzr"
                     : "=r"(state[0]), "=r"(state[1])
                     :
                     : "memory");
    uint64_t weight = weigh_and_draw(size);
    __asm__ volatile("msr fpsr, %0\n\tmsr fpcr, %1" : : "r"(state[0]), "r"(state[1]) : "memory");
#endif
    if (weight != 0)
        add(domain, data, size, weight, type);
}

void sampler_keep(uint32_t domain, const void *data, size_t size)
{
    add(domain, data, size, size, NULL);
}

void sampler_forget(uint32_t domain, const void *data)
{
    if (LOAD(second_filter[scramble((uintptr_t)data) % SAMPLER_FILTER_SIZE]) != 0 &&
        trace_free_sample((struct allocation_id){domain, (uintptr_t)data}))
        count(data, -1);
}
