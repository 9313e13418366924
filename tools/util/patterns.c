#include "util/patterns.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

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
