/* Prometheus's text format. docs/outputs.md lists the metrics, whose names are released. */
#pragma once

#include <stdio.h>

#include "live/process_list.h"
#include "model/account.h"

/* The list has its cgroups. Only the first `most` processes get series of their own. */
void metrics_write(FILE *out, const struct process_list *list, size_t most);

/* A family's samples must stand together: first this, then those of each cgroup. */
void metrics_begin_accounts(FILE *out);
void metrics_write_account(FILE *out, const char *cgroup, const struct account_point *point);
