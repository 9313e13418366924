/* The command's exit statuses and its lines on stderr. */
#pragma once

enum status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL = 128 /* plus the signal's number */
};

/* Prints "tarn: " and the message: one line, whatever bytes its arguments hold. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

/* From now on, no line is printed twice: a fleet's files are read again, and have the same faults.
 */
void log_drop_repeats(void);
