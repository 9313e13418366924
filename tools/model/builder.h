/* Adds one process to a model, event by event. It opens no file and prints nothing. */
#pragma once

#include "model/model.h"

struct builder;

/* The process becomes the model's last. */
struct builder *builder_open(struct model *model, const struct event_source *source);

/* Returns what the event means, until the next call. */
const struct observation *builder_take(struct builder *builder, const struct event *event);

void builder_close(struct builder *builder, const struct event_source *source);
