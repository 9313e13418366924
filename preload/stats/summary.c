#include "stats/summary.h"

#include <errno.h>

#include "base/text.h"
#include "os/log.h"
#include "os/sys.h"

void summary_print(const struct counters *counters, size_t threshold, bool misses_huge_pages)
{
    const uint64_t *of = counters->of;
    log_line("%s (pid %d): %lu allocations of %s in all, %lu frees", program_invocation_short_name,
             getpid(), of[COUNTER_GETS], size_text(of[COUNTER_REQUESTED_BYTES]).text,
             of[COUNTER_RECLAIMS]);
    if (of[COUNTER_GETS] == 0) {
        log_line("  none reached the threshold of %s", size_text(threshold).text);
        return;
    }
    log_line("  %lu pool hits, %lu workspace hits, %lu growths, %lu spills (%s)",
             of[COUNTER_POOL_HITS], of[COUNTER_WORKSPACE_HITS], of[COUNTER_GROWTHS],
             of[COUNTER_SPILLS], size_text(of[COUNTER_SPILLED_BYTES]).text);
    log_line("  peak live %s, peak footprint %s, released %s, live at exit %s",
             size_text(of[COUNTER_PEAK_LIVE_BYTES]).text,
             size_text(of[COUNTER_PEAK_FOOTPRINT_BYTES]).text,
             size_text(of[COUNTER_RELEASED_BYTES]).text, size_text(of[COUNTER_LIVE_BYTES]).text);
    if (misses_huge_pages)
        log_line("  huge pages are off, so fresh memory costs more faults");
}
