/* The account of running processes, for tarn inspect and tarn serve. */
#pragma once

#include "output/inspect.h"

/* Covers these processes and their descendants: as a container, if they are all of one. */
struct scope inspection_scope(const uint64_t *pids, size_t count);

/* Covers the caller's container; or, where there is none, every process. */
struct scope inspection_own_scope(void);

/* Without `wants_sites`, it reads no recording. */
void inspection_take(struct inspection *inspection, struct scope *scope, bool wants_sites);
void inspection_free(struct inspection *inspection);

/* Reads the recordings that the survey's processes are making. Returns false if it read none. */
bool inspection_read_recordings(struct model *model, const struct survey *survey);
