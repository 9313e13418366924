#include "live/reading.h"

#include <stdlib.h>
#include <string.h>

#include "format/share.h"

uint64_t reading_total(const struct reading *reading)
{
    uint64_t sum = 0;
    for (size_t index = 0; index < reading->processes.count; index++)
        sum += reading->processes.items[index].bytes;
    return reading->container.total != 0 ? reading->container.total : sum;
}

uint64_t reading_saved(const struct reading *reading)
{
    for (size_t index = 0; index < reading->files.count; index++) {
        const struct file_reading *file = &reading->files.items[index];
        if (strcmp(file->path, SHARE_COPY_PATH) == 0)
            return excess(file->resident, file->mapped);
    }
    return 0;
}

size_t reading_add_file(struct reading *reading, const char *path)
{
    /* A file's mappings come together. */
    for (size_t place = reading->files.count; place-- != 0;)
        if (strcmp(reading->files.items[place].path, path) == 0)
            return place;
    ARRAY_PUSH(reading->files)->path = must_format("%s", path);
    return reading->files.count - 1;
}

const struct process_reading *reading_find(const struct reading *reading, uint64_t pid)
{
    for (size_t index = 0; index < reading->processes.count; index++)
        if (reading->processes.items[index].pid == pid)
            return &reading->processes.items[index];
    return NULL;
}

void reading_free(struct reading *reading)
{
    for (size_t index = 0; index < reading->processes.count; index++) {
        free(reading->processes.items[index].name);
        free(reading->processes.items[index].areas.items);
        free(reading->processes.items[index].runs.items);
    }
    for (size_t index = 0; index < reading->files.count; index++)
        free(reading->files.items[index].path);
    free(reading->processes.items);
    free(reading->files.items);
    free(reading->devices.items);
    free(reading->settings);
}

void readings_free(struct readings *readings)
{
    for (size_t index = 0; index < readings->all.count; index++)
        reading_free(&readings->all.items[index]);
    free(readings->all.items);
}
