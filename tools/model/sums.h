/* Figures over all the processes of a finished model. */
#pragma once

#include "model/model.h"

/* The one with the highest peak: a launcher script is rarely what the reader came for. */
const struct process *model_largest(const struct model *model);

/* Each container has pids of its own. */
bool is_child_of(const struct process *child, const struct process *parent);

/* Whether what repeats in it is the loading of a model: it was over before a busier child began. */
bool only_preloads(const struct model *model, const struct process *process);

/* Whether one process's cycles count in a sum whose strongest source is this one. Weaker sources
 * count other things, and a supervisor serves no requests. */
bool cycles_count_in_sum(const struct process *processes, size_t count, size_t index,
                         enum cycle_source strongest);

/* Their count, its doubt, their phases, and the strongest source. */
struct cycles cycles_sum(const struct process *processes, size_t count);

/* The requested bytes that are oneDNN's scratch memory, and the typed ones. It has its names. */
uint64_t model_scratch_bytes(const struct model *model);
uint64_t model_typed_bytes(const struct model *model);

/* How many processes have any of these recording flags. */
size_t model_count_flagged(const struct model *model, uint32_t flags);

/* How many have a file that was cut or damaged. */
size_t model_count_damaged(const struct model *model);
