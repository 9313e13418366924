/* Finds the store of `tarn run --share`, or starts one. */
#pragma once

#include <stdbool.h>

/* `folder` is the absolute path of --share-dir, or NULL. The store then stays at least as long as
 * this process does. Returns false with errno set. */
bool store_find_or_start(const char *folder);
