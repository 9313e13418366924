/* A C program that follows its arguments: local, global or deep and a path opens a plug-in and
 * calls it; `again` calls those that are open; `close` closes the oldest; `fork` goes on in a
 * child; `absent` calls a hook with no runtime behind it. */
#include "victim.h"

int main(int count, char **words)
{
    void *plugins[16] = {0};
    size_t opened = 0, closed = 0;
    for (char **word = words + 1; word < words + count; word++) {
        if (is(*word, "close")) {
            CHECK(dlclose(plugins[closed++]) == 0);
        } else if (is(*word, "again")) {
            for (size_t index = closed; index < opened; index++)
                call(plugins[index], "infer");
        } else if (is(*word, "fork")) {
            fflush(stdout);
            pid_t child = fork_child();
            if (child != 0)
                return reap(child);
        } else if (is(*word, "absent")) {
            call(RTLD_DEFAULT, "_ZN3c109alloc_cpuEm");
        } else {
            int flags = is(*word, "global") ? RTLD_GLOBAL : is(*word, "deep") ? RTLD_DEEPBIND : 0;
            plugins[opened] = open_library(*++word, flags);
            call(plugins[opened++], "infer");
        }
    }
}
