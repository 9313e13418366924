#include "live/shared_copies.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/share.h"
#include "live/fields.h"
#include "util/intern.h"

/* Any process has a little shared memory, such as its live page. */
#define LEAST_WORTH_A_LOOK (128 * KIB)

struct copies {
    struct intern inodes;
    ARRAY(uint64_t) sizes; /* as far as any view reaches; one view can be several mappings */
};

/* Returns the bytes of its views. */
static uint64_t add_views(pid_t pid, struct copies *copies)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return 0;
    uint64_t bytes = 0;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        /* A copy is also mapped for reading while it is compared. */
        if (strstr(line, SHARE_COPY_PATH) == NULL || strstr(line, " r--p ") != NULL)
            continue;
        char *rest;
        uint64_t start = strtoull(line, &rest, 16);
        uint64_t size = strtoull(rest + 1, &rest, 16) - start;
        uint64_t offset = strtoull(rest + strlen(" rw-p "), NULL, 16);
        uint64_t inode = field_of(slice_of(line), 4);
        size_t number = intern_add(&copies->inodes, &inode, sizeof inode);
        uint64_t *stored = ARRAY_AT(copies->sizes, number);
        *stored = max_size(*stored, offset + size);
        bytes += size;
    }
    free(line);
    fclose(file);
    return bytes;
}

void shared_copies_count(struct process_list *list)
{
    struct copies copies = {0};
    uint64_t shared = 0;
    for (size_t index = 0; index < list->processes.count; index++) {
        struct live_process *process = &list->processes.items[index];
        struct contents contents;
        /* A page of a view that has been written is no longer among these. */
        uint64_t resident =
            value_of(read_of((uint64_t)process->pid, "status", &contents), "rssshmem");
        if (resident >= LEAST_WORTH_A_LOOK)
            process->shared_bytes = min_size(resident, add_views(process->pid, &copies));
        shared += process->shared_bytes;
    }
    for (size_t index = 0; index < copies.sizes.count; index++)
        shared = excess(shared, copies.sizes.items[index]);
    list->saved_bytes = shared;
    free(copies.sizes.items);
    intern_clear(&copies.inodes);
}
