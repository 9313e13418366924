/* How libtarn and the interposer speak of the program's own pools and workspaces, its objects. The
 * two may be of different releases, so types travel as text, and a change to anything here needs an
 * entry point with the next number. */
#pragma once

#include "format/recording.h"

struct link_object {
    uint32_t kind;  /* an object_kind */
    uint32_t flags; /* object_flags */
    char name[OBJECT_MAX_NAME + 1];
};

/* As in a USE record. */
struct link_use {
    uint64_t action, size, demand, capacity, lent, reserved, growths, spills, spilled;
    const char *type; /* of a pool's buffer, from full_type_format; or NULL */
};

/* Takes the interposer's locks, so the caller holds no lock of the library. */
typedef void link_recorder(const struct link_object *object, const struct link_use *use);

/* Offers `amount` buffers of a type to a pool, or with no type, so many bytes to a workspace. */
typedef void link_taker(void *context, const char *type, uint64_t amount);

/* Announces a new object, whose kind and flags are set, and fills in its name from the program's,
 * which may be NULL. Calls `take` for each line that the plan has for it, holding no lock.
 * Returns NULL unless the process may record. */
__attribute__((visibility("default"))) link_recorder *
tarn_link_1(struct link_object *object, const char *name, link_taker *take, void *context);
