/* What tarn diff found, as text and as JSON. */
#include <stdlib.h>

#include "output/json/parts.h"
#include "output/writers.h"
#include "util/cells.h"
#include "util/terminal.h"

#define FIGURES_WIDTH 35
#define MOST_ROWS 5
#define LEAST_HEADLINE (4 * MIB)

static const char *const TOTAL_KEYS[] = {"cycles", "requested_bytes_per_cycle",
                                         "leak_bytes_per_cycle", "peak_resident_bytes"};

/* `same` is NULL for a change, or else the word that stands in its place. */
static void print_row(FILE *out, const uint64_t values[2], bool is_size, const bool is_estimate[2],
                      const char *same, const char *name)
{
    const uint64_t amounts[] = {values[BEFORE], values[AFTER],
                                distance(values[BEFORE], values[AFTER])};
    bool rose = values[AFTER] > values[BEFORE];
    const char *marks[] = {is_estimate[BEFORE] ? "~" : "", is_estimate[AFTER] ? "~" : "",
                           rose ? "+" : "-"};
    struct cell cells[COUNT_OF(amounts)];
    for (size_t index = 0; index < COUNT_OF(amounts); index++)
        snprintf(cells[index].text, sizeof cells->text, "%s%.24s", marks[index],
                 is_size ? size_text(amounts[index]).text : count_cell(amounts[index]).text);
    fprintf(out, "%10s %10s ", cells[0].text, cells[1].text);
    if (same == NULL)
        set_colour(out, rose ? COLOUR_RED : COLOUR_GREEN);
    fprintf(out, "%11s  ", same == NULL ? cells[2].text : same);
    set_colour(out, COLOUR_PLAIN);
    print_fitted(out, LINE_WIDTH - FIGURES_WIDTH, "%s", name);
}

static void print_change(FILE *out, uint64_t before, uint64_t after, bool is_size, const char *name)
{
    print_row(out, (uint64_t[]){before, after}, is_size, (bool[]){false, false},
              before == after ? "same" : NULL, name);
}

static void print_byte_change(FILE *out, const struct byte_change *change, const char *name)
{
    const char *same = byte_change_size(change) == 0 ? "same" : "about same";
    print_row(out, change->bytes, true,
              (bool[]){change->variance[BEFORE] != 0, change->variance[AFTER] != 0},
              byte_change_is_real(change) ? NULL : same, name);
}

static void print_heading(FILE *out, const char *title)
{
    fprintf(out, "\n%10s %10s %11s  %s\n", "before", "after", "change", title);
}

static void print_changes(FILE *out, struct changes_by_name *changes, enum figure figure,
                          const char *title)
{
    changes_rank(changes, figure);
    for (size_t index = 0; index < min_size(changes->all.count, MOST_ROWS); index++) {
        const struct change *change = &changes->all.items[index];
        if (change->of[BEFORE][figure] == change->of[AFTER][figure])
            return;
        if (index == 0)
            print_heading(out, title);
        print_change(out, change->of[BEFORE][figure], change->of[AFTER][figure], true,
                     change->name);
    }
}

/* Those that the account covers can be left to it. */
static void print_byte_changes(FILE *out, const struct byte_changes *changes, bool leaves_account,
                               const char *title)
{
    for (size_t index = 0, rows = 0; index < changes->all.count && rows < MOST_ROWS; index++) {
        const struct byte_change *change = &changes->all.items[index];
        if (leaves_account && change->is_in_account)
            continue;
        if (rows++ == 0)
            print_heading(out, title);
        char *name = must_format("%s: %s", change->words, change->name);
        print_byte_change(out, change, name);
        free(name);
    }
}

static void print_account_changes(FILE *out, const struct account_changes *account)
{
    static const char *const TOTALS[] = {
        [ACCOUNT_PROCESSES] = "the processes' PSS", [ACCOUNT_CONTAINER] = "the container's charge"};
    bool is_alike = account->scopes[BEFORE] == account->scopes[AFTER];
    char *total = must_format("%s%s%s", TOTALS[account->scopes[BEFORE]], is_alike ? "" : ", then ",
                              is_alike ? "" : TOTALS[account->scopes[AFTER]]);
    print_heading(out, "Memory at its highest");
    print_byte_change(out, &account->total, total);
    free(total);
    for (size_t index = 0; index < account->kinds.all.count; index++) {
        const struct byte_change *kind = &account->kinds.all.items[index];
        if (byte_change_size(kind) >= MIB)
            print_byte_change(out, kind, kind->words);
    }
    print_byte_changes(out, &account->owners, false, "Owners");
}

