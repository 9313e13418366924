#include "passes/symbols/search.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/files.h"
#include "util/words.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define DEBUG_FOLDER_COUNT 3

/* Returns where `path` leads from inside the root, as a path from the root's own top, or NULL. An
 * absolute link in a container means the container's file, not this machine's. */
static char *follow_within(const char *root, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int top = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (top < 0)
        return NULL;
    int fd = (int)syscall(SYS_openat2, top, path, &how, sizeof how);
    char *links[] = {must_format("/proc/self/fd/%d", top), must_format("/proc/self/fd/%d", fd)};
    char ends[2][PATH_MAX] = {"", ""};
    ssize_t top_length = readlink(links[0], ends[0], PATH_MAX - 1);
    ssize_t length = fd >= 0 ? readlink(links[1], ends[1], PATH_MAX - 1) : -1;
    free(links[0]);
    free(links[1]);
    close(top);
    if (fd >= 0)
        close(fd);
    if (top_length < 1 || length <= top_length)
        return NULL;
    return must_format("%s", ends[1] + (top_length == 1 ? 0 : top_length));
}

char *search_module_path(const struct search *search, const struct module *module)
{
    if (search->root == NULL)
        return must_format("%s", module->path);
    char *inner = follow_within(search->root, module->path);
    const char *rest = inner != NULL ? inner : module->path;
    char *path = must_format("%s%s%s", search->root, *rest == '/' ? "" : "/", rest);
    free(inner);
    return path;
}

static char *debug_folder(const struct search *search, size_t place)
{
    if (place == 0)
        return search->debug_folder != NULL ? realpath(search->debug_folder, NULL) : NULL;
    if (place == 2)
        return must_format(SYSTEM_DEBUG_FOLDER);
    if (search->root == NULL)
        return NULL;
    /* libdw takes a relative folder to be beside the module. */
    char *here = *search->root == '/' ? NULL : getcwd(NULL, 0);
    char *folder = must_format("%s/%s" SYSTEM_DEBUG_FOLDER, here != NULL ? here : "", search->root);
    free(here);
    return folder;
}

char *search_next_debug_path(const struct search *search, const struct module *module,
                             size_t *place)
{
    char *folder = NULL;
    while (module->build_id_size >= 2 && folder == NULL && *place < DEBUG_FOLDER_COUNT)
        folder = debug_folder(search, (*place)++);
    if (folder == NULL)
        return NULL;
    char *id = module_build_id_text(module);
    char *path = must_format("%s/.build-id/%.2s/%s.debug", folder, id, id + 2);
    free(id);
    free(folder);
    return path;
}

char *search_debug_folders(const struct search *search)
{
    char *folders = must_format(":.debug");
    for (size_t place = 0; place < DEBUG_FOLDER_COUNT; place++) {
        char *folder = debug_folder(search, place);
        if (folder == NULL)
            continue;
        char *longer = must_format("%s:%s", folders, folder);
        free(folders);
        free(folder);
        folders = longer;
    }
    return folders;
}

char *module_build_id_text(const struct module *module)
{
    char *id = must_alloc(module->build_id_size + 1, 2);
    for (size_t index = 0; index < module->build_id_size; index++)
        snprintf(id + 2 * index, 3, "%02x", module->build_id[index]);
    return id;
}

bool module_is_interpreter(const struct module *module)
{
    return module != NULL && patterns_match("python python3* libpython3*", path_name(module->path));
}
