/* tarn record --pid: has running processes record, through their live pages (format/attach.h). */
#pragma once

#include "router/options.h"

/* Whether the process or a descendant can be asked at all. If not, it has logged why. */
bool attach_is_possible(uint64_t pid);

/* Records them into the folder, which holds no recording, for so many nanoseconds; or with 0, until
 * a signal or their end. It logs what kept any from it, and returns whether one recorded. */
bool attach_record(uint64_t pid, uint64_t duration, const char *folder,
                   const struct options *options);
