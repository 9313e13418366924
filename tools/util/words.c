#include "util/words.h"

#include <string.h>

#include "base/arith.h"
#include "util/files.h"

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
