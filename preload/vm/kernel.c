#include "vm/kernel.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/text.h"
#include "vm/jemalloc.h"

#define PAGEMAP_EXCLUSIVE (UINT64_C(1) << 56)
#define THP_FOLDER "/sys/kernel/mm/transparent_hugepage/"
#define LARGEST_USEFUL_HUGE_PAGE (32 * MIB)
#define PLACE_ALIGNMENT GIB
#define PLACE_TRIES 8

static bool map(void *address, size_t size, bool replaces)
{
    /* Without MAP_FIXED the address is only a hint, so a mapping that is already there is safe. */
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (replaces ? MAP_FIXED : 0);
    void *data = sys_mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (data != NULL && data != address)
        sys_unmap(data, size);
    return data == address;
}

static bool remap(void *target, void *source, size_t size)
{
    /* msync fails for locked pages, whose whole mapping the move would unlock. */
    long flags = MREMAP_MAYMOVE | MREMAP_FIXED | REMAP_DONTUNMAP;
    return syscall(SYS_msync, source, size, MS_INVALIDATE) == 0 &&
           syscall(SYS_mremap, source, size, size, flags, target) != -1;
}

static size_t address_limit(void)
{
    return min_size(sys_limit(RLIMIT_AS), sys_limit(RLIMIT_DATA));
}

static size_t owned(void *data, size_t size)
{
    int file = sys_open("/proc/thread-self/pagemap", O_RDONLY, 0);
    size_t page = sys_page_size();
    size_t pages = 0;
    uint64_t entries[128];
    for (size_t at = 0; file >= 0 && at < size; at += COUNT_OF(entries) * page) {
        long length = syscall(SYS_pread64, (long)file, entries,
                              min_size(sizeof entries, (size - at) / page * sizeof *entries),
                              ((uintptr_t)data + at) / page * sizeof *entries);
        for (long index = 0; index < length / (long)sizeof *entries; index++)
            pages += (entries[index] & PAGEMAP_EXCLUSIVE) != 0;
    }
    if (file >= 0)
        sys_close(file);
    return pages * page;
}

static bool count_line(struct slice line, void *count)
{
    (void)line;
    ++*(size_t *)count;
    return false;
}

static size_t mappings(void)
{
    char lines[512];
    size_t count = 0;
    proc_find_line("/proc/thread-self/maps", lines, sizeof lines, count_line, &count);
    return count != 0 ? count : SIZE_MAX;
}

static unsigned numa_node(void)
{
    unsigned node = 0;
    syscall(SYS_getcpu, NULL, &node, NULL);
    return node;
}

const struct vm_hooks KERNEL_HOOKS = {
    map,      sys_advise, sys_protect,    sys_populate,     sys_resident,
    owned,    remap,      jemalloc_spill, jemalloc_unspill, address_limit,
    mappings, numa_node,  sys_now};

bool kernel_place_region(struct region *region)
{
    /* Libraries lie where the kernel maps things, at a random place. Half of that address is as
     * random, and in the emptiest part of every layout. */
    uintptr_t crowded = (uintptr_t)kernel_place_region;
    size_t range = align_up(crowded / 16, PLACE_ALIGNMENT);
    uintptr_t base = align_up(crowded / 2, PLACE_ALIGNMENT);
    for (int tries = 0; tries < PLACE_TRIES; tries++) {
        if (map((char *)base, sys_page_size(), false)) {
            sys_unmap((char *)base, sys_page_size());
            *region = (struct region){(char *)base, 0, range, sys_page_size(), &KERNEL_HOOKS};
            return true;
        }
        range = align_up(range / 2, PLACE_ALIGNMENT);
        base += range;
    }
    return false;
}

/* Whether the word in brackets is this one. */
static bool mode_is(const char *path, const char *word)
{
    char buffer[64];
    struct slice mode = proc_read_file(path, buffer, sizeof buffer);
    slice_split(&mode, "[");
    return slice_is(slice_split(&mode, "]"), word);
}

static size_t usable_huge_size(void)
{
    char buffer[32];
    uint64_t size = 0;
    struct slice text = proc_read_file(THP_FOLDER "hpage_pmd_size", buffer, sizeof buffer);
    bool known = text.length != 0 && parse_count(text, &size) && is_power_of_two(size);
    return known && size <= LARGEST_USEFUL_HUGE_PAGE ? size : 0;
}

bool kernel_has_huge_pages(void)
{
    return usable_huge_size() != 0;
}

size_t kernel_huge_page_size(void)
{
    size_t size = usable_huge_size();
    /* From Linux 6.8 each size has a setting of its own, which may defer to the common one. */
    char own[96];
    struct text path = TEXT_OVER(own);
    text_add(&path, THP_FOLDER "hugepages-%zukB/enabled", size / KIB);
    bool is_on = mode_is(own, "always") || mode_is(own, "madvise") ||
                 (!mode_is(own, "never") && !mode_is(THP_FOLDER "enabled", "never"));
    return is_on && syscall(SYS_prctl, PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) != 1 ? size : 0;
}

bool kernel_has_several_nodes(void)
{
    /* A list such as "0", "0-3" or "0,8". */
    char text[16] = "";
    proc_read_file("/sys/devices/system/node/online", text, sizeof text - 1);
    return strpbrk(text, "-,") != NULL;
}
