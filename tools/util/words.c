#include "util/words.h"

#include <fnmatch.h>
#include <string.h>

#include "base/arith.h"
#include "base/text.h"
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

bool patterns_match(const char *patterns, const char *name)
{
    while (*patterns != '\0') {
        size_t length = strcspn(patterns, " ");
        /* Most names fail on a pattern's plain start, which is much cheaper to compare. */
        if (strncmp(patterns, name, strcspn(patterns, " *?[")) == 0) {
            char pattern[128];
            struct text text = TEXT_OVER(pattern);
            text_add(&text, "%.*s", (int)length, patterns);
            if (fnmatch(pattern, name, 0) == 0)
                return true;
        }
        patterns += length + strspn(patterns + length, " ");
    }
    return false;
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
