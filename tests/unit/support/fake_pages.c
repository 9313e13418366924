#include "support/fake_pages.h"

#include <stdlib.h>
#include <sys/mman.h>

#define RELAXED memory_order_relaxed

struct fake_pages fake_pages;
static char *reservation;

static atomic_uchar *state_at(const char *data)
{
    size_t index = (size_t)(data + FAKE_PAGE - fake_pages.base) / FAKE_PAGE;
    if (index >= COUNT_OF(fake_pages.states))
        abort();
    return &fake_pages.states[index];
}

static void change(const char *data, size_t size, unsigned set, unsigned cleared)
{
    for (const char *page = data; page < data + size; page += FAKE_PAGE) {
        atomic_fetch_and_explicit(state_at(page), (unsigned char)~cleared, RELAXED);
        atomic_fetch_or_explicit(state_at(page), (unsigned char)set, RELAXED);
    }
}

void fake_set(const char *data, size_t size, unsigned state)
{
    change(data, size, state, 0);
}

size_t fake_count(const char *data, size_t size, unsigned state)
{
    size_t count = 0;
    for (const char *page = data; page < data + size; page += FAKE_PAGE)
        count += (atomic_load_explicit(state_at(page), RELAXED) & state) != 0 ? FAKE_PAGE : 0;
    return count;
}

void fake_touch(const char *data, size_t size)
{
    for (const char *page = data; page < data + size; page += FAKE_PAGE) {
        if (fake_count(page, 1, PAGE_MAPPED) == 0)
            abort();
        change(page, 1, 0, PAGE_OFFERED);
        if (fake_count(page, 1, PAGE_RESIDENT) != 0)
            continue;
        size_t unit = fake_count(page, 1, PAGE_HUGE) != 0 ? fake_pages.huge_size : FAKE_PAGE;
        fake_set((char *)align_down((uintptr_t)page, unit), unit, PAGE_RESIDENT);
    }
}

static bool is_mapped(const char *data, size_t size)
{
    return fake_count(data, size, PAGE_MAPPED) == align_up(size, FAKE_PAGE);
}

static bool is_spill(const void *data)
{
    return (uintptr_t)data - (uintptr_t)fake_pages.base >= FAKE_RANGE;
}

static bool map(void *data, size_t size, bool replaces)
{
    atomic_fetch_add_explicit(&fake_pages.calls, 1, RELAXED);
    if ((char *)data + size > fake_pages.base + fake_pages.most_mapped + FAKE_PAGE ||
        (!replaces && fake_count(data, size, PAGE_MAPPED) != 0))
        return false;
    change(data, size, PAGE_MAPPED, UINT8_MAX);
    return madvise(data, size, MADV_DONTNEED) == 0;
}

static bool advise(void *data, size_t size, int advice)
{
    atomic_fetch_add_explicit(&fake_pages.calls, 1, RELAXED);
    if (is_spill(data) || !is_mapped(data, size))
        return false;
    if (advice == MADV_DONTNEED) {
        if (fake_count(data, size, PAGE_LOCKED) != 0)
            return false;
        change(data, size, 0, PAGE_RESIDENT | PAGE_OFFERED);
        return madvise(data, size, MADV_DONTNEED) == 0;
    }
    if (advice == MADV_FREE) {
        /* The kernel may take them at once, and so does this. */
        fake_set(data, size, PAGE_OFFERED);
        return madvise(data, size, MADV_DONTNEED) == 0;
    }
    if (advice == ADVICE_COLLAPSE)
        fake_set(data, size, PAGE_RESIDENT);
    else if (advice == MADV_HUGEPAGE)
        change(data, size, PAGE_HUGE, PAGE_SMALL);
    else if (advice == MADV_NOHUGEPAGE)
        change(data, size, PAGE_SMALL, PAGE_HUGE);
    else if (advice == MADV_DOFORK)
        change(data, size, 0, PAGE_NOT_INHERITED);
    return true;
}

static bool protect(void *data, size_t size, int protection)
{
    atomic_fetch_add_explicit(&fake_pages.calls, 1, RELAXED);
    if (!is_mapped(data, size))
        return false;
    change(data, size, (protection & PROT_WRITE) != 0 ? 0 : PAGE_READ_ONLY, PAGE_READ_ONLY);
    return true;
}

static void populate(void *data, size_t size)
{
    fake_touch(data, size);
}

static size_t resident(void *data, size_t size)
{
    return is_mapped(data, size) ? fake_count(data, size, PAGE_RESIDENT) : SIZE_MAX;
}

static bool remap(void *target, void *source, size_t size)
{
    atomic_fetch_add_explicit(&fake_pages.calls, 1, RELAXED);
    if (fake_count(source, size, PAGE_LOCKED) != 0)
        return false;
    size_t moved = fake_pages.breaks_moves ? size / 2 : size;
    change(target, size, 0, UINT8_MAX);
    for (size_t at = 0; at < moved; at += FAKE_PAGE)
        fake_set((char *)target + at, 1,
                 atomic_load_explicit(state_at(source) + at / FAKE_PAGE, RELAXED));
    memcpy(target, source, moved);
    change(source, moved, 0, PAGE_RESIDENT);
    madvise(source, moved, MADV_DONTNEED);
    atomic_fetch_add_explicit(&fake_pages.moves, 1, RELAXED);
    return moved == size;
}

static void *spill(size_t size, size_t alignment)
{
    atomic_fetch_add_explicit(&fake_pages.spills, 1, RELAXED);
    return memset(aligned_alloc(alignment, align_up(size, alignment)), 0, size);
}

static void unspill(void *data)
{
    atomic_fetch_sub_explicit(&fake_pages.spills, 1, RELAXED);
    free(data);
}

static size_t address_limit(void)
{
    return fake_pages.address_limit;
}

static size_t mappings(void)
{
    return 1;
}

static unsigned numa_node(void)
{
    return fake_pages.node;
}

static uint64_t now(void)
{
    return atomic_load_explicit(&fake_pages.now, RELAXED);
}

struct region fake_pages_start(size_t huge_size)
{
    static const struct vm_hooks hooks = {map,      advise,    protect, populate, resident,
                                          resident, remap,     spill,   unspill,  address_limit,
                                          mappings, numa_node, now};
    reservation = mmap(NULL, FAKE_RANGE + 4 * MIB, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(reservation, MAP_FAILED);
    memset(&fake_pages, 0, sizeof fake_pages);
    fake_pages.base = (char *)align_up((uintptr_t)reservation + FAKE_PAGE, 2 * MIB);
    fake_pages.huge_size = huge_size;
    fake_pages.most_mapped = FAKE_RANGE - FAKE_PAGE;
    fake_pages.address_limit = SIZE_MAX;
    return (struct region){fake_pages.base, 0, FAKE_RANGE, FAKE_PAGE, &hooks};
}

void fake_pages_stop(void)
{
    munmap(reservation, FAKE_RANGE + 4 * MIB);
}
