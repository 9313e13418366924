#include "model/domains.h"

#include <stdlib.h>
#include <string.h>

const char *const DOMAIN_KIND_NAMES[DOMAIN_OTHER + 1] = {
    [DOMAIN_BUFFERS] = "buffers",
    [DOMAIN_SMALL_BLOCKS] = "small_blocks",
    [DOMAIN_PYTHON_OBJECTS] = "python_objects",
    [DOMAIN_MAPPINGS] = "mappings",
    [DOMAIN_ARENA] = "arena",
    [DOMAIN_PINNED] = "pinned",
    [DOMAIN_DEVICE] = "device",
    [DOMAIN_OTHER] = "other",
};

/* An allocation still has its parent if the parent's slot has seen no reclaim since. */
struct domain_slot {
    uint64_t reclaims;
    struct domain *domain; /* NULL unless it holds a live allocation that is not routed */
    struct domain_site *site;
    struct domain_label *label; /* or NULL */
    uint64_t weight;
    uint64_t parent_reclaims;
    uint32_t parent;
};

char *domain_title(const struct domain *domain)
{
    if (domain->kind == DOMAIN_DEVICE)
        return must_format("device %lu (%s)", domain->device, domain->name);
    return must_format("%s (%s)", DOMAIN_KIND_NAMES[domain->kind], domain->name);
}

void domains_define(struct domains *domains, const struct event *event)
{
    const struct record *record = &event->record;
    uint32_t name = intern_add(&domains->names, event->names[0].data, event->names[0].length);
    uint64_t device = record->domain.kind == DOMAIN_DEVICE ? record->domain.device : 0;
    uint64_t key[] = {record->domain.kind, device, name};
    uint32_t number = intern_add(&domains->keys, key, sizeof key);
    if (number == domains->all.count) {
        struct domain *added = must_alloc(1, sizeof *added);
        added->kind = (enum domain_kind)record->domain.kind;
        added->device = device;
        added->name = intern_key(&domains->names, name, NULL);
        *ARRAY_PUSH(domains->all) = added;
    }
    struct domain *domain = domains->all.items[number];
    domain->is_estimated |= record->domain.interval != 0;
    /* Its tracker has missed the START that came before. */
    if (domain->peaks.epoch == 0)
        peak_tracker_forget_live(&domain->peaks);
    *ARRAY_AT(domains->by_id, record->domain.id) = domain;
}

static struct domain_site *site_within(struct domain *domain, const struct site *site)
{
    uint32_t number = intern_add(&domain->site_keys, &site->number, sizeof site->number);
    if (number == domain->sites.count) {
        *ARRAY_PUSH(domain->sites) = must_alloc(1, sizeof(struct domain_site));
        domain->sites.items[number]->site = site;
    }
    return domain->sites.items[number];
}

static struct domain_label *label_within(struct domain *domain, const char *name,
                                         const struct type *type)
{
    const void *key[] = {name, type};
    uint32_t number = intern_add(&domain->label_keys, key, sizeof key);
    if (number == domain->labels.count) {
        *ARRAY_PUSH(domain->labels) = must_alloc(1, sizeof(struct domain_label));
        *domain->labels.items[number] = (struct domain_label){.name = name, .type = type};
    }
    return domain->labels.items[number];
}

static void count_get(struct domain_usage *figures, const struct recorded_buffer *buffer)
{
    figures->usage.of[FIGURE_GETS]++;
    figures->usage.of[FIGURE_REQUESTED_BYTES] += buffer->weight;
    figures->allocations += buffer->size != 0 ? (double)buffer->weight / (double)buffer->size : 1;
    figures->nested_bytes += buffer->parent != 0 ? buffer->weight : 0;
}

static void hold(struct domains *domains, const struct event *event, const struct site *site,
                 const char *label, const struct type *type)
{
    const struct recorded_buffer *buffer = &event->buffer;
    bool is_get = event->record.kind == RECORD_GET;
    uint64_t number = is_get ? event->record.get.slot : event->record.live.slot;
    ARRAY_EXTEND(domains->slots, max_size(number + 1, buffer->parent));
    struct domain *domain = domains->by_id.items[event->domain];
    struct domain_slot *slot = &domains->slots.items[number];
    *slot = (struct domain_slot){
        .reclaims = slot->reclaims,
        .domain = domain,
        .site = site_within(domain, site),
        .label = label != NULL ? label_within(domain, label, type) : NULL,
        .weight = buffer->weight,
        .parent = buffer->parent,
        .parent_reclaims =
            buffer->parent != 0 ? domains->slots.items[buffer->parent - 1].reclaims : 0,
    };
    domain->is_estimated |= buffer->weight != buffer->size;
    if (is_get) {
        count_get(&domain->figures, buffer);
        count_get(&slot->site->figures, buffer);
    }
    peak_tracker_hold(&domain->peaks, &domain->figures.usage, buffer->weight);
    peak_tracker_hold(&domain->peaks, &slot->site->figures.usage, buffer->weight);
    if (slot->label != NULL && is_get)
        count_get(&slot->label->figures, buffer);
    if (slot->label != NULL)
        peak_tracker_hold(&domain->peaks, &slot->label->figures.usage, buffer->weight);
    if (domain->figures.usage.live.bytes > domain->peak_bytes) {
        domain->peak_bytes = domain->figures.usage.live.bytes;
        peak_tracker_mark_peak(&domain->peaks);
    }
}

