#include "stack/python/frames.h"

#include "stack/python/code.h"
#include "stack/python/peek.h"
#include "stack/store.h"

#define MOST_KEPT (PYTHON_INNER_FRAMES + PYTHON_OUTER_FRAMES)
#define MOST_STEPS 20000
#define OWNER_IS_EVALUATOR 3 /* or more: the frame lies on the C stack, and runs no code */
#define REFERENCE_TAGS 3
#define INSTRUCTION_SIZE 2
#define RECENT_BITS 4

struct interpreter {
    const struct module *module;
    struct layout layout;
};

const struct interpreter *python_interpreter;

bool python_adopt(const struct module *module, const struct link_map *object, struct text *verdict)
{
    struct interpreter found = {.module = module};
    if (!layout_recognise(object, &found.layout, verdict))
        return false;
    lock_take(&store.lock);
    struct interpreter *kept = metadata_alloc(&store.memory, sizeof *kept);
    if (kept != NULL) {
        *kept = found;
        STORE(python_interpreter, kept);
    }
    lock_drop(&store.lock);
    return kept != NULL;
}

struct cursor {
    const struct layout *layout;
    uintptr_t frame;
    uintptr_t cframe;
};

static bool is_loaded(const struct module *module)
{
    struct placement placement;
    return modules_place(module->placement.start, &placement) && modules_find(&placement) == module;
}

const struct link_map *python_object(const struct layout **layout)
{
    const struct interpreter *interpreter = LOAD(python_interpreter);
    if (interpreter == NULL || !is_loaded(interpreter->module))
        return NULL;
    *layout = &interpreter->layout;
    return interpreter->module->placement.object;
}

