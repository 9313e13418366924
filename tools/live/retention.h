/* Keeps a folder that is recorded into with a window within its bounds, for as long as it is used.
 * Only files with tarn's names and contents are deleted, and none that a process still writes.
 *
 * EARLIER_FOLDER has whole recordings: the runs before a restart, and what shows each OOM kill.
 * When there are too many, the runs that ended well go first, and the kills last. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define EARLIER_FOLDER "earlier"
#define GUEST_PREFIX "user-" /* see cli/launch/guest_folders.h */

/* The name of something in the folder that a window would overwrite or follow, though tarn did not
 * make it; or NULL. */
const char *retention_obstacle(const char *folder);

/* Whether this is what a process calls its file: PID.tarn or PID-N.tarn. */
bool is_process_file_name(const char *name);

/* Drops the oldest files of processes that have ended, if they are too many or too large. */
void retention_drop_ended(const char *folder, uint64_t window);

/* Links the readings, and the files of the processes that ended without exit, into an earlier
 * recording. */
void retention_keep_kill(const char *folder);

/* Drops what tarn record itself has made, if no process has a file. */
void retention_drop_empty_run(const char *folder);

enum set_aside {
    SET_ASIDE_DONE,
    SET_ASIDE_NO_WINDOW, /* the recording there is not of a kind that is ever dropped */
    SET_ASIDE_IN_USE,
    SET_ASIDE_FAILED /* with errno */
};

/* Makes the folder's recording an earlier one, for a new run. */
enum set_aside retention_set_aside(const char *folder);
