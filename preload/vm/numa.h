/* Applies engine/homes.h to the workspace, on a machine with several NUMA nodes. Takes no lock. */
#pragma once

#include "engine/homes.h"
#include "os/sys.h"

extern HIDDEN bool nodes_are_several;

void nodes_init(void);

/* For a new buffer of the caller's, or NULL. Its contents may be lost. Leaves errno alone. */
void nodes_bring_home(void *data, size_t size);

void nodes_note_move(const char *to, const char *from, size_t size);
