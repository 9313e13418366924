#include "passes/timeline/series.h"

#include <string.h>

#include "base/arith.h"

#define BAND_WORDS (SERIES_BANDS / 64)

static void merge(struct bin *bin, const struct bin *next)
{
    bin->low = min_size(bin->low, next->low);
    bin->high = max_size(bin->high, next->high);
    bin->footprint = max_size(bin->footprint, next->footprint);
    bin->resident = max_size(bin->resident, next->resident);
    bin->spilled_bytes += next->spilled_bytes;
    for (size_t word = 0; word < BAND_WORDS; word++)
        bin->bands[word] |= next->bands[word];
}

static void widen_bins(struct series *series)
{
    struct bin *bins = series->bins.items;
    for (size_t index = 1; index < series->bins.count; index++) {
        if (index % 2 == 0)
            bins[index / 2] = bins[index];
        else
            merge(&bins[index / 2], &bins[index]);
    }
    series->bins.count = (series->bins.count + 1) / 2;
    series->time_shift++;
}

static void widen_bands(struct series *series)
{
    for (size_t index = 0; index < series->bins.count; index++) {
        uint64_t *bands = series->bins.items[index].bands;
        uint64_t wider[BAND_WORDS] = {0};
        for (size_t word = 0; word < BAND_WORDS; word++) {
            for (uint64_t bits = bands[word]; bits != 0; bits &= bits - 1) {
                size_t band = (word * 64 + (size_t)__builtin_ctzl(bits)) / 2;
                wider[band / 64] |= UINT64_C(1) << band % 64;
            }
        }
        memcpy(bands, wider, sizeof wider);
    }
    series->band_shift++;
}

struct bin *series_set(struct series *series, uint64_t time, uint64_t live, uint64_t footprint)
{
    while (time >> series->time_shift >= SERIES_MAX_BINS)
        widen_bins(series);
    while (series->bins.count <= time >> series->time_shift)
        *ARRAY_PUSH(series->bins) =
            (struct bin){.low = series->live, .high = series->live, .footprint = series->footprint};
    struct bin *bin = &series->bins.items[series->bins.count - 1];
    bin->low = min_size(bin->low, live);
    bin->high = max_size(bin->high, live);
    bin->footprint = max_size(bin->footprint, footprint);
    series->live = live;
    series->footprint = footprint;
    return bin;
}

void series_touch(struct series *series, uint64_t offset, uint64_t size)
{
    uint64_t end = offset + excess(size, 1);
    while (end >> series->band_shift >= SERIES_BANDS)
        widen_bands(series);
    uint64_t first = offset >> series->band_shift;
    uint64_t last = end >> series->band_shift;
    for (uint64_t word = first / 64; word <= last / 64; word++) {
        uint64_t from = word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX;
        uint64_t to = word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX;
        series->bins.items[series->bins.count - 1].bands[word] |= from & to;
    }
}

void series_thin(struct series *series, size_t most)
{
    while (series->bins.count > most)
        widen_bins(series);
}
