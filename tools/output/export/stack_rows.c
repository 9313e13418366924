#include "output/export/stack_rows.h"

#include <stdlib.h>
#include <string.h>

static void visit_buffers(const struct sites *sites, const char *root, stack_row_visitor *visit,
                          void *context)
{
    for (size_t number = 0; number < sites->all.count; number++) {
        struct stack_row row = {{root}, sites->all.items[number], {0}};
        memcpy(row.of, row.site->usage.of, sizeof row.site->usage.of);
        if (row.site->usage.ever_held != 0)
            visit(context, &row);
    }
}

/* A usage counts the samples, each of which stands for as many allocations as the site's others. */
static uint64_t allocations_of(const struct domain_usage *figures, enum figure samples)
{
    const uint64_t *of = figures->usage.of;
    double each = of[FIGURE_GETS] != 0 ? figures->allocations / (double)of[FIGURE_GETS] : 1;
    return domain_allocations(&(struct domain_usage){.allocations = each * (double)of[samples]});
}

static void visit_domain(const struct domain *domain, stack_row_visitor *visit, void *context)
{
    /* The tensors lie in these. */
    if (is_device_segments(domain->kind, domain->name))
        return;
    char *title = domain_title(domain);
    for (size_t index = 0; index < domain->sites.count; index++) {
        const struct domain_usage *figures = &domain->sites.items[index]->figures;
        struct stack_row row = {{title}, domain->sites.items[index]->site, {0}};
        memcpy(row.of, figures->usage.of, sizeof figures->usage.of);
        row.of[FIGURE_GETS] = domain_allocations(figures);
        row.of[FIGURE_BUFFERS_AT_PEAK] = allocations_of(figures, FIGURE_BUFFERS_AT_PEAK);
        row.of[FIGURE_LIVE_BUFFERS] = allocations_of(figures, FIGURE_LIVE_BUFFERS);
        visit(context, &row);
    }
    free(title);
}

static void visit_owner(const struct owner *owner, const char *kind, stack_row_visitor *visit,
                        void *context)
{
    struct frame frame = {.name = owner->name};
    if (owner->site != NULL) {
        frame.file = owner->site->named_after->file;
        frame.line = owner->site->named_after->line;
    }
    struct site site = {.named_after = &frame};
    struct stack_row row = {{kind, owner->group}, &site, {0}};
    row.of[STACK_ACCOUNT_BYTES] = owner->peak.bytes;
    if (owner->peak.bytes != 0)
        visit(context, &row);
}

void stack_rows_visit(const struct model *model, unsigned kinds, stack_row_visitor *visit,
                      void *context)
{
    bool has_others = false;
    for (size_t index = 0; index < model->domains.all.count; index++)
        has_others |= (kinds & KIND_BIT(model->domains.all.items[index]->kind)) != 0;
    if ((kinds & KIND_BIT(DOMAIN_BUFFERS)) != 0)
        visit_buffers(&model->sites, has_others ? "buffers" : NULL, visit, context);
    for (size_t index = 0; index < model->domains.all.count; index++)
        if ((kinds & KIND_BIT(model->domains.all.items[index]->kind)) != 0)
            visit_domain(model->domains.all.items[index], visit, context);

    const struct account *account = &model->account;
    if (account->scope == ACCOUNT_NONE)
        return;
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        visit_owner(owner, OWNER_KIND_KEYS[owner->kind], visit, context);
    }
    struct owner rest = {.name = "unexplained",
                         .peak.bytes = account->points.items[account->peak].unexplained};
    visit_owner(&rest, NULL, visit, context);
}