/* The owner that did most to move the total, or NULL. */
static const struct byte_change *main_owner(const struct account_changes *account)
{
    const uint64_t *totals = account->total.bytes;
    if (account->scopes[BEFORE] != account->scopes[AFTER] || !byte_change_is_real(&account->total))
        return NULL;
    for (size_t index = 0; index < account->owners.all.count; index++) {
        const struct byte_change *owner = &account->owners.all.items[index];
        if ((owner->bytes[AFTER] > owner->bytes[BEFORE]) == (totals[AFTER] > totals[BEFORE]))
            return owner;
    }
    return NULL;
}

/* Speaks if the account's main change lies outside the big buffers, and is larger than theirs. A
 * reading may catch a buffer live or miss it, so buffers and idle memory are left to the events. */
static bool print_account_verdict(FILE *out, const struct account_changes *account,
                                  uint64_t change_of_buffers)
{
    const struct byte_change *owner = main_owner(account);
    if (owner == NULL || byte_change_size(owner) < change_of_buffers + LEAST_HEADLINE ||
        (owner->kind == OWNER_KIND_KEYS[OWNER_BUFFERS] && owner->group == NULL) ||
        owner->kind == OWNER_KIND_KEYS[OWNER_IDLE])
        return false;
    print_fitted(out, LINE_WIDTH, "Memory %s by %s, most of all in %s: %s",
                 owner->bytes[AFTER] > owner->bytes[BEFORE] ? "rose" : "fell",
                 size_text(byte_change_size(&account->total)).text, owner->words, owner->name);
    return true;
}

static bool has_others(const struct comparison *comparison)
{
    const struct domain_changes *domains = &comparison->domains;
    return domains->at_peak.all.count + domains->requested.all.count + domains->live.all.count != 0;
}

static void print_verdict(FILE *out, const struct comparison *comparison)
{
    uint64_t before = comparison->totals[BEFORE][COUNTER_PEAK_LIVE_BYTES];
    uint64_t after = comparison->totals[AFTER][COUNTER_PEAK_LIVE_BYTES];
    const struct changes_by_name *sites = &comparison->sites;
    if (print_account_verdict(out, &comparison->account, distance(before, after)))
        return;
    if (before == after && has_others(comparison))
        fputs("The peak of the big buffers is the same, but other allocations changed.\n", out);
    else if (sites->all.count == 0 && comparison->types.all.count == 0)
        fputs("No call site and no type changed.\n", out);
    else if (before == after)
        fputs("The peak is the same.\n", out);
    for (size_t index = 0; before != after && index < sites->all.count; index++) {
        const struct change *change = &sites->all.items[index];
        uint64_t was = change->of[BEFORE][FIGURE_BYTES_AT_PEAK];
        if ((change->of[AFTER][FIGURE_BYTES_AT_PEAK] > was) == (after > before)) {
            print_fitted(out, LINE_WIDTH, "Big buffers peak %s %s, most of all at %s",
                         size_text(distance(before, after)).text,
                         after > before ? "higher" : "lower", change->name);
            return;
        }
    }
}

void write_diff_text(FILE *out, struct comparison *comparison)
{
    static const struct {
        const char *title;
        unsigned total;
        bool is_size;
    } LINES[] = {
        {"peak of big buffers", COUNTER_PEAK_LIVE_BYTES, true},
        {"peak footprint", COUNTER_PEAK_FOOTPRINT_BYTES, true},
        {"peak RSS", TOTAL_RESIDENT, true},
        {"allocated", COUNTER_REQUESTED_BYTES, true},
        {"allocated per steady request or iteration", TOTAL_PER_CYCLE, true},
        {"leak per request or iteration", TOTAL_LEAK, true},
        {"requests", TOTAL_CYCLES, false},
        {"allocations", COUNTER_GETS, false},
        {"spills", COUNTER_SPILLS, false},
    };
    print_verdict(out, comparison);
    if (comparison->account.is_compared)
        print_account_changes(out, &comparison->account);
    print_heading(out, "Totals");
    for (size_t index = 0; index < COUNT_OF(LINES); index++) {
        uint64_t before = comparison->totals[BEFORE][LINES[index].total];
        uint64_t after = comparison->totals[AFTER][LINES[index].total];
        if (before != 0 || after != 0)
            print_change(out, before, after, LINES[index].is_size, LINES[index].title);
    }
    print_changes(out, &comparison->sites, FIGURE_BYTES_AT_PEAK, "Call sites at the peak");
    print_changes(out, &comparison->sites, FIGURE_REQUESTED_BYTES, "Call sites by bytes allocated");
    print_changes(out, &comparison->sites, FIGURE_LIVE_BYTES, "Call sites by bytes never freed");
    print_changes(out, &comparison->types, FIGURE_REQUESTED_BYTES, "Types, by bytes allocated");
    const struct domain_changes *domains = &comparison->domains;
    bool has_account = comparison->account.is_compared;
    print_byte_changes(out, &domains->at_peak, has_account, "Other allocations at their peaks");
    print_byte_changes(out, &domains->requested, false, "Other allocations, by bytes allocated");
    print_byte_changes(out, &domains->live, has_account, "Other allocations never freed");
}

