#include "stack/unwind.h"

#include <dlfcn.h>

#include "base/digest.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "stack/python/frames.h"
#include "stack/python/layout.h"
#include "stack/rule.h"
#include "stack/store.h"
#include "stack/watchers.h"

#define BUCKET_BITS 13
#define MOST_RULES 100000
#define MOST_STEPS 1024
#define BRIEF_LINES 8
#define VALUE_COUNT (REGISTER_COUNT + RULE_MAX_LOADS)

/* Readability is the same across this much, whatever the page size. */
#define PROBE_STEP (4 * KIB)
#define FARTHEST_PROBE (256 * KIB)

struct cached_rule {
    uint64_t frame;
    struct cached_rule *next;
    struct cached_rule *caller; /* on the last walk; atomic */
    struct rule rule;
};

struct store store;

static bool available;
static bool gives_ids;
static struct cached_rule *buckets[1 << BUCKET_BITS];
static size_t rule_count;
static struct placement own_code;

/* In an interpreter that the process started with, until the first walk has met it. */
static uintptr_t first_interpreter;

/* The part of this thread's stack that is known to be readable. */
static THREAD_LOCAL struct {
    uintptr_t low;
    uintptr_t high;
} readable;

static void look_up_symbols(void *unused)
{
    (void)unused;
    modules_init();
    const struct link_map *python = symbols_definer(symbols_first_object(), PYTHON_EVALUATOR);
    first_interpreter = python != NULL ? (uintptr_t)symbols_find(python, PYTHON_EVALUATOR) + 1 : 0;
}

const char *unwind_init(bool wants_ids)
{
    gives_ids = wants_ids;
    if (available)
        return NULL;
    symbols_with_loader_lock(look_up_symbols, NULL);
    modules_place((uintptr_t)unwind_init, &own_code);

    /* Opening a library clears an error that the program has not asked for yet. The nearest thing
     * to putting it back is a new error that quotes it. */
    static char pending[512];
    const char *error = dlerror();
    struct text text = TEXT_OVER(pending);
    text_add(&text, "%s", error != NULL ? error : "");

    static char cause[512];
    const char *failure = rule_init();
    available = failure == NULL;
    struct text copy = TEXT_OVER(cause);
    text_add(&copy, "%s", available ? "" : failure);
    if (text.length != 0)
        (void)dlsym(RTLD_DEFAULT, pending);
    return available ? NULL : cause;
}

/* Widens the known part up to the address, or starts anew there if it lies on another stack. */
static bool probe(uintptr_t address)
{
    uintptr_t page = align_down(address, PROBE_STEP);
    while (page >= readable.high && page - readable.high < FARTHEST_PROBE &&
           sys_readable(readable.high))
        readable.high += PROBE_STEP;
    while (page < readable.low && readable.low - page < FARTHEST_PROBE &&
           sys_readable(readable.low - PROBE_STEP))
        readable.low -= PROBE_STEP;
    if (page >= readable.low && page < readable.high)
        return true;
    if (!sys_readable(page))
        return false;
    readable.low = page;
    readable.high = page + PROBE_STEP;
    return true;
}

static uintptr_t evaluate(struct term term, const uintptr_t *values)
{
    return values[term.value] + (uintptr_t)term.offset;
}

/* The values begin with the registers, which become the caller's. */
static bool step(const struct rule *rule, uintptr_t values[VALUE_COUNT])
{
    for (size_t index = 0; index < rule->load_count; index++) {
        uintptr_t address = evaluate(rule->loads[index], values);
        if (address % sizeof address != 0 ||
            (address - readable.low >= readable.high - readable.low && !probe(address)))
            return false;
        values[REGISTER_COUNT + index] = *(const uintptr_t *)address;
    }
    uintptr_t ip = evaluate(rule->results[REGISTER_IP], values);
    uintptr_t sp = evaluate(rule->results[REGISTER_SP], values);
    uintptr_t fp = evaluate(rule->results[REGISTER_FP], values);
    values[REGISTER_EXTRA] = evaluate(rule->results[REGISTER_EXTRA], values);
    /* The high bits of a return address may hold a signature. */
    values[REGISTER_IP] = frame_address(ip);
    values[REGISTER_SP] = sp;
    values[REGISTER_FP] = fp;
    return true;
}

static struct cached_rule *find_rule(struct cached_rule *cached, uint64_t frame)
{
    while (cached != NULL && cached->frame != frame)
        cached = cached->next;
    return cached;
}

