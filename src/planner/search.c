#include "planner/search.h"

#include "planner/board.h"
#include "planner/order.h"
#include "planner/sort.h"

#define SETBACKS_PER_RUN 300 /* times a term of Luby's sequence */
#define LEAST_REWIND 512     /* items; a long part keeps its solved beginning */
#define LESSONS_KEPT 1500
#define CONCESSIONS 8         /* from the capacity up to the height that the part already has */
#define PATIENCE_PER_ITEM 150 /* one dead end in a long part can undo thousands of moves */
#define FIRST_BLAME 1024
#define MOST_BLAME ((uint64_t)1 << 50)

/* How a run chooses among equally low items. Those that pass through the fullest sections, or that
 * lessons have blamed of late, may go before the rest. */
static const struct style {
    enum order order;
    bool by_load;
    bool by_blame;
} STYLES[] = {
    {ORDER_SPAN, false, false}, {ORDER_AREA, true, false}, {ORDER_SPAN, true, false},
    {ORDER_AREA, false, false}, {ORDER_AREA, false, true},
};

struct search {
    struct board board;
    struct work *work;

    /* By item. */
    uint32_t *ranks;
    uint64_t *loads; /* of its fullest section */
    uint64_t *blames;
    uint64_t blame; /* what the next lesson adds; it grows, so that old ones fade */

    uint32_t *slope; /* items, each a lower neighbour of the one before */
    uint32_t slope_count;
    struct keyed *listed;

    uint32_t most_placed;
    struct effort effort;
    size_t concession; /* what each yielding adds to the capacity */
    uint64_t give_up_at;
    uint64_t runs;
    uint64_t vain_runs; /* since the last headway */
};

/* 1 1 2 1 1 2 4 1 1 2 ..., for positions from 1. */
static uint64_t luby(uint64_t position)
{
    for (;;) {
        uint64_t half = (uint64_t)1 << (63 - __builtin_clzll(position));
        if (position == 2 * half - 1)
            return half;
        position -= half - 1;
    }
}

static void find_loads(struct search *search)
{
    const struct part *part = search->board.part;
    for (uint32_t index = 0; index < part->count; index++) {
        const struct item *item = &part->items[index];
        for (uint32_t section = item->first; section < item->end; section++)
            search->loads[index] = max_size(search->loads[index], search->board.rests[section]);
    }
}

static bool rank_items(struct search *search)
{
    const struct part *part = search->board.part;
    const struct style *style = &STYLES[search->runs % COUNT_OF(STYLES)];
    bool shaken = search->runs >= COUNT_OF(STYLES);
    if (!order_items(part, style->order, shaken, search->listed, search->work) ||
        (style->by_load && !order_again(part, search->loads, search->listed, search->work)) ||
        (style->by_blame && !order_again(part, search->blames, search->listed, search->work)))
        return false;
    for (uint32_t rank = 0; rank < part->count; rank++)
        search->ranks[search->listed[rank].index] = rank;
    return true;
}

static uint32_t lowest_neighbour(const struct search *search, uint32_t item)
{
    const struct board *board = &search->board;
    struct neighbours neighbours = board_neighbours(board, item);
    size_t low = board->lows[item];
    for (uint32_t at = 0; at < neighbours.count; at++) {
        uint32_t other = neighbour_at(&neighbours, at);
        if (board->placed[other] || board->lows[other] > low)
            continue;
        if (board->lows[other] < low || search->ranks[other] < search->ranks[item]) {
            item = other;
            low = board->lows[other];
        }
    }
    return item;
}

/* Goes downhill from the first unplaced item, so that moves near in time are near in the search. */
static uint32_t next_item(struct search *search)
{
    struct board *board = &search->board;
    while (search->slope_count != 0 && board->placed[search->slope[search->slope_count - 1]])
        search->slope_count--;
    while (board->placed[board->first_unplaced])
        board->first_unplaced++;
    uint32_t item =
        search->slope_count != 0 ? search->slope[--search->slope_count] : board->first_unplaced;
    for (uint32_t lower; (lower = lowest_neighbour(search, item)) != item; item = lower) {
        if (search->slope_count < board->part->count)
            search->slope[search->slope_count++] = item;
    }
    return item;
}

