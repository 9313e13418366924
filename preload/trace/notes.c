#include "trace/notes.h"

#include <string.h>

#include "trace/file.h"

#define MOST_NOTES 16
#define MAX_NAME 31

static struct note {
    bool active;
    bool written;
    size_t size;
    char tail[MAX_NAME + 1 + NOTE_MAX_DETAIL];
} notes[MOST_NOTES];

void notes_set(const char *name, bool active, const char *detail)
{
    struct note fresh = {.active = active};
    char *end = mempcpy(fresh.tail, name, strnlen(name, MAX_NAME));
    end = mempcpy(end + 1, detail, strnlen(detail, NOTE_MAX_DETAIL));
    fresh.size = (size_t)(end - fresh.tail);
    for (struct note *note = notes; note < notes + MOST_NOTES; note++) {
        if (note->size != 0 && strcmp(note->tail, fresh.tail) != 0)
            continue;
        if (note->active != active || memcmp(note->tail, fresh.tail, sizeof fresh.tail) != 0)
            *note = fresh;
        return;
    }
}

bool notes_write(bool all)
{
    for (struct note *note = notes; note < notes + MOST_NOTES && note->size != 0; note++) {
        struct record record = {.kind = RECORD_ADAPTER, .adapter = {note->active}};
        record.tail = (const uint8_t *)note->tail;
        record.tail_size = note->size;
        if ((all || !note->written) && !file_append(&record))
            return false;
        note->written = true;
    }
    return true;
}
