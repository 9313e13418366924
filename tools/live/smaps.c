#include "live/smaps.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/share.h"
#include "live/maps.h"
#include "live/pagemap.h"
#include "util/files.h"
#include "util/words.h"

/* glibc reserves so much for each part of a thread's arena, at an address that it divides. */
#define ARENA_SIZE (64 * MIB)
#define LARGEST_GUARD (64 * KIB)
#define SMALLEST_STACK (16 * KIB)

struct mapping {
    struct residency pages;
    uint64_t anonymous, dirty; /* the second is proportional, or UINT64_MAX before Linux 6.0 */
    char access[5];
    bool is_tarns; /* see preload/os/metadata.c */
    char *path;
};

struct mappings {
    ARRAY(struct mapping) all;
};

static void parse_field(struct mapping *mapping, const char *line)
{
    static const struct {
        const char *key;
        size_t offset;
    } FIELDS[] = {
        {"Rss:", offsetof(struct mapping, pages.resident)},
        {"Pss:", offsetof(struct mapping, pages.proportional)},
        {"Pss_Dirty:", offsetof(struct mapping, dirty)},
        {"Anonymous:", offsetof(struct mapping, anonymous)},
    };
    for (size_t index = 0; index < COUNT_OF(FIELDS); index++) {
        if (line[0] == FIELDS[index].key[0] && starts_with(line, FIELDS[index].key))
            *(uint64_t *)((char *)mapping + FIELDS[index].offset) =
                strtoull(line + strlen(FIELDS[index].key), NULL, 10) * KIB;
    }
    if (line[0] == 'V')
        mapping->is_tarns = strstr(line, " rr") != NULL;
}

static void parse(FILE *file, struct mappings *mappings)
{
    char *line = NULL;
    size_t capacity = 0;
    struct mapping *mapping = NULL;
    uint64_t end = 0;
    while (getline(&line, &capacity, file) > 0) {
        /* The names of fields begin with a capital, and addresses never do. */
        if (line[0] >= 'A' && line[0] <= 'Z') {
            if (mapping != NULL)
                parse_field(mapping, line);
            continue;
        }
        /* A mapping that changes while the file is read can come twice. */
        struct maps_line head;
        mapping =
            maps_parse_line(line, &head) && head.start >= end ? ARRAY_PUSH(mappings->all) : NULL;
        if (mapping == NULL)
            continue;
        end = head.start + head.size;
        *mapping = (struct mapping){{head.start, head.size, 0, 0}, .dirty = UINT64_MAX};
        memcpy(mapping->access, head.access, sizeof head.access);
        mapping->path = must_copy(head.path, strlen(head.path));
    }
    free(line);
}

static bool touch(const struct mapping *lower, const struct mapping *upper)
{
    return lower != NULL && upper != NULL &&
           lower->pages.start + lower->pages.size == upper->pages.start;
}

static bool is_reserve(const struct mapping *mapping)
{
    return mapping->path[0] != '/' && starts_with(mapping->access, "---");
}

static enum area_kind kind_of(const struct mapping *below, const struct mapping *mapping,
                              const struct mapping *above)
{
    struct residency pages = mapping->pages;
    if (mapping->access[3] == 's')
        return AREA_SHARED;
    if (mapping->is_tarns)
        return AREA_TARN;
    if (strcmp(mapping->path, "[heap]") == 0)
        return AREA_HEAP;
    if (starts_with(mapping->path, "[stack"))
        return AREA_STACK;
    /* Full parts of an arena merge with the next one. */
    uint64_t reserved = touch(mapping, above) && is_reserve(above) ? above->pages.size : 0;
    if (pages.start % ARENA_SIZE == 0 && (pages.size + reserved) % ARENA_SIZE == 0)
        return AREA_HEAP;
    bool is_guarded = touch(below, mapping) && is_reserve(below) &&
                      below->pages.size <= LARGEST_GUARD && pages.size >= SMALLEST_STACK;
    return is_guarded ? AREA_STACK : AREA_OTHER;
}

/* How far an ELF file's zeroed data reaches past its last mapped page. The kernel merges that with
 * whatever was mapped next to it, so smaps does not tell. */
