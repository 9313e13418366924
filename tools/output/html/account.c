#include "output/html/account.h"

#include <stdlib.h>

#include "base/arith.h"

#define MOST_PIDS 16

/* A smaller share of a reading would be less than a pixel, even in a small kind. */
#define SMALLEST_SHARE 50000

struct ranked_owner {
    const struct owner *owner;
    uint64_t most; /* at any reading */
};

static int by_most(const void *a, const void *b)
{
    const struct ranked_owner *first = a;
    const struct ranked_owner *second = b;
    int order = larger_first(first->most, second->most);
    return order != 0 ? order : (first->owner > second->owner) - (first->owner < second->owner);
}

static struct ranked_owner *ranked_owners(const struct account *account)
{
    struct ranked_owner *ranked = must_alloc(account->owners.count + 1, sizeof *ranked);
    for (size_t index = 0; index < account->owners.count; index++) {
        ranked[index].owner = &account->owners.items[index];
        for (size_t point = 0; point < account->points.count; point++)
            ranked[index].most =
                max_size(ranked[index].most, ranked[index].owner->shares[point].bytes);
    }
    qsort(ranked, account->owners.count, sizeof *ranked, by_most);
    return ranked;
}

static json_t *owner_value(const struct owner *owner, const struct catalog *catalog)
{
    json_t *row = json_array();
    json_array_append_new(row, bounded_string_value(owner->name));
    json_array_append_new(row, bounded_string_value(owner->group != NULL ? owner->group : ""));
    json_array_append_new(row, string_value(owner->type != NULL ? owner->type->name : ""));
    append_number(row, owner->kind);
    append_number(row, owner->site != NULL ? catalog->sites.on_page[owner->site->number] : 0);
    append_number(row, owner->growth);
    return row;
}

static json_t *pids_value(const struct reading *reading)
{
    json_t *pids = json_array();
    for (size_t index = 0; reading != NULL && index < reading->processes.count; index++)
        if (!reading->processes.items[index].is_reader && json_array_size(pids) < MOST_PIDS)
            append_number(pids, reading->processes.items[index].pid);
    return pids;
}

/* Its shares are rows of an owner's place in the list, its bytes and their error. */
static json_t *point_value(const struct account *account, const struct account_point *point,
                           const struct ranked_owner *ranked, size_t owner_count)
{
    json_t *kinds = json_array();
    for (size_t kind = 0; kind < OWNER_KIND_COUNT; kind++)
        append_number(kinds, point->kinds[kind]);
    append_number(kinds, point->unexplained);
    json_t *shares = json_array();
    for (size_t place = 0; place < owner_count; place++) {
        const struct owner_share *share =
            &ranked[place].owner->shares[point - account->points.items];
        if (share->bytes > point->total / SMALLEST_SHARE) {
            append_number(shares, place);
            append_number(shares, share->bytes);
            append_number(shares, share->error);
        }
    }
    json_t *object = json_object();
    set_key(object, "time", number_value(point->time));
    set_key(object, "total", number_value(point->total));
    set_key(object, "is_peak", json_boolean(point == &account->points.items[account->peak]));
    set_key(object, "process_count", number_value(point->process_count));
    set_key(object, "pids", pids_value(point->reading));
    set_key(object, "kinds", kinds);
    set_key(object, "shares", shares);
    return object;
}

static json_t *kinds_value(void)
{
    json_t *kinds = json_array();
    for (size_t kind = 0; kind < OWNER_KIND_COUNT; kind++)
        json_array_append_new(kinds,
                              json_pack("[ss]", OWNER_KIND_KEYS[kind], OWNER_KIND_WORDS[kind]));
    return kinds;
}

json_t *account_page_value(const struct account *account, const struct catalog *catalog,
                           size_t most_owners, size_t most_points)
{
    if (account->scope == ACCOUNT_NONE)
        return json_null();
    struct ranked_owner *ranked = ranked_owners(account);
    size_t owner_count = min_size(account->owners.count, most_owners);
    json_t *owners = json_array();
    for (size_t place = 0; place < owner_count; place++)
        json_array_append_new(owners, owner_value(ranked[place].owner, catalog));
    json_t *points = json_array();
    for (size_t number = 0; number < account->history.count &&
                            account->history.items[number].time < account->points.items[0].time;
         number++) {
        json_t *point = point_value(account, &account->history.items[number], NULL, 0);
        set_key(point, "is_history", json_true());
        json_array_append_new(points, point);
    }
    size_t last = account->points.count - 1;
    for (size_t number = 0; number <= last; number++)
        if (number % (last / most_points + 1) == 0 || number == account->peak || number == last)
            json_array_append_new(
                points, point_value(account, &account->points.items[number], ranked, owner_count));
    free(ranked);

    json_t *object = json_object();
    set_key(object, "scope", string_value(ACCOUNT_SCOPE_KEYS[account->scope]));
    set_key(object, "limit", number_value(account->limit));
    set_key(object, "growth_from", number_value(account->points.items[account->growth_from].time));
    set_key(object, "growth_to", number_value(account->points.items[account->end].time));
    set_key(object, "kinds", kinds_value());
    set_key(object, "owners", owners);
    set_key(object, "points", points);
    return object;
}