static const char *const SIDE_KEYS[] = {"before", "after"};

static json_t *changes_value(const struct changes_by_name *changes)
{
    json_t *list = json_array();
    for (size_t index = 0; index < changes->all.count; index++) {
        json_t *object = json_object();
        set_key(object, "name", string_value(changes->all.items[index].name));
        for (enum side side = BEFORE; side <= AFTER; side++) {
            json_t *figures = json_object();
            set_numbers(figures, FIGURE_KEYS, changes->all.items[index].of[side], FIGURE_COUNT);
            set_key(object, SIDE_KEYS[side], figures);
        }
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *byte_change_object(const struct byte_change *change)
{
    json_t *object = json_object();
    set_key(object, "before_bytes", number_value(change->bytes[BEFORE]));
    set_key(object, "after_bytes", number_value(change->bytes[AFTER]));
    set_key(object, "error_bytes", number_value(byte_change_error(change)));
    set_key(object, "changed", json_boolean(byte_change_is_real(change)));
    return object;
}

/* `group_key` is NULL for whole kinds. */
static json_t *byte_changes_value(const struct byte_changes *changes, const char *group_key)
{
    json_t *list = json_array();
    for (size_t index = 0; index < changes->all.count; index++) {
        const struct byte_change *change = &changes->all.items[index];
        json_t *object = byte_change_object(change);
        set_key(object, "kind", string_value(change->kind));
        if (group_key != NULL) {
            set_key(object, group_key, string_value(change->group));
            set_key(object, "name", string_value(change->name));
        }
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *account_changes_value(const struct account_changes *account)
{
    if (!account->is_compared)
        return json_null();
    json_t *object = byte_change_object(&account->total);
    set_key(object, "before_scope", string_value(ACCOUNT_SCOPE_KEYS[account->scopes[BEFORE]]));
    set_key(object, "after_scope", string_value(ACCOUNT_SCOPE_KEYS[account->scopes[AFTER]]));
    set_key(object, "kinds", byte_changes_value(&account->kinds, NULL));
    set_key(object, "owners", byte_changes_value(&account->owners, "group"));
    return object;
}

static json_t *domain_changes_value(const struct domain_changes *domains)
{
    json_t *object = json_object();
    set_key(object, "at_peak", byte_changes_value(&domains->at_peak, "domain"));
    set_key(object, "requested", byte_changes_value(&domains->requested, "domain"));
    set_key(object, "live", byte_changes_value(&domains->live, "domain"));
    return object;
}

void write_diff_json(FILE *out, const struct comparison *comparison)
{
    json_t *document = json_object();
    for (enum side side = BEFORE; side <= AFTER; side++) {
        json_t *totals = json_object();
        set_numbers(totals, COUNTER_KEYS, comparison->totals[side], COUNTER_COUNT);
        set_numbers(totals, TOTAL_KEYS, comparison->totals[side] + COUNTER_COUNT,
                    COUNT_OF(TOTAL_KEYS));
        set_key(document, SIDE_KEYS[side], totals);
    }
    set_key(document, "sites", changes_value(&comparison->sites));
    set_key(document, "types", changes_value(&comparison->types));
    set_key(document, "account", account_changes_value(&comparison->account));
    set_key(document, "domains", domain_changes_value(&comparison->domains));
    print_value(document, out);
}
