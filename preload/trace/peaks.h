/* Has `tarn record` read the kernel's figures while the process is at a peak. It reads them now and
 * then by itself, but would miss a brief peak, or come when the buffers of that peak lie idle. So
 * a thread that is about to end a new peak asks for a reading, and waits. New peaks are rare once
 * a program is warm. Without `tarn record`, nothing happens. Call inside tarn, with no lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void peaks_init(const char *folder);

/* Whether a peak that wants a reading is under way. If so, the second call is due before an
 * allocation that stands for so many bytes ends. */
bool peaks_is_near(void);
void peaks_before_free(size_t size);

/* A mapping counts only as far as it is resident. */
void peaks_before_unmap(size_t size);

void peaks_after_fork_in_child(void);
void peaks_before_exit(void);