static void blame(struct search *search, uint32_t number)
{
    const struct lessons *lessons = &search->board.lessons;
    const struct lesson *lesson = &lessons->all[number];
    search->blames[lesson->item] += search->blame;
    for (uint32_t at = 0; at < lesson->count; at++)
        search->blames[lessons->claims[lesson->start + at].item] += search->blame;
    search->blame += search->blame / 50;
    if (search->blame < MOST_BLAME)
        return;
    for (uint32_t item = 0; item < lessons->part->count; item++)
        search->blames[item] /= MOST_BLAME / FIRST_BLAME;
    search->blame = FIRST_BLAME;
}

static bool is_spent(struct search *search)
{
    return work_is_over(search->work) || search->work->steps >= search->give_up_at;
}

static enum verdict run(struct search *search)
{
    struct board *board = &search->board;
    uint64_t most_setbacks = SETBACKS_PER_RUN * luby(++search->vain_runs);
    search->slope_count = 0;
    for (uint64_t setbacks = 0; board->placed_count < board->part->count;) {
        if (setbacks >= most_setbacks || is_spent(search))
            return VERDICT_OPEN;
        uint32_t item = next_item(search);
        bool holds = board_advance(board, item);
        setbacks += !holds || !board->placed[item];
        while (!holds) {
            uint32_t lesson = board_retreat(board);
            if (lesson == NO_LESSON)
                return search->work->out_of_memory ? VERDICT_OPEN : VERDICT_IMPOSSIBLE;
            if (work_is_over(search->work))
                return VERDICT_OPEN;
            blame(search, lesson);
            search->slope_count = 0;
            holds = board_lift(board, lesson);
        }
        if (board->placed_count > search->most_placed) {
            search->most_placed = board->placed_count;
            search->give_up_at = work_after(search->work, search->effort.patience);
            search->vain_runs = setbacks = 0;
        }
    }
    return VERDICT_FITS;
}

/* The lessons that earlier moves rest on may now be too strict, so no proof can follow. */
static bool yield(struct search *search)
{
    struct board *board = &search->board;
    if (!search->effort.yielding || work_is_over(search->work) ||
        board->capacity + search->concession >= board->part->height)
        return false;
    board->capacity += search->concession;
    board_forget(board, 0);
    search->most_placed = board->placed_count;
    search->vain_runs = 0;
    search->give_up_at = work_after(search->work, search->effort.patience);
    return true;
}

static enum verdict run_until_spent(struct search *search)
{
    struct board *board = &search->board;
    find_loads(search);
    search->give_up_at = work_after(search->work, search->effort.patience);
    for (;; search->runs++) {
        uint64_t before = search->work->steps;
        if (!rank_items(search))
            return VERDICT_OPEN;
        /* Sorting a long part must not use up the patience. */
        search->give_up_at += search->work->steps - before;
        enum verdict verdict = run(search);
        if (verdict != VERDICT_OPEN || (is_spent(search) && !yield(search)))
            return verdict;
        size_t rewind = (size_t)LEAST_REWIND << min_size(search->vain_runs, 32);
        board_rewind(board, (uint32_t)excess(board->placed_count, rewind));
        if (board->lessons.count > 2 * LESSONS_KEPT)
            board_forget(board, LESSONS_KEPT);
    }
}

enum verdict search_part(struct part *part, size_t capacity, struct effort effort,
                         struct work *work)
{
    effort.patience += (uint64_t)part->count * PATIENCE_PER_ITEM;
    struct search search = {.work = work,
                            .blame = FIRST_BLAME,
                            .effort = effort,
                            .concession = excess(part->height, capacity) / CONCESSIONS + 1};
    enum verdict verdict = VERDICT_OPEN;
    if (board_init(&search.board, part, capacity, work) &&
        WORK_ALLOC(work, search.ranks, part->count) &&
        WORK_ALLOC(work, search.loads, part->count) &&
        WORK_ALLOC(work, search.blames, part->count) &&
        WORK_ALLOC(work, search.slope, part->count) && WORK_ALLOC(work, search.listed, part->count))
        verdict = board_can_start(&search.board) ? run_until_spent(&search) : VERDICT_IMPOSSIBLE;
    if (verdict == VERDICT_FITS)
        part_offer(part, search.board.lows);
    if (search.board.capacity != capacity)
        verdict = part->height <= capacity ? VERDICT_FITS : VERDICT_OPEN;
    work_free(search.listed);
    work_free(search.slope);
    work_free(search.blames);
    work_free(search.loads);
    work_free(search.ranks);
    board_free(&search.board);
    return verdict;
}
