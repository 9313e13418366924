#include "share/folder.h"

#include <dirent.h>
#include <fcntl.h>

#include "base/text.h"

bool folder_find_number(pid_t process, const char *name, bool (*visit)(int number, void *context),
                        void *context)
{
    char path[32];
    struct text text = TEXT_OVER(path);
    text_add(&text, "/proc/%d/%s", process, name);
    int folder = sys_open(path, O_RDONLY | O_DIRECTORY, 0);
    if (folder < 0)
        return false;
    _Alignas(struct dirent64) char entries[2048];
    bool is_found = false;
    long size;
    while (!is_found && (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size && !is_found;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            uint64_t number;
            is_found = parse_count(slice_of(entry->d_name), &number) && visit((int)number, context);
            at += entry->d_reclen;
        }
    }
    sys_close(folder);
    return true;
}
