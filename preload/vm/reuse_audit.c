#include "vm/reuse_audit.h"

#include <string.h>

#include "base/check.h"
#include "os/sys.h"

#define PEAK_STEP (8 * MIB)
#define LEAST_SHARE_OF_RISE 32
#define SHORTEST_AUDIT ((size_t)4)
#define MOST_DOUBLINGS 32
#define MOST_DOUBLINGS_WHEN_DENSE 2

/* A fresh buffer from this size may have made the peak alone. It is looked at in a few places. */
#define PEAK_MAKER (32 * MIB)
#define SAMPLES 8
#define SAMPLE_SIZE (256 * KIB)

/* Buffers are sparse if more than this part of them is untouched. */
#define SPARSE_SHARE 8

/* A class that proved dense may grow by this part, so that a program that collects its results is
 * audited ever more seldom. */
#define DENSE_CREDIT_SHARE 8

static struct audited_class *class_of(struct reuse_audit *audit, size_t size)
{
    return &audit->classes[63 - __builtin_clzll(size)];
}

static size_t length_of(const struct audited_class *class)
{
    return SHORTEST_AUDIT << class->doublings;
}

static size_t rise_of(const struct audited_class *class)
{
    return class->gets_left != 0 ? 0 : excess(class->floor, class->trusted);
}

static void start(struct audited_class *class, size_t all_clear)
{
    class->all_clear = all_clear;
    class->gets_left = length_of(class);
    memset(class->probes, 0, sizeof class->probes);
}

static void review(struct reuse_audit *audit)
{
    size_t risen = 0;
    for (size_t index = 0; index < COUNT_OF(audit->classes); index++)
        risen += rise_of(&audit->classes[index]);
    for (size_t index = 0; index < COUNT_OF(audit->classes); index++) {
        struct audited_class *class = &audit->classes[index];
        /* A class that has taken no more, as after loading weights, would show nothing. */
        if (risen >= REUSE_AUDIT_BUDGET && rise_of(class) >= risen / LEAST_SHARE_OF_RISE &&
            class->bets > class->floor) {
            start(class, class->floor - rise_of(class) / 2);
            audit->doubts_peak = false;
        }
        audit->until_review += class->bets - class->floor;
        class->trusted = min_size(class->trusted, class->bets + class->bets / DENSE_CREDIT_SHARE);
        class->floor = class->bets;
    }
}

static size_t untouched_in(const struct probe *probe, const struct vm_hooks *hooks)
{
    return probe->size != 0 ? excess(probe->size, hooks->resident(probe->data, probe->size)) : 0;
}

static size_t probed_in(const struct audited_class *class)
{
    size_t size = 0;
    for (size_t index = 0; index < COUNT_OF(class->probes); index++)
        size += class->probes[index].size;
    return size;
}

static bool are_sparse(const struct audited_class *class, const struct vm_hooks *hooks)
{
    size_t untouched = 0;
    for (size_t index = 0; index < COUNT_OF(class->probes); index++)
        untouched += untouched_in(&class->probes[index], hooks);
    return untouched > probed_in(class) / SPARSE_SHARE;
}

static void conclude(struct audited_class *class, const struct vm_hooks *hooks)
{
    bool has_others = false;
    for (struct probe *at = class->probes; at < class->probes + COUNT_OF(class->probes); at++) {
        has_others |= at->thread != NULL;
        *at = at->thread != NULL ? (struct probe){0} : *at;
    }
    size_t stayed = probed_in(class);
    bool is_sparse = are_sparse(class, hooks);
    bool is_dense = stayed != 0 && !is_sparse;
    class->doublings = (unsigned)min_size(
        class->doublings + (stayed != 0 ? 1 : 2),
        is_dense || (has_others && !is_sparse) ? MOST_DOUBLINGS_WHEN_DENSE : MOST_DOUBLINGS);
    class->trusted = class->bets + (is_dense ? class->bets / DENSE_CREDIT_SHARE : 0);
    if (is_sparse)
        start(class, class->bets / 2);
}

static struct probe *find_probe(struct audited_class *class, const char *data)
{
    for (struct probe *at = class->probes; at < class->probes + COUNT_OF(class->probes); at++) {
        if (at->data == data)
            return at;
    }
    return NULL;
}

bool reuse_audit_note_get(struct reuse_audit *audit, const struct vm_hooks *hooks,
                          struct audited_buffer buffer, uint64_t frees)
{
    struct audited_class *class = class_of(audit, buffer.size);
    audit->live += buffer.size;
    audit->until_review = excess(audit->until_review, buffer.size);
    /* Without a free in between, two peaks are one climb. */
    if (audit->live >= audit->reviewed_peak + PEAK_STEP && audit->until_review == 0 &&
        frees != audit->reviewed_frees) {
        review(audit);
        audit->reviewed_peak = audit->live;
        audit->reviewed_frees = frees;
    }
    if (class->gets_left == 0) {
        class->bets += buffer.recycled;
        return false;
    }
    static THREAD_LOCAL char self;
    for (struct probe *at = class->probes; at < class->probes + COUNT_OF(class->probes); at++)
        at->thread = at->thread != &self ? at->thread : NULL;
    struct probe *probe = class->gets_left > length_of(class) / 2 ? find_probe(class, NULL) : NULL;
    if (probe != NULL)
        *probe = (struct probe){buffer.data, buffer.size, &self};
    if (--class->gets_left == 0)
        conclude(class, hooks);
    return true;
}

static bool made_a_false_peak(struct audited_buffer buffer, const struct vm_hooks *hooks)
{
    if (buffer.size < PEAK_MAKER || buffer.recycled > buffer.size / 2)
        return false;
    size_t step = align_down(buffer.size / SAMPLES, SAMPLE_SIZE);
    size_t untouched = 0;
    for (size_t index = 0; index < SAMPLES; index++)
        untouched +=
            untouched_in(&(struct probe){buffer.data + index * step, SAMPLE_SIZE, NULL}, hooks);
    return untouched > SAMPLES * SAMPLE_SIZE / SPARSE_SHARE;
}

void reuse_audit_note_free(struct reuse_audit *audit, const struct vm_hooks *hooks,
                           struct audited_buffer buffer)
{
    struct audited_class *class = class_of(audit, buffer.size);
    audit->live -= buffer.size;
    audit->doubts_peak = audit->doubts_peak || made_a_false_peak(buffer, hooks);
    if (audit->doubts_peak)
        audit->reviewed_peak = min_size(audit->reviewed_peak, audit->live);
    class->bets -= buffer.recycled;
    class->floor = min_size(class->floor, class->bets);
    struct probe *probe = class->gets_left != 0 ? find_probe(class, buffer.data) : NULL;
    if (probe != NULL)
        *probe = (struct probe){0};
    /* What had stayed was temporary after all, as when the requests of several threads overlap. */
    if (class->bets <= class->all_clear)
        class->gets_left = class->doublings = 0;
}

const char *reuse_audit_check(const struct reuse_audit *audit, size_t lent)
{
    CHECK(audit->live == lent);
    for (const struct audited_class *class = audit->classes;
         class < audit->classes + COUNT_OF(audit->classes); class ++)
        CHECK(class->floor <= class->bets && class->bets <= lent &&
              class->gets_left <= length_of(class));
    return NULL;
}
