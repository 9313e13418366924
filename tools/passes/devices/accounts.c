#include "passes/devices/accounts.h"

#include <stdlib.h>

#include "passes/rows.h"

enum moment_of_use {
    AT_PEAK,
    AT_END,
    AT_FAILURE
};

/* ---- Owners ---- */

static void add_rest(struct device_owners *owners, enum device_owner_kind kind, const char *name,
                     uint64_t total)
{
    uint64_t bytes = excess(total, owners->kinds[kind]);
    if (bytes != 0)
        *ARRAY_PUSH(owners->all) =
            (struct device_owner){kind, must_format("%s", name), .bytes = bytes};
    owners->kinds[kind] += bytes;
    owners->total += owners->kinds[kind];
}

/* Sites that read the same share an owner, which has the stack and the type of the largest. */
static void add_sites(struct device_owners *owners, const struct device_use *use,
                      enum moment_of_use moment)
{
    struct intern rows = {0};
    struct intern keys = {0};
    ARRAY(uint64_t) largest = {0};
    for (size_t index = 0; index < use->sites.count; index++) {
        const struct device_site *one = use->sites.items[index];
        uint64_t bytes = moment == AT_PEAK  ? one->usage.of[FIGURE_BYTES_AT_PEAK]
                         : moment == AT_END ? one->usage.of[FIGURE_LIVE_BYTES]
                                            : one->at_failure;
        if (bytes == 0)
            continue;
        uint32_t key[] = {site_row_number(&rows, one->site), one->part};
        size_t number = intern_add(&keys, key, sizeof key);
        struct device_owner *owner = ARRAY_AT(owners->all, number);
        owner->kind = one->part == DEVICE_TENSORS ? DEVICE_OWNER_TENSORS : DEVICE_OWNER_DIRECT;
        owner->bytes += bytes;
        owners->kinds[owner->kind] += bytes;
        if (bytes > *ARRAY_AT(largest, number)) {
            largest.items[number] = bytes;
            owner->site = one->site;
            owner->type = one->type;
        }
    }
    for (size_t index = 0; index < owners->all.count; index++)
        owners->all.items[index].name = site_label(owners->all.items[index].site);
    free(largest.items);
    intern_clear(&rows);
    intern_clear(&keys);
}

static int by_bytes(const void *a, const void *b)
{
    const struct device_owner *first = a;
    const struct device_owner *second = b;
    int order = larger_first(first->bytes, second->bytes);
    return order != 0 ? order : strcmp(first->name, second->name);
}

/* `use` may be NULL. */
static struct device_owners owners_of(const struct device_use *use, enum moment_of_use moment,
                                      struct device_levels levels, uint64_t held)
{
    struct device_owners owners = {0};
    if (use != NULL)
        add_sites(&owners, use, moment);
    const char *rest = use != NULL ? "not in the recording" : "(tarn record names their lines)";
    add_rest(&owners, DEVICE_OWNER_TENSORS, rest, levels.allocated);
    add_rest(&owners, DEVICE_OWNER_DIRECT, rest, levels.direct);
    add_rest(&owners, DEVICE_OWNER_IDLE, "reserved by PyTorch, and not allocated",
             excess(held, owners.total));
    ARRAY_SORT(owners.all, by_bytes);
    return owners;
}

struct device_owners device_owners_at_failure(const struct device_use *use)
{
    return owners_of(use, AT_FAILURE, use->failure.levels, device_held(use->failure.levels));
}

/* ---- Accounts ---- */

static void add_recorded(struct device_accounts *accounts, const struct process *process)
{
    for (size_t index = 0; index < process->devices.count; index++) {
        const struct device_use *use = &process->devices.items[index];
        *ARRAY_PUSH(accounts->all) = (struct device_account){
            .pid = process->header.pid,
            .process = process,
            .use = use,
            .device = {use->number, use->bus, use->most, use->failure.count, 1},
            .owners = owners_of(use, AT_PEAK, use->at_peak, use->most_held),
            .capacity = use->failure.capacity,
        };
    }
}

