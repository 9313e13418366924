#include "cli/load.h"

#include "findings/runtimes.h"
#include "passes/account/account.h"
#include "passes/devices/accounts.h"
#include "passes/symbols/stored.h"
#include "passes/symbols/symbols.h"
#include "util/log.h"

static void warn_of_modules(const struct sites *sites)
{
    const struct module *first = NULL;
    size_t others = 0;
    for (size_t index = 0; index < sites->modules.count; index++) {
        const struct module *module = sites->modules.items[index];
        if (module->problem != NULL && first == NULL)
            first = module;
        else if (module->problem != NULL)
            others++;
    }
    if (first != NULL && others == 0)
        log_line("%s %s, so its frames have no names", first->path, first->problem);
    else if (first != NULL)
        log_line(
            "%s %s, so its frames have no names; nor have those of %zu more (the JSON lists them)",
            first->path, first->problem, others);
}

static bool finish(struct model *model, const struct fleet *fleet)
{
    model->skipped_files += fleet->skipped_files;
    if (!find_needed_limits(model))
        return false;
    stored_names_load(model);
    symbols_resolve(&model->sites, model->objects.all.count != 0);
    runtimes_mark_sites(&model->sites);
    if (model->last_container == 0)
        account_build(model);
    device_accounts_build(model);
    warn_of_modules(&model->sites);
    return true;
}

static void load_history(struct model *model, const struct fleet_member *member)
{
    if (member->readings_folder != NULL && !member->shares_folder)
        history_load(&model->history, member->readings_folder);
}

bool model_load_member(struct model *model, const struct fleet *fleet,
                       const struct fleet_member *member, const struct observer *observer)
{
    load_history(model, member);
    return model_read_member(model, member, observer) && finish(model, fleet);
}

bool model_load_sums(struct model *model, const struct fleet *fleet)
{
    if (fleet->members.count == 1)
        load_history(model, fleet->members.items);
    return model_read_fleet(model, fleet) && finish(model, fleet);
}

bool model_load(struct model *model, char *const *operands, const struct observer *observer)
{
    struct fleet fleet = {0};
    bool done = fleet_find(&fleet, operands) &&
                model_load_member(model, &fleet, fleet_latest(&fleet), observer);
    fleet_free(&fleet);
    return done;
}
