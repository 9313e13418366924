#include "stack/rule.h"

#include <dlfcn.h>
#include <libunwind.h>
#include <string.h>

#include "format/recording.h"
#include "os/symbols.h"
#include "os/sys.h"

#if defined(__x86_64__)
#define LIBRARY "libunwind-x86_64.so.8"
static const unw_regnum_t NUMBERS[] = {UNW_REG_IP, UNW_REG_SP, UNW_X86_64_RBP, UNW_X86_64_RBX};
#elif defined(__aarch64__)
#define LIBRARY "libunwind-aarch64.so.8"
static const unw_regnum_t NUMBERS[] = {UNW_AARCH64_PC, UNW_REG_SP, UNW_AARCH64_X29,
                                       UNW_AARCH64_X30};
#else
#error "tarn unwinds on x86-64 and aarch64 only"
#endif

/* On the imaginary machine, value n is the number SYMBOL(n), which is no valid address. */
#define SYMBOL_SHIFT 32
#define SYMBOL_BASE (UINT64_C(0x7a) << 56)
#define SYMBOL(value) (SYMBOL_BASE + ((uint64_t)(value) << SYMBOL_SHIFT))
#define VALUE_UNKNOWN 255

#define READS_BETWEEN_DROPS 8

/* The one layout of .eh_frame_hdr that linkers write. */
static const uint8_t TABLE_SIGNATURE[] = {1, 0x1b, 0x03, 0x3b};
struct table_header {
    uint8_t signature[4];
    int32_t frames;
    uint32_t count;
};

#define STRING(name) #name
#define FIND(handle, field, name) ((library.field = dlsym(handle, STRING(name))) != NULL)
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)

static struct {
    __typeof__(&unw_create_addr_space) create_space;
    __typeof__(&unw_init_remote) init;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_register;
    __typeof__(&unw_is_signal_frame) is_signal_frame;
    int (*search_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                        void *);
    unw_addr_space_t space;
} library;

struct machine {
    const struct module *module;
    uintptr_t address;
    struct rule *rule;
    bool has_table_entry;
    uintptr_t last_entry; /* the address of the entry that the table led to */
};

static bool term_of(const struct rule *rule, uint64_t number, struct term *term)
{
    uint64_t value = (number - SYMBOL_BASE + (UINT64_C(1) << (SYMBOL_SHIFT - 1))) >> SYMBOL_SHIFT;
    *term = (struct term){(uint8_t)value, (int32_t)(number - SYMBOL(value))};
    return value < (uint64_t)REGISTER_COUNT + rule->load_count;
}

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *result, int writes,
                       void *context)
{
    (void)space;
    struct machine *machine = context;
    struct rule *rule = machine->rule;
    struct term term;
    if (writes)
        return -UNW_EINVAL;
    if (address < SYMBOL_BASE) {
        /* The tables themselves. A page that was readable stays so while its module is in use. */
        static uintptr_t readable_page[2];
        static const struct module *readable_in;
        uintptr_t page = align_down(address + sizeof *result - 1, 4 * KIB);
        if (readable_in != machine->module ||
            (page != readable_page[0] && page != readable_page[1])) {
            if (!sys_readable(address))
                return -UNW_EINVAL;
            readable_page[1] = readable_in == machine->module ? readable_page[0] : page;
            readable_page[0] = page;
            readable_in = machine->module;
        }
        memcpy(result, (void *)address, sizeof *result);
    } else if (term_of(rule, address, &term)) {
        size_t index = 0;
        while (index < rule->load_count &&
               (rule->loads[index].value != term.value || rule->loads[index].offset != term.offset))
            index++;
        if (index == RULE_MAX_LOADS)
            return -UNW_EINVAL;
        rule->loads[index] = term;
        if (index == rule->load_count)
            rule->load_count++;
        *result = SYMBOL(REGISTER_COUNT + index);
    } else {
        *result = SYMBOL(VALUE_UNKNOWN);
    }
    return 0;
}

static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *result,
                         int writes, void *context)
{
    (void)space;
    const struct machine *machine = context;
    *result = SYMBOL(VALUE_UNKNOWN);
    for (size_t index = 0; index < REGISTER_COUNT; index++) {
        /* A return address may lie just past the end of the calling function. */
        if (number == NUMBERS[index])
            *result = index == REGISTER_IP ? machine->address - 1 : SYMBOL(index);
    }
    return writes ? -UNW_EINVAL : 0;
}

/* The table has a pair of offsets from its header for each function: its start, and its entry. */
static uintptr_t entry_for(const struct table_header *header, uintptr_t address)
{
    const int32_t(*pairs)[2] = (const void *)(header + 1);
    size_t low = 0;
    for (size_t high = header->count; low + 1 < high;) {
        size_t middle = (low + high) / 2;
        *((uintptr_t)header + (uintptr_t)(intptr_t)pairs[middle][0] <= address ? &low : &high) =
            middle;
    }
    return (uintptr_t)header + (uintptr_t)(intptr_t)pairs[low][1];
}

