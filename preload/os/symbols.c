#include "os/symbols.h"

#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "os/sys.h"

#define VERSION_HIDDEN 0x8000

struct tables {
    const ElfW(Sym) * symbols;
    const char *names;
    const uint16_t *versions;
    const ElfW(Verdef) * defined_versions;
    const ElfW(Verneed) * needed_versions;
    const uint32_t *gnu_hash;
    const uint32_t *old_hash;
    const ElfW(Rela) * calls; /* the relocations of its procedure linkage table */
    size_t call_count;
    const ElfW(Rela) * others; /* the rest of its relocations */
    size_t other_count;
};

const struct link_map *symbols_first_object(void)
{
    return _r_debug.r_map;
}

const struct link_map *symbols_own_object(void)
{
    /* Not by _DYNAMIC, which goes stale when patchelf moves the dynamic section. */
    extern HIDDEN const char own_header[] __asm__("__ehdr_start");
    const struct link_map *object = symbols_first_object();
    while (object->l_addr != (uintptr_t)own_header)
        object = object->l_next;
    return object;
}

const struct link_map *symbols_object_of(const struct dl_phdr_info *info)
{
    const struct link_map *object = symbols_first_object();
    while (object != NULL && object->l_name != info->dlpi_name)
        object = object->l_next;
    return object;
}

static int find_segment(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct segment *found = context;
    for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
        uintptr_t start = info->dlpi_addr + at->p_vaddr;
        if (at->p_type == PT_LOAD && found->start - start < at->p_memsz) {
            *found = (struct segment){start, start + at->p_memsz, symbols_object_of(info)};
            return 1;
        }
    }
    return 0;
}

struct segment symbols_segment_at(uintptr_t address)
{
    struct segment found = {.start = address};
    return dl_iterate_phdr(find_segment, &found) != 0 ? found : (struct segment){0};
}

static struct tables tables_of(const struct link_map *object)
{
    struct tables tables = {0};
    for (const ElfW(Dyn) *entry = object->l_ld; entry != NULL && entry->d_tag != DT_NULL; entry++) {
        /* The loader relocates these in place, unless the section is read-only. gVisor's vDSO is
         * such an object, and is linked at a negative address. */
        uintptr_t value = entry->d_un.d_ptr;
        bool is_relocated = value >= object->l_addr && (intptr_t)value >= 0;
        const void *address = (void *)(is_relocated ? value : value + object->l_addr);
        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = address;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = address;
        else if (entry->d_tag == DT_VERDEF)
            tables.defined_versions = address;
        else if (entry->d_tag == DT_VERNEED)
            tables.needed_versions = address;
        else if (entry->d_tag == DT_GNU_HASH)
            tables.gnu_hash = address;
        else if (entry->d_tag == DT_HASH)
            tables.old_hash = address;
        else if (entry->d_tag == DT_JMPREL)
            tables.calls = address;
        else if (entry->d_tag == DT_PLTRELSZ)
            tables.call_count = value / sizeof *tables.calls;
        else if (entry->d_tag == DT_RELA)
            tables.others = address;
        else if (entry->d_tag == DT_RELASZ)
            tables.other_count = value / sizeof *tables.others;
    }
    return tables;
}

static bool defines(const struct tables *tables, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &tables->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           (tables->versions == NULL || (tables->versions[index] & VERSION_HIDDEN) == 0) &&
           strcmp(tables->names + symbol->st_name, name) == 0;
}

static const ElfW(Sym) * search_gnu_hash(const struct tables *tables, const char *name)
{
    uint32_t bucket_count = tables->gnu_hash[0];
    uint32_t first_hashed = tables->gnu_hash[1];
    size_t filter_words = tables->gnu_hash[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t));
    const uint32_t *buckets = tables->gnu_hash + 4 + filter_words;
    const uint32_t *hashes = buckets + bucket_count;

    uint32_t hash = 5381;
    for (const char *letter = name; *letter != '\0'; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    uint32_t index = bucket_count == 0 ? 0 : buckets[hash % bucket_count];
    /* The low bit of a stored hash marks the end of its bucket. */
    for (bool last = index == 0; !last; index++) {
        uint32_t stored = hashes[index - first_hashed];
        if ((stored | 1) == (hash | 1) && defines(tables, index, name))
            return &tables->symbols[index];
        last = (stored & 1) != 0;
    }
    return NULL;
}

