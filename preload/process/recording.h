/* Starts and ends the process's recording: joins the heap, the recorder and the samplers. */
#pragma once

#include "router/options.h"

/* As the process starts, by its settings. */
void recording_start(bool has_stacks);

/* Adds the mappings, and samples. `sees_malloc` is false if small blocks bypass tarn. */
void recording_observe_unrouted(const struct options *options, bool sees_malloc);

/* Both of those in a process that runs already, from outside tarn. `flags` are the header's, and
 * the arguments must last. The second returns the error that had ended the recording, or 0. */
void recording_attach(const struct options *options, uint32_t flags, const char *control);
int recording_detach(void);

/* Whether it would be of use to tell the user to turn huge pages on. */
bool recording_misses_huge_pages(void);