static struct cursor innermost(const struct layout *layout)
{
    struct cursor cursor = {.layout = layout};
    uintptr_t thread = layout->is_initialized() ? (uintptr_t)layout->thread_state() : 0;
    if (thread == 0)
        return cursor;
    if (layout->thread_cframe != 0)
        cursor.cframe = peek_word(thread + layout->thread_cframe);
    cursor.frame = peek_word(layout->thread_frame != 0 ? thread + layout->thread_frame
                                                       : cursor.cframe + layout->cframe_frame);
    /* Finalising frees the states of daemon threads under their feet, though not their frames. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (!layout->is_initialized())
        cursor.frame = 0;
    return cursor;
}

static uintptr_t code_of(const struct layout *layout, uintptr_t frame)
{
    return peek_word(frame + layout->frame_code) & ~(uintptr_t)REFERENCE_TAGS;
}

/* The index of the instruction that the frame is at; 0 if it has not started. */
static inline size_t instruction_of(const struct layout *layout, uintptr_t frame, uintptr_t code)
{
    if (layout->minor == 10) {
        int32_t index = peek_int(frame + layout->frame_instruction);
        return index > 0 ? (size_t)index : 0;
    }
    uintptr_t bytecode = code + layout->code_bytecode;
    size_t copy = layout->frame_copy != 0 ? (uint32_t)peek_int(frame + layout->frame_copy) : 0;
    if (copy != 0) {
        /* Another thread may replace and free this array, so only the kernel can vouch for it. */
        uintptr_t copies = peek_word(code + layout->code_copies);
        if (!sys_copy(&bytecode, copies + (1 + copy) * sizeof bytecode, sizeof bytecode))
            return 0;
    }
    size_t index = (peek_word(frame + layout->frame_instruction) - bytecode) / INSTRUCTION_SIZE;
    size_t count = peek_word(code + layout->object_type + sizeof(void *));
    return index < count ? index : 0;
}

/* Moves outwards. Returns the anchor if that leaves a call of the evaluator, or else 0. */
static uintptr_t step(struct cursor *cursor)
{
    const struct layout *layout = cursor->layout;
    uintptr_t frame = cursor->frame;
    cursor->frame = peek_word(frame + layout->frame_previous);
    if (layout->minor >= 12)
        return peek_byte(frame + layout->frame_owner) >= OWNER_IS_EVALUATOR ? frame : 0;
    if (layout->minor == 11 && peek_byte(frame + layout->frame_owner) == 0)
        return 0;
    uintptr_t anchor = cursor->cframe;
    cursor->cframe = peek_word(anchor + layout->cframe_previous);
    return anchor;
}

/* 3.13 has a frame of its own making below a class's __init__, which tracebacks do not show. */
static bool is_shim(const struct layout *layout, uintptr_t code)
{
    return layout->minor >= 13 &&
           peek_word(code + layout->code_name) == peek_word(code + layout->code_file) &&
           peek_int(code + layout->code_first_line) == 0;
}

static inline bool runs_code(const struct layout *layout, uintptr_t frame, uintptr_t code)
{
    /* 3.11.0 leaves a frame linked while it frees its code, whose count of references is then 0. */
    if (layout->minor == 11)
        return code == 0 || peek_word(code) != 0;
    return layout->minor < 11 ||
           (peek_byte(frame + layout->frame_owner) < OWNER_IS_EVALUATOR && !is_shim(layout, code));
}

/* Models nest, so a stack passes the same few calls again and again. Their code stays alive for as
 * long as the walk takes. */
struct recent_place {
    uintptr_t code;
    uint32_t instruction;
    uint32_t source;
};

static uint32_t source_of(const struct layout *layout, uintptr_t frame, uintptr_t code,
                          struct recent_place recent[1 << RECENT_BITS])
{
    uint32_t instruction = (uint32_t)instruction_of(layout, frame, code);
    struct recent_place *place = &recent[spread(code, RECENT_BITS)];
    if (place->code != code || place->instruction != instruction)
        *place = (struct recent_place){code, instruction, code_source(layout, code, instruction)};
    return place->source;
}

/* Keeps the first frames and, unless there are more than fit, the rest; else those past `skipped`.
 * Returns how many there are. */
static size_t walk(struct cursor cursor, size_t skipped, struct python_stack *stack)
{
    const struct layout *layout = cursor.layout;
    size_t depth = 0;
    uint32_t anchored = 0;
    struct recent_place recent[1 << RECENT_BITS] = {0};
    stack->count = 0;
    for (size_t steps = 0; cursor.frame != 0 && steps < MOST_STEPS; steps++) {
        uintptr_t code = code_of(layout, cursor.frame);
        if (runs_code(layout, cursor.frame, code)) {
            if (!code_is_code(layout, code))
                break;
            if (stack->count < MOST_KEPT &&
                (depth < PYTHON_INNER_FRAMES || depth >= PYTHON_INNER_FRAMES + skipped)) {
                uint32_t source = source_of(layout, cursor.frame, code, recent);
                stack->sources[stack->count] = source;
                stack->anchors[stack->count] = 0;
                stack->count += source != 0;
            }
            depth++;
        }
        uintptr_t anchor = step(&cursor);
        while (anchor != 0 && anchored < stack->count)
            stack->anchors[anchored++] = anchor;
    }
    return depth;
}

void python_capture(struct python_stack *stack)
{
    const struct interpreter *interpreter = LOAD(python_interpreter);
    stack->interpreter = NULL;
    stack->count = 0;
    stack->truncated = false;
    if (interpreter == NULL || !is_loaded(interpreter->module))
        return;
    stack->interpreter = interpreter->module;
    struct cursor cursor = innermost(&interpreter->layout);
    size_t depth = walk(cursor, 0, stack);
    stack->truncated = depth > MOST_KEPT;
    if (stack->truncated)
        walk(cursor, depth - MOST_KEPT, stack);
}

static bool place_at(const struct layout *layout, uintptr_t frame, struct python_place *place)
{
    uintptr_t code = frame != 0 ? code_of(layout, frame) : 0;
    if (code == 0 || !runs_code(layout, frame, code) || !code_is_code(layout, code))
        return false;
    *place = (struct python_place){frame, code, instruction_of(layout, frame, code)};
    return true;
}

bool python_place_innermost(const struct layout *layout, struct python_place *place)
{
    return place_at(layout, innermost(layout).frame, place);
}

bool python_place_outer(const struct layout *layout, struct python_place *place)
{
    uintptr_t frame = place->frame;
    for (size_t steps = 0; frame != 0 && steps < MOST_STEPS; steps++) {
        frame = peek_word(frame + layout->frame_previous);
        if (place_at(layout, frame, place))
            return true;
    }
    return false;
}

/* The local variables follow the owner, which shares the last word of the frame's header. */
uintptr_t python_place_self(const struct layout *layout, const struct python_place *place)
{
    return peek_word(place->frame + align_up(layout->frame_owner + 1, sizeof(void *))) &
           ~(uintptr_t)REFERENCE_TAGS;
}
