/* The program's own marks, which tarn-mark.h and ctypes find by these names. */
#include "adapters/adapter.h"
#include "share/sharing.h"

EXPORT void tarn_mark(const char *label);
EXPORT void tarn_mark_begin(const char *label);
EXPORT void tarn_mark_end(void);

void tarn_mark(const char *label)
{
    sharing_note_request();
    trace_mark(MARK_NEXT, MARK_BY_PROGRAM, label);
}

void tarn_mark_begin(const char *label)
{
    sharing_note_request();
    trace_mark(MARK_BEGIN, MARK_BY_PROGRAM, label);
}

void tarn_mark_end(void)
{
    trace_mark(MARK_END, MARK_BY_PROGRAM, NULL);
}