static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *info,
                          int needs_rules, void *context)
{
    struct machine *machine = context;
    const struct placement *placement = &machine->module->placement;
    const struct table_header *header = (const void *)placement->unwind_table;
    if (address < placement->start || address >= placement->end || header == NULL ||
        memcmp(header->signature, TABLE_SIGNATURE, sizeof TABLE_SIGNATURE) != 0)
        return -UNW_ESTOPUNWIND;

    unw_dyn_info_t table = {
        .start_ip = placement->start,
        .end_ip = placement->end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = placement->unwind_table,
                  .table_len = header->count,
                  .table_data = (uintptr_t)(header + 1)},
    };
    int status = library.search_table(space, address, &table, info, needs_rules, context);
    machine->has_table_entry |= status == 0;
    if (status == 0)
        machine->last_entry = entry_for(header, address);
    /* Any other error would make libunwind guess. */
    return status == 0 ? 0 : -UNW_ESTOPUNWIND;
}

static void put_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
    (void)space;
    (void)info;
    (void)context;
}

static int find_no_generated_code(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space;
    (void)context;
    *list = 0;
    return -UNW_ENOINFO;
}

/* The kernel maps 64 KiB around each entry that is read, which in a library as large as PyTorch's
 * adds up to many MiB of RSS. A rule is derived only once, so those pages can go again. */
static void drop_entries(const struct machine *machine)
{
    static struct {
        uintptr_t end;
        unsigned reads;
    } modules[RECORDING_MAX_MODULES + 1];
    const struct table_header *header = (const void *)machine->module->placement.unwind_table;
    uintptr_t start = (uintptr_t)&header->frames + (uintptr_t)(intptr_t)header->frames;
    __typeof__(&modules[0]) module = &modules[machine->module->id];
    module->end = max_size(module->end, machine->last_entry);
    if (++module->reads % READS_BETWEEN_DROPS == 0 && module->end > start + 256 * KIB)
        sys_drop_file_pages(start, module->end);
}

void rule_derive(const struct module *module, uintptr_t address, struct rule *rule)
{
    static unw_cursor_t cursor; /* too big for a small stack */
    *rule = (struct rule){.ends = true};
    struct machine machine = {module, address, rule, false, 0};
    if (library.space == NULL || library.init(&cursor, library.space, &machine) != 0 ||
        library.step(&cursor) <= 0 || !machine.has_table_entry)
        return;
    drop_entries(&machine);
    for (size_t index = 0; index < REGISTER_COUNT; index++) {
        unw_word_t number;
        /* On aarch64, a step leaves the register that held the address as it was. */
        unw_regnum_t wanted = index == REGISTER_IP ? UNW_REG_IP : NUMBERS[index];
        if (library.get_register(&cursor, wanted, &number) == 0 &&
            term_of(rule, number, &rule->results[index]))
            continue;
        if (index == REGISTER_IP || index == REGISTER_SP)
            return;
        rule->results[index] = (struct term){(uint8_t)index, 0};
    }
#if defined(__x86_64__) /* aarch64 has no table for the way back from a handler */
    /* A signal interrupts before an instruction, where every other frame lies after one. */
    if (library.is_signal_frame(&cursor) > 0)
        rule->results[REGISTER_IP].offset++;
#endif
    rule->ends = false;
}

static int refuse_pipe(void)
{
    return -1;
}

/* libunwind opens its pipe as it first initialises a cursor. It does not need it for this use, and
 * the program must not find its descriptors taken. */
static void initialise_without_pipe(const struct link_map *loaded)
{
    for (const struct link_map *object = loaded; object != NULL; object = object->l_next) {
        if (symbols_object_is(object, "libunwind")) {
            symbols_redirect(object, "pipe", refuse_pipe);
            symbols_redirect(object, "pipe2", refuse_pipe);
        }
    }
    struct rule rule;
    rule_derive(&(struct module){0}, 1, &rule);
}

const char *rule_init(void)
{
    /* In a namespace of its own, neither it nor what it loads can stand in for the host's copy. */
    void *handle = dlmopen(LM_ID_NEWLM, LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (handle == NULL || !FIND(handle, create_space, unw_create_addr_space) ||
        !FIND(handle, init, unw_init_remote) || !FIND(handle, step, unw_step) ||
        !FIND(handle, get_register, unw_get_reg) ||
        !FIND(handle, is_signal_frame, unw_is_signal_frame) ||
        !FIND(handle, search_table, search_unwind_table))
        return dlerror();

    unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = put_procedure,
        .get_dyn_info_list_addr = find_no_generated_code,
        .access_mem = read_memory,
        .access_reg = read_register,
    };
    library.space = library.create_space(&accessors, 0);
    if (library.space == NULL)
        return "out of memory";
    initialise_without_pipe(handle); /* glibc's handle is the object itself */
    return NULL;
}
