#include "planner/board.h"

/* Each member costs 4 bytes, and leads to about two moves of 16. */
#define MOST_MEMBERS (8 * MIB)
#define MOST_MOVES (16 * MIB)

/* Besides these, a cause is the lesson that had lifted the item before, or NO_LESSON. */
#define CAUSE_PLACED (NO_LESSON - 1)
#define CAUSE_PUSHED (NO_LESSON - 2)

struct move {
    size_t old_low;
    uint32_t item;
    uint32_t cause;
};

static size_t count_members(const struct part *part)
{
    size_t count = 0;
    for (uint32_t at = 0; at < part->count; at++)
        count += item_span(&part->items[at]);
    return count;
}

/* The first item that starts in the section or later. */
static uint32_t first_starter(const struct part *part, uint32_t section)
{
    uint32_t from = 0;
    for (uint32_t limit = part->count; from < limit;) {
        uint32_t middle = from + (limit - from) / 2;
        if (part->items[middle].first < section)
            from = middle + 1;
        else
            limit = middle;
    }
    return from;
}

bool board_is_affordable(const struct part *part)
{
    if (count_members(part) > MOST_MEMBERS)
        return false;
    size_t pairs = 0;
    for (uint32_t at = 0; at < part->count; at++)
        pairs += first_starter(part, part->items[at].end) - at;
    return pairs <= MOST_MOVES;
}

static size_t room_of(const struct board *board, const struct item *item)
{
    return align_up(item->size, board->grain);
}

static void list_members(struct board *board)
{
    const struct part *part = board->part;
    for (const struct item *item = part->items; item < part->items + part->count; item++) {
        board->starters[item->first + 1]++;
        for (uint32_t section = item->first; section < item->end; section++) {
            board->member_starts[section]++;
            board->rests[section] += room_of(board, item);
        }
    }
    for (uint32_t section = 0; section < part->sections; section++) {
        board->member_starts[section + 1] += board->member_starts[section];
        board->starters[section + 1] += board->starters[section];
    }
    for (uint32_t index = 0; index < part->count; index++) {
        const struct item *item = &part->items[index];
        board->lifted_by[index] = NO_LESSON;
        for (uint32_t section = item->first; section < item->end; section++)
            board->members[--board->member_starts[section]] = board->witnesses[section] = index;
    }
    board->work->steps += 2 * (uint64_t)board->member_starts[part->sections];
}

bool board_init(struct board *board, const struct part *part, size_t capacity, struct work *work)
{
    *board = (struct board){.part = part, .capacity = capacity, .grain = SIZE_MAX, .work = work};
    for (uint32_t at = 0; at < part->count; at++)
        board->grain = min_size(board->grain, part->items[at].alignment);
    size_t edges = part->sections + (size_t)1;
    bool done = WORK_ALLOC(work, board->members, count_members(part)) &&
                WORK_ALLOC(work, board->member_starts, edges) &&
                WORK_ALLOC(work, board->starters, edges) && WORK_ALLOC(work, board->rests, edges) &&
                WORK_ALLOC(work, board->witnesses, edges) &&
                WORK_ALLOC(work, board->lows, part->count) &&
                WORK_ALLOC(work, board->placed, part->count) &&
                WORK_ALLOC(work, board->lifted_by, part->count) &&
                lessons_init(&board->lessons, part, board->lows, work);
    if (done)
        list_members(board);
    return done;
}

void board_free(struct board *board)
{
    lessons_free(&board->lessons);
    work_free(board->members);
    work_free(board->member_starts);
    work_free(board->starters);
    work_free(board->rests);
    work_free(board->witnesses);
    work_free(board->lows);
    work_free(board->placed);
    work_free(board->lifted_by);
    work_free(board->moves);
}

/* The unplaced items of a section stack up from the lowest of them, so one must be low enough. The
 * highest needs no padding. */
static bool sections_have_room(struct board *board, uint32_t first, uint32_t end)
{
    size_t ceiling = align_up(board->capacity, board->grain);
    board->work->steps += end - first;
    for (uint32_t section = first; section < end; section++) {
        size_t too_high = excess(ceiling + 1, board->rests[section]);
        uint32_t witness = board->witnesses[section];
        if (board->rests[section] == 0 ||
            (!board->placed[witness] && board->lows[witness] < too_high))
            continue;
        const uint32_t *members = board->members + board->member_starts[section];
        uint32_t count = board->member_starts[section + 1] - board->member_starts[section];
        uint32_t at = 0;
        while (at < count && (board->placed[members[at]] || board->lows[members[at]] >= too_high))
            at++;
        board->work->steps += at;
        if (at < count) {
            board->witnesses[section] = members[at];
            continue;
        }
        for (at = 0; at < count; at++) {
            if (!board->placed[members[at]])
                lessons_claim(&board->lessons, members[at], too_high);
        }
        return false;
    }
    return true;
}

static bool item_has_room(struct board *board, uint32_t index)
{
    size_t too_high = excess(board->capacity + 1, board->part->items[index].size);
    if (board->lows[index] < too_high)
        return true;
    lessons_claim(&board->lessons, index, too_high);
    return false;
}

bool board_can_start(struct board *board)
{
    for (uint32_t index = 0; index < board->part->count; index++) {
        if (!item_has_room(board, index))
            return false;
    }
    return sections_have_room(board, 0, board->part->sections);
}

