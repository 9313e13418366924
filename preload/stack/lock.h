/* The lock under which modules, rules, sources and stacks are added. Nothing else is taken inside
 * it, but at a fork. */
#pragma once

#include <stdbool.h>

void unwind_lock(void);
void unwind_unlock(void);
bool unwind_is_unlocked(void);
