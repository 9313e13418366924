/* The account in a few lines: the total, a line for each kind of owner, and what is growing. */
#include <stdlib.h>
#include <string.h>

#include "output/text/parts.h"
#include "util/cells.h"
#include "util/files.h"

#define MOST_KINDS 7
#define MOST_GROWING 2
#define DETAIL_WIDTH (LINE_WIDTH - 33)

struct line {
    char text[4 * LINE_WIDTH];
};

static const char *short_name(const struct owner *owner)
{
    return owner->kind == OWNER_FILES || owner->kind == OWNER_PAGE_CACHE ? path_name(owner->name)
                                                                         : owner->name;
}

/* A group counts as one, and goes by the name of its largest owner if that is most of it. */
struct part {
    const struct owner *largest;
    uint64_t bytes;
};

static int by_bytes(const void *a, const void *b)
{
    return larger_first(((const struct part *)a)->bytes, ((const struct part *)b)->bytes);
}

static void add_part(struct text *text, const struct part *part, bool is_whole)
{
    const struct owner *owner = part->largest;
    if (owner->group == NULL)
        text_add(text, "%s", short_name(owner));
    else if (owner->kind != OWNER_BUFFERS && owner->kind != OWNER_IDLE &&
             owner->peak.bytes > part->bytes / 10 * 9)
        text_add(text, "%s (%s)", owner->group, short_name(owner));
    else
        text_add(text, "%s", owner->group);
    if (!is_whole)
        text_add(text, " %s", bytes_cell(part->bytes, owner->peak.error != 0).text);
}

/* As many of a kind's largest parts as fit. */
static struct line details_of(const struct account *account, enum owner_kind kind, uint64_t sum)
{
    ARRAY(struct part) parts = {0};
    struct intern groups = {0};
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        const void *key = owner->group != NULL ? (const void *)owner->group : owner;
        if (owner->kind != kind)
            continue;
        size_t number = intern_add(&groups, &key, sizeof key);
        struct part *part = ARRAY_AT(parts, number);
        part->largest = part->largest != NULL ? part->largest : owner;
        part->bytes += owner->peak.bytes;
    }
    ARRAY_SORT(parts, by_bytes);
    struct line line;
    struct text text = TEXT_OVER(line.text);
    for (size_t index = 0; index < parts.count && parts.items[index].bytes > sum / 100; index++) {
        size_t before = text.length;
        text_add(&text, "%s", index != 0 ? ", " : "");
        add_part(&text, &parts.items[index], parts.items[index].bytes >= sum - sum / 100);
        if (index != 0 && text.length > DETAIL_WIDTH) {
            line.text[before] = '\0';
            break;
        }
    }
    free(parts.items);
    intern_clear(&groups);
    return line;
}

static bool is_estimated(const struct account *account, enum owner_kind kind, uint64_t sum)
{
    uint64_t error = 0;
    for (size_t index = 0; index < account->owners.count; index++)
        if (account->owners.items[index].kind == kind)
            error = max_size(error, account->owners.items[index].peak.error);
    return error > sum / 100;
}

size_t print_account_kinds(const struct account *account, FILE *out)
{
    const struct account_point *peak = &account->points.items[account->peak];
    uint64_t left[OWNER_KIND_COUNT];
    memcpy(left, peak->kinds, sizeof left);
    struct line others;
    struct text text = TEXT_OVER(others.text);
    uint64_t other_bytes = 0;
    size_t lines = 0;
    for (;;) {
        enum owner_kind kind = 0;
        for (enum owner_kind other = 0; other < OWNER_KIND_COUNT; other++)
            kind = left[other] > left[kind] ? other : kind;
        uint64_t bytes = left[kind];
        left[kind] = 0;
        if (bytes == 0)
            break;
        if (lines == MOST_KINDS || bytes < peak->total / 50) {
            if (text.length < DETAIL_WIDTH - sizeof ", Python objects")
                text_add(&text, "%s%s", other_bytes != 0 ? ", " : "", OWNER_KIND_WORDS[kind]);
            other_bytes += bytes;
            continue;
        }
        print_fitted(out, LINE_WIDTH, ACCOUNT_ROW,
                     bytes_cell(bytes, is_estimated(account, kind, bytes)).text,
                     share_cell(bytes, peak->total).text, OWNER_KIND_WORDS[kind],
                     details_of(account, kind, bytes).text);
        lines++;
    }
    if (other_bytes != 0)
        print_fitted(out, LINE_WIDTH, ACCOUNT_ROW, size_text(other_bytes).text,
                     share_cell(other_bytes, peak->total).text, "other", others.text);
    print_fitted(out, LINE_WIDTH, "%10s %4s  unexplained%s", size_text(peak->unexplained).text,
                 share_cell(peak->unexplained, peak->total).text,
                 account->scope == ACCOUNT_SAMPLE
                     ? "     the recording has no readings, which tarn record takes"
                     : "");
    uint64_t saved = account_most_saved(account);
    if (saved != 0)
        print_fitted(out, LINE_WIDTH, "%-10ssaves %s%s", "Sharing",
                     account->points.count > 1 ? "up to " : "", size_text(saved).text);
    return lines + (other_bytes != 0) + 1 + (saved != 0);
}

static size_t print_growing(const struct account *account, FILE *out)
{
    const struct account_point *points = account->points.items;
    ARRAY(struct part) growing = {0};
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        if (owner->growth > points[account->peak].total / 100 && owner->kind != OWNER_PAGE_CACHE)
            *ARRAY_PUSH(growing) = (struct part){owner, owner->growth};
    }
    ARRAY_SORT(growing, by_bytes);
    size_t shown = min_size(growing.count, MOST_GROWING);
    for (size_t index = 0; index < shown; index++) {
        const struct owner *owner = growing.items[index].largest;
        print_fitted(out, LINE_WIDTH, "%-10s%s in %s: %s (%s)", index == 0 ? "Growing" : "",
                     bytes_cell(owner->growth, owner->shares[account->end].error != 0).text,
                     time_cell(points[account->end].time - points[account->growth_from].time).text,
                     short_name(owner), OWNER_KIND_WORDS[owner->kind]);
    }
    free(growing.items);
    return shown;
}

size_t print_account(const struct account *account, FILE *out)
{
    if (account->scope == ACCOUNT_NONE)
        return 0;
    const struct account_point *peak = &account->points.items[account->peak];
    char *scope = account_scope_text(account);
    print_fitted(out, LINE_WIDTH, "%-10s%s%s%s at most, after %s: %s", "Memory",
                 size_text(peak->total).text, account->limit != 0 ? " of " : "",
                 account->limit != 0 ? size_text(account->limit).text : "",
                 time_cell(peak->time).text, scope);
    free(scope);
    size_t lines = 1 + print_account_kinds(account, out);
    uint64_t highest = 0;
    for (size_t index = 0; index < account->points.count; index++)
        highest = max_size(highest, account->points.items[index].total);
    if (highest > peak->total + peak->total / 50) {
        print_fitted(out, LINE_WIDTH, "%-10sshutting down then took it to %s", "Note",
                     size_text(highest).text);
        lines++;
    }
    lines += print_growing(account, out);
    fputc('\n', out);
    return lines + 1;
}
