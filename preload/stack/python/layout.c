#include "stack/python/layout.h"

#include <string.h>

#include "os/symbols.h"
#include "os/sys.h"

#define OLDEST_MINOR 10
#define FIRST_SELF_DESCRIBING_MINOR 13
#define LARGEST_OFFSET 4096
#define RELEASE_LEVEL_FINAL 0xf

#define PLAIN_OBJECTS                                                                              \
    .object_type = 8, .bytes_size = 16, .bytes_data = 32, .string_length = 16, .string_state = 32, \
    .string_state_shift = 2

/* From the headers of 3.10, 3.11 and 3.12. A series keeps its layout from the final release on. */
static const struct layout FIXED_LAYOUTS[] = {
    {PLAIN_OBJECTS, .thread_frame = 24, .thread_cframe = 48, .cframe_previous = 8,
     .frame_previous = 24, .frame_code = 32, .frame_instruction = 96, .code_file = 104,
     .code_name = 112, .code_lines = 120, .code_first_line = 40, .string_ascii_data = 48,
     .string_other_data = 72},
    {PLAIN_OBJECTS, .thread_cframe = 56, .cframe_frame = 8, .cframe_previous = 16,
     .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_owner = 68,
     .code_file = 112, .code_name = 120, .code_lines = 136, .code_first_line = 72,
     .code_bytecode = 184, .string_ascii_data = 48, .string_other_data = 72},
    {PLAIN_OBJECTS, .thread_cframe = 56, .cframe_frame = 0, .frame_previous = 8, .frame_code = 0,
     .frame_instruction = 56, .frame_owner = 70, .code_file = 112, .code_name = 120,
     .code_lines = 136, .code_first_line = 68, .code_bytecode = 192, .string_ascii_data = 40,
     .string_other_data = 56},
};

/* From 3.13 on, _PyRuntime opens with _Py_DebugOffsets, whose own order changes with each series.
 * These are the numbers of its words in 3.13, 3.14 and 3.15, or 0. */
#define SELF_DESCRIBING_SERIES 3
#define FIELD(name) offsetof(struct layout, name)
static const struct {
    size_t field;
    uint8_t word[SELF_DESCRIBING_SERIES];
} DEBUG_OFFSETS[] = {
    {FIELD(thread_frame), {23, 26, 26}},  {FIELD(frame_previous), {29, 32, 40}},
    {FIELD(frame_code), {30, 33, 41}},    {FIELD(frame_instruction), {31, 34, 42}},
    {FIELD(frame_owner), {33, 36, 44}},   {FIELD(frame_copy), {0, 38, 46}},
    {FIELD(code_file), {35, 40, 48}},     {FIELD(code_name), {36, 41, 49}},
    {FIELD(code_lines), {38, 43, 51}},    {FIELD(code_first_line), {39, 44, 52}},
    {FIELD(code_bytecode), {43, 48, 56}}, {FIELD(code_copies), {0, 49, 57}},
    {FIELD(object_type), {45, 51, 59}},   {FIELD(bytes_size), {65, 75, 87}},
    {FIELD(bytes_data), {66, 76, 88}},    {FIELD(string_state), {68, 78, 90}},
    {FIELD(string_length), {69, 79, 91}}, {FIELD(string_ascii_data), {70, 80, 92}},
};

/* A program that embeds the interpreter may hold the copy of a variable that everyone uses. */
static uintptr_t find_variable(const struct link_map *interpreter, const char *name)
{
    void *copy = symbols_find(symbols_first_object(), name);
    return (uintptr_t)(copy != NULL ? copy : symbols_find(interpreter, name));
}

/* As PY_VERSION_HEX, or 0. */
static unsigned long find_version(const struct link_map *interpreter)
{
    const unsigned long *number = symbols_find(interpreter, "Py_Version");
    if (number != NULL)
        return *number;
    const char *(*describe)(void) = symbols_find(interpreter, "Py_GetVersion");
    const char *text = describe != NULL ? describe() : "";
    unsigned long version = 0;
    for (int part = 0; part < 3; part++) {
        unsigned long value = 0;
        for (text += part != 0 && *text == '.'; *text >= '0' && *text <= '9'; text++)
            value = value * 10 + (unsigned long)(*text - '0');
        version = version << 8 | (value & 0xff);
    }
    return version << 8 | (*text == ' ' || *text == '+' ? RELEASE_LEVEL_FINAL << 4 : 0);
}

