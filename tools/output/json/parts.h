/* The pieces that the JSON documents share. */
#pragma once

#include "findings/ranking.h"
#include "util/json.h"

/* These give null for what is unknown, and for 0. */
json_t *number_if(bool is_known, uint64_t number);
json_t *number_or_null(uint64_t number);

void set_numbers(json_t *object, const char *const *keys, const uint64_t *numbers, size_t count);
void set_source(json_t *object, const char *file, unsigned line);

/* What the site is, without its frames and figures. NULL gives null. */
json_t *site_object(const struct site *site);

json_t *account_value(const struct account *account);
json_t *devices_value(const struct model *model);
json_t *finding_object(const struct finding *finding);
json_t *fleet_value(const struct ranking *ranking);

/* Sums over so many processes. */
json_t *cycles_value(const struct process *processes, size_t count, bool with_list);

/* The list of pools, or of workspaces. */
json_t *objects_value(const struct objects *objects, bool pools);

/* The report without its long lists of sites and types, as a string to be freed. A domain's
 * sites are only its top rows, without frames. */
char *report_json_text(const struct model *model);
