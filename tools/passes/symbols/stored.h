/* The file of names in a recording's folder, which docs/formats.md describes. With it a recording
 * reads the same on another machine. Nothing in the file is trusted. */
#pragma once

#include "format/recording.h"
#include "model/model.h"

#define NAMES_VERSION 1

enum stored_result {
    STORED_ABSENT,
    STORED_READ,
    STORED_DAMAGED,
    STORED_NEWER
};

/* Gives the locations the frames that the folder's file holds for them, unless those that they have
 * already say more. A file that cannot be used gives no frame at all, and its `problem` is to be
 * freed. */
enum stored_result stored_names_read(struct sites *sites, const char *folder, char **problem);

/* Reads the file beside each process's recording, and warns of those that cannot be used. */
void stored_names_load(struct model *model);

/* Replaces the folder's file in one step. Locations without a frame are left out, so that a later
 * lookup tries them again. Returns false after logging why. */
bool stored_names_write(const struct sites *sites, const char *folder);