const ElfW(Sym) * symbols_entry(const struct link_map *object, const char *name)
{
    struct tables tables = tables_of(object);
    if (tables.symbols == NULL || tables.names == NULL)
        return NULL;
    if (tables.gnu_hash != NULL)
        return search_gnu_hash(&tables, name);
    for (uint32_t index = 1; tables.old_hash != NULL && index < tables.old_hash[1]; index++) {
        if (defines(&tables, index, name))
            return &tables.symbols[index];
    }
    return NULL;
}

void *symbols_find(const struct link_map *object, const char *name)
{
    const ElfW(Sym) *symbol = symbols_entry(object, name);
    if (symbol == NULL)
        return NULL;
    uintptr_t address = object->l_addr + symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
    return (void *)address;
}

const struct link_map *symbols_definer(const struct link_map *object, const char *name)
{
    while (object != NULL && symbols_entry(object, name) == NULL)
        object = object->l_next;
    return object;
}

bool symbols_imports(const struct link_map *object, const char *name)
{
    struct tables tables = tables_of(object);
    /* The second word of either table is a count of symbols that includes the undefined ones. */
    const uint32_t *hash = tables.gnu_hash != NULL ? tables.gnu_hash : tables.old_hash;
    if (hash == NULL || tables.symbols == NULL || tables.names == NULL)
        return false;
    for (uint32_t index = 1; index < hash[1]; index++) {
        const ElfW(Sym) *symbol = &tables.symbols[index];
        if (symbol->st_shndx == SHN_UNDEF && strcmp(tables.names + symbol->st_name, name) == 0)
            return true;
    }
    return false;
}

/* The tables of versions are chains of offsets, which end with 0. */
static const void *follow(const void *entry, size_t offset)
{
    return offset != 0 ? (const char *)entry + offset : NULL;
}

const char *symbols_version_of(const struct link_map *object, const ElfW(Sym) * entry)
{
    struct tables tables = tables_of(object);
    for (const ElfW(Verdef) *at = tables.defined_versions; at; at = follow(at, at->vd_next)) {
        const ElfW(Verdaux) *name = follow(at, at->vd_aux);
        if (at->vd_ndx == tables.versions[entry - tables.symbols] && !(at->vd_flags & VER_FLG_BASE))
            return tables.names + name->vda_name;
    }
    return NULL;
}

const char *symbols_needed_version(const struct link_map *object, const char *prefix)
{
    struct tables tables = tables_of(object);
    for (const ElfW(Verneed) *file = tables.needed_versions; file;
         file = follow(file, file->vn_next))
        for (const ElfW(Vernaux) *at = follow(file, file->vn_aux); at;
             at = follow(at, at->vna_next))
            if (strncmp(tables.names + at->vna_name, prefix, strlen(prefix)) == 0)
                return tables.names + at->vna_name;
    return NULL;
}

void *symbols_find_next(const char *name)
{
    const struct link_map *object = symbols_definer(symbols_own_object()->l_next, name);
    return object == NULL ? NULL : symbols_find(object, name);
}

static bool refers_to(const ElfW(Rela) * relocations, size_t count, size_t symbol)
{
    for (size_t index = 0; relocations != NULL && index < count; index++) {
        if (ELF64_R_SYM(relocations[index].r_info) == symbol)
            return true;
    }
    return false;
}

bool symbols_is_replaceable(const struct link_map *object, const char *name)
{
    const ElfW(Sym) *entry = symbols_entry(object, name);
    if (entry == NULL || ELF64_ST_VISIBILITY(entry->st_other) != STV_DEFAULT)
        return false;
    struct tables tables = tables_of(object);
    size_t symbol = (size_t)(entry - tables.symbols);
    return refers_to(tables.calls, tables.call_count, symbol) ||
           refers_to(tables.others, tables.other_count, symbol);
}

