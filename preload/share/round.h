/* The decay thread's part: passes over the pieces, offers those that have settled, and exchanges
 * those that the store has or wants a copy of. A round is short, since a fork waits for it. */
#pragma once

#include <stdint.h>

/* Returns the longest pause before the next. */
uint64_t sharing_round(void);

/* Logs what the round had to say, unless that was said last. */
void sharing_speak(void);