static bool read_debug_offsets(const struct link_map *interpreter, unsigned long version,
                               struct layout *layout)
{
    const ElfW(Sym) *runtime = symbols_entry(interpreter, "_PyRuntime");
    const uint64_t *words = symbols_find(interpreter, "_PyRuntime");
    if (runtime == NULL || runtime->st_size < UINT8_MAX * sizeof *words ||
        memcmp(words, "xdebugpy", sizeof *words) != 0 || words[1] != version)
        return false;
    layout->free_threaded = words[2] != 0;
    for (size_t index = 0; index < COUNT_OF(DEBUG_OFFSETS); index++) {
        uint8_t word = DEBUG_OFFSETS[index].word[layout->minor - FIRST_SELF_DESCRIBING_MINOR];
        size_t offset = word != 0 ? words[word] : 0;
        if (offset > LARGEST_OFFSET)
            return false;
        memcpy((char *)layout + DEBUG_OFFSETS[index].field, &offset, sizeof offset);
    }
    /* A string that is not ASCII also keeps the length and the address of its UTF-8. */
    layout->string_other_data = layout->string_ascii_data + 2 * sizeof(void *);
    /* Without the GIL, from 3.14 on, the field before the width takes a whole byte. */
    layout->string_state_shift = layout->free_threaded && layout->minor >= 14 ? 8 : 2;
    return true;
}

/* A type object has its name and then its instances' size, behind the header and a count. */
static bool type_has_size(const struct layout *layout, uintptr_t type, size_t size)
{
    uintptr_t field = type + layout->object_type + 3 * sizeof(void *);
    return type != 0 && sys_readable(field) && *(const size_t *)field == size;
}

/* The sizes of the interpreter's own types expose a build with other headers or fields. */
static bool agrees_with_types(const struct layout *layout)
{
    return type_has_size(layout, layout->bytes_type, layout->bytes_data + 1) &&
           type_has_size(layout, layout->string_type, layout->string_other_data + sizeof(void *)) &&
           (layout->minor == 10 || type_has_size(layout, layout->code_type, layout->code_bytecode));
}

static const char *find_layout(const struct link_map *interpreter, unsigned long version,
                               struct layout *layout)
{
    unsigned minor = version >> 16 & 0xff;
    if (version >> 24 != 3 || minor < OLDEST_MINOR ||
        minor >= FIRST_SELF_DESCRIBING_MINOR + SELF_DESCRIBING_SERIES)
        return "its frames are unknown; those of 3.10 to 3.15 are read";
    if ((version >> 4 & 0xf) != RELEASE_LEVEL_FINAL)
        return "the frames of a pre-release are unknown";
    bool is_fixed = minor < FIRST_SELF_DESCRIBING_MINOR;
    *layout = is_fixed ? FIXED_LAYOUTS[minor - OLDEST_MINOR] : (struct layout){0};
    layout->minor = minor;
    if (!is_fixed && !read_debug_offsets(interpreter, version, layout))
        return "its _Py_DebugOffsets are missing or not as expected";
    /* Behind the first line and five counts of variables, in the headers of 3.12 to 3.15. */
    if (minor >= 12)
        layout->code_serial = layout->code_first_line + 6 * sizeof(int32_t);

    layout->is_initialized = symbols_find(interpreter, "Py_IsInitialized");
    layout->thread_state = symbols_find(interpreter, "PyGILState_GetThisThreadState");
    layout->code_type = find_variable(interpreter, "PyCode_Type");
    layout->string_type = find_variable(interpreter, "PyUnicode_Type");
    layout->bytes_type = find_variable(interpreter, "PyBytes_Type");
    if (layout->is_initialized == NULL || layout->thread_state == NULL)
        return "it does not export Py_IsInitialized and PyGILState_GetThisThreadState";
    return agrees_with_types(layout) ? NULL : "its objects are not laid out as in a release build";
}

bool layout_recognise(const struct link_map *interpreter, struct layout *layout,
                      struct text *verdict)
{
    unsigned long version = find_version(interpreter);
    text_add(verdict, "CPython %lu.%lu.%lu", version >> 24, version >> 16 & 0xff,
             version >> 8 & 0xff);
    const char *missing = find_layout(interpreter, version, layout);
    if (missing != NULL)
        text_add(verdict, ": %s", missing);
    else if (layout->free_threaded)
        text_add(verdict, ", free-threaded");
    return missing == NULL;
}
