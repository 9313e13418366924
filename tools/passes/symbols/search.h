/* Finds a module's file and its separate debug files, on this machine or in a copy of another
 * machine's file system. It reads none of them. */
#pragma once

#include "model/sites.h"

/* Either may be NULL. */
struct search {
    const char *root;         /* stands for / in the recorded paths */
    const char *debug_folder; /* is searched before /usr/lib/debug */
};

/* Returns the path of the module's own file, to be freed. */
char *search_module_path(const struct search *search, const struct module *module);

/* Returns the next of the paths at which the module's build id would have its debug file, to be
 * freed, or NULL. `place` starts at 0. */
char *search_next_debug_path(const struct search *search, const struct module *module,
                             size_t *place);

/* Returns the folders of debug files as libdw takes them, to be freed. */
char *search_debug_folders(const struct search *search);

/* Returns the build id in hex, to be freed. */
char *module_build_id_text(const struct module *module);

/* Whether it is CPython's program or library. It may be NULL. */
bool module_is_interpreter(const struct module *module);
