/* What running processes map of the copies of `tarn run --share`. It walks no pages. */
#pragma once

#include "live/process_list.h"

/* Sets the `shared_bytes` of each process, and the list's `saved_bytes`. */
void shared_copies_count(struct process_list *list);
