#include "plan/tune/period.h"

#include <stdlib.h>

#include "base/arith.h"
#include "util/intern.h"

#define MOST_CANDIDATES 48
#define FAIR_SHARE 0.3

/* A run of `width` sizes that comes once in a period comes again after exactly its length. So each
 * return votes for its distance. Where the run is one get, its stack helps to tell it apart. */
static void vote(const struct trace *trace, size_t width, uint64_t *votes, size_t longest)
{
    const struct traced *gets = trace->gets.items;
    struct intern keys = {0};
    ARRAY(size_t) last = {0};
    uint64_t sum = 0;
    uint64_t weighted = 0; /* by age, so that the order counts */
    for (size_t at = 0; at < trace->gets.count; at++) {
        uint64_t leaving = at >= width ? scramble(gets[at - width].size) : 0;
        sum += scramble(gets[at].size) - leaving;
        weighted += sum - width * leaving;
        uint64_t key = weighted + (width == 1 ? gets[at].stack : 0);
        size_t number = intern_add(&keys, &key, sizeof key);
        size_t *seen = ARRAY_AT(last, number);
        if (*seen != 0 && at + 1 - *seen <= longest)
            votes[at + 1 - *seen] += at + 1 - *seen;
        *seen = at + 1;
    }
    intern_clear(&keys);
    free(last.items);
}

struct candidate {
    struct period period;
    double bytes; /* of all its runs */
};

/* Layers repeat too, but with other sizes in each request. So only runs of the same sizes add up.
 */
static struct candidate best_of_length(const struct trace *trace, size_t length)
{
    const struct traced *gets = trace->gets.items;
    struct intern keys = {0};
    ARRAY(struct candidate) kinds = {0};
    struct candidate best = {0};
    for (size_t begin = 0, end = length; end <= trace->gets.count; end++) {
        if (end < trace->gets.count && gets[end].size == gets[end - length].size)
            continue;
        if (end - begin >= 2 * length) {
            uint64_t sizes = 0;
            for (size_t at = begin; at < begin + length; at++)
                sizes += scramble(gets[at].size);
            size_t number = intern_add(&keys, &sizes, sizeof sizes);
            struct candidate *kind = ARRAY_AT(kinds, number);
            if (kind->period.length == 0)
                kind->period = (struct period){length, begin, end};
            for (size_t at = begin; at < end; at++)
                kind->bytes += (double)gets[at].size;
            best = kind->bytes > best.bytes ? *kind : best;
        }
        begin = end - length + 1;
    }
    intern_clear(&keys);
    free(kinds.items);
    return best;
}

bool period_find(const struct trace *trace, size_t longest, struct period *period)
{
    static const size_t WIDTHS[] = {1, 8, 128};
    longest = min_size(longest, trace->gets.count / 2);
    uint64_t *votes = must_alloc(longest + 1, sizeof *votes);
    for (size_t index = 0; index < COUNT_OF(WIDTHS); index++)
        vote(trace, WIDTHS[index], votes, longest);

    struct candidate best = {0};
    for (size_t tried = 0; tried < MOST_CANDIDATES; tried++) {
        size_t length = 0;
        for (size_t other = 1; other <= longest; other++)
            length = votes[other] > votes[length] ? other : length;
        if (length == 0)
            break;
        votes[length] = 0;
        struct candidate candidate = best_of_length(trace, length);
        if (candidate.bytes > best.bytes ||
            (candidate.bytes == best.bytes && length < best.period.length))
            best = candidate;
    }
    free(votes);

    /* What is loaded once is no traffic that a cycle could have covered. */
    double traffic = 0;
    for (size_t at = 0; at < trace->gets.count; at++)
        traffic +=
            trace->gets.items[at].end != TRACE_NEVER ? (double)trace->gets.items[at].size : 0;
    *period = best.period;
    return best.bytes != 0 && best.bytes >= FAIR_SHARE * traffic;
}
