#include "planner/lessons.h"

#include <string.h>

bool lessons_init(struct lessons *lessons, const struct part *part, const size_t *lows,
                  struct work *work)
{
    *lessons = (struct lessons){.part = part, .lows = lows, .work = work};
    if (!WORK_ALLOC(work, lessons->waiting, part->count) ||
        !WORK_ALLOC(work, lessons->leasts, part->count) ||
        !WORK_ALLOC(work, lessons->claimed, part->count))
        return false;
    for (uint32_t item = 0; item < part->count; item++)
        lessons->waiting[item] = NO_LESSON;
    return true;
}

void lessons_free(struct lessons *lessons)
{
    work_free(lessons->all);
    work_free(lessons->claims);
    work_free(lessons->waiting);
    work_free(lessons->leasts);
    work_free(lessons->claimed);
}

void lessons_claim(struct lessons *lessons, uint32_t item, size_t least)
{
    if (least == 0)
        return;
    if (lessons->leasts[item] == 0)
        lessons->claimed[lessons->claimed_count++] = item;
    /* The weakest claim that rules out the same aligned offsets. */
    least = align_down(least - 1, lessons->part->items[item].alignment) + 1;
    lessons->leasts[item] = max_size(lessons->leasts[item], least);
}

static void await(struct lessons *lessons, uint32_t number, struct claim claim)
{
    lessons->all[number].awaited = claim.least;
    lessons->all[number].next = lessons->waiting[claim.item];
    lessons->waiting[claim.item] = number;
}

/* Returns the lesson's count if all its claims are met. */
static uint32_t first_unmet(const struct lessons *lessons, const struct lesson *lesson)
{
    const struct claim *claims = lessons->claims + lesson->start;
    uint32_t at = 0;
    while (at < lesson->count && lessons->lows[claims[at].item] >= claims[at].least)
        at++;
    lessons->work->steps += at + 4;
    return at;
}

bool lessons_allow(struct lessons *lessons, uint32_t item)
{
    for (uint32_t *link = &lessons->waiting[item]; *link != NO_LESSON; lessons->work->steps += 2) {
        uint32_t number = *link;
        struct lesson *lesson = &lessons->all[number];
        if (lessons->lows[item] < lesson->awaited) {
            link = &lesson->next;
            continue;
        }
        const struct claim *claims = lessons->claims + lesson->start;
        uint32_t unmet = first_unmet(lessons, lesson);
        if (unmet == lesson->count) {
            for (uint32_t at = 0; at < lesson->count; at++)
                lessons_claim(lessons, claims[at].item, claims[at].least);
            return false;
        }
        *link = lesson->next;
        await(lessons, number, claims[unmet]);
    }
    return true;
}

uint32_t lessons_learn(struct lessons *lessons, uint32_t item)
{
    struct lesson lesson = {
        .start = lessons->claim_count, .count = lessons->claimed_count, .item = item};
    size_t top = 0;
    for (uint32_t at = 0; at < lesson.count; at++) {
        uint32_t other = lessons->claimed[at];
        if (lessons->lows[other] < lessons->leasts[other]) {
            top = max_size(top, lessons->leasts[other]);
            lessons->claimed[at] = lessons->claimed[lesson.pushed];
            lessons->claimed[lesson.pushed++] = other;
        }
    }
    lessons->work->steps += lesson.count;
    if (lesson.pushed == 0 ||
        !WORK_REACH(lessons->work, lessons->all, lessons->count + (size_t)1) ||
        !WORK_REACH(lessons->work, lessons->claims, lesson.start + lesson.count))
        return NO_LESSON;
    lesson.harmful = excess(top, lessons->part->items[item].size);
    for (uint32_t at = 0; at < lesson.count; at++) {
        uint32_t other = lessons->claimed[at];
        lessons->claims[lessons->claim_count++] = (struct claim){lessons->leasts[other], other};
        lessons->leasts[other] = 0;
    }
    lessons->claimed_count = 0;
    lessons->all[lessons->count] = lesson;
    await(lessons, lessons->count, lessons->claims[lesson.start]);
    return lessons->count++;
}

size_t lessons_low(const struct lessons *lessons, uint32_t number)
{
    const struct lesson *lesson = &lessons->all[number];
    const struct claim *claims = lessons->claims + lesson->start;
    const struct item *items = lessons->part->items;
    size_t low = SIZE_MAX;
    for (uint32_t at = 0; at < lesson->pushed; at++)
        low = min_size(low, lessons->lows[claims[at].item] + items[claims[at].item].size);
    lessons->work->steps += lesson->pushed;
    return align_up(low, items[lesson->item].alignment);
}

void lessons_explain(struct lessons *lessons, uint32_t number)
{
    const struct lesson *lesson = &lessons->all[number];
    size_t least = lessons->leasts[lesson->item];
    uint32_t place = 0;
    while (lessons->claimed[place] != lesson->item)
        place++;
    lessons->claimed[place] = lessons->claimed[--lessons->claimed_count];
    lessons->leasts[lesson->item] = 0;
    lessons_claim(lessons, lesson->item, lesson->harmful);
    for (uint32_t at = 0; at < lesson->count; at++) {
        struct claim claim = lessons->claims[lesson->start + at];
        if (at < lesson->pushed)
            claim.least = excess(least, lessons->part->items[claim.item].size);
        lessons_claim(lessons, claim.item, claim.least);
    }
    lessons->work->steps += place + 2 * (uint64_t)lesson->count;
}

void lessons_keep(struct lessons *lessons, uint32_t *numbers)
{
    for (uint32_t item = 0; item < lessons->part->count; item++)
        lessons->waiting[item] = NO_LESSON;
    uint32_t count = lessons->count;
    lessons->count = 0;
    lessons->claim_count = 0;
    for (uint32_t old = 0; old < count; old++) {
        if (numbers[old] == NO_LESSON)
            continue;
        struct lesson *lesson = &lessons->all[lessons->count];
        *lesson = lessons->all[old];
        struct claim *claims = lessons->claims + lessons->claim_count;
        memmove(claims, lessons->claims + lesson->start, lesson->count * sizeof *claims);
        lesson->start = lessons->claim_count;
        lessons->claim_count += lesson->count;
        numbers[old] = lessons->count++;
        await(lessons, numbers[old], claims[first_unmet(lessons, lesson) % lesson->count]);
    }
}
