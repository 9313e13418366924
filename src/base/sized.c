#include "base/sized.h"

#include <string.h>

#include "base/arith.h"

bool copy_sized(void *ours, size_t our_size, const void *theirs, size_t oldest_size)
{
    if (theirs == NULL)
        return true;
    size_t their_size = *(const size_t *)theirs;
    if (their_size < oldest_size || their_size > 4 * KIB)
        return false;
    for (size_t at = our_size; at < their_size; at++) {
        if (((const char *)theirs)[at] != 0)
            return false;
    }
    memcpy(ours, theirs, min_size(our_size, their_size));
    *(size_t *)ours = our_size;
    return true;
}
