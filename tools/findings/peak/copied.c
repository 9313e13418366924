/* Pages that forked workers shared with their parent, until each wrote to them. */
#include <string.h>

#include "findings/rules.h"

#define LEAST_COPIED (64 * MIB)

void find_copied(struct rule_context *context)
{
    const struct account *account = &context->model->account;
    const struct owner *owner = account->owners.items;
    while (owner != account->owners.items + account->owners.count && owner->kind != OWNER_COPIED)
        owner++;
    if (owner == account->owners.items + account->owners.count ||
        owner->peak.bytes < max_size(LEAST_COPIED, account->points.items[account->peak].total / 5))
        return;
    const struct cause *cause = &CAUSES[CAUSE_REFERENCE_COUNTS];
    bool of_objects = strcmp(owner->group, OWNER_KIND_WORDS[OWNER_PYTHON_OBJECTS]) == 0;
    add_finding(context,
                (struct finding){
                    .kind = FINDING_COPIED,
                    .is_problem = true,
                    .bytes = owner->peak.bytes,
                    .site = owner->site,
                    .summary = must_format("Forked workers copied %s of %s from %s",
                                           SIZE(owner->peak.bytes), owner->group, owner->name),
                    .evidence = must_format(
                        "%s", of_objects ? cause->reason
                                         : "Each worker that writes to a page gets its own copy."),
                    .next = must_format(
                        "%s", of_objects ? cause->cure
                                         : "change this memory before the fork, or not at all"),
                });
}
