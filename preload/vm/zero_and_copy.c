#include "vm/zero_and_copy.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>

#include "router/router.h"
#include "vm/region.h"

#define ADVICE_POPULATE_WRITE 23
#define WORTH_ASKING (128 * KIB) /* below it, writing is as cheap as asking the kernel */
#define CHUNK (2 * MIB)
#define MOVE_STEP (8 * MIB)

/* Remapping splits the workspace's mapping for good, and the kernel allows a process some 65,000.
 */
#define MOST_REMAPS 256

static bool drop_for_sparse_use(char *data, size_t size)
{
    uintptr_t begin = align_up((uintptr_t)data, CHUNK);
    uintptr_t end = align_down((uintptr_t)data + size, CHUNK);
    if (begin < end)
        sys_advise((void *)begin, end - begin, MADV_NOHUGEPAGE);
    return sys_advise(data, size, MADV_DONTNEED);
}

void contents_zero(char *data, size_t size)
{
    /* Held pages need not be resident: their last owner may have touched few of them. */
    bool is_sparse =
        size >= ROUTER_SPARSE_SIZE || (size >= WORTH_ASKING && sys_resident(data, size) < size / 2);
    if (!is_sparse || !drop_for_sparse_use(data, size))
        memset(data, 0, size);
}

void contents_freshen(char *data, size_t size)
{
    int saved = errno;
    size = align_down(size, sys_page_size());
    if (sys_resident(data, size) >= size / 2)
        drop_for_sparse_use(data, size);
    errno = saved;
}

static bool is_zero(const char *data, size_t size)
{
    return data[0] == 0 && memcmp(data, data + 1, size - 1) == 0;
}

static void copy_sparsely(char *target, struct extent dirty, char *source, struct extent step)
{
    size_t page = sys_page_size();
    size_t end = step.offset + step.size;
    for (size_t at = step.offset; at < end; at += page) {
        size_t part = min_size(page, end - at);
        bool may_be_dirty = at - dirty.offset < dirty.size;
        if (!is_zero(source + at, part) || (may_be_dirty && !is_zero(target + at, part)))
            memcpy(target + at, source + at, part);
    }
    /* Dropping the source on the way keeps the peak where moving pages would. */
    sys_advise(source + step.offset, align_down(step.size, page), MADV_DONTNEED);
}

void contents_move(char *target, struct extent dirty, char *source, size_t size, bool may_remap)
{
    static size_t remapped;
    if (size < ROUTER_SPARSE_SIZE || (uintptr_t)source % sys_page_size() != 0) {
        memcpy(target, source, size);
        return;
    }
    may_remap = may_remap && __atomic_fetch_add(&remapped, 1, __ATOMIC_RELAXED) < MOST_REMAPS;
    /* In steps, as older kernels refuse a range that spans two mappings. */
    for (size_t at = 0; at < size; at += MOVE_STEP) {
        struct extent step = {at, min_size(MOVE_STEP, size - at)};
        /* On a fresh target, the copy of what is not zero completes a move that broke off. */
        if (!may_remap || step.size != MOVE_STEP ||
            !sys_advise(target + at, step.size, MADV_DONTNEED))
            copy_sparsely(target, dirty, source, step);
        else if (!region_move(target + at, source + at, step.size))
            copy_sparsely(target, (struct extent){0}, source, step);
    }
}

void contents_touch(char *data, size_t size)
{
    if (sys_advise(data, size, ADVICE_POPULATE_WRITE) || errno != EINVAL)
        return;
    /* Before Linux 5.14: have the kernel add 0 to a word of each page, which is atomic, and fails
     * harmlessly on a page that the program has protected. */
    uint32_t nobody = 0;
    for (size_t at = 0; at < size; at += sys_page_size())
        syscall(SYS_futex, &nobody, FUTEX_WAKE_OP_PRIVATE, 0, 0L, data + at,
                FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0));
}
