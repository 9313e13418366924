#include "process/fast_path.h"

#include "os/symbols.h"
#include "router/options.h"

struct fast_path fast_path = {.span = SIZE_MAX};

THREAD_LOCAL int mallocs_until_poll = MALLOCS_PER_POLL;

static bool resolved;

static struct code code_of(const struct link_map *object)
{
    if (object == NULL)
        return (struct code){0};
    return (struct code){object->l_addr, (uintptr_t)object->l_ld - object->l_addr};
}

static struct code code_of_definer(const char *symbol)
{
    const struct link_map *object = NULL;
    /* The last definer, since other preloads may define the symbol as well. */
    for (const struct link_map *at = symbols_first_object();
         (at = symbols_definer(at, symbol)) != NULL; at = at->l_next)
        object = at;
    return code_of(object);
}

void fast_path_cache_small_blocks(void)
{
    if (fast_path.next_code.base == fast_path.system_code[0].base &&
        small_cache_start(&fast_path.next))
        small_cache_open_shortcuts(true);
}

void next_resolve(void)
{
    if (LOAD(resolved))
        return;
    fast_path.next = (struct allocator){
        .malloc = symbols_find_next("malloc"),
        .calloc = symbols_find_next("calloc"),
        .realloc = symbols_find_next("realloc"),
        .free = symbols_find_next("free"),
        .posix_memalign = symbols_find_next("posix_memalign"),
        .aligned_alloc = symbols_find_next("aligned_alloc"),
        .memalign = symbols_find_next("memalign"),
        .valloc = symbols_find_next("valloc"),
        .pvalloc = symbols_find_next("pvalloc"),
        .usable_size = symbols_find_next("malloc_usable_size"),
        .trim = symbols_find_next("malloc_trim"),
        .mallopt = symbols_find_next("mallopt"),
        .mallinfo = symbols_find_next("mallinfo"),
        .mallinfo2 = symbols_find_next("mallinfo2"),
    };

    const struct link_map *behind = symbols_own_object()->l_next;
    fast_path.next_knows_sizes =
        symbols_definer(behind, "malloc") == symbols_definer(behind, "malloc_usable_size");
    fast_path.next_code = code_of(symbols_definer(behind, "malloc"));
    fast_path.system_code[0] = code_of_definer("gnu_get_libc_version");
    fast_path.system_code[1] = code_of_definer("_dl_debug_state");

    STORE(resolved, true);
    STORE(fast_path.span, 0);
    STORE(fast_path.threshold, THRESHOLD_MINIMUM);
}
