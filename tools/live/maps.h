/* The lines of /proc/PID/maps, which also head the entries of smaps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct maps_line {
    uint64_t start, size;
    char access[5]; /* "rw-p" */
    uint64_t offset, inode;
    const char *path; /* within the line; empty if the mapping has none */
};

/* Cuts off the newline. Returns false if the line is of another form. */
bool maps_parse_line(char *line, struct maps_line *parsed);
