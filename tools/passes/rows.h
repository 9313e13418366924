/* Rankings of sites and types. Sites that read the same to a person share a row. */
#pragma once

#include "model/model.h"

/* Beside the figures of a usage. */
enum {
    COLUMN_RECLAIMS = FIGURE_COUNT,
    COLUMN_RECLAIMED_BYTES,
    COLUMN_REGROWTHS,
    COLUMN_REGROWN_BYTES,
    COLUMN_FORCED_BYTES,
    COLUMN_COUNT
};

struct row {
    const struct site *site; /* its largest; NULL for a type */
    char *label;
    uint64_t of[COLUMN_COUNT];
    struct reclaims reclaims;
};

struct rows {
    ARRAY(struct row) all;
    uint64_t total; /* of the column that ranks them */
};

/* Those with something in the column, the largest first. */
struct rows rows_of_sites(const struct sites *sites, unsigned column);
struct rows rows_of_types(const struct types *types, unsigned column);

/* All the sites of a domain, the largest at its peak first. FIGURE_GETS goes by weights. */
struct rows rows_of_domain(const struct domain *domain);

/* Its labels with their types, in the same order. These rows have no site. */
struct rows rows_of_labels(const struct domain *domain);
struct row row_of_domain_usage(const struct domain_usage *figures);

void rows_free(struct rows *rows);

/* Numbers the site's row, in a table that starts zeroed. */
uint32_t site_row_number(struct intern *keys, const struct site *site);

/* The same for its line of code, whatever the operator. */
uint32_t site_line_number(struct intern *keys, const struct site *site);
bool sites_share_line(const struct site *a, const struct site *b);

/* "forward (model.py:88) aten::conv2d", to be freed. */
char *site_label(const struct site *site);

/* The same without the line and the offset, which a rebuild moves. */
char *site_lasting_label(const struct site *site);