/* The string of the object's dynamic entry number `index` among those with this tag, or NULL. */
static const char *dynamic_string(const struct link_map *object, ElfW(Sxword) tag, size_t index)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry != NULL && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag && index-- == 0) {
            const char *names = tables_of(object).names;
            return names != NULL ? names + entry->d_un.d_val : NULL;
        }
    }
    return NULL;
}

static bool answers_to(const struct link_map *object, const char *name)
{
    const char *soname = dynamic_string(object, DT_SONAME, 0);
    const char *slash = strrchr(object->l_name, '/');
    return strcmp(object->l_name, name) == 0 || (soname != NULL && strcmp(soname, name) == 0) ||
           (slash != NULL && strcmp(slash + 1, name) == 0);
}

bool symbols_needed(const struct link_map *object, size_t index, const struct link_map **needed)
{
    const char *name = dynamic_string(object, DT_NEEDED, index);
    *needed = name != NULL ? symbols_first_object() : NULL;
    while (*needed != NULL && !answers_to(*needed, name))
        *needed = (*needed)->l_next;
    return name != NULL;
}

/* The protection that the loader gave this page of a library. */
static int protection_of(const struct link_map *object, uintptr_t page)
{
    const ElfW(Ehdr) *header = (const void *)object->l_addr;
    const ElfW(Phdr) *segments = (const void *)(object->l_addr + header->e_phoff);
    int protection = PROT_READ;
    for (const ElfW(Phdr) *at = segments; at < segments + header->e_phnum; at++) {
        uintptr_t start = object->l_addr + at->p_vaddr;
        if (page < align_down(start, sys_page_size()) || page >= start + at->p_memsz)
            continue;
        if (at->p_type == PT_GNU_RELRO && page + sys_page_size() <= start + at->p_memsz)
            return PROT_READ;
        if (at->p_type == PT_LOAD)
            protection |= ((at->p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                          ((at->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    }
    return protection;
}

static void patch(const struct link_map *object, uintptr_t address, uintptr_t value)
{
    void *page = (void *)align_down(address, sys_page_size());
    int protection = protection_of(object, (uintptr_t)page);
    bool is_writable = (protection & PROT_WRITE) != 0;
    if (!is_writable && !sys_protect(page, sys_page_size(), protection | PROT_WRITE))
        return;
    *(uintptr_t *)address = value;
    if (!is_writable)
        sys_protect(page, sys_page_size(), protection);
}

void symbols_override(const struct link_map *object, const char *name, void *target)
{
    const ElfW(Sym) *entry = symbols_entry(object, name);
    if (entry != NULL && ELF64_ST_TYPE(entry->st_info) == STT_FUNC && sys_readable(object->l_addr))
        patch(object, (uintptr_t)&entry->st_value, (uintptr_t)target - object->l_addr);
}

void symbols_redirect(const struct link_map *object, const char *name, void *target)
{
    struct tables tables = tables_of(object);
    if (tables.calls == NULL || tables.symbols == NULL || tables.names == NULL ||
        !sys_readable(object->l_addr))
        return;
    for (size_t index = 0; index < tables.call_count; index++) {
        const ElfW(Rela) *call = &tables.calls[index];
        if (strcmp(tables.names + tables.symbols[ELF64_R_SYM(call->r_info)].st_name, name) == 0)
            patch(object, object->l_addr + call->r_offset, (uintptr_t)target);
    }
}

bool symbols_object_is(const struct link_map *object, const char *prefix)
{
    const char *slash = strrchr(object->l_name, '/');
    return strncmp(slash != NULL ? slash + 1 : object->l_name, prefix, strlen(prefix)) == 0;
}

struct locked_work {
    void (*work)(void *context);
    void *context;
};

static int run_once(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)info;
    (void)size;
    const struct locked_work *locked = data;
    locked->work(locked->context);
    return 1;
}

void symbols_with_loader_lock(void (*work)(void *context), void *context)
{
    dl_iterate_phdr(run_once, &(struct locked_work){work, context});
}
