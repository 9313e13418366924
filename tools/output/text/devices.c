/* Each GPU's account in a few lines, in the columns of the host's. */
#include <stdlib.h>

#include "output/text/parts.h"
#include "util/cells.h"

#define MOST_ACCOUNTS 4
#define MOST_OWNERS 3

static void print_heading(const struct device_account *account, bool is_live, FILE *out)
{
    char line[2 * LINE_WIDTH];
    struct text text = TEXT_OVER(line);
    char name[32] = "GPU";
    if (account->pid != 0) {
        snprintf(name, sizeof name, "GPU %lu", account->device.number);
        text_add(&text, "%s", size_text(account->owners.total).text);
        if (account->capacity != 0)
            text_add(&text, " of %s", size_text(account->capacity).text);
        text_add(&text, "%s in pid %lu", is_live ? "" : " at most,", account->pid);
    } else {
        text_add(&text, "%s, of which tarn sees no allocation", size_text(account->capacity).text);
    }
    if (account->device.bus.text[0] != '\0')
        text_add(&text, " (%s)", account->device.bus.text);
    if (account->device.failures != 0)
        text_add(&text, "; %s allocation%s failed", count_cell(account->device.failures).text,
                 plural(account->device.failures, "s"));
    print_fitted(out, LINE_WIDTH, "%-10s%s", name, line);
}

static void print_row(const struct device_account *account, uint64_t bytes,
                      enum device_owner_kind kind, const char *name, FILE *out)
{
    print_fitted(out, LINE_WIDTH, ACCOUNT_ROW, size_text(bytes).text,
                 share_cell(bytes, account->owners.total).text, DEVICE_OWNER_WORDS[kind], name);
}

static size_t print_kind(const struct device_account *account, enum device_owner_kind kind,
                         size_t most, FILE *out)
{
    const struct device_owners *owners = &account->owners;
    uint64_t rest = owners->kinds[kind];
    size_t shown = 0;
    for (size_t index = 0; index < owners->all.count && shown < most; index++) {
        const struct device_owner *owner = &owners->all.items[index];
        if (owner->kind != kind || (shown != 0 && owner->bytes < owners->total / 50))
            continue;
        char *name = must_format("%s%s%s", owner->name, owner->type != NULL ? " " : "",
                                 owner->type != NULL ? owner->type->name : "");
        print_row(account, owner->bytes, kind, name, out);
        free(name);
        rest -= owner->bytes;
        shown++;
    }
    if (rest != 0)
        print_row(account, rest, kind, "other lines", out);
    return shown + (rest != 0);
}

static size_t print_forecast(const struct device_use *use, FILE *out)
{
    static const char *const REASONS[] = {
        [FORECAST_PARTIAL] = "part of the run is missing",
        [FORECAST_FULL_DEVICE] = "the GPU was full",
        [FORECAST_POOLS] = "streams, graphs or settings divide the cache",
    };
    if (use->most.reserved == 0 || use->forecast == FORECAST_NO_SEGMENTS)
        return 0;
    if (use->forecast == FORECAST_MADE)
        print_fitted(out, LINE_WIDTH, "%-10sPyTorch reserved %s; with expandable_segments, ~%s", "",
                     size_text(use->most.reserved).text, size_text(use->expandable_reserved).text);
    else
        print_fitted(out, LINE_WIDTH, "%-10sno forecast for expandable_segments: %s", "",
                     REASONS[use->forecast]);
    return 1;
}

size_t print_devices(const struct model *model, FILE *out)
{
    const struct device_accounts *accounts = &model->devices;
    size_t shown = min_size(accounts->all.count, MOST_ACCOUNTS);
    size_t lines = 0;
    for (size_t index = 0; index < shown; index++) {
        const struct device_account *account = &accounts->all.items[index];
        print_heading(account, model->is_live, out);
        lines++;
        for (enum device_owner_kind kind = 0; kind < DEVICE_OWNER_KIND_COUNT; kind++)
            lines += print_kind(account, kind, index == 0 ? MOST_OWNERS : 1, out);
        if (account->unseen != 0) {
            print_fitted(out, LINE_WIDTH, ACCOUNT_ROW, bytes_cell(account->unseen, true).text, "+",
                         "not seen", DEVICE_UNSEEN_WORDS);
            lines++;
        }
        if (!model->is_live && account->use != NULL)
            lines += print_forecast(account->use, out);
    }
    if (shown < accounts->all.count)
        print_fitted(out, LINE_WIDTH, "%-10sThe JSON lists %zu more.", "GPUs",
                     accounts->all.count - shown);
    if (shown != 0)
        fputc('\n', out);
    return lines + (shown < accounts->all.count) + (shown != 0);
}
