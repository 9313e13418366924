/* What every unit test includes: cmocka, and TEST, which defines a test and registers it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/arith.h"
#include "tarn.h"

/* A test fails if it leaves any of the engines' metadata allocated. */
#define TEST(name)                                                 \
    static void name(void);                                        \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        unit_register(#name, name);                                \
    }                                                              \
    static void name(void)

void unit_register(const char *name, void (*body)(void));

#define assert_ok(call) assert_int_equal(call, TARN_OK)
#define assert_aligned(data, alignment) assert_int_equal((uintptr_t)(data) % (alignment), 0)

/* For the result of a check of base/check.h. */
static inline void assert_consistent(const char *broken)
{
    if (broken != NULL)
        fail_msg("%s", broken);
}

/* The bytes of metadata that are allocated now. */
size_t meta_in_use(void);

/* Has the engines take the interposer's kind of memory, which is not counted and takes no lock.
 * NULL ends that. */
struct metadata;
void meta_use(struct metadata *memory);

/* Of the calls that may fail (meta_alloc, and the fake backing's allocate, reserve and extend),
 * lets `calls` succeed and refuses the next. FAULT_NEVER calls that off. */
#define FAULT_NEVER (-1)
void fault_after(long calls);

/* Asks whether this call is the one to refuse. */
bool fault_strikes(void);

/* Whether a call was refused since fault_after. */
bool fault_struck(void);

/* A number below `bound` from a seeded sequence. */
static inline size_t random_below(uint64_t *seed, size_t bound)
{
    return (scramble(scramble(++*seed)) >> 16) % bound;
}
