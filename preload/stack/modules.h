/* The loaded objects that stacks have passed through. One that is closed keeps its id for good, and
 * another that is loaded at its address gets a new one.
 *
 * From glibc 2.35 on, nothing here takes the loader's lock, whose holder may be waiting for the
 * very thread that allocates. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUILD_ID_MAX_SIZE 64

/* Where an address's object lies, as the loader tells it. */
struct placement {
    uintptr_t start;
    uintptr_t end;
    uintptr_t base;         /* what is added to the addresses of its file */
    uintptr_t unwind_table; /* .eh_frame_hdr, or 0 */
    const char *name;
    const struct link_map *object; /* while it is loaded; NULL in another namespace */
};

/* Constant once published. */
struct module {
    uint32_t id;
    struct placement placement;
    const char *path;
    uint8_t build_id[BUILD_ID_MAX_SIZE];
    size_t build_id_size;
    uintptr_t build_id_at; /* in memory, if on the first page; else 0 */
    const struct module *next_in_bucket;
};

void modules_init(void);
void modules_before_fork(void);
void modules_after_fork(bool in_child);

/* Returns false for generated code and wild addresses. */
bool modules_place(uintptr_t address, struct placement *placement);

/* The module that is there now, or NULL if it is new. Takes no lock. */
const struct module *modules_find(const struct placement *placement);

/* Under the unwinder's lock. NULL when the table is full. */
const struct module *modules_add(const struct placement *placement);

const struct module *modules_by_id(uint32_t id);
