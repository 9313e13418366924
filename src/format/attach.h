/* How `tarn record --pid` asks a running process to record: through a part of its live page, which
 * only the page's owner and root can write. The process looks at it as it allocates.
 *
 * A request names a folder with a control file, on which `tarn record` holds an exclusive flock.
 * The process records for as long as that lock is held, however its holder ends. */
#pragma once

#include <stdint.h>

#define ATTACH_MAX_PATH 2048

enum attach_state {
    ATTACH_UNTOLD, /* it has yet to look at this page */
    ATTACH_READY,
    ATTACH_RECORDING,
    ATTACH_UNREACHABLE, /* it cannot open the control file, or finds another there */
    ATTACH_FAILED,      /* writing has failed */
    ATTACH_REFUSED      /* it has privileges that the page's owner lacks */
};

struct attach_request {
    uint64_t device, inode; /* of the control file */
    uint64_t window, sample;
    char folder[ATTACH_MAX_PATH];
};

/* To ask, fill in the request, raise `asked`, and then clear `is_quiet`. */
struct attach_box {
    uint32_t is_quiet; /* the process has nothing to attend to */
    uint32_t asked;
    uint32_t answered; /* the last `asked` that the next three reflect */
    uint32_t state;
    uint32_t error;   /* an errno, for a state that is a failure */
    uint64_t serving; /* the control file's inode; 0 for a recording from the start */
    struct attach_request request;
};
