#include "adapters/python_requests.h"

#include "adapters/adapter.h"
#include "base/digest.h"
#include "os/reentry.h"
#include "stack/python/code.h"
#include "stack/python/frames.h"
#include "trace/recorder.h"

/* Before it, cells and coroutines are made while the caller's frame is still the innermost. */
#define OLDEST_MINOR 11

#define CELL_OR_VIEW 40
#define TEN_KEYS 208 /* the table of a dict with six to ten strings as keys */
#define SMALLEST_COROUTINE 216
#define LARGEST_COROUTINE 320

#define CALLER_LINES 4
#define MOST_FRAMES 1000
#define KNOWN_CALLS 64
#define FAST_CALLS 500
#define FAST_CALL (NS_PER_MS / 5)

static bool has_fast_calls;

bool python_request_cues[PYMALLOC_LARGEST + 1] = {
    [CELL_OR_VIEW] = true,
    [TEN_KEYS] = true,
    [SMALLEST_COROUTINE] = true,
    [224] = true,
    [232] = true,
    [240] = true,
    [248] = true,
    [256] = true,
    [264] = true,
    [272] = true,
    [280] = true,
    [288] = true,
    [296] = true,
    [304] = true,
    [312] = true,
    [LARGEST_COROUTINE] = true,
};

static const struct entry {
    const char *function, *file, *label;
    enum mark_origin origin;
    uint16_t least, most; /* the size of its cue */
    bool is_prologue;     /* its first instruction makes that */
} ENTRIES[] = {
    /* The coroutine itself. */
    {"run_asgi", "uvicorn/protocols/http/", "uvicorn", MARK_BY_SERVER, SMALLEST_COROUTINE,
     LARGEST_COROUTINE, true},
    /* The request's part of the WSGI environment. */
    {"default_environ", "gunicorn/http/wsgi.py", "gunicorn", MARK_BY_SERVER, TEN_KEYS, TEN_KEYS,
     false},
    /* The first cell of the closure that runs the module's hooks. */
    {"_call_impl", "torch/nn/modules/module.py", "Module.__call__", MARK_BY_CALL, CELL_OR_VIEW,
     CELL_OR_VIEW, true},
    /* The view of the inputs' names. */
    {"run", "onnxruntime_inference_collection.py", "InferenceSession.run", MARK_BY_CALL,
     CELL_OR_VIEW, CELL_OR_VIEW, false},
};

/* A function may get more blocks of its cue's size, so only the earliest instruction counts. */
static bool is_earliest(const struct entry *entry, size_t instruction)
{
    static size_t earliest[COUNT_OF(ENTRIES)]; /* plus 1 */
    size_t *known = &earliest[entry - ENTRIES];
    if (LOAD(*known) == 0 || instruction + 1 < LOAD(*known))
        STORE(*known, instruction + 1);
    return instruction + 1 == LOAD(*known);
}

/* Whether this call was made before, with another one since: the two take turns in a request. */
static bool takes_turns(uint64_t call)
{
    static uint64_t known[KNOWN_CALLS], last;
    bool returns = call != LOAD(last) && call == LOAD(known[call % KNOWN_CALLS]);
    STORE(known[call % KNOWN_CALLS], call);
    STORE(last, call);
    return returns;
}

static bool is_inside_itself(const struct layout *layout, struct python_place place)
{
    uintptr_t code = place.code;
    for (size_t depth = 0; depth < MOST_FRAMES && python_place_outer(layout, &place); depth++) {
        if (place.code == code)
            return true;
    }
    return false;
}

/* A call is known by its model and the lines that it comes from. */
static enum mark_origin origin_of_call(const struct layout *layout, struct python_place place)
{
    uint64_t call = digest_words(0, place.code, python_place_self(layout, &place));
    for (size_t depth = 0; depth < MOST_FRAMES && python_place_outer(layout, &place); depth++) {
        if (code_is_named(layout, place.code, "generate") ||
            code_is_named(layout, place.code, "forward"))
            return MARK_BY_PART;
        if (depth < CALLER_LINES)
            call = digest_words(call, depth, code_source(layout, place.code, place.instruction));
    }
    return takes_turns(call) ? MARK_BY_PART : MARK_BY_CALL;
}

/* Calls that follow each other this fast are the steps of a loop, and looking at each would slow it
 * down. From then on, only one is marked after each sample. */
static bool is_too_fast(void)
{
    static uint64_t count, since;
    uint64_t number = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
    if (number % FAST_CALLS == 0) {
        uint64_t now = sys_now();
        if (number != 0 && now - LOAD(since) < FAST_CALLS * FAST_CALL)
            STORE(has_fast_calls, true);
        STORE(since, now);
    }
    return LOAD(has_fast_calls);
}

void python_requests_note_sample(void)
{
    if (LOAD(has_fast_calls))
        STORE(python_request_cues[CELL_OR_VIEW], true);
}

static void mark(const struct layout *layout, const struct entry *entry, struct python_place place)
{
    enum mark_origin origin = entry->origin;
    if (origin == MARK_BY_CALL) {
        if (is_inside_itself(layout, place) || !reentry_enter())
            return;
        origin = is_too_fast() ? MARK_BY_PART : origin_of_call(layout, place);
        if (LOAD(has_fast_calls))
            STORE(python_request_cues[CELL_OR_VIEW], false);
        reentry_leave();
    }
    trace_mark(MARK_NEXT, origin, entry->label);
}

void python_requests_look(const struct layout *layout, size_t size)
{
    struct python_place place;
    if (layout->minor < OLDEST_MINOR || !recorder_is_on() ||
        !python_place_innermost(layout, &place))
        return;
    for (const struct entry *entry = ENTRIES; entry != ENTRIES + COUNT_OF(ENTRIES); entry++) {
        if (size >= entry->least && size <= entry->most &&
            entry->is_prologue == (place.instruction == 0) &&
            code_is_named(layout, place.code, entry->function) &&
            code_is_from(layout, place.code, entry->file) && is_earliest(entry, place.instruction))
            mark(layout, entry, place);
    }
}
