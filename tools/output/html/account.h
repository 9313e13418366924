/* The account as the page draws it: so many of its readings, and in each the largest owners. */
#pragma once

#include "output/html/catalog.h"

#define PAGE_MAX_OWNERS 2048
#define PAGE_MAX_POINTS 128

/* Returns null if there is no account. The sums by kind are whole, whatever owners are left out. */
json_t *account_page_value(const struct account *account, const struct catalog *catalog,
                           size_t most_owners, size_t most_points);
