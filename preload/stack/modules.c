#include "stack/modules.h"

#include <string.h>
#include <sys/auxv.h>

#include "base/text.h"
#include "format/recording.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "stack/store.h"

#define BUCKET_BITS 9

/* glibc's struct dl_find_object, which older headers lack. */
struct found_object {
    uint64_t flags;
    uintptr_t start;
    uintptr_t end;
    const struct link_map *object;
    uintptr_t unwind_table;
    uint64_t reserved[8];
};

static int (*find_object)(void *address, struct found_object *result);
static const struct module *buckets[1 << BUCKET_BITS];
static const struct module *by_id[RECORDING_MAX_MODULES];
static uint32_t last_id;

void modules_init(void)
{
    find_object = symbols_find_next("_dl_find_object");
}

struct search {
    uintptr_t address;
    struct placement *placement;
};

static int visit_object(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    const struct search *search = context;
    struct placement found = {UINTPTR_MAX, 0, info->dlpi_addr, 0, info->dlpi_name, NULL};
    for (size_t index = 0; index < info->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[index];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            found.unwind_table = start;
        if (segment->p_type == PT_LOAD) {
            found.start = min_size(found.start, align_down(start, sys_page_size()));
            found.end = max_size(found.end, start + segment->p_memsz);
        }
    }
    if (search->address < found.start || search->address >= found.end)
        return 0;
    found.object = symbols_object_of(info);
    *search->placement = found;
    return 1;
}

/* A child would inherit the loader's lock held, so no search starts while a fork is under way. */
static unsigned searches;
static unsigned forks;

static bool place_under_loader_lock(uintptr_t address, struct placement *placement)
{
    __atomic_fetch_add(&searches, 1, __ATOMIC_SEQ_CST);
    bool found = __atomic_load_n(&forks, __ATOMIC_SEQ_CST) == 0 &&
                 dl_iterate_phdr(visit_object, &(struct search){address, placement}) != 0;
    __atomic_fetch_sub(&searches, 1, __ATOMIC_SEQ_CST);
    return found;
}

void modules_before_fork(void)
{
    __atomic_fetch_add(&forks, 1, __ATOMIC_SEQ_CST);
    /* Bounded, as the lock's holder may be waiting for this thread. */
    uint64_t deadline = sys_now() + NS_PER_SECOND;
    while (__atomic_load_n(&searches, __ATOMIC_SEQ_CST) != 0 && sys_now() < deadline)
        syscall(SYS_sched_yield);
}

void modules_after_fork(bool in_child)
{
    if (in_child)
        searches = forks = 0;
    else
        __atomic_fetch_sub(&forks, 1, __ATOMIC_SEQ_CST);
}

bool modules_place(uintptr_t address, struct placement *placement)
{
    if (find_object == NULL)
        return place_under_loader_lock(address, placement);
    struct found_object found;
    if (find_object((void *)address, &found) != 0)
        return false;
    *placement = (struct placement){found.start,          found.end,
                                    found.object->l_addr, found.unwind_table,
                                    found.object->l_name, found.object};
    return true;
}

static const struct module **bucket_of(const struct placement *placement)
{
    return &buckets[spread(placement->start, BUCKET_BITS)];
}

static bool is_there(const struct module *module, const struct placement *placement)
{
    const struct placement *known = &module->placement;
    return known->start == placement->start && known->end == placement->end &&
           known->unwind_table == placement->unwind_table &&
           (module->build_id_at != 0
                ? memcmp((void *)module->build_id_at, module->build_id, module->build_id_size) == 0
                : strcmp(known->name, placement->name) == 0);
}

const struct module *modules_find(const struct placement *placement)
{
    const struct module *module = LOAD(*bucket_of(placement));
    while (module != NULL && !is_there(module, placement))
        module = module->next_in_bucket;
    return module;
}

static void read_build_id(struct module *module, const ElfW(Phdr) * notes)
{
    size_t alignment = notes->p_align == 8 ? 8 : 4;
    uintptr_t at = module->placement.base + notes->p_vaddr;
    uintptr_t end = at + notes->p_memsz;
    while (at + sizeof(ElfW(Nhdr)) <= end && sys_readable(at) && sys_readable(end - 8)) {
        const ElfW(Nhdr) *note = (const void *)at;
        uintptr_t value = align_up(at + sizeof *note + note->n_namesz, alignment);
        at = align_up(value + note->n_descsz, alignment);
        if (at > end || note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof "GNU" ||
            memcmp(note + 1, "GNU", sizeof "GNU") != 0 || note->n_descsz > BUILD_ID_MAX_SIZE)
            continue;
        module->build_id_size = note->n_descsz;
        memcpy(module->build_id, (void *)value, note->n_descsz);
        if (value >= module->placement.start && at <= module->placement.start + sys_page_size())
            module->build_id_at = value;
    }
}

static void find_build_id(struct module *module)
{
    const ElfW(Phdr) *segments = (const void *)getauxval(AT_PHDR);
    size_t count = getauxval(AT_PHNUM);
    const ElfW(Ehdr) *header = (const void *)module->placement.start;
    if (sys_readable((uintptr_t)header) && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0) {
        segments = (const void *)((const char *)header + header->e_phoff);
        count = header->e_phnum;
    } else if (module->placement.name[0] != '\0') {
        return;
    }
    for (size_t index = 0; index < count && sys_readable((uintptr_t)&segments[index].p_align);
         index++) {
        if (segments[index].p_type == PT_NOTE)
            read_build_id(module, &segments[index]);
    }
}

static const char *copy_of(struct slice text)
{
    char *copy = metadata_alloc(&store.memory, text.length + 1);
    return copy != NULL ? memcpy(copy, text.data, text.length) : NULL;
}

static bool visit_mapping(struct slice line, void *context)
{
    struct module *module = context;
    char start[24];
    struct text text = TEXT_OVER(start);
    text_add(&text, "%lx", align_down(module->placement.start, sys_page_size()));
    struct slice from = slice_split(&line, "-");
    while (from.length > 1 && from.data[0] == '0')
        from = (struct slice){from.data + 1, from.length - 1};
    const char *slash = memchr(line.data, '/', line.length);
    if (slash == NULL || !slice_is(from, start))
        return false;
    module->path = copy_of((struct slice){slash, (size_t)(line.data + line.length - slash)});
    return true;
}

const struct module *modules_add(const struct placement *placement)
{
    const struct module *known = modules_find(placement);
    if (known != NULL || last_id + 1 == RECORDING_MAX_MODULES)
        return known;
    struct module *module = metadata_alloc(&store.memory, sizeof *module);
    const char *name = copy_of(slice_of(placement->name));
    if (module == NULL || name == NULL)
        return NULL;
    module->placement = *placement;
    module->placement.name = name;
    find_build_id(module);

    /* The program has no name, and a relative one may date from before a chdir. */
    static char lines[PATH_MAX + 256];
    if (name[0] != '/')
        proc_find_line("/proc/thread-self/maps", lines, sizeof lines, visit_mapping, module);
    if (module->path == NULL)
        module->path = name;

    module->id = ++last_id;
    module->next_in_bucket = *bucket_of(placement);
    STORE(by_id[module->id], module);
    STORE(*bucket_of(placement), module);
    return module;
}

const struct module *modules_by_id(uint32_t id)
{
    return id < RECORDING_MAX_MODULES ? LOAD(by_id[id]) : NULL;
}
