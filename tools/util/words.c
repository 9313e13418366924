#include "util/words.h"

#include <string.h>

#include "base/arith.h"
#include "util/files.h"
#include "util/memory.h"

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
    return strcmp(text + excess(strlen(text), strlen(suffix)), suffix) == 0;
}

const char *title_word(const char *word, size_t position)
{
    bool is_program = position == 0 || (position == 1 && word[0] == '/');
    return is_program && *path_name(word) != '\0' ? path_name(word) : word;
}

char *shell_path(const char *path)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    const char *start = path[0] == '-' ? "./" : "";
    if (path[strspn(path, PLAIN)] == '\0')
        return must_format("%s%s", start, path);
    char *quoted = must_alloc(strlen(path) + 2, sizeof "'\\''");
    char *out = stpcpy(stpcpy(quoted, "'"), start);
    for (; *path != '\0'; path++)
        out = *path == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, path, 1);
    *out = '\'';
    return quoted;
}
