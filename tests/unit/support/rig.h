/* A router over a fake backing, driven as the interposer drives it. Every call checks the router
 * against a plain model: a list of the live buffers, and what the backing was told. */
#pragma once

#include "router/router.h"
#include "support/fake.h"

#define RIG_BUFFERS 64

struct rig {
    struct fake *fake;
    struct plan plan;
    struct router router;
    struct grant grant; /* the latest */

    size_t live_count;
    struct rig_buffer {
        char *data;
        size_t size;
        size_t span;
    } live[RIG_BUFFERS];
    struct counters expected;
};

/* `plan` is a plan's lines after the first, or NULL. */
struct rig *rig_create(size_t page_size, size_t huge_page_size, struct options options,
                       const char *plan);
void rig_destroy(struct rig *rig);

/* These return NULL when out of memory. */
char *rig_get(struct rig *rig, const struct tarn_type *type, bool zeroed);
char *rig_malloc(struct rig *rig, size_t size);
char *rig_realloc(struct rig *rig, char *data, size_t size);

void rig_free(struct rig *rig, char *data);
size_t rig_release(struct rig *rig, enum release_cause cause, uint64_t argument);
size_t rig_warm(struct rig *rig, size_t allowed);

#define assert_counter(rig, counter, value) \
    assert_int_equal((rig)->router.counters.of[COUNTER_##counter], value)
