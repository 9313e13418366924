/* Says what each site is: the frame that it is named after, its operator, and whether its buffers
 * are scratch memory. */
#pragma once

#include "model/sites.h"

/* Every location has its frames. */
void sites_name(struct sites *sites);
