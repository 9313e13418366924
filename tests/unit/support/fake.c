#include "support/fake.h"

#include <stdlib.h>

#define BLOCK_ADDRESS ((uintptr_t)1 << 40)
#define SPILL_ADDRESS ((uintptr_t)1 << 42)

struct pages {
    size_t begin;
    size_t end;
};

static struct pages pages_around(const struct fake *fake, const char *data, size_t size)
{
    size_t page = fake->backing.page_size;
    size_t offset = (uintptr_t)data - (uintptr_t)fake->base;
    assert_in_range(offset, 0, fake->usable);
    assert_in_range(size, 1, fake->usable - offset);
    return (struct pages){offset / page, align_up(offset + size, page) / page};
}

static struct pages whole_pages(const struct fake *fake, const char *data, size_t size)
{
    assert_aligned(data, fake->backing.page_size);
    assert_aligned(size, fake->backing.page_size);
    return pages_around(fake, data, size);
}

static void *allocate(void *context, size_t size, size_t alignment)
{
    struct fake *fake = context;
    assert_true(size != 0 && is_power_of_two(alignment));
    assert_true(fake->allocation_count < FAKE_ALLOCATIONS);
    if (size > fake->most_size || fault_strikes())
        return NULL;
    /* An odd multiple: aligned as asked, and no better. */
    uintptr_t address = align_up(fake->next_address, alignment) | alignment;
    fake->next_address = address + size;
    fake->allocations[fake->allocation_count].data = (void *)address;
    fake->allocations[fake->allocation_count++].size = size;
    fake->allocated += size;
    return (void *)address;
}

static void deallocate(void *context, void *data, size_t size)
{
    struct fake *fake = context;
    size_t index = 0;
    while (index < fake->allocation_count && fake->allocations[index].data != data)
        index++;
    assert_true(index < fake->allocation_count);
    assert_int_equal(size, fake->allocations[index].size);
    fake->allocations[index] = fake->allocations[--fake->allocation_count];
    fake->allocated -= size;
}

static void *reserve(void *context, size_t *size)
{
    struct fake *fake = context;
    assert_null(fake->base);
    assert_true(*size == SIZE_MAX || *size % fake->backing.page_size == 0);
    if (fake->most_range == 0 || fault_strikes())
        return NULL;
    fake->range = *size = min_size(*size, fake->most_range);
    fake->base =
        (char *)(BLOCK_ADDRESS + max_size(fake->backing.page_size, fake->backing.huge_page_size));
    return fake->base;
}

static void unreserve(void *context, void *data, size_t size)
{
    struct fake *fake = context;
    assert_ptr_equal(data, fake->base);
    assert_int_equal(size, fake->range);
    fake->base = NULL;
}

static bool extend(void *context, void *data, size_t size)
{
    struct fake *fake = context;
    assert_ptr_equal(data, fake->base + fake->usable);
    assert_in_range(size, 1, fake->range - fake->usable);
    assert_aligned(size, fake->backing.page_size);
    if (fault_strikes())
        return false;
    fake->usable += size;
    return true;
}

static void populate(void *context, void *data, size_t size, bool dense)
{
    struct fake *fake = context;
    struct pages run = whole_pages(fake, data, size);
    if (dense) {
        assert_true(fake->backing.huge_page_size != 0);
        assert_int_equal(align_down((uintptr_t)data | size, fake->backing.huge_page_size),
                         (uintptr_t)data | size);
    }
    for (size_t index = run.begin; index < run.end; index++) {
        struct fake_page *page = &fake->pages[index];
        if (dense && page->held)
            fail_msg("page %zu of a dense run is not fresh", index);
        size_t rise = page->held ? 0 : fake->backing.page_size;
        fake->held += rise;
        *(dense ? &fake->populated_densely : &fake->populated_sparsely) += rise;
        page->held = true;
    }
}

static void release(void *context, void *data, size_t size)
{
    struct fake *fake = context;
    struct pages run = whole_pages(fake, data, size);
    for (size_t index = run.begin; index < run.end; index++) {
        struct fake_page *page = &fake->pages[index];
        if (page->users != 0)
            fail_msg("live page %zu was released", index);
        size_t fall = page->held ? fake->backing.page_size : 0;
        fake->held -= fall;
        fake->released += fall;
        *page = (struct fake_page){0};
    }
}

struct fake *fake_create(size_t page_size, size_t huge_page_size)
{
    struct fake *fake = calloc(1, sizeof *fake);
    if (fake == NULL)
        abort();
    fake->backing = (tarn_backing){
        .struct_size = sizeof(tarn_backing),
        .context = fake,
        .allocate = allocate,
        .deallocate = deallocate,
        .page_size = page_size,
        .huge_page_size = huge_page_size,
        .reserve = reserve,
        .unreserve = unreserve,
        .extend = extend,
        .populate = populate,
        .release = release,
    };
    fake->most_range = FAKE_PAGES * page_size;
    fake->most_size = 1024 * GIB;
    fake->next_address = SPILL_ADDRESS;
    return fake;
}

void fake_destroy(struct fake *fake)
{
    assert_null(fake->base);
    assert_int_equal(fake->allocation_count, 0);
    free(fake);
}

bool fake_in_block(const struct fake *fake, const void *data)
{
    return fake->base != NULL && (uintptr_t)data - (uintptr_t)fake->base < fake->range;
}

void fake_use(struct fake *fake, const char *data, size_t size)
{
    if (!fake_in_block(fake, data))
        return;
    struct pages run = pages_around(fake, data, size);
    for (size_t index = run.begin; index < run.end; index++) {
        if (!fake->pages[index].held)
            fail_msg("page %zu of a live buffer is not held", index);
        fake->pages[index].written = true;
        fake->pages[index].users++;
    }
}

void fake_leave(struct fake *fake, const char *data, size_t size)
{
    if (!fake_in_block(fake, data))
        return;
    struct pages run = pages_around(fake, data, size);
    for (size_t index = run.begin; index < run.end; index++)
        fake->pages[index].users--;
}

bool fake_is_written(const struct fake *fake, const char *data, size_t size)
{
    if (size == 0)
        return false;
    struct pages run = pages_around(fake, data, size);
    for (size_t index = run.begin; index < run.end; index++) {
        if (fake->pages[index].written)
            return true;
    }
    return false;
}
