/* The containers that differ from their peers, which are those that run the same command. */
#include <stdlib.h>
#include <string.h>

#include "findings/ranking.h"
#include "findings/rules.h"

#define LEAST_EXCESS (16 * MIB)

static bool are_peers(const struct standing *one, const struct standing *other)
{
    return one != other && strcmp(one->service, other->service) == 0;
}

static bool ran_as_long(const struct standing *peer, const struct standing *one)
{
    return peer->age >= one->age / 4 * 3;
}

/* A third of the containers at most, or they are a kind of their own. */
static bool is_minority(size_t alike, size_t unlike)
{
    return 2 * alike <= unlike;
}

/* Even one healthy peer shows that a kill or a leak is not the program's way. */
static void judge_problem(const struct ranking *ranking, struct standing *one,
                          enum finding_kind kind, const char *deed)
{
    if (one->problems[kind] == NULL || one->outlier != NULL)
        return;
    size_t alike = 1;
    size_t clear = 0;
    for (size_t index = 0; index < ranking->all.count; index++) {
        const struct standing *peer = &ranking->all.items[index];
        if (are_peers(one, peer) && peer->problems[kind] != NULL)
            alike++;
        else if (are_peers(one, peer) && ran_as_long(peer, one))
            clear += !is_leak_kind(kind) || !peer->is_inconclusive;
    }
    if (!is_minority(alike, clear) && (alike != 1 || clear == 0))
        return;
    one->outlier = must_format("%s %s, unlike %zu peer%s that ran about as long or longer",
                               one->name, deed, clear, plural(clear, "s"));
    one->evidence = must_format("%s", one->problems[kind]);
}

/* 0 if it has no reading that early. */
static uint64_t held_until(const struct standing *one, uint64_t age)
{
    uint64_t bytes = 0;
    for (size_t index = 0; index < one->history.count && one->history.items[index].age <= age;
         index++)
        bytes = one->history.items[index].bytes;
    return bytes;
}

/* What the one had held by the peer's age, or 0 if that would be unfair: a much younger peer that
 * is still rising may only be slower to load. */
static uint64_t comparable_bytes(const struct standing *one, const struct standing *peer)
{
    bool is_level = held_until(peer, peer->age / 4 * 3) >= peer->held - peer->held / 20;
    if (!are_peers(one, peer) || peer->held == 0 || !(is_level || ran_as_long(peer, one)) ||
        (one->scope == ACCOUNT_SAMPLE) != (peer->scope == ACCOUNT_SAMPLE))
        return 0;
    return held_until(one, peer->age + peer->age / 10);
}

static int by_held(const void *a, const void *b)
{
    return larger_first((*(const struct standing *const *)a)->held,
                        (*(const struct standing *const *)b)->held);
}

static char *difference_of(const struct standing *one, const struct standing *peer)
{
    const char *name = NULL;
    uint64_t most = 0;
    for (size_t index = 0; index < one->owners.count; index++) {
        const struct held_by *owner = &one->owners.items[index];
        uint64_t bytes = owner->bytes;
        for (size_t place = 0; place < peer->owners.count; place++)
            if (strcmp(peer->owners.items[place].name, owner->name) == 0)
                bytes = excess(bytes, peer->owners.items[place].bytes);
        name = bytes > most ? owner->name : name;
        most = max_size(most, bytes);
    }
    return most >= excess(one->held, peer->held) / 4 && name != NULL
               ? must_format("At its peak, %s holds %s more than in %s", name, SIZE(most),
                             peer->name)
               : must_format("No one owner explains that; tarn diff compares it with %s",
                             peer->name);
}

static void judge_size(const struct ranking *ranking, struct standing *one)
{
    ARRAY(const struct standing *) below = {0};
    for (size_t index = 0; index < ranking->all.count; index++) {
        const struct standing *peer = &ranking->all.items[index];
        uint64_t bytes = comparable_bytes(one, peer);
        one->peer_count += bytes != 0;
        if (bytes > peer->held + max_size(peer->held / 4, LEAST_EXCESS))
            *ARRAY_PUSH(below) = peer;
    }
    ARRAY_SORT(below, by_held);
    if (one->outlier == NULL && below.count != 0 &&
        is_minority(1 + one->peer_count - below.count, below.count)) {
        const struct standing *high = below.items[below.count / 4];
        const struct standing *median = below.items[below.count / 2];
        uint64_t bytes = comparable_bytes(one, median);
        /* Among sizes that are spread widely, the largest is nothing special. */
        if (comparable_bytes(one, high) - high->held > 2 * (high->held - median->held)) {
            one->outlier = must_format(
                "%s holds %s, %.1f times the median of %zu smaller peers at the same age",
                one->name, SIZE(bytes), (double)bytes / (double)median->held, below.count);
            one->evidence = difference_of(one, median);
        }
    }
    free(below.items);
}

static int by_urgency(const void *a, const void *b)
{
    const struct standing *first = a;
    const struct standing *second = b;
    int order = larger_first(first->outlier != NULL, second->outlier != NULL);
    for (size_t kind = 0; order == 0 && kind < FINDING_KIND_COUNT; kind++)
        order = larger_first(first->problems[kind] != NULL, second->problems[kind] != NULL);
    order = order != 0 ? order : larger_first(first->held, second->held);
    return order != 0 ? order : strverscmp(first->name, second->name);
}

static char *summary_of(const struct ranking *ranking)
{
    size_t count = ranking->all.count;
    size_t compared = 0;
    for (size_t index = 0; index < count; index++)
        compared += ranking->all.items[index].peer_count >= 2;
    if (ranking->outlier_count == 1)
        return must_format("%s is the outlier among %zu containers", ranking->all.items->name,
                           count);
    if (ranking->outlier_count != 0)
        return must_format("%zu of %zu containers are outliers", ranking->outlier_count, count);
    if (compared == count)
        return must_format("None of %zu containers is an outlier", count);
    if (compared != 0)
        return must_format("No outlier among %zu of %zu containers; the rest have too few peers of "
                           "their command and age",
                           compared, count);
    return must_format("No outlier can be named among %zu containers: that takes three of one "
                       "command and a like age",
                       count);
}

void ranking_judge(struct ranking *ranking)
{
    for (size_t index = 0; index < ranking->all.count; index++) {
        struct standing *one = &ranking->all.items[index];
        judge_problem(ranking, one, FINDING_OOM_KILL, "had an OOM kill");
        judge_problem(ranking, one, FINDING_OUT_OF_MEMORY, "ran out of memory");
        judge_problem(ranking, one, FINDING_LEAK, "leaks");
        judge_problem(ranking, one, FINDING_GPU_OUT_OF_MEMORY, "ran out of GPU memory");
        judge_problem(ranking, one, FINDING_GPU_LEAK, "leaks on a GPU");
        judge_size(ranking, one);
        ranking->outlier_count += one->outlier != NULL;
    }
    ARRAY_SORT(ranking->all, by_urgency);
    ranking->summary = summary_of(ranking);
}
