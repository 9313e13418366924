/* What tarn serve answers, each as the work of a job. It covers the processes under tarn that it
 * can see, with their cgroups; or its own container, if there are none. */
#pragma once

#include "cli/serve/job.h"

/* The context is a job of answer_accounts, whose last result goes at the end. */
int answer_metrics(const void *accounts);

/* The part of the metrics that takes a reading. */
int answer_accounts(const void *unused);

/* The context of these is the folder of a recording, or NULL. */
int answer_heap(const void *folder);
int answer_report(const void *folder);
