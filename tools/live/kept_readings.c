#include "live/kept_readings.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/bell.h"
#include "live/reading_file.h"

/* Under a window, only the latest are spared, as live/retention.h has set the others aside. */
#define MOST_AT_KILLS 16

static char *path_of(const struct kept_readings *readings, uint64_t time)
{
    return must_format("%s/" READINGS_FOLDER "/%lu" READING_SUFFIX, readings->folder,
                       time - readings->start_time);
}

static bool is_a_peak(const struct kept_readings *readings, const struct kept *one)
{
    bool has_most_total = true;
    bool has_most_resident = true;
    bool has_most_of_asked = one->was_asked;
    for (size_t index = 0; index < readings->all.count; index++) {
        const struct kept *other = &readings->all.items[index];
        /* Of equal ones, the last stays. */
        uint64_t edge = other > one;
        has_most_total &= other->total + edge <= one->total;
        has_most_resident &= other->resident + edge <= one->resident;
        has_most_of_asked &= !other->was_asked || other->total + edge <= one->total;
    }
    return has_most_total || has_most_resident || has_most_of_asked;
}

/* Drops the one whose neighbours are closest; under a window, for its age. */
static void thin(struct kept_readings *readings)
{
    struct kept *kept = readings->all.items;
    size_t last = readings->all.count - 1;
    size_t chosen = 0;
    size_t at_kills = 0;
    double least = (double)UINT64_MAX;
    for (size_t index = last - 1; index != 0; index--) {
        double gap = (double)(kept[index + 1].time - kept[index - 1].time);
        if (readings->has_window)
            gap /= (double)(kept[last].time - kept[index].time + NS_PER_SECOND);
        if (kept[index].is_at_kill && (!readings->has_window || at_kills++ < MOST_AT_KILLS))
            gap += (double)SIZE_CEILING;
        if (gap <= least && !is_a_peak(readings, &kept[index])) {
            least = gap;
            chosen = index;
        }
    }
    char *path = path_of(readings, kept[chosen].time);
    unlink(path);
    free(path);
    for (readings->all.count--; chosen < readings->all.count; chosen++)
        kept[chosen] = kept[chosen + 1];
}

void kept_readings_add(struct kept_readings *readings, const struct reading *reading,
                       uint64_t resident, bool was_asked)
{
    if (reading->processes.count == 0 && readings->all.count == 0)
        return;
    char *path = must_format("%s/" READINGS_FOLDER, readings->folder);
    if (readings->all.count == 0)
        mkdir(path, 0700);
    free(path);
    path = path_of(readings, reading->time);
    if (reading->kills != 0 && readings->all.count != 0)
        readings->all.items[readings->all.count - 1].is_at_kill = true;
    if (reading_write(reading, path))
        *ARRAY_PUSH(readings->all) = (struct kept){reading->time, reading_total(reading), resident,
                                                   was_asked, reading->kills != 0};
    free(path);
    if (readings->all.count > MOST_KEPT)
        thin(readings);
}