static void drop(struct domain_slot *slot)
{
    peak_tracker_drop(&slot->domain->peaks, &slot->domain->figures.usage, slot->weight);
    peak_tracker_drop(&slot->domain->peaks, &slot->site->figures.usage, slot->weight);
    if (slot->label != NULL)
        peak_tracker_drop(&slot->domain->peaks, &slot->label->figures.usage, slot->weight);
    *slot = (struct domain_slot){.reclaims = slot->reclaims + 1};
}

void domains_take(struct domains *domains, const struct event *event, const struct site *site,
                  const char *label, const struct type *type)
{
    if (event->record.kind == RECORD_RECLAIM)
        drop(&domains->slots.items[event->record.reclaim.slot]);
    else if (event->record.kind == RECORD_GET || event->record.kind == RECORD_LIVE)
        hold(domains, event, site, label, type);
}

void domains_end_parent(struct domains *domains, uint64_t slot)
{
    if (slot < domains->slots.count)
        domains->slots.items[slot].reclaims++;
}

void domains_forget_live(struct domains *domains)
{
    domains->slots.count = 0;
    for (size_t id = 0; id < domains->by_id.count; id++)
        if (domains->by_id.items[id] != NULL)
            peak_tracker_forget_live(&domains->by_id.items[id]->peaks);
}

void domains_close_process(struct domains *domains)
{
    const struct domain_slot *slots = domains->slots.items;
    for (size_t number = 0; number < domains->slots.count; number++) {
        const struct domain_slot *slot = &slots[number];
        if (slot->parent != 0 && slots[slot->parent - 1].reclaims == slot->parent_reclaims) {
            slot->domain->figures.nested_live_bytes += slot->weight;
            slot->site->figures.nested_live_bytes += slot->weight;
            if (slot->label != NULL)
                slot->label->figures.nested_live_bytes += slot->weight;
        }
    }
    for (size_t id = 0; id < domains->by_id.count; id++) {
        struct domain *domain = domains->by_id.items[id];
        if (domain != NULL) {
            peak_tracker_close(&domain->peaks);
            domain->peak_bytes = 0;
        }
    }
    domains->slots.count = domains->by_id.count = 0;
}

static int domains_by_usage(const void *a, const void *b)
{
    const struct domain *first = *(struct domain *const *)a;
    const struct domain *second = *(struct domain *const *)b;
    int order = usage_compare(&first->figures.usage, &second->figures.usage);
    order = order != 0 ? order : strcmp(first->name, second->name);
    order = order != 0 ? order : larger_first(second->kind, first->kind);
    return order != 0 ? order : larger_first(second->device, first->device);
}

static int sites_by_usage(const void *a, const void *b)
{
    const struct domain_site *first = *(struct domain_site *const *)a;
    const struct domain_site *second = *(struct domain_site *const *)b;
    int order = usage_compare(&first->figures.usage, &second->figures.usage);
    return order != 0 ? order : larger_first(second->site->number, first->site->number);
}

static int labels_by_usage(const void *a, const void *b)
{
    const struct domain_label *first = *(struct domain_label *const *)a;
    const struct domain_label *second = *(struct domain_label *const *)b;
    int order = usage_compare(&first->figures.usage, &second->figures.usage);
    return order != 0 ? order : strverscmp(first->name, second->name);
}

void domains_rank(struct domains *domains)
{
    ARRAY_SORT(domains->all, domains_by_usage);
    size_t kept = 0;
    for (size_t index = 0; index < domains->all.count; index++) {
        struct domain *domain = domains->all.items[index];
        ARRAY_SORT(domain->sites, sites_by_usage);
        ARRAY_SORT(domain->labels, labels_by_usage);
        intern_clear(&domain->site_keys);
        if (domain->sites.count != 0)
            domains->all.items[kept++] = domain;
        else
            free(domain);
    }
    domains->all.count = kept;
}

void domains_free(struct domains *domains)
{
    for (size_t index = 0; index < domains->all.count; index++) {
        struct domain *domain = domains->all.items[index];
        for (size_t site = 0; site < domain->sites.count; site++)
            free(domain->sites.items[site]);
        free(domain->sites.items);
        for (size_t label = 0; label < domain->labels.count; label++)
            free(domain->labels.items[label]);
        free(domain->labels.items);
        intern_clear(&domain->label_keys);
        intern_clear(&domain->site_keys);
        free(domain);
    }
    free(domains->all.items);
    free(domains->by_id.items);
    free(domains->slots.items);
    intern_clear(&domains->keys);
    intern_clear(&domains->names);
}
