#include "vm/numa.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "vm/vm.h"

bool nodes_are_several;

static struct homes homes;

void nodes_init(void)
{
    /* A list such as "0", "0-3" or "0,8". */
    char text[16] = "";
    sys_read_file("/sys/devices/system/node/online", text, sizeof text - 1);
    nodes_are_several = strpbrk(text, "-,") != NULL;
}

static void drop(void *context, size_t offset, size_t size)
{
    (void)context;
    sys_advise(pages_region.base + offset, size, MADV_DONTNEED);
}

void nodes_bring_home(void *data, size_t size)
{
    int saved = errno;
    unsigned node;
    if (pages_own(data) && syscall(SYS_getcpu, NULL, &node, NULL) == 0)
        homes_lend(&homes, (size_t)((char *)data - pages_region.base), size, node, drop, NULL);
    errno = saved;
}

void nodes_note_move(const char *to, const char *from, size_t size)
{
    if (nodes_are_several)
        homes_move(&homes, (size_t)(to - pages_region.base), (size_t)(from - pages_region.base),
                   size);
}
