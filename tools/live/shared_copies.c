#include "live/shared_copies.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/share.h"
#include "live/fields.h"
#include "live/maps.h"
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
        struct maps_line view;
        if (strstr(line, SHARE_COPY_PATH) == NULL || !maps_parse_line(line, &view) ||
            strcmp(view.access, "r--p") == 0)
            continue;
        size_t number = intern_add(&copies->inodes, &view.inode, sizeof view.inode);
        uint64_t *stored = ARRAY_AT(copies->sizes, number);
        *stored = max_size(*stored, view.offset + view.size);
        bytes += view.size;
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
