/* Bounds the memory that partly used buffers can keep resident by landing on recycled pages.
 *
 * Recycled pages are a bet that the new owner fills them, and nothing can tell afterwards whether
 * it did. A lost bet raises the peak only if the buffer stays while the program goes on to a new
 * peak. So at new peaks, this looks at the bets of each size class that have stayed open all the
 * way from the peak before. Once those have risen by REUSE_AUDIT_BUDGET in all, the classes that
 * rose are audited: their next buffers get fresh pages, on which the kernel knows what was touched.
 *
 * If those that stay prove sparse, the audit goes on, twice as long. If they prove dense, it ends.
 * If none stays, it ends too, and the next is four times as long, so that rare ones are caught as
 * well. Once half of what rose has gone again, audits are short as at first.
 *
 * A buffer has stayed only once its own thread has gone on to another: until then that thread may
 * just be waiting for a core, with the buffer not yet written. A program that reaches no new peak
 * is never audited. Takes no lock. */
#pragma once

#include "base/arith.h"
#include "vm/hooks.h"

#define REUSE_AUDIT_BUDGET (16 * MIB)

/* It starts zeroed. */
struct reuse_audit {
    size_t live;
    size_t reviewed_peak;
    uint64_t reviewed_frees;
    size_t until_review; /* bytes to be lent first, so that temporaries have had time to go */

    /* A big sparse buffer made the peak, so the program can pass it in memory without reaching it
     * in bytes. It then follows the live bytes down, until another audit starts. Only a buffer that
     * is being freed counts: a live one may be another thread's, and not yet written. */
    bool doubts_peak;

    /* One for each power of two. */
    struct audited_class {
        size_t bets;    /* recycled bytes in live buffers */
        size_t floor;   /* the least of that since the last review */
        size_t trusted; /* a floor up to this needs no audit */
        size_t gets_left;
        size_t all_clear;   /* the audit ends early once the bets are down to this */
        unsigned doublings; /* of an audit's length */
        struct probe {
            char *data; /* a live buffer from the audit's first half, or NULL */
            size_t size;
            const void *thread; /* its owner, until that gets another buffer of the class */
        } probes[8];
    } classes[64];
};

struct audited_buffer {
    char *data;
    size_t size;
    size_t recycled; /* bytes */
};

/* Returns whether the buffer is to get fresh pages; it then has no recycled ones. `frees` counts
 * all so far, those into thread caches too. */
bool reuse_audit_note_get(struct reuse_audit *audit, const struct vm_hooks *hooks,
                          struct audited_buffer buffer, uint64_t frees);
void reuse_audit_note_free(struct reuse_audit *audit, const struct vm_hooks *hooks,
                           struct audited_buffer buffer);

/* `lent` is the size of all live buffers. */
const char *reuse_audit_check(const struct reuse_audit *audit, size_t lent);
