#include "process/small_blocks.h"

#include <errno.h>
#include <string.h>

#include "os/symbols.h"
#include "process/fast_path.h"
#include "process/type_hint.h"
#include "trace/sampler.h"
#include "trace/trace.h"

static struct allocator next; /* as it is without the wrappers */
static bool is_sampling, is_probing, is_attached;

void (*small_blocks_attend)(const void *caller);

static bool measure_glibc(uint64_t *used, uint64_t *idle)
{
    struct wide_info info = next.mallinfo2();
    *used = info.uordblks + info.hblkhd;
    *idle = info.fordblks;
    return true;
}

static struct level_meter meter;

NOINLINE void *take(void *data, size_t size)
{
    /* Whatever is large enough to be refused is a sample. */
    if (data == NULL && size != 0 && errno == ENOMEM)
        trace_refusal(size);
    /* Only here, where glibc has just been called, is it known to be safe to call. */
    if (meter.measure != NULL)
        trace_measure_level(&meter);
    sampler_take(meter.domain, data, size, type_hint_take(size));
    if (is_attached)
        small_blocks_attend(NULL);
    return data;
}

INLINED void *counted(void *data, size_t size)
{
    return sampler_is_due(size) ? take(data, size) : data;
}

/* Most calls can then end in a jump to the allocator. */
#define COUNTED(call, size) (sampler_is_due(size) ? take(call, size) : (call))

static void *sampled_malloc(size_t size)
{
    return COUNTED(next.malloc(size), size);
}

static void *sampled_calloc(size_t count, size_t size)
{
    return COUNTED(next.calloc(count, size), count * size);
}

static int sampled_posix_memalign(void **data, size_t alignment, size_t size)
{
    int error = next.posix_memalign(data, alignment, size);
    if (error != EINVAL)
        counted(error == 0 ? *data : NULL, size);
    return error;
}

static void *sampled_aligned_alloc(size_t alignment, size_t size)
{
    return COUNTED(next.aligned_alloc(alignment, size), size);
}

static void *sampled_memalign(size_t alignment, size_t size)
{
    return COUNTED(next.memalign(alignment, size), size);
}

static void *sampled_valloc(size_t size)
{
    return COUNTED(next.valloc(size), size);
}

static void *sampled_pvalloc(size_t size)
{
    return COUNTED(next.pvalloc(size), size);
}

NOINLINE void forget_and_free(void *data)
{
    sampler_forget(meter.domain, data);
    next.free(data);
}

/* The old block is forgotten first, since another thread may get its address at once. */
static void sampled_free(void *data)
{
    if (sampler_may_hold(data))
        forget_and_free(data);
    else
        next.free(data);
}

static void *sampled_realloc(void *data, size_t size)
{
    if (sampler_may_hold(data))
        sampler_forget(meter.domain, data);
    return COUNTED(next.realloc(data, size), size);
}

static const char *allocator_name(void)
{
    const struct link_map *behind = symbols_own_object()->l_next;
    const struct link_map *object = symbols_definer(behind, "malloc");
    if (object == symbols_definer(behind, "gnu_get_libc_version"))
        return DOMAIN_NAME_GLIBC;
    const char *slash = strrchr(object->l_name, '/');
    return slash != NULL ? slash + 1 : object->l_name;
}

/* The exported call jumps here, so the return address is its caller's. */
static void *probing_malloc(size_t size)
{
    small_blocks_attend(__builtin_return_address(0));
    return LOAD(is_sampling) ? sampled_malloc(size) : next.malloc(size);
}

static void *probing_calloc(size_t count, size_t size)
{
    small_blocks_attend(__builtin_return_address(0));
    return LOAD(is_sampling) ? sampled_calloc(count, size) : next.calloc(count, size);
}

static void keep_table(void)
{
    if (next.malloc == NULL)
        next = fast_path.next;
}

#define CHOOSE(call) STORE(fast_path.next.call, is_sampling ? sampled_##call : next.call)

/* The frees come first, so that no sample outlives its block. */
static void fill_table(void)
{
    small_cache_open_shortcuts(!is_sampling && !is_probing);
    CHOOSE(free);
    CHOOSE(realloc);
    CHOOSE(malloc);
    CHOOSE(calloc);
    CHOOSE(posix_memalign);
    CHOOSE(aligned_alloc);
    CHOOSE(memalign);
    CHOOSE(valloc);
    CHOOSE(pvalloc);
    if (is_probing) {
        STORE(fast_path.next.malloc, probing_malloc);
        STORE(fast_path.next.calloc, probing_calloc);
    }
}

void small_blocks_sample(bool is_from_start)
{
    keep_table();
    const char *name = allocator_name();
    meter.domain = trace_add_domain(DOMAIN_SMALL_BLOCKS, name, 0, sampler_interval);
    /* The allocator's figures include the blocks from before the samples. */
    if (is_from_start && strcmp(name, DOMAIN_NAME_GLIBC) == 0 && next.mallinfo2 != NULL)
        meter.measure = measure_glibc;
    is_attached = !is_from_start;
    STORE(is_sampling, true);
    fill_table();
}

void small_blocks_stop_sampling(void)
{
    if (!is_sampling)
        return;
    STORE(is_sampling, false);
    fill_table();
}

void small_blocks_probe(bool is_wanted)
{
    if (is_wanted == is_probing)
        return;
    keep_table();
    is_probing = is_wanted;
    fill_table();
}
