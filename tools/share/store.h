/* The store of `tarn run --share`: a process that matches the workers' offers, and holds each
 * sealed copy for as long as some process maps it. It never reads a copy. */
#pragma once

/* Serves a listening socket until no process of any run is left. */
void store_serve(int listener);
