/* Tells whether preloading can reach a command, from its file and its script's interpreter. */
#pragma once

/* Prints one line if it cannot. A command that is missing or unreadable gets none. */
void warn_if_out_of_reach(const char *command);
