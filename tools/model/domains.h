/* The allocations that are not routed buffers, by domain and by site. Domains of one kind, device
 * and name count as one over all processes, and a peak is the sum of each process's own. Every
 * figure goes by weights, so those of a sampled domain are estimates. */
#pragma once

#include "model/sites.h"
#include "model/types.h"

/* What a domain accounts for, or one site within it. */
struct domain_usage {
    struct usage usage;         /* its FIGURE_GETS counts the allocations that were recorded */
    double allocations;         /* those that they stand for */
    uint64_t nested_bytes;      /* of the requested ones, those that lay inside a parent */
    uint64_t nested_live_bytes; /* of those live at the end, those whose parent is live too */
};

struct domain_site {
    const struct site *site;
    struct domain_usage figures;
};

/* The allocations that the program gave one name, such as a tensor's, and that have one type. */
struct domain_label {
    const char *name;        /* any bytes */
    const struct type *type; /* or NULL */
    struct domain_usage figures;
};

struct domain {
    enum domain_kind kind;
    uint64_t device;  /* 0 unless it is a device's */
    const char *name; /* any bytes */
    bool is_estimated;
    struct domain_usage figures;
    ARRAY(struct domain_site *) sites;
    struct intern site_keys;
    ARRAY(struct domain_label *) labels;
    struct intern label_keys;

    /* Within the process being read. */
    struct peak_tracker peaks;
    uint64_t peak_bytes;
};

struct domains {
    ARRAY(struct domain *) all;
    struct intern keys;
    struct intern names;

    /* Within the process being read. */
    ARRAY(struct domain *) by_id;
    ARRAY(struct domain_slot) slots;
};

extern const char *const DOMAIN_KIND_NAMES[DOMAIN_OTHER + 1];

/* "small_blocks (glibc)" or "device 1 (gpu)", to be freed. No two domains have the same. */
char *domain_title(const struct domain *domain);

/* Takes a DOMAIN. */
void domains_define(struct domains *domains, const struct event *event);

/* Takes an event whose domain is not 0, with the site of its allocation, and its interned label
 * and its type, which may be NULL. */
void domains_take(struct domains *domains, const struct event *event, const struct site *site,
                  const char *label, const struct type *type);

/* Notes the end of a routed buffer, which may be a parent. */
void domains_end_parent(struct domains *domains, uint64_t slot);

/* At a START, whose snapshot replaces what is live. */
void domains_forget_live(struct domains *domains);

void domains_close_process(struct domains *domains);

/* After the last process: drops the domains without allocations, and puts first the domains,
 * sites and labels that held the most at the peak. Nothing can be added afterwards. */
void domains_rank(struct domains *domains);

void domains_free(struct domains *domains);

static inline uint64_t domain_allocations(const struct domain_usage *figures)
{
    return figures->allocations < 0x1p63 ? (uint64_t)(figures->allocations + 0.5) : INT64_MAX;
}
