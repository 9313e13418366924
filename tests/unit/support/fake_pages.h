/* A pretend kernel behind the hooks of vm/. It keeps the state of each page, and plain memory holds
 * the contents. Only fake_touch makes pages resident. Threads may share it, and it orders nothing
 * between them, so that it hides no race. */
#pragma once

#include <stdatomic.h>

#include "unit.h"
#include "vm/vm.h"

#define FAKE_PAGE (4 * KIB)
#define FAKE_RANGE GIB

enum page_state {
    PAGE_MAPPED = 1,
    PAGE_RESIDENT = 2,
    PAGE_HUGE = 4,  /* advised to be */
    PAGE_SMALL = 8, /* likewise */
    PAGE_READ_ONLY = 16,
    PAGE_NOT_INHERITED = 32,
    PAGE_LOCKED = 64,
    PAGE_OFFERED = 128 /* by MADV_FREE, and not touched since */
};

extern struct fake_pages {
    char *base;
    size_t huge_size;
    size_t most_mapped;   /* it refuses to map beyond this */
    size_t address_limit; /* that it reports */
    bool breaks_moves;    /* each moves half of the pages, and unmaps the rest of the target */
    unsigned node;
    atomic_uint_fast64_t now;
    atomic_size_t calls; /* that change pages */
    atomic_size_t moves;
    atomic_size_t spills;                            /* that are live */
    atomic_uchar states[FAKE_RANGE / FAKE_PAGE + 1]; /* from the page before the base */
} fake_pages;

/* Starts afresh, with nothing mapped, and returns the region for vm_init. */
struct region fake_pages_start(size_t huge_size);
void fake_pages_stop(void);

/* Faults pages in, whole huge ones where that was advised. */
void fake_touch(const char *data, size_t size);

/* As the program would by a system call. */
void fake_set(const char *data, size_t size, unsigned state);

/* The bytes of the range whose pages have this state. */
size_t fake_count(const char *data, size_t size, unsigned state);
