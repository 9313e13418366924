/* The one pass over a process's events, which builds the model and feeds the passes that need
 * events. */
#pragma once

#include "model/model.h"

struct analysis_target {
    struct model *model;
    const struct observer *observer; /* or NULL */
};

/* A source_visitor, whose context is a target. It never fails. */
bool analyse_process(struct event_source *source, void *context);
