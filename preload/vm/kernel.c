#include "vm/kernel.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "vm/jemalloc.h"

#define THP_FOLDER "/sys/kernel/mm/transparent_hugepage/"
#define LARGEST_USEFUL_HUGE_PAGE (32 * MIB)
#define PLACE_ALIGNMENT GIB
#define PLACE_TRIES 8
#define REMAP_DONTUNMAP 4 /* from Linux 5.7 */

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

static unsigned numa_node(void)
{
    unsigned node = 0;
    syscall(SYS_getcpu, NULL, &node, NULL);
    return node;
}

const struct vm_hooks KERNEL_HOOKS = {map,           sys_advise, sys_protect,    sys_populate,
                                      sys_resident,  remap,      jemalloc_spill, jemalloc_unspill,
                                      address_limit, numa_node,  sys_now};

bool kernel_place_region(struct region *region, enum region_purpose purpose)
{
    /* Libraries lie where the kernel maps things, at a random place. Half of that address is as
     * random, and in the emptiest part of every layout. */
    uintptr_t crowded = (uintptr_t)kernel_place_region;
    size_t range = align_up(crowded / 16, PLACE_ALIGNMENT);
    uintptr_t base = align_up(crowded / 2, PLACE_ALIGNMENT) + (size_t)purpose * range;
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

size_t kernel_huge_page_size(void)
{
    char buffer[64];
    struct slice mode = proc_read_file(THP_FOLDER "enabled", buffer, sizeof buffer);
    slice_split(&mode, "[");
    if (mode.length == 0 || slice_is(slice_split(&mode, "]"), "never") ||
        syscall(SYS_prctl, PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) == 1)
        return 0;
    uint64_t size = 0;
    struct slice text = proc_read_file(THP_FOLDER "hpage_pmd_size", buffer, sizeof buffer);
    bool known = text.length != 0 && parse_count(text, &size) && is_power_of_two(size);
    return known && size <= LARGEST_USEFUL_HUGE_PAGE ? size : 0;
}

bool kernel_has_several_nodes(void)
{
    /* A list such as "0", "0-3" or "0,8". */
    char text[16] = "";
    proc_read_file("/sys/devices/system/node/online", text, sizeof text - 1);
    return strpbrk(text, "-,") != NULL;
}
