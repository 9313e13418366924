#include "unwind/unwind.h"

#include <dlfcn.h>
#include <pthread.h>

#include "heap/settings.h"
#include "system/say.h"
#include "system/sys.h"
#include "unwind/keep.h"
#include "unwind/rule.h"

#define BUCKET_BITS 13
#define MOST_RULES 100000
#define MOST_STEPS 1024

/* Readability is the same across this much, whatever the page size. */
#define PROBE_STEP (4 * KIB)
#define FARTHEST_PROBE (256 * KIB)

struct cached_rule {
    uint64_t frame;
    const struct cached_rule *next;
    struct rule rule;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool available;
static const struct cached_rule *buckets[1 << BUCKET_BITS];
static size_t rule_count;
static struct placement own_code;

/* The part of this thread's stack that is known to be readable. */
static THREAD_LOCAL struct {
    uintptr_t low;
    uintptr_t high;
} readable;

void unwind_lock(void)
{
    pthread_mutex_lock(&lock);
}

void unwind_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

bool unwind_is_unlocked(void)
{
    return pthread_mutex_trylock(&lock) == 0 && pthread_mutex_unlock(&lock) == 0;
}

void unwind_init(void)
{
    modules_init();
    modules_place((uintptr_t)unwind_init, &own_code);

    /* Opening a library clears an error that the program has not asked for yet. The nearest thing
     * to putting it back is a new error that quotes it. */
    static char pending[512];
    const char *error = dlerror();
    struct text text = TEXT_OVER(pending);
    text_add(&text, "%s", error != NULL ? error : "");

    const char *failure = rule_init();
    available = failure == NULL;
    if (!available && settings.is_first)
        say("cannot open libunwind (%s), so there will be no stacks; install libunwind8", failure);
    if (text.length != 0)
        dlsym(RTLD_DEFAULT, pending);
}

bool unwind_is_available(void)
{
    return available;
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

static bool step(const struct rule *rule, uintptr_t registers[REGISTER_COUNT])
{
    uintptr_t values[REGISTER_COUNT + RULE_MAX_LOADS];
    for (size_t index = 0; index < REGISTER_COUNT; index++)
        values[index] = registers[index];
    for (size_t index = 0; index < rule->load_count; index++) {
        uintptr_t address = values[rule->loads[index].value] + (uintptr_t)rule->loads[index].offset;
        if (address % sizeof address != 0 ||
            (address - readable.low >= readable.high - readable.low && !probe(address)))
            return false;
        values[REGISTER_COUNT + index] = *(const uintptr_t *)address;
    }
    for (size_t index = 0; index < REGISTER_COUNT; index++)
        registers[index] =
            values[rule->results[index].value] + (uintptr_t)rule->results[index].offset;
    /* The high bits of a return address may hold a signature. */
    registers[REGISTER_IP] = frame_address(registers[REGISTER_IP]);
    return true;
}

static const struct cached_rule *find_rule(const struct cached_rule *cached, uint64_t frame)
{
    while (cached != NULL && cached->frame != frame)
        cached = cached->next;
    return cached;
}

static const struct rule *rule_for(const struct module *module, uintptr_t address, uint64_t frame)
{
    const struct cached_rule **bucket = &buckets[scramble(frame) >> (64 - BUCKET_BITS)];
    const struct cached_rule *cached = find_rule(LOAD(*bucket), frame);
    if (cached != NULL)
        return &cached->rule;

    unwind_lock();
    cached = find_rule(*bucket, frame);
    struct cached_rule *added =
        cached == NULL && rule_count < MOST_RULES ? keep_alloc(sizeof *added) : NULL;
    if (added != NULL) {
        added->frame = frame;
        added->next = *bucket;
        rule_derive(module, address, &added->rule);
        rule_count++;
        STORE(*bucket, added);
        cached = added;
    }
    unwind_unlock();
    return cached != NULL ? &cached->rule : NULL;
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
        unwind_lock();
        module = modules_add(&placement);
        unwind_unlock();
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

__attribute__((noinline)) void unwind_capture(struct stack *stack)
{
    stack->count = 0;
    stack->truncated = false;
    if (!available)
        return;
    uintptr_t registers[REGISTER_COUNT] = {0};
    read_registers(registers);
    struct recent_modules recent = {.count = 0};
    const struct module *module = NULL;

    for (size_t steps = 0; steps < MOST_STEPS && registers[REGISTER_IP] != 0; steps++) {
        uintptr_t address = registers[REGISTER_IP];
        if (module == NULL || !holds(&module->placement, address))
            module = module_at(address, &recent);
        uint64_t frame =
            module != NULL ? frame_make(module->id, address - module->placement.base) : address;
        if (!holds(&own_code, address)) {
            stack->truncated = stack->count == STACK_MAX_FRAMES;
            if (stack->truncated)
                return;
            stack->frames[stack->count++] = frame;
        }
        const struct rule *rule = module != NULL ? rule_for(module, address, frame) : NULL;
        if (rule == NULL || rule->ends || !step(rule, registers))
            return;
    }
}
