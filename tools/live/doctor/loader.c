/* What the dynamic loader will find, and what else it is told to preload. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "live/doctor/doctor.h"
#include "live/interposer.h"
#include "util/files.h"

#if defined(__aarch64__)
#define UNWINDER "libunwind-aarch64.so.8"
#else
#define UNWINDER "libunwind-x86_64.so.8"
#endif

struct verdict check_interposer(const char *root)
{
    (void)root;
    char *folder = interposer_folder();
    if (folder == NULL)
        return verdict_of(GRADE_FIX, must_format("cannot find " INTERPOSER),
                          "install tarn again, or put that file beside the command");
    char *path = must_format("%s/" INTERPOSER, folder);
    free(folder);
    return verdict_of(GRADE_OK, path, NULL);
}

struct verdict check_unwinder(const char *root)
{
    (void)root;
    /* A wheel's interposer looks beside itself first. */
    char *folder = interposer_folder();
    char *bundled = must_format("%s/" UNWINDER, folder != NULL ? folder : "");
    void *library = dlopen(access(bundled, R_OK) == 0 ? bundled : UNWINDER, RTLD_NOW | RTLD_LOCAL);
    free(bundled);
    free(folder);
    if (library == NULL)
        return verdict_of(GRADE_FIX, must_format("recordings get no stacks: %s", dlerror()),
                          "install libunwind8 (libunwind on Red Hat); tarn run works without it");
    dlclose(library);
    return verdict_of(GRADE_OK, must_format(UNWINDER " loads"), NULL);
}

static bool is_allocator(const char *path)
{
    static const char *const PARTS[] = {"alloc", "libasan", "libtsan", "liblsan", "san-", "hoard"};
    for (size_t index = 0; index < COUNT_OF(PARTS); index++)
        if (strstr(path_name(path), PARTS[index]) != NULL)
            return true;
    return false;
}

/* The libraries in the loader's order: LD_PRELOAD's, then the file's. */
static char *read_preloads(const char *root)
{
    const char *variable = getenv("LD_PRELOAD");
    char *list = must_format("%s", variable != NULL ? variable : "");
    char *path = must_format("%s/etc/ld.so.preload", root);
    FILE *file = fopen(path, "re");
    free(path);
    if (file == NULL)
        return list;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        char *longer = must_format("%s %.*s", list, (int)strcspn(line, "#\n"), line);
        free(list);
        list = longer;
    }
    free(line);
    fclose(file);
    return list;
}

struct verdict check_preloads(const char *root)
{
    char *list = read_preloads(root);
    char *rest = list;
    const char *rival = NULL;
    bool has_tarn = false;
    bool tarn_is_behind = false;
    for (const char *entry; (entry = strsep(&rest, PRELOAD_SEPARATORS "\t")) != NULL;) {
        if (is_interposer(entry)) {
            tarn_is_behind |= rival != NULL && !has_tarn;
            has_tarn = true;
        } else if (rival == NULL && is_allocator(entry)) {
            rival = entry;
        }
    }
    struct verdict verdict;
    if (rival == NULL)
        verdict = verdict_of(GRADE_OK, must_format("no other allocator"), NULL);
    else if (tarn_is_behind)
        verdict = verdict_of(GRADE_FIX, must_format("%s comes before tarn, and hides it", rival),
                             "put " INTERPOSER " first in LD_PRELOAD, or use tarn run");
    else
        verdict = verdict_of(GRADE_NOTE,
                             must_format("%s will serve the small blocks, and free and malloc_trim "
                                         "from a handle to libc, as in ctypes, will not reach tarn",
                                         rival),
                             "call them through ctypes.CDLL(None), or run without that allocator");
    free(list);
    return verdict;
}
