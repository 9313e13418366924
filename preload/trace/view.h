/* The mapped parts of this process's file. Each is allocated and touched before it is used, and no
 * descriptor stays open.
 *
 * The next view is ordered under the heap's lock, before it is needed. Whichever thread next leaves
 * that lock makes it, and later unmaps the one that it replaces. So a writer waits for the file
 * system only if it outruns that thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct view {
    uint8_t *data; /* NULL if there is none */
    size_t offset; /* in the file, at the start of a page */
    size_t end;
};

/* The one call here that is made outside the heap's lock. It never waits, and keeps errno. */
void view_serve(void);

/* Says which file the views are of. The path must last. These two set errno on failure. */
bool view_set_file(const char *path, int descriptor);

/* Makes the view cover these bytes now, by taking the one that was ordered or else mapping them. */
bool view_cover(struct view *view, size_t offset, size_t end, size_t ahead);

/* Orders a view, and puts it in this one's place at a later call. A failure is left for view_cover
 * to meet again. */
void view_order(struct view *view, size_t offset, size_t end);

/* Unmaps the view, and withdraws any order. */
void view_drop(struct view *view);

/* After all views past that size were dropped. */
void view_cut_file(size_t size);

void view_after_fork_in_child(void);
