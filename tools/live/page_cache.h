/* Finds which files a container's page cache is of. The kernel does not list them, so these are the
 * files that its processes map, and those that a reading has seen open. */
#pragma once

#include "live/reading.h"
#include "util/intern.h"

/* Adds the large files that the process has open to `opened`, which is a bounded set of paths. */
void page_cache_note_open_files(struct intern *opened, uint64_t pid);

/* Fills in `stored` for the large files of the reading, and adds those of `opened`. `root` goes
 * before their paths. */
void page_cache_measure(struct reading *reading, const char *root, const struct intern *opened);
