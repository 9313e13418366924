#include "plan/replay/curve.h"

/* It takes some twenty replays, which must not dwarf the rest of a report. */
#define MOST_GETS 50000
#define KNEE_SHARE 100

struct trial {
    struct changes changes;
    struct prediction prediction;
};

struct subject {
    const struct event_log *log;
    const struct plan *plan;
    bool is_lost; /* so every prediction is empty */
};

static bool replay_start(struct event_source *source, void *context)
{
    struct trial *trial = context;
    struct replay *replay = replay_create(&source->header, &trial->changes);
    const struct event *event;
    for (size_t gets = 0; gets < MOST_GETS && (event = source_next_routed(source)) != NULL;) {
        replay_feed(replay, event);
        gets += event->record.kind == RECORD_GET;
    }
    trial->prediction = replay_finish(replay);
    return true;
}

static struct prediction predict(struct subject *subject, uint64_t limit)
{
    static const uint64_t NO_RESERVE = 0;
    struct trial trial = {
        .changes = {
            .reserve = &NO_RESERVE, .limit = &limit, .plan = subject->plan, .drops_plan = true}};
    if (!subject->is_lost)
        subject->is_lost = !subject->log->visit(subject->log, replay_start, &trial);
    return trial.prediction;
}

static struct curve_point point_at(struct subject *subject, uint64_t limit)
{
    struct counters counters = predict(subject, limit).counters;
    return (struct curve_point){limit, counters.of[COUNTER_SPILLS],
                                counters.of[COUNTER_SPILLED_BYTES]};
}

static struct curve measure(struct subject *subject)
{
    struct prediction roomy = predict(subject, SIZE_CEILING);
    struct curve curve = {
        .requested_bytes = roomy.counters.of[COUNTER_REQUESTED_BYTES],
        .is_partial = roomy.counters.of[COUNTER_GETS] >= MOST_GETS,
    };
    uint64_t top = align_up(roomy.high_water, MIB);
    uint64_t unit = top >= CURVE_POINTS * MIB ? MIB : 64 * KIB;
    uint64_t few = curve.requested_bytes / KNEE_SHARE;
    uint64_t too_low = 0;
    for (size_t index = 0; index < CURVE_POINTS; index++) {
        struct curve_point *point = &curve.points[index];
        *point = point_at(subject, align_up(top / (CURVE_POINTS - 1) * index, unit));
        if (point->spilled_bytes > few)
            too_low = point->limit;
        else if (curve.knee.limit <= too_low)
            curve.knee = *point;
    }
    while (curve.knee.limit > too_low + unit) {
        struct curve_point middle =
            point_at(subject, align_down((too_low + curve.knee.limit) / 2, unit));
        if (middle.spilled_bytes > few)
            too_low = middle.limit;
        else
            curve.knee = middle;
    }
    return curve;
}

bool curve_measure(const struct event_log *log, const struct plan *plan, struct curve *curve)
{
    struct subject subject = {log, plan, false};
    *curve = measure(&subject);
    return !subject.is_lost;
}
