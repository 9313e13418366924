#include "live/maps.h"

#include <stdio.h>
#include <string.h>

bool maps_parse_line(char *line, struct maps_line *parsed)
{
    line[strcspn(line, "\n")] = '\0';
    *parsed = (struct maps_line){0};
    uint64_t end = 0;
    int path = 0;
    // NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit
    int count = sscanf(line, "%lx-%lx %4s %lx %*s %lu %n", &parsed->start, &end, parsed->access,
                       &parsed->offset, &parsed->inode, &path);
    parsed->size = end - parsed->start;
    parsed->path = line + path;
    return count == 5 && end > parsed->start;
}
