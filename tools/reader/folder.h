/* Finds the files of the recordings that a command line names, and reads them one by one. */
#pragma once

#include "reader/reader.h"

bool folder_holds_recording(const char *folder);

/* Visits each file that the operands (folders or files, ended by NULL) name, once. It warns of
 * each file that is unreadable or damaged, and counts the former in `skipped`, which may be NULL.
 * Returns false, after one line, if an operand is missing or no file could be read. */
bool recordings_visit(char *const *operands, source_visitor *visitor, void *context,
                      size_t *skipped);

/* Likewise for paths that are known to be files, so that one which has gone since is only skipped.
 */
bool recording_files_visit(char *const *paths, source_visitor *visitor, void *context,
                           size_t *skipped);

/* Up to this many of a file's events, to be visited again without repeating the warnings. */
struct event_log recording_log(const char *path, uint64_t events);
