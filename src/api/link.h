/* Links a new pool or workspace to the interposer, if there is one: the object takes its reserves
 * from the plan, and gets a usage recorder if the process may record. Call with no lock held. */
#pragma once

#include "api/handles.h"

void link_pool(tarn_pool *pool, const char *name);
void link_workspace(tarn_workspace *workspace);

/* As the object is destroyed. */
void unlink_pool(tarn_pool *pool);
void unlink_workspace(tarn_workspace *workspace);
