/* Messages on the standard error stream, each one line that starts with "tarn: ". Formats are
 * those of base/text.h. Safe in signal handlers. */
#pragma once

/* Notes which file the stream is. From then on, the log keeps quiet if the program has replaced it
 * with a regular file that it does not use as a log. */
void log_init(void);

__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

/* Logs a line and aborts. */
__attribute__((format(printf, 1, 2), noreturn)) void die(const char *format, ...);

/* Describes an errno value, without the locale's help. */
const char *error_text(int error);
