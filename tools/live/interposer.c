#include "live/interposer.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/arith.h"
#include "util/files.h"
#include "util/memory.h"
#include "util/words.h"

char *executable_folder(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (self == NULL) // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's pointer
        self = realpath((const char *)getauxval(AT_EXECFN), NULL);
    char *folder = path_folder(self != NULL ? self : ".");
    free(self);
    return folder;
}

char *interposer_folder(void)
{
    static const char *const PLACES[] = {".", LIBDIR_FROM_BINDIR, "../lib"};
    char *home = executable_folder();
    char *found = NULL;
    for (size_t index = 0; index < COUNT_OF(PLACES) && found == NULL; index++) {
        char *path = must_format("%s/%s/" INTERPOSER, home, PLACES[index]);
        char *folder = path_folder(path);
        if (access(path, R_OK) == 0)
            found = realpath(folder, NULL);
        free(folder);
        free(path);
    }
    free(home);
    return found;
}

bool is_interposer(const char *path)
{
    return starts_with(path_name(path), INTERPOSER);
}
