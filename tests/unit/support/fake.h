/* A backing that hands out addresses with no memory behind them, so any touch crashes. It keeps
 * the state of each page, and fails the test at a call that breaks the contract of tarn.h. */
#pragma once

#include "unit.h"

#define FAKE_PAGES 65536
#define FAKE_ALLOCATIONS 512

struct fake_page {
    bool held;      /* announced by populate, and not released since */
    bool written;   /* used by a buffer, and not released since */
    uint16_t users; /* the live buffers on it */
};

struct fake {
    tarn_backing backing;
    size_t most_range; /* what reserve grants at most; 0 refuses */
    size_t most_size;  /* allocate refuses more */

    char *base; /* NULL unless reserved */
    size_t range;
    size_t usable;
    struct fake_page pages[FAKE_PAGES];
    size_t held; /* bytes, as are the next four */
    size_t populated_densely;
    size_t populated_sparsely;
    size_t released;
    size_t allocated;

    uintptr_t next_address;
    size_t allocation_count;
    struct {
        void *data;
        size_t size;
    } allocations[FAKE_ALLOCATIONS];
};

struct fake *fake_create(size_t page_size, size_t huge_page_size);

/* Fails the test unless everything was given back. */
void fake_destroy(struct fake *fake);

bool fake_in_block(const struct fake *fake, const void *data);

/* A buffer starts and ends its life. Its pages must be held, and may not be released meanwhile. */
void fake_use(struct fake *fake, const char *data, size_t size);
void fake_leave(struct fake *fake, const char *data, size_t size);

/* Whether any of these bytes, in the block, could read as other than zero. */
bool fake_is_written(const struct fake *fake, const char *data, size_t size);
