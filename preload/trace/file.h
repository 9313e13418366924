/* This process's file in a recording, written through a shared mapping so that it survives a kill.
 * The length is published last. The recorder's lock guards it. */
#pragma once

#include "format/recording.h"

/* Creates the file under a name that is free. `window` bounds its size, unless 0. These two return
 * false and set errno on failure. */
bool file_create(const char *folder, const struct recording_header *header, size_t window);

/* Appends a record. ENOBUFS means that it did not fit in a window's segment. */
bool file_append(const struct record *record);

/* Makes what was appended part of the recording. */
void file_publish(void);

/* Moves on to the next segment, in place of the oldest. */
void file_next_segment(void);

bool file_has_room(size_t size); /* in this segment */

bool file_exists(void);
const char *file_path(void);
void file_add_flags(uint32_t flags);

/* Cuts off the unused blocks at the end. Appending can go on. */
void file_trim(void);

/* Lets go of the file without touching it, as a child must. */
void file_forget(void);

/* Maps the folder's control file, which the first to come creates. NULL on failure. */
const char *file_map_control(const char *folder, bool started);
