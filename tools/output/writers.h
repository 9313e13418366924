/* What each subcommand prints. Without `out`, it goes to stdout. */
#pragma once

#include <stdio.h>

#include "findings/budgets.h"
#include "findings/ranking.h"
#include "live/doctor/doctor.h"
#include "live/process_list.h"
#include "output/export/stack_rows.h"
#include "passes/changes.h"
#include "passes/timeline/timeline.h"
#include "passes/tuning.h"
#include "util/json.h"

void report_write_text(const struct model *model, FILE *out);
void report_write_json(const struct model *model, FILE *out);

/* It thins the timelines as far as the file's bound demands. */
void report_write_html(const struct model *model, struct timelines *timelines,
                       const struct curve *curve, FILE *out);

/* A report on several containers is that of the ranking's first, under a head. The JSON instead has
 * the sums of all, and the findings of each, which it consumes. */
void fleet_write_text(const struct ranking *ranking, FILE *out);
void fleet_write_html(const struct ranking *ranking, const struct model *first,
                      struct timelines *timelines, const struct curve *curve, FILE *out);
void fleet_add_findings(json_t *list, const struct findings *findings, const char *container);
void fleet_write_json(const struct ranking *ranking, const struct model *first,
                      const struct model *sums, json_t *findings, FILE *out);

void write_diff_text(FILE *out, struct comparison *comparison);
void write_diff_json(FILE *out, const struct comparison *comparison);

void print_budget(enum budget budget, struct measure measure, uint64_t most);
void print_budget_container(const char *worst, size_t over, size_t count);

void print_replay_text(const struct counters *sum, size_t processes, bool is_exact);
void print_replay_json(const struct counters *sum, bool is_exact);

void print_doctor_text(const struct verdict *verdicts, size_t count);
void print_doctor_json(const struct verdict *verdicts, size_t count);

/* The list has its cgroups. With an `earlier` one, gets and spills are rates since then. At most
 * `rows` lines. */
void view_table(FILE *out, const struct process_list *list, const struct process_list *earlier,
                size_t width, size_t rows);
void view_json(FILE *out, const struct process_list *list);

/* Each line starts with `prefix`. */
void explain_tuning(FILE *out, const char *prefix, const struct tune_result *result);

/* The plan's text, headed by the same lines as comments. */
void write_plan(FILE *out, const struct tune_result *result);

/* Warns if the recording was too short to trust the plan. */
void log_doubts(const struct tune_result *result);

/* The formats of other tools, which docs/outputs.md describes. These draw on a model's sums. */
void export_pprof(const struct model *model, struct stack_choice choice, FILE *out);
void export_folded(const struct model *model, struct stack_choice choice, FILE *out);
void export_csv_sites(const struct model *model, FILE *out);
void export_csv_types(const struct model *model, FILE *out);
void export_csv_domains(const struct model *model, FILE *out);
void export_csv_account(const struct model *model, FILE *out); /* there must be one */

/* These read the files once more, now that the sites have names, and write as they go. That spoils
 * the model's figures. They return false, after one line, if a file can no longer be read. */
bool export_csv_buffers(struct model *model, FILE *out);
bool export_csv_allocations(struct model *model, FILE *out);
bool export_perfetto(struct model *model, FILE *out);
bool export_snapshot(struct model *model, FILE *out); /* of the process that held most of a GPU */
