#include "vm/vm.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "vm/deferred_syscalls.h"
#include "vm/jemalloc.h"

#define THP_FOLDER "/sys/kernel/mm/transparent_hugepage/"
#define LARGEST_USEFUL_HUGE_PAGE (32 * MIB)
#define ADVICE_GUARD_REMOVE 103

/* Under `ulimit -v`, addresses that the workspace keeps are lost to the program's other mappings.
 * So it takes only this fraction, and the rest spills. */
#define ADDRESS_LIMIT_SHARE 8

/* A huge page hides how little of it is used. So now and then one chunk is left on small pages, as
 * a scout, and looked at after more growth. While scouts come back nearly untouched, all fresh
 * memory gets small pages. */
#define SCOUT_SPACING (32 * MIB)
#define SCOUT_PATIENCE (32 * MIB)
/* An output is often made well before it is written. */
#define SCOUT_PATIENCE_UNTOUCHED (128 * MIB)

struct region pages_region;
static size_t huge_size; /* 0 if huge pages are not used */
static size_t promised;  /* the size of the region once the chores are done */
static bool may_be_refused;

/* The chores' own. */
static struct {
    char *chunk; /* or NULL */
    size_t growth_since;
    bool found_sparse;
} scout = {.growth_since = SCOUT_SPACING / 2};

static struct altered {
    uintptr_t begin;
    uintptr_t end;
} altered[64];
static size_t altered_count;

static void *reserve(void *context, size_t *size)
{
    (void)context;
    size_t start = align_up(promised, max_size(huge_size, sys_page_size()));
    *size = min_size(*size, excess(pages_region.range, start));
    return pages_region.base + start;
}

size_t pages_addresses_left(void)
{
    size_t addresses = min_size(sys_limit(RLIMIT_AS), sys_limit(RLIMIT_DATA));
    if (addresses == SIZE_MAX)
        return SIZE_MAX;
    return align_down(excess(addresses / ADDRESS_LIMIT_SHARE, LOAD(pages_region.size)), 2 * MIB);
}

static void grow(void *data, size_t size)
{
    /* The program may have lowered its limit since it started. */
    if (size > pages_addresses_left() ||
        !region_grow(&pages_region, (size_t)((char *)data - pages_region.base) + size))
        STORE(may_be_refused, true);
}

static bool extend(void *context, void *data, size_t size)
{
    (void)context;
    chores_add(grow, data, size);
    if (LOAD(may_be_refused)) {
        chores_finish_all();
        if (pages_mapped(data, size) != size)
            return false;
    }
    promised = max_size(promised, (size_t)((char *)data - pages_region.base) + size);
    return true;
}

/* Works on whole chunks, which keeps the number of mappings low. */
static void use_small_pages(const char *data, size_t size)
{
    if (!pages_own(data))
        return;
    size_t chunk = max_size(huge_size, 2 * MIB);
    size_t offset = (size_t)(data - pages_region.base);
    size_t begin = align_down(offset, chunk);
    size_t end = min_size(align_up(offset + size, chunk), pages_region.size);
    sys_advise(pages_region.base + begin, end - begin, MADV_NOHUGEPAGE);
}

static void hear_scout(void)
{
    size_t touched = sys_resident(scout.chunk, huge_size);
    bool dense = touched >= huge_size / 4;
    if (!dense && scout.growth_since < (touched != 0 ? SCOUT_PATIENCE : SCOUT_PATIENCE_UNTOUCHED))
        return;
    if (touched == huge_size)
        sys_advise(scout.chunk, huge_size, MADV_HUGEPAGE);
    scout.found_sparse = !dense;
    scout.chunk = NULL;
}

static void prepare_sparse(void *data, size_t size)
{
    use_small_pages(data, size);
}

static void prepare_dense(void *data, size_t size)
{
    if (pages_mapped(data, size) != size)
        return;
    if (scout.chunk != NULL)
        hear_scout();
    size_t small = scout.found_sparse ? size : 0;
    if (scout.chunk == NULL && (scout.found_sparse || scout.growth_since >= SCOUT_SPACING)) {
        scout.chunk = data;
        scout.growth_since = 0;
        small = max_size(small, huge_size);
    }
    scout.growth_since += size;
    if (small != 0)
        use_small_pages(data, small);
    if (small != size)
        sys_advise((char *)data + small, size - small, MADV_HUGEPAGE);
}

