/* Asks NVIDIA's driver how full its GPUs are, through NVML, which makes no context on them. The
 * library is opened only once a process of the reading has loaded the driver's own. */
#pragma once

#include "live/reading.h"

void nvml_measure(struct reading *reading);