static struct cached_rule *look_up_rule(const struct module *module, uintptr_t address,
                                        uint64_t frame)
{
    struct cached_rule **bucket = &buckets[spread(frame, BUCKET_BITS)];
    struct cached_rule *cached = find_rule(LOAD(*bucket), frame);
    if (cached != NULL)
        return cached;

    lock_take(&store.lock);
    cached = find_rule(*bucket, frame);
    struct cached_rule *added = cached == NULL && rule_count < MOST_RULES
                                    ? metadata_alloc(&store.memory, sizeof *added)
                                    : NULL;
    if (added != NULL) {
        added->frame = frame;
        added->next = *bucket;
        added->caller = NULL;
        rule_derive(module, address, &added->rule);
        rule_count++;
        STORE(*bucket, added);
        cached = added;
    }
    lock_drop(&store.lock);
    return cached;
}

/* Most functions have the same caller as the last time, which saves a cache miss in the table.
 * Threads may overwrite each other's guesses: a rule is never changed or freed, and is checked. */
static struct cached_rule *rule_after(struct cached_rule *callee, const struct module *module,
                                      uintptr_t address, uint64_t frame)
{
    struct cached_rule *cached = callee != NULL ? LOAD(callee->caller) : NULL;
    if (cached != NULL && cached->frame == frame)
        return cached;
    cached = look_up_rule(module, address, frame);
    if (callee != NULL)
        STORE(callee->caller, cached);
    return cached;
}

static bool holds(const struct placement *placement, uintptr_t return_address)
{
    return return_address - 1 - placement->start < placement->end - placement->start;
}

/* Stacks pass through a few modules again and again, and none of them can be closed meanwhile. */
struct recent_modules {
    const struct module *modules[8];
    size_t count;
};

static const struct module *module_at(uintptr_t address, struct recent_modules *recent)
{
    for (size_t index = min_size(recent->count, COUNT_OF(recent->modules)); index-- != 0;) {
        if (holds(&recent->modules[index]->placement, address))
            return recent->modules[index];
    }
    struct placement placement;
    if (!modules_place(address - 1, &placement))
        return NULL;
    const struct module *module = modules_find(&placement);
    if (module == NULL) {
        lock_take(&store.lock);
        bool is_new = modules_find(&placement) == NULL;
        module = modules_add(&placement);
        lock_drop(&store.lock);
        if (is_new && module != NULL && placement.object != NULL)
            watchers_on_module(module, placement.object);
    }
    if (module != NULL)
        recent->modules[recent->count++ % COUNT_OF(recent->modules)] = module;
    return module;
}

static inline __attribute__((always_inline)) void read_registers(uintptr_t *registers)
{
#if defined(__x86_64__)
    __asm__ volatile("lea 0(%%rip), %%rax\n\t"
                     "mov %%rax, 0(%0)\n\t"
                     "mov %%rsp, 8(%0)\n\t"
                     "mov %%rbp, 16(%0)\n\t"
                     "mov %%rbx, 24(%0)"
                     :
                     : "r"(registers)
                     : "rax", "memory");
#else
    __asm__ volatile("mov x10, sp\n\t"
                     "adr x9, .\n\t"
                     "stp x9, x10, [%0]\n\t"
                     "stp x29, x30, [%0, 16]"
                     :
                     : "r"(registers)
                     : "x9", "x10", "memory");
#endif
}

/* The instruction has not run, so one byte on stands for it as a return address does for a call. */
static void read_interrupted(const ucontext_t *context, uintptr_t *registers)
{
    const mcontext_t *saved = &context->uc_mcontext;
#if defined(__x86_64__)
    registers[REGISTER_IP] = (uintptr_t)saved->gregs[REG_RIP] + 1;
    registers[REGISTER_SP] = (uintptr_t)saved->gregs[REG_RSP];
    registers[REGISTER_FP] = (uintptr_t)saved->gregs[REG_RBP];
    registers[REGISTER_EXTRA] = (uintptr_t)saved->gregs[REG_RBX];
#else
    registers[REGISTER_IP] = saved->pc + 1;
    registers[REGISTER_SP] = saved->sp;
    registers[REGISTER_FP] = saved->regs[29];
    registers[REGISTER_EXTRA] = saved->regs[30];
#endif
}

/* Merges the Python frames into the native ones as the walk goes outwards. */
struct merge {
    struct stack *stack;
    struct python_stack python;
    uint32_t placed; /* of the Python frames */
};

/* Places the Python frames that the native frame between these addresses evaluates. */
static void place_python(struct merge *merge, uintptr_t low, uintptr_t high)
{
    const struct python_stack *python = &merge->python;
    uint32_t end = merge->placed;
    /* A frame whose evaluator was not found goes with the next one that is. */
    for (uint32_t index = end; index < python->count; index++) {
        if (python->anchors[index] - low < high - low)
            end = index + 1;
        else if (end != merge->placed || python->anchors[index] >= high)
            break;
    }
    while (merge->placed < end)
        merge->stack->frames[merge->stack->count++] =
            frame_make(MODULE_OF_SOURCES, python->sources[merge->placed++]);
}