static void move_item(struct board *board, uint32_t index, size_t low, uint32_t cause)
{
    board->moves[board->move_count++] = (struct move){board->lows[index], index, cause};
    board->lows[index] = low;
}

/* Checks what the moves from `start` onwards lead to. */
static bool moves_hold(struct board *board, size_t start)
{
    size_t first = SIZE_MAX;
    size_t end = 0;
    for (size_t at = start; at < board->move_count; at++) {
        first = min_size(first, board->part->items[board->moves[at].item].first);
        end = max_size(end, board->part->items[board->moves[at].item].end);
    }
    board->work->steps += 20 + 6 * (board->move_count - start);
    if (!sections_have_room(board, (uint32_t)first, (uint32_t)end))
        return false;
    for (size_t at = start; at < board->move_count; at++) {
        uint32_t index = board->moves[at].item;
        if (!item_has_room(board, index) || !lessons_allow(&board->lessons, index))
            return false;
    }
    return true;
}

static void set_placed(struct board *board, uint32_t index, bool placed)
{
    const struct item *item = &board->part->items[index];
    size_t change = placed ? -room_of(board, item) : room_of(board, item);
    for (uint32_t section = item->first; section < item->end; section++)
        board->rests[section] += change;
    board->work->steps += item_span(item) / 2;
    board->placed[index] = placed;
    board->placed_count = placed ? board->placed_count + 1 : board->placed_count - 1;
    board->first_unplaced = (uint32_t)min_size(board->first_unplaced, index);
}

static bool place(struct board *board, uint32_t index)
{
    struct neighbours neighbours = board_neighbours(board, index);
    size_t start = board->move_count;
    if (!WORK_REACH(board->work, board->moves, start + neighbours.count))
        return false;
    move_item(board, index, board->lows[index], CAUSE_PLACED);
    set_placed(board, index, true);
    const struct item *items = board->part->items;
    size_t top = board->lows[index] + items[index].size;
    for (uint32_t at = 0; at < neighbours.count; at++) {
        uint32_t other = neighbour_at(&neighbours, at);
        if (!board->placed[other] && board->lows[other] < top)
            move_item(board, other, align_up(top, items[other].alignment), CAUSE_PUSHED);
    }
    return moves_hold(board, start);
}

bool board_lift(struct board *board, uint32_t lesson)
{
    if (!WORK_REACH(board->work, board->moves, board->move_count + 1))
        return false;
    uint32_t index = board->lessons.all[lesson].item;
    move_item(board, index, lessons_low(&board->lessons, lesson), board->lifted_by[index]);
    board->lifted_by[index] = lesson;
    return moves_hold(board, board->move_count - 1);
}

bool board_advance(struct board *board, uint32_t item)
{
    uint32_t lesson = board->lifted_by[item];
    if (lesson != NO_LESSON && lessons_low(&board->lessons, lesson) > board->lows[item])
        return board_lift(board, lesson);
    return place(board, item);
}

static bool is_lift(struct move move)
{
    return move.cause != CAUSE_PLACED && move.cause != CAUSE_PUSHED;
}

static void undo(struct board *board)
{
    struct move move = board->moves[--board->move_count];
    board->lows[move.item] = move.old_low;
    board->work->steps += 2;
    if (is_lift(move))
        board->lifted_by[move.item] = move.cause;
    if (move.cause == CAUSE_PLACED)
        set_placed(board, move.item, false);
}

uint32_t board_retreat(struct board *board)
{
    uint32_t lesson = NO_LESSON;
    while (lesson == NO_LESSON && board->move_count != 0 && !board->work->out_of_memory) {
        struct move move = board->moves[board->move_count - 1];
        if (is_lift(move) && board->lessons.leasts[move.item] > move.old_low)
            lessons_explain(&board->lessons, board->lifted_by[move.item]);
        undo(board);
        if (move.cause == CAUSE_PLACED)
            lesson = lessons_learn(&board->lessons, move.item);
    }
    return lesson;
}

void board_rewind(struct board *board, uint32_t count)
{
    while (board->placed_count > count)
        undo(board);
}

/* Marks, or renumbers, each lesson that the board refers to. */
static void visit_lessons(struct board *board, uint32_t *numbers, bool renumber)
{
    for (size_t at = 0; at < board->move_count + board->part->count; at++) {
        bool is_move = at < board->move_count;
        uint32_t *lesson =
            is_move ? &board->moves[at].cause : &board->lifted_by[at - board->move_count];
        if (*lesson >= board->lessons.count)
            continue;
        if (renumber)
            *lesson = numbers[*lesson];
        else
            numbers[*lesson] = 0;
    }
    board->work->steps += board->move_count + board->part->count;
}

void board_forget(struct board *board, uint32_t count)
{
    uint32_t *numbers;
    if (!WORK_ALLOC(board->work, numbers, board->lessons.count))
        return;
    for (size_t old = 0; old < excess(board->lessons.count, count); old++)
        numbers[old] = NO_LESSON;
    visit_lessons(board, numbers, false);
    lessons_keep(&board->lessons, numbers);
    visit_lessons(board, numbers, true);
    work_free(numbers);
}
