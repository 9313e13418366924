#include "share/round.h"

#include <errno.h>

#include "os/log.h"
#include "share/content.h"
#include "share/exchange.h"
#include "share/obstacles.h"
#include "share/settle.h"
#include "share/status.h"
#include "vm/views.h"

#define LONGEST_ROUND (10 * NS_PER_MS)
#define PAUSE_WHEN_AWAITED (NS_PER_MS / 10)
#define PAUSE_WHILE_LOADING (50 * NS_PER_MS)
#define PAUSE_WHILE_SERVING (250 * NS_PER_MS)
#define FIRST_RETRY (20 * NS_PER_MS)
#define MOST_RETRY_DOUBLINGS 10
#define LATE_STOPS_WORTH_TELLING 12

struct round {
    bool is_filtered_as_known;
    bool is_clear; /* of obstacles, for all that can be told without a stop */
    bool is_full;
    const char *setback;
};

static void say(const char *outcome, const char *reason)
{
    sharing.outcome = outcome;
    sharing.reason = reason;
}

void sharing_speak(void)
{
    if (sharing.reason != sharing.said_reason)
        log_line("process %d %s: %s", getpid(), sharing.outcome, sharing.reason);
    sharing.said_reason = sharing.reason;
}

static void note_store_failure(struct round *round)
{
    if (errno == EAGAIN || errno == EPROTO || errno == EMFILE)
        round->setback = "its store does not answer, or is full";
    else if (errno == EPERM || errno == EACCES)
        STORE(sharing.forbidden, "its store is another user's");
    else
        STORE(sharing.forbidden, "its store has gone");
    round->is_full = true;
}

/* A filter that the program has added might kill it for a socket, or for ptrace. */
static bool may_call(struct round *round)
{
    struct status status;
    if (round->is_filtered_as_known)
        return true;
    if (!status_read(getpid(), sys_thread_id(), &status))
        STORE(sharing.forbidden, "it cannot read /proc");
    else if (status.filters != sharing.filters)
        STORE(sharing.forbidden, "it has added a system call filter (seccomp)");
    else
        round->is_filtered_as_known = true;
    round->is_full |= !round->is_filtered_as_known;
    return round->is_filtered_as_known;
}

/* So that no copy is made in vain. The exchange checks all this again. */
static bool may_exchange(struct round *round, struct piece *piece)
{
    if (!round->is_clear)
        round->setback = obstacles_find(getpid(), sys_thread_id(), NULL, 0);
    round->is_clear = round->setback == NULL;
    round->is_full |= !round->is_clear;
    if (!round->is_clear)
        return false;
    heap_lock(sharing.heap);
    bool may_view = vm_may_view(&sharing.heap->vm, piece->data, piece->size);
    heap_unlock(sharing.heap);
    if (!may_view) {
        say("leaves buffers unshared", "it has protected their pages or asked to keep them");
        piece->state = PIECE_RETIRED;
    }
    return may_view;
}

/* Returns the file of the piece's copy, or -1. */
static int ask_for_copy(struct round *round, struct piece *piece)
{
    struct member *member = &sharing.member;
    struct share_key key = {piece->digest, piece->size};
    int file = -1;
    enum share_kind answer = SHARE_REFUSED;
    if (member->number != 0 || member_join(member)) {
        piece->news = member_news(member, piece->digest);
        answer = member_ask(member, SHARE_OFFER, key, &file);
    }
    piece->state = answer == SHARE_WAIT ? PIECE_OFFERED : PIECE_DIGESTED;
    if ((answer == SHARE_MAKE || answer == SHARE_COPY) && !may_exchange(round, piece)) {
        if (file >= 0)
            sys_close(file);
        return -1;
    }
    if (answer == SHARE_MAKE) {
        file = content_copy(piece->data, key, member->seed);
        if (file >= 0)
            answer = member_ask(member, SHARE_COPY, key, &file);
        else
            piece->state = PIECE_NEW;
    }
    if (answer == SHARE_REFUSED)
        note_store_failure(round);
    return file;
}