/* Returns false if there is no room, beside that which is kept for the Python frames. */
static bool place_native(struct merge *merge, const struct module *module, uint64_t frame)
{
    struct stack *stack = merge->stack;
    if (merge->placed != 0 && module == merge->python.interpreter)
        return true;
    if (stack->count + (merge->python.count - merge->placed) == STACK_MAX_FRAMES) {
        stack->truncated = true;
        return false;
    }
    stack->frames[stack->count++] = frame;
    return true;
}

__attribute__((noinline)) static void walk(struct stack *stack, const ucontext_t *interrupted,
                                           struct recent_modules *recent)
{
    struct merge merge;
    merge.stack = stack;
    merge.placed = 0;
    python_capture(&merge.python);
    stack->count = stack->first_caller = 0;
    stack->truncated = merge.python.truncated;

    uintptr_t registers[VALUE_COUNT] = {0};
    if (interrupted != NULL)
        read_interrupted(interrupted, registers);
    else
        read_registers(registers);
    const struct module *module = NULL;
    struct cached_rule *cached = NULL;
    bool goes_on = true;
    for (size_t steps = 0; goes_on && steps < MOST_STEPS && registers[REGISTER_IP] != 0; steps++) {
        uintptr_t address = registers[REGISTER_IP];
        uintptr_t low = registers[REGISTER_SP];
        if (module == NULL || !holds(&module->placement, address))
            module = module_at(address, recent);
        uint64_t frame =
            module != NULL ? frame_make(module->id, address - module->placement.base) : address;
        cached = module != NULL ? rule_after(cached, module, address, frame) : NULL;
        goes_on = cached != NULL && !cached->rule.ends && step(&cached->rule, registers);
        if (holds(&own_code, address))
            continue;
        if (module != NULL && module == merge.python.interpreter &&
            stack->count == stack->first_caller)
            stack->first_caller++;
        if (goes_on && stack->count < stack->first_caller + STACK_CALLER_FRAMES)
            stack->callers_end = registers[REGISTER_SP];
        if (goes_on && module == merge.python.interpreter)
            place_python(&merge, low, registers[REGISTER_SP]);
        goes_on &= place_native(&merge, module, frame);
    }
    place_python(&merge, 0, UINTPTR_MAX);
}

static uint32_t find_id(const struct stack *stack, struct metadata *memory)
{
    uint64_t digest = digest_bytes(
        0, (struct slice){(const char *)stack->frames, stack->count * sizeof *stack->frames});
    return intern(&store.stacks, (struct slice){(const char *)&digest, sizeof digest},
                  stack->count * 2 + stack->truncated, memory);
}

/* Keeps the innermost native frames, and the innermost lines of Python. */
static void abbreviate(struct stack *stack)
{
    uint32_t kept = (uint32_t)min_size(stack->count, stack->first_caller + STACK_CALLER_FRAMES);
    for (uint32_t index = kept, most = kept + BRIEF_LINES; index < stack->count && kept < most;
         index++)
        if (frame_module(stack->frames[index]) == MODULE_OF_SOURCES)
            stack->frames[kept++] = stack->frames[index];
    stack->truncated |= kept != stack->count;
    stack->count = kept;
}

static void give_id(struct stack *stack, bool may_abbreviate)
{
    stack->id = find_id(stack, NULL);
    if (stack->id == 0 && may_abbreviate && LOAD(store.stacks.by_id[INTERN_MOST_IDS / 2]) != NULL) {
        abbreviate(stack);
        stack->id = find_id(stack, NULL);
    }
    if (stack->id == 0 && !LOAD(store.stacks.has_overflowed)) {
        lock_take(&store.lock);
        stack->id = find_id(stack, &store.memory);
        lock_drop(&store.lock);
    }
}

void unwind_stand_in_for_earlier(struct stack *stack)
{
    stack->frames[0] = ADDRESS_OF_EARLIER;
    stack->count = 1;
    stack->truncated = false;
    give_id(stack, false);
}

static void capture(struct stack *stack, const ucontext_t *interrupted, bool may_abbreviate)
{
    stack->id = 0;
    stack->count = stack->first_caller = 0;
    stack->truncated = false;
    stack->callers_end = 0;
    if (!available)
        return;
    struct recent_modules recent = {.count = 0};
    if (LOAD(first_interpreter) != 0) {
        module_at(LOAD(first_interpreter), &recent);
        STORE(first_interpreter, 0);
    }
    /* A walk that comes upon an interpreter has missed its frames. */
    const void *interpreter;
    do {
        interpreter = LOAD(python_interpreter);
        walk(stack, interrupted, &recent);
    } while (interpreter != LOAD(python_interpreter));
    if (gives_ids && stack->count != 0)
        give_id(stack, may_abbreviate);
}

void unwind_capture(struct stack *stack, const ucontext_t *interrupted)
{
    capture(stack, interrupted, false);
}

void unwind_capture_sample(struct stack *stack)
{
    capture(stack, NULL, true);
}