static void add_running(struct model *model, const struct process_reading *seen)
{
    for (size_t place = 0; place < seen->tarn.devices.count; place++) {
        struct device_account account = {seen->pid, .device = seen->tarn.devices.all[place]};
        for (size_t index = 0; index < model->processes.count; index++) {
            const struct process *process = &model->processes.items[index];
            for (size_t at = 0; process->header.pid == seen->pid && at < process->devices.count;
                 at++) {
                if (process->devices.items[at].number != account.device.number)
                    continue;
                account.process = process;
                account.use = &process->devices.items[at];
            }
        }
        account.owners = owners_of(account.use, AT_END, account.device.levels,
                                   device_held(account.device.levels));
        *ARRAY_PUSH(model->devices.all) = account;
    }
}

/* ---- The driver's total ---- */

static bool is_on(const struct device_account *account, const struct device_reading *driver)
{
    return strcmp(account->device.bus.text, driver->bus.text) == 0;
}

static uint64_t seen_bytes(const struct model *model, const struct device_reading *driver,
                           size_t reading)
{
    uint64_t bytes = 0;
    for (size_t index = 0; index < model->devices.all.count; index++) {
        const struct device_account *account = &model->devices.all.items[index];
        if (!is_on(account, driver) || account->pid == 0)
            continue;
        bytes +=
            model->is_live ? account->owners.total : account->use->held_at_readings.items[reading];
    }
    return bytes;
}

/* The driver knows of an allocation a little before tarn does. So the reading that counts is the
 * one at which tarn knew of most, and of those the fullest. */
static void add_driver(struct model *model, const struct device_reading *driver, bool is_wanted)
{
    uint64_t most_seen = 0;
    uint64_t used = 0;
    for (size_t index = 0; index < model->readings.all.count; index++) {
        const struct reading *reading = &model->readings.all.items[index];
        for (size_t place = 0; place < reading->devices.count; place++) {
            const struct device_reading *other = &reading->devices.items[place];
            uint64_t seen = seen_bytes(model, driver, index);
            if (strcmp(other->bus.text, driver->bus.text) != 0 || seen < most_seen)
                continue;
            used = seen > most_seen ? other->used : max_size(used, other->used);
            most_seen = seen;
        }
    }
    bool has_account = false;
    for (size_t index = 0; index < model->devices.all.count; index++)
        has_account |= is_on(&model->devices.all.items[index], driver);
    if (!has_account && is_wanted)
        ARRAY_PUSH(model->devices.all)->device.bus = driver->bus;
    for (size_t index = 0; index < model->devices.all.count; index++) {
        struct device_account *account = &model->devices.all.items[index];
        if (is_on(account, driver)) {
            account->capacity = driver->capacity;
            account->has_driver = true;
            account->unseen = excess(used, most_seen);
        }
    }
}

/* In a container the driver may name processes by pids from outside. If nothing else says which
 * devices are these processes', all that are in use are shown. */
static void add_drivers(struct model *model)
{
    ARRAY(struct device_reading) drivers = {0};
    struct intern buses = {0};
    bool knows_own = model->devices.all.count != 0;
    for (size_t index = 0; index < model->readings.all.count; index++) {
        const struct reading *reading = &model->readings.all.items[index];
        for (size_t place = 0; place < reading->devices.count; place++) {
            const struct device_reading *one = &reading->devices.items[place];
            size_t number = intern_add(&buses, one->bus.text, strlen(one->bus.text));
            struct device_reading *driver = ARRAY_AT(drivers, number);
            *driver = (struct device_reading){one->bus, one->capacity,
                                              .is_own = one->is_own || driver->is_own};
            knows_own |= one->is_own;
        }
    }
    for (size_t index = 0; index < drivers.count; index++)
        add_driver(model, &drivers.items[index], drivers.items[index].is_own || !knows_own);
    free(drivers.items);
    intern_clear(&buses);
}

static int by_total(const void *a, const void *b)
{
    const struct device_account *first = a;
    const struct device_account *second = b;
    int order = larger_first(first->owners.total, second->owners.total);
    order = order != 0 ? order : larger_first(second->pid, first->pid);
    return order != 0 ? order : strcmp(first->device.bus.text, second->device.bus.text);
}

void device_accounts_build(struct model *model)
{
    const struct reading *now = model->is_live ? model->readings.all.items : NULL;
    for (size_t index = 0; now != NULL && index < now->processes.count; index++)
        add_running(model, &now->processes.items[index]);
    for (size_t index = 0; now == NULL && index < model->processes.count; index++)
        add_recorded(&model->devices, &model->processes.items[index]);
    if (model->last_container == 0)
        add_drivers(model);
    ARRAY_SORT(model->devices.all, by_total);
}