static uint64_t static_size(uint64_t pid, const char *path)
{
    char *full = must_format("/proc/%lu/root%s", pid, path);
    int file = open_regular(full, O_RDONLY);
    free(full);
    if (file < 0)
        return 0;
    uint64_t size = 0;
    uint64_t page = (uint64_t)getpagesize();
    ElfW(Ehdr) header;
    ElfW(Phdr) parts[32];
    ssize_t length = pread(file, &header, sizeof header, 0) == sizeof header &&
                             memcmp(header.e_ident, ELFMAG, SELFMAG) == 0
                         ? pread(file, parts, sizeof parts, (off_t)header.e_phoff)
                         : 0;
    for (ssize_t index = 0; index < length / (ssize_t)sizeof *parts && index < header.e_phnum;
         index++) {
        const ElfW(Phdr) *part = &parts[index];
        if (part->p_type == PT_LOAD)
            size = max_size(size, excess(align_up(part->p_vaddr + part->p_memsz, page),
                                         align_up(part->p_vaddr + part->p_filesz, page)));
    }
    close(file);
    return size;
}

static void add_file(struct reading *reading, const struct mapping *mapping)
{
    bool is_code = mapping->access[2] == 'x';
    if (mapping->pages.resident == 0 && !is_code)
        return;
    size_t place = reading_add_file(reading, mapping->path);
    struct file_reading *file = &reading->files.items[place];
    if (patterns_match("/dev/shm/* /run/shm/* /memfd:* /SYSV*", mapping->path))
        file->kind = FILE_SHARED_MEMORY;
    else if (is_code)
        file->kind = FILE_CODE;
    uint64_t written =
        min_size(min_size(mapping->anonymous, mapping->dirty), mapping->pages.proportional);
    file->written += written;
    file->mapped += mapping->pages.proportional - written;
    file->resident += excess(mapping->pages.resident, mapping->anonymous);
}

static void add_area(struct reading *reading, struct process_reading *process,
                     const struct mapping *below, const struct mapping *mapping,
                     enum area_kind kind)
{
    struct area area = {mapping->pages.start, mapping->pages.size, kind, 0};
    bool follows_data = kind == AREA_OTHER && touch(below, mapping) && below->path[0] == '/' &&
                        strcmp(below->access, "rw-p") == 0 &&
                        strcmp(below->path, SHARE_COPY_PATH) != 0;
    uint64_t size = follows_data ? min_size(static_size(process->pid, below->path), area.size) : 0;
    if (size != 0)
        *ARRAY_PUSH(process->areas) =
            (struct area){area.start, size, AREA_STATIC, reading_add_file(reading, below->path)};
    if (size != area.size)
        *ARRAY_PUSH(process->areas) = (struct area){area.start + size, area.size - size, kind, 0};
}

static bool is_file(const struct mapping *mapping)
{
    return !starts_with(mapping->path, "/dev/zero") &&
           (mapping->path[0] == '/' || starts_with(mapping->path, "[vdso"));
}

void smaps_read(struct reading *reading, struct process_reading process)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%lu/smaps", process.pid);
    FILE *file = fopen(path, "re");
    struct mappings mappings = {0};
    if (file != NULL) {
        parse(file, &mappings);
        fclose(file);
    }
    snprintf(path, sizeof path, "/proc/%lu/pagemap", process.pid);
    int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    for (size_t index = 0; index < mappings.all.count; index++) {
        const struct mapping *mapping = &mappings.all.items[index];
        const struct mapping *below = index != 0 ? mapping - 1 : NULL;
        const struct mapping *above = index + 1 != mappings.all.count ? mapping + 1 : NULL;
        process.bytes += mapping->pages.proportional;
        if (is_file(mapping)) {
            add_file(reading, mapping);
        } else if (mapping->pages.proportional != 0) {
            add_area(reading, &process, below, mapping, kind_of(below, mapping, above));
            pagemap_add_runs(&process, pagemap, mapping->pages);
        }
    }
    process.time = clock_now();
    if (pagemap >= 0)
        close(pagemap);
    for (size_t index = 0; index < mappings.all.count; index++)
        free(mappings.all.items[index].path);
    free(mappings.all.items);
    if (process.bytes != 0) {
        *ARRAY_PUSH(reading->processes) = process;
        return;
    }
    free(process.name);
    free(process.areas.items);
    free(process.runs.items);
}
