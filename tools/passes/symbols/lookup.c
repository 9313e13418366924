/* Looks up all the locations of one module in its file, with one pass over its symbols and one
 * over its compilation units. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "passes/symbols/parts.h"
#include "util/files.h"
#include "util/words.h"

#define MAX_NESTING 128

struct lookup {
    struct location **locations;
    size_t count;
    const char **symbols; /* by location; they belong to libdw */
    struct intern *strings;
};

/* A return address may already belong to the next line, or to the next function. */
static uint64_t call_address(const struct location *location)
{
    return location->address != 0 ? location->address - 1 : 0;
}

static size_t first_from(const struct lookup *lookup, uint64_t address)
{
    size_t low = 0;
    size_t high = lookup->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (call_address(lookup->locations[middle]) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool lies_before(const struct lookup *lookup, size_t index, uint64_t end)
{
    return index < lookup->count && call_address(lookup->locations[index]) < end;
}

static void find_symbols(struct lookup *lookup, Dwfl_Module *module, Dwarf_Addr bias)
{
    int count = dwfl_module_getsymtab(module);
    for (int number = 1; number < count; number++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(module, number, &symbol, &start, 0, 0, 0);
        if (name == NULL || *name == '\0' || symbol.st_shndx == SHN_UNDEF ||
            GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        start -= bias;
        for (size_t at = first_from(lookup, start); lies_before(lookup, at, start + symbol.st_size);
             at++) {
            /* Of several aliases, the shortest is usually the public one. */
            if (lookup->symbols[at] == NULL || strlen(name) < strlen(lookup->symbols[at]))
                lookup->symbols[at] = name;
        }
    }
}

/* The function and the inlined calls around an address, outermost first. */
struct scopes {
    Dwarf_Addr address;
    bool nested; /* also search functions that do not hold it: lambdas are described in there */
    size_t count;
    Dwarf_Die dies[MAX_NESTING];
};

/* dwarf_getscopes misses functions within namespaces and those of link-time optimisation. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING
static bool find_scopes(Dwarf_Die *parent, struct scopes *scopes, size_t depth)
{
    Dwarf_Die die;
    if (depth == MAX_NESTING || dwarf_child(parent, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        bool is_code = is_function || tag == DW_TAG_lexical_block;
        if (is_code && dwarf_haspc(&die, scopes->address) == 1) {
            if (is_function)
                scopes->dies[scopes->count++] = die;
            find_scopes(&die, scopes, depth + 1);
            return true;
        }
        bool may_hold = tag == DW_TAG_namespace || tag == DW_TAG_module ||
                        (scopes->nested && scopes->count == 0);
        if (may_hold && find_scopes(&die, scopes, depth + 1))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

/* A C++ function with internal linkage has its full name only in the symbol table. */
static const char *function_of(Dwarf_Die *die, const char *symbol)
{
    const char *name = string_of(die, DW_AT_linkage_name);
    if (name == NULL)
        name = string_of(die, DW_AT_MIPS_linkage_name);
    if (name == NULL && (symbol == NULL || !starts_with(symbol, "_Z")))
        name = string_of(die, DW_AT_name);
    return name != NULL ? name : symbol;
}

static void add_frame(struct lookup *lookup, size_t index, const char *symbol, struct frame frame)
{
    if (symbol != NULL)
        frame_set_names(&frame, symbol, lookup->strings);
    if (frame.file != NULL)
        frame.file = intern_string(lookup->strings, frame.file);
    *ARRAY_PUSH(lookup->locations[index]->frames) = frame;
}

static void describe(struct lookup *lookup, size_t index, Dwarf_Die *unit, Dwarf_Addr address)
{
    struct scopes scopes = {.address = address};
    if (!find_scopes(unit, &scopes, 0)) {
        scopes.nested = true;
        find_scopes(unit, &scopes, 0);
    }
    Dwarf_Files *files = NULL;
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0)
        files = NULL;
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0;
    dwarf_lineno(row, &line);
    struct frame frame = {.file = dwarf_linesrc(row, NULL, NULL), .line = (unsigned)line};

    /* Each inlined call tells where its caller stands. */
    for (; scopes.count > 1; scopes.count--) {
        Dwarf_Die *call = &scopes.dies[scopes.count - 1];
        frame.inlined = true;
        add_frame(lookup, index, function_of(call, NULL), frame);
        frame = (struct frame){
            .file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL),
            .line = (unsigned)number_of(call, DW_AT_call_line),
        };
    }
    const char *symbol = lookup->symbols[index];
    add_frame(lookup, index, scopes.count != 0 ? function_of(scopes.dies, symbol) : symbol, frame);
}

/* Goes by the units' own ranges, since clang writes no .debug_aranges. */
static void find_lines(struct lookup *lookup, Dwfl_Module *module, Dwarf_Addr elf_bias)
{
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
    Dwarf_Addr shift = bias - elf_bias;
    Dwarf_CU *next = NULL;
    Dwarf_Die unit;
    while (dwarf != NULL && dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0) {
        Dwarf_Addr base;
        Dwarf_Addr start;
        Dwarf_Addr end;
        for (ptrdiff_t range = 0; (range = dwarf_ranges(&unit, range, &base, &start, &end)) > 0;) {
            /* Code that the linker dropped is left at address 0. */
            for (size_t at = first_from(lookup, start + shift);
                 start != 0 && lies_before(lookup, at, end + shift); at++)
                if (lookup->locations[at]->frames.count == 0)
                    describe(lookup, at, &unit, call_address(lookup->locations[at]) - shift);
        }
    }
}

static bool is_same_build(const struct module *module, Dwfl_Module *file)
{
    const unsigned char *id = NULL;
    GElf_Addr address;
    int size = dwfl_module_build_id(file, &id, &address);
    if (size <= 0)
        return module->build_id_size == 0;
    return (size_t)size == module->build_id_size && memcmp(id, module->build_id, (size_t)size) == 0;
}

static const char *look_up_in(const char *path, const struct module *module,
                              const Dwfl_Callbacks *callbacks, struct lookup *lookup)
{
    int fd = open_regular(path, O_RDONLY);
    if (fd < 0)
        return errno == ENOENT ? "is missing" : "cannot be read";
    Dwfl *dwfl = dwfl_begin(callbacks);
    if (dwfl == NULL)
        out_of_memory();
    Dwfl_Module *file = dwfl_report_elf(dwfl, path, path, fd, 0, true);
    if (file == NULL)
        close(fd);
    dwfl_report_end(dwfl, NULL, NULL);

    Dwarf_Addr bias = 0;
    const char *problem = NULL;
    if (file == NULL || dwfl_module_getelf(file, &bias) == NULL) {
        problem = "is not an ELF file";
    } else if (!is_same_build(module, file)) {
        problem = "has changed since it was recorded (its build id differs)";
    } else {
        find_symbols(lookup, file, bias);
        find_lines(lookup, file, bias);
        for (size_t index = 0; index < lookup->count; index++)
            if (lookup->locations[index]->frames.count == 0)
                add_frame(lookup, index, lookup->symbols[index], (struct frame){0});
    }
    dwfl_end(dwfl);
    return problem;
}

const char *module_look_up(const struct module *module, const struct search *search,
                           struct location **locations, size_t count, struct intern *strings)
{
    char *folders = search_debug_folders(search);
    const Dwfl_Callbacks callbacks = {
        .find_debuginfo = dwfl_standard_find_debuginfo,
        .section_address = dwfl_offline_section_address,
        .debuginfo_path = &folders,
    };
    /* With this set, libdw would ask servers for what it cannot find here. */
    unsetenv("DEBUGINFOD_URLS");

    struct lookup lookup = {locations, count, must_alloc(count, sizeof(char *)), strings};
    char *path = search_module_path(search, module);
    const char *problem = look_up_in(path, module, &callbacks, &lookup);
    free(path);

    /* The recorded build's debug file serves even without its binary. */
    for (size_t place = 0;
         problem != NULL && (path = search_next_debug_path(search, module, &place)) != NULL;) {
        if (look_up_in(path, module, &callbacks, &lookup) == NULL)
            problem = NULL;
        free(path);
    }
    free(lookup.symbols);
    free(folders);
    return problem;
}
