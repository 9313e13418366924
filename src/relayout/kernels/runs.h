/* Copies of whole runs, written once for every instruction set. The file that includes this first
 * defines TARGET, the type `vec`, and load, store and stream (an aligned store past the caches). */
#pragma once

#include <string.h>

#include "base/arith.h"
#include "relayout/kernels/set.h"

/* From here on, the C library's copy is worth its call. */
#define LONG_RUN (64 * KIB)

/* A shorter run has too few whole lines to stream. */
#define STREAMED_RUN (8 * LINE)

TARGET SPECIALISED void copy_line(char *to, const char *from, bool streams)
{
    vec parts[LINE / sizeof(vec)];
    UNROLLED
    for (size_t at = 0; at < COUNT_OF(parts); at++)
        parts[at] = load(from + at * sizeof(vec));
    UNROLLED
    for (size_t at = 0; at < COUNT_OF(parts); at++) {
        if (streams)
            stream(to + at * sizeof(vec), parts[at]);
        else
            store(to + at * sizeof(vec), parts[at]);
    }
}

SPECIALISED void fetch_line(struct prefetch *ahead)
{
    if (ahead->rows == 0)
        return;
    __builtin_prefetch(ahead->row + ahead->at, 0, 2);
    ahead->at += LINE;
    if (ahead->at >= ahead->bytes && --ahead->rows != 0) {
        ahead->row += ahead->pitch;
        ahead->at = 0;
    }
}

/* Copies a piece of a run, as struct drain describes. The ends of a streamed run are copied
 * exactly, since a line that is both stored and streamed goes to memory twice. */
TARGET SPECIALISED void copy_piece(char *to, const char *from, size_t bytes, bool opens,
                                   bool closes, bool streams, struct prefetch *ahead)
{
    ptrdiff_t at = -(ptrdiff_t)((uintptr_t)to % LINE);
    if (opens && at != 0) {
        at += (ptrdiff_t)LINE;
        if (streams)
            memcpy(to, from, (size_t)at);
        else
            copy_line(to, from, false);
    }
    ptrdiff_t last = (ptrdiff_t)(bytes - LINE);
    for (; at <= last; at += (ptrdiff_t)LINE) {
        if (ahead != NULL)
            fetch_line(ahead);
        copy_line(to + at, from + at, streams);
    }
    if (closes && (size_t)at != bytes) {
        if (streams)
            memcpy(to + at, from + at, bytes - (size_t)at);
        else
            copy_line(to + last, from + last, false);
    }
}

TARGET SPECIALISED void copy_each(struct plane plane, char *to, const char *from, bool streams)
{
    for (ptrdiff_t x = 0; x < (ptrdiff_t)plane.across.extent; x++) {
        for (ptrdiff_t y = 0; y < (ptrdiff_t)plane.down.extent; y++) {
            char *write = to + x * plane.across.to + y * plane.down.to;
            const char *read = from + x * plane.across.from + y * plane.down.from;
            if (!streams && plane.cell >= LONG_RUN)
                memcpy(write, read, plane.cell);
            else
                copy_piece(write, read, plane.cell, true, true, streams, NULL);
        }
    }
}

TARGET static void copy_runs(const struct plane *plane, char *to, const char *from)
{
    copy_each(*plane, to, from, false);
}

TARGET static inline void stream_runs(const struct plane *plane, char *to, const char *from)
{
    if (plane->cell < STREAMED_RUN)
        copy_runs(plane, to, from);
    else
        copy_each(*plane, to, from, true);
}

/* Each piece is streamed after the next is gathered, since a load that spans several fresh stores
 * would wait for them. */
TARGET SPECIALISED void stream_band(struct plane plane, char *to, const char *from, size_t cell)
{
    /* Aligned to their size: stores that straddle a page of the stack are several times slower. */
    _Alignas(2 * (BAND_BYTES + LINE)) char buffers[2][BAND_BYTES + LINE];
    size_t band = BAND_BYTES / cell;
    char *waiting_to = NULL;
    const char *waiting = NULL;
    for (size_t x = 0; x <= plane.across.extent; x++) {
        char *write = waiting_to;
        const char *piece = waiting;
        if (x != plane.across.extent) {
            char *row = to + (ptrdiff_t)x * plane.across.to;
            size_t skipped = -(uintptr_t)row % LINE;
            const char *read = from + x * cell + (ptrdiff_t)(skipped / cell) * plane.down.from;
            UNROLLED
            for (size_t at = 0; at <= band; at++)
                memcpy(buffers[x % 2] + at * cell, read + (ptrdiff_t)at * plane.down.from,
                       align_up(cell, 8));
            waiting_to = row + skipped;
            waiting = buffers[x % 2] + skipped % cell;
        }
        if (x == 0)
            continue;
        UNROLLED
        for (size_t at = 0; at < BAND_BYTES; at += LINE)
            copy_line(write + at, piece + at, true);
    }
}

TARGET static inline void stream_cells(const struct plane *plane, char *to, const char *from)
{
    if (plane->cell == 12)
        stream_band(*plane, to, from, 12);
    else if (plane->cell == 16)
        stream_band(*plane, to, from, 16);
    else
        stream_band(*plane, to, from, 24);
}

TARGET SPECIALISED void drain_each(struct drain drain, bool streams)
{
    for (size_t row = 0; row < drain.rows; row++) {
        char *staged = drain.stage + row * drain.stage_pitch;
        copy_piece(drain.to + (ptrdiff_t)row * drain.to_pitch, staged, drain.bytes, drain.opens,
                   drain.closes, streams, streams ? &drain.ahead : NULL);
        if (!drain.closes)
            copy_line(staged - LINE, staged + drain.bytes - LINE, false);
    }
}

TARGET static void drain_rows(const struct drain *drain)
{
    if (drain->streams)
        drain_each(*drain, true);
    else
        drain_each(*drain, false);
}