static void populate(void *context, void *data, size_t size, bool dense)
{
    (void)context;
    chores_add(dense ? prepare_dense : prepare_sparse, data, size);
}

void pages_recall_scout(const void *data, size_t size)
{
    const char *begin = data;
    if (scout.chunk != NULL && scout.chunk < begin + size && begin < scout.chunk + huge_size)
        scout.chunk = NULL;
}

void pages_drop(void *data, size_t size)
{
    size = pages_mapped(data, size);
    if (size == 0)
        return;
    char *end = (char *)data + size;
    pages_recall_scout(data, size);
    /* Else the kernel would in time fill a partly released chunk up again. */
    if (huge_size != 0 && (uintptr_t)data % huge_size != 0)
        use_small_pages(data, 1);
    if (huge_size != 0 && (uintptr_t)end % huge_size != 0)
        use_small_pages(end - 1, 1);
    region_drop(data, size);
}

static void release(void *context, void *data, size_t size)
{
    (void)context;
    chores_add(pages_drop, data, size);
}

static size_t find_huge_size(void)
{
    char buffer[64];
    struct slice mode = sys_read_file(THP_FOLDER "enabled", buffer, sizeof buffer);
    slice_split(&mode, "[");
    if (mode.length == 0 || slice_is(slice_split(&mode, "]"), "never") ||
        syscall(SYS_prctl, PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) == 1)
        return 0;
    uint64_t size = 0;
    struct slice text = sys_read_file(THP_FOLDER "hpage_pmd_size", buffer, sizeof buffer);
    bool known = text.length != 0 && parse_count(text, &size) && is_power_of_two(size);
    return known && size <= LARGEST_USEFUL_HUGE_PAGE ? size : 0;
}

bool pages_init(tarn_backing *backing)
{
    huge_size = find_huge_size();
    may_be_refused = pages_addresses_left() != SIZE_MAX;
    backing->page_size = sys_page_size();
    backing->huge_page_size = huge_size;
    backing->reserve = reserve;
    backing->extend = extend;
    backing->populate = populate;
    backing->release = release;
    return region_place(&pages_region, REGION_WORKSPACE);
}

void pages_note_altered(const void *data, size_t size)
{
    struct altered range = {(uintptr_t)data, (uintptr_t)data + min_size(size, SIZE_CEILING)};
    for (size_t index = 0; index < altered_count; index++) {
        if (altered[index].begin <= range.begin && range.end <= altered[index].end)
            return;
    }
    /* When the list is full, one entry widens: restoring too much costs only time. */
    if (altered_count == COUNT_OF(altered)) {
        struct altered last = altered[--altered_count];
        range = (struct altered){min_size(range.begin, last.begin), max_size(range.end, last.end)};
    }
    altered[altered_count++] = range;
}

static bool overlaps(struct altered range, const void *data, size_t size)
{
    return range.begin < (uintptr_t)data + size && (uintptr_t)data < range.end;
}

bool pages_may_move(const void *data, size_t size)
{
    for (size_t index = 0; index < altered_count; index++) {
        if (overlaps(altered[index], data, size))
            return false;
    }
    return !LOAD(may_be_refused);
}

static void undo_changes(void *data, size_t size)
{
    if (!jemalloc_owns(data))
        size = pages_mapped(data, size);
    if (size == 0)
        return;
    /* In a child, pages that were not to be inherited are missing altogether. */
    if (!sys_protect(data, size, PROT_READ | PROT_WRITE))
        region_drop(data, size);
    static const int undo[] = {MADV_DOFORK, MADV_KEEPONFORK, MADV_DODUMP, ADVICE_GUARD_REMOVE};
    for (size_t index = 0; index < COUNT_OF(undo); index++)
        sys_advise(data, size, undo[index]);
}

void pages_restore(void *data, size_t size)
{
    uintptr_t begin = (uintptr_t)data;
    bool was_altered = false;
    for (size_t index = altered_count; index-- != 0;) {
        was_altered |= overlaps(altered[index], data, size);
        if (begin <= altered[index].begin && altered[index].end <= begin + size)
            altered[index] = altered[--altered_count];
    }
    if (was_altered)
        chores_add(undo_changes, data, size);
}
