/* Reads any bytes as a recording, and checks that the model adds up whatever they hold. */
#include "base/arith.h"
#include "format/codec.h"
#include "fuzz.h"
#include "model/sums.h"
#include "no_modules.h"
#include "passes/analysis.h"
#include "passes/devices/accounts.h"
#include "passes/symbols/symbols.h"
#include "passes/timeline/timeline.h"
#include "plan/replay/replay.h"
#include "reader/reader.h"

static ssize_t read_memory(void *context, void *data, size_t size, uint64_t offset)
{
    const struct slice *file = context;
    size = min_size(size, excess(file->length, offset));
    if (size != 0)
        memcpy(data, file->data + offset, size);
    return (ssize_t)size;
}

static void check_sums(const struct model *model, enum figure figure, enum counter counter)
{
    uint64_t by_site = 0;
    uint64_t by_type = 0;
    for (size_t index = 0; index < model->sites.all.count; index++)
        by_site += model->sites.all.items[index]->usage.of[figure];
    for (size_t index = 0; index < model->types.all.count; index++)
        by_type += model->types.all.items[index]->usage.of[figure];
    if (by_site != model->counters.of[counter] || by_type != by_site)
        abort();
}

static void check_domain(const struct domain *domain)
{
    const struct domain_usage *whole = &domain->figures;
    struct domain_usage rest = *whole;
    for (size_t index = 0; index < domain->sites.count; index++) {
        const struct domain_usage *part = &domain->sites.items[index]->figures;
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            rest.usage.of[figure] -= part->usage.of[figure];
        rest.nested_bytes -= part->nested_bytes;
        rest.nested_live_bytes -= part->nested_live_bytes;
    }
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
        if (rest.usage.of[figure] != 0)
            abort();
    if (rest.nested_bytes != 0 || rest.nested_live_bytes != 0 ||
        whole->nested_live_bytes > whole->usage.of[FIGURE_LIVE_BYTES] ||
        whole->usage.of[FIGURE_LIVE_BYTES] > whole->usage.of[FIGURE_BYTES_AT_PEAK])
        abort();
}

static void check_timeline(const struct timeline *timeline)
{
    uint64_t highest_moment = 0;
    uint64_t highest_bin = 0;
    for (size_t index = 0; index < timeline->snapshots.all.count; index++)
        highest_moment = max_size(highest_moment, timeline->snapshots.all.items[index].live);
    for (size_t index = 0; index < timeline->series.bins.count; index++)
        highest_bin = max_size(highest_bin, timeline->series.bins.items[index].high);
    if (highest_moment != timeline->peak || highest_bin != timeline->peak)
        abort();
}

static void check_devices(struct model *model)
{
    symbols_resolve(&model->sites, false);
    device_accounts_build(model);
    for (size_t index = 0; index < model->devices.all.count; index++) {
        const struct device_owners *owners = &model->devices.all.items[index].owners;
        uint64_t sum = 0;
        for (size_t place = 0; place < owners->all.count; place++)
            sum += owners->all.items[place].bytes;
        REQUIRE(sum == owners->total);
    }
}

static struct event_source *open_memory(struct slice *file)
{
    char cause[256];
    struct text error = TEXT_OVER(cause);
    return reader_open((struct stream_source){"1.tarn", read_memory, file}, READER_ALL_EVENTS,
                       &error);
}

static void check_replay(struct slice *file, const struct changes *changes)
{
    struct event_source *source = open_memory(file);
    if (source == NULL)
        return;
    struct counters counters = replay_all(source, changes).counters;
    uint64_t routed = 0;
    for (size_t route = 0; route < ROUTE_COUNT; route++)
        routed += counters.of[COUNTER_POOL_HITS + route];
    if (routed != counters.of[COUNTER_GETS])
        abort();
    reader_close(source);
}

static void check_cycles(const struct model *model)
{
    struct cycles sum = cycles_sum(model->processes.items, model->processes.count);
    struct cycle_stats all = {0};
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        cycle_stats_merge(&all, &sum.phases[phase]);
    if (all.of[STAT_CYCLES] != sum.count || all.of[STAT_GETS] > model->counters.of[COUNTER_GETS])
        abort();
}

/* Whatever the bytes after the header decode to must come back from being encoded again. */
static void check_codec(const uint8_t *at, const uint8_t *end)
{
    static struct codec codecs[3];
    static uint8_t bytes[CODEC_MAX_HEAD + RECORD_MAX_TAIL];
    for (size_t index = 0; index < COUNT_OF(codecs); index++)
        codec_reset(&codecs[index]);
    struct record first;
    struct record second;
    while ((at = codec_decode(&codecs[0], at, end, &first)) != NULL) {
        const uint8_t *after = codec_encode(&codecs[1], bytes, &first);
        if (codec_decode(&codecs[2], bytes, after, &second) != after || second.kind != first.kind ||
            memcmp(second.fields, first.fields, sizeof first.fields) != 0 ||
            second.tail_size != first.tail_size ||
            memcmp(second.tail, first.tail, first.tail_size) != 0)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_codec(data + min_size(size, sizeof(struct recording_header)), data + size);
    struct slice file = {(const char *)data, size};
    struct model model = {0};
    /* With a reading, the model also keeps what was live then. */
    *ARRAY_PUSH(model.moments.all) = (struct moment){1000, 2000};
    struct timelines timelines;
    struct observer observer = timelines_open(&timelines, &model);
    /* Twice, since what one process leaves behind must not disturb the next. */
    for (int process = 0; process < 2; process++) {
        struct event_source *source = open_memory(&file);
        if (source == NULL)
            break;
        analyse_process(source, &(struct analysis_target){&model, &observer});
        reader_close(source);
    }
    check_sums(&model, FIGURE_GETS, COUNTER_GETS);
    check_sums(&model, FIGURE_SPILLED_BYTES, COUNTER_SPILLED_BYTES);
    check_sums(&model, FIGURE_BYTES_AT_PEAK, COUNTER_PEAK_LIVE_BYTES);
    check_sums(&model, FIGURE_LIVE_BYTES, COUNTER_LIVE_BYTES);
    check_cycles(&model);
    domains_rank(&model.domains);
    for (size_t index = 0; index < model.domains.all.count; index++)
        check_domain(model.domains.all.items[index]);
    for (size_t index = 0; index < timelines.all.count; index++)
        check_timeline(&timelines.all.items[index]);
    check_devices(&model);
    timelines_free(&timelines);
    model_free(&model);

    check_replay(&file, &(struct changes){0});
    check_replay(&file, &(struct changes){.limit = &(uint64_t){GIB}});
    return 0;
}