static bool has_news(const struct piece *piece)
{
    return piece->state == PIECE_DIGESTED ||
           (piece->state == PIECE_OFFERED &&
            piece->news != member_news(&sharing.member, piece->digest));
}

static void visit(struct round *round, size_t index, bool is_awaited)
{
    struct piece piece = sharing_fetch(index);
    bool is_due = LOAD(sharing.is_loading)
                      ? sys_now() >= piece.due_at || (is_awaited && piece.state == PIECE_NEW)
                      : piece.state == PIECE_NEW;
    if (!piece_is_active(&piece) || !(is_due || has_news(&piece)) || !may_call(round) ||
        !settle_look(index, &piece, is_awaited) || !has_news(&piece))
        return;
    int file = ask_for_copy(round, &piece);
    bool is_stored = sharing_store(index, &piece);
    if (file >= 0 && is_stored)
        round->is_full |= !exchange_add(index, &piece, file);
    else if (file >= 0)
        sys_close(file);
}

/* Under the heap's lock. While it loads, a process may yet overwrite what it shares. */
static bool has_work(void)
{
    for (size_t index = 0; index < sharing.pieces.end; index++) {
        const struct piece *piece = &sharing.pieces.all[index];
        if (piece_is_active(piece) && (piece->state != PIECE_SHARED || sharing.is_loading))
            return true;
    }
    return false;
}

static void give_up(void)
{
    say("shares no more memory", sharing.forbidden);
    heap_lock(sharing.heap);
    STORE(sharing.heap->sharer.admits, false);
    STORE(sharing.is_loading, false);
    sharing.heap->sharer.has_work = false;
    pieces_retire_all(&sharing.pieces);
    heap_unlock(sharing.heap);
}

static void note_setback(const char *reason)
{
    bool is_passing = reason == EXCHANGE_WAS_LATE && sharing.setbacks < LATE_STOPS_WORTH_TELLING;
    if (!is_passing)
        say("shares no memory for now", reason);
    size_t doublings = min_size(sharing.setbacks++, is_passing ? 2 : MOST_RETRY_DOUBLINGS);
    sharing.resumes_at = sys_now() + (FIRST_RETRY << doublings);
}

/* Returns whether the pass has come to its end. */
static bool go_on(void)
{
    struct round round = {0};
    uint64_t end = sys_now() + LONGEST_ROUND;
    if (sharing.cursor == 0)
        sharing.pass = LOAD(sharing.passes_asked);
    bool is_awaited = sharing.pass != sharing.passes_done;
    while (sharing.cursor < LOAD(sharing.pieces.end) && !round.is_full && sys_now() < end)
        visit(&round, sharing.cursor++, is_awaited);
    member_hang_up(&sharing.member);
    const char *reason = exchange_run();
    if (reason != NULL || round.setback != NULL)
        note_setback(reason != NULL ? reason : round.setback);
    else if (round.is_clear)
        sharing.setbacks = 0;
    if (sharing.cursor < LOAD(sharing.pieces.end))
        return false;
    sharing.cursor = 0;
    STORE(sharing.passes_done, sharing.pass);
    heap_lock(sharing.heap);
    sharing.heap->sharer.has_work = has_work();
    heap_unlock(sharing.heap);
    return true;
}

uint64_t sharing_round(void)
{
    uint64_t pause = LOAD(sharing.is_loading) ? PAUSE_WHILE_LOADING : PAUSE_WHILE_SERVING;
    if (LOAD(sharing.forbidden) != NULL) {
        give_up();
        return pause;
    }
    if (sys_now() < sharing.resumes_at) {
        STORE(sharing.passes_done, sharing.pass = LOAD(sharing.passes_asked));
        return min_size(pause, excess(sharing.resumes_at, sys_now()) + 1);
    }
    if (!go_on())
        pause = DECAY_SHORTEST_PAUSE;
    return LOAD(sharing.passes_asked) != sharing.passes_done ? PAUSE_WHEN_AWAITED : pause;
}
