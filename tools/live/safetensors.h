/* Finds the tensors of mapped safetensors files that are not aligned to their element's size. A
 * file is known by its contents, since Hugging Face's cache names it by a hash. */
#pragma once

#include "live/reading.h"

/* Fills in `misaligned` for the reading's mapped files. `root` goes before their paths. */
void safetensors_measure(struct reading *reading, const char *root);
