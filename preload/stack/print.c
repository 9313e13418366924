#include "stack/print.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "os/log.h"
#include "os/sys.h"
#include "stack/modules.h"
#include "stack/stack.h"
#include "stack/store.h"

#define LONGEST_NAME 200

static struct slice map_file(const char *path)
{
    struct slice image = {0};
    struct stat status;
    int file = sys_open(path, O_RDONLY | O_NONBLOCK, 0);
    if (file < 0)
        return image;
    if (syscall(SYS_fstat, file, &status) == 0) {
        image.data = sys_mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
        image.length = image.data != NULL ? (size_t)status.st_size : 0;
    }
    sys_close(file);
    return image;
}

/* A part of the file, or NULL if the file does not hold all of it. */
static const void *part_of(struct slice image, size_t offset, size_t size)
{
    return offset <= image.length && size <= image.length - offset ? image.data + offset : NULL;
}

static struct slice name_in_table(struct slice image, const ElfW(Shdr) * table,
                                  const ElfW(Shdr) * strings, uintptr_t address)
{
    const ElfW(Sym) *symbols = part_of(image, table->sh_offset, table->sh_size);
    const char *names = part_of(image, strings->sh_offset, strings->sh_size);
    size_t count = symbols != NULL && names != NULL ? table->sh_size / sizeof *symbols : 0;
    for (size_t index = 0; index < count; index++) {
        const ElfW(Sym) *symbol = &symbols[index];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
            address - symbol->st_value < symbol->st_size && symbol->st_name < strings->sh_size)
            return (struct slice){names + symbol->st_name,
                                  min_size(strings->sh_size - symbol->st_name, LONGEST_NAME)};
    }
    return (struct slice){0};
}

static struct slice function_at(struct slice image, const struct module *module, uintptr_t address)
{
    const ElfW(Ehdr) *header = part_of(image, 0, sizeof *header);
    bool is_same_build = module->build_id_size == 0 ||
                         (header != NULL && memmem(image.data, image.length, module->build_id,
                                                   module->build_id_size));
    const ElfW(Shdr) *sections =
        header != NULL && is_same_build
            ? part_of(image, header->e_shoff, header->e_shnum * sizeof *sections)
            : NULL;
    for (size_t index = 0; sections != NULL && index < header->e_shnum; index++) {
        const ElfW(Shdr) *table = &sections[index];
        if ((table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) ||
            table->sh_link >= header->e_shnum)
            continue;
        struct slice name = name_in_table(image, table, &sections[table->sh_link], address);
        if (name.data != NULL)
            return name;
    }
    return slice_of("?");
}

void stack_print(const char *title, const uint64_t *frames, size_t count)
{
    log_line("  %s%s", title, count == 0 ? " an unknown place" : "");
    for (size_t index = 0; index < count; index++) {
        if (frame_module(frames[index]) == MODULE_OF_SOURCES) {
            const struct interned *source = LOAD(store.sources.by_id[frame_address(frames[index])]);
            const char *function = (const char *)source->words;
            log_line("    %s (%s:%lu)", function, function + strlen(function) + 1, source->tag);
            continue;
        }
        const struct module *module = modules_by_id(frame_module(frames[index]));
        /* One byte back lies inside the call, which is what addr2line should be asked about. */
        uintptr_t address = frame_address(frames[index]) - 1;
        if (module == NULL) {
            log_line("    generated code at 0x%lx", address);
            continue;
        }
        struct slice image = map_file(module->path);
        struct slice name = function_at(image, module, address);
        log_line("    %.*s (%s+0x%lx)", (int)name.length, name.data, module->path, address);
        if (image.data != NULL)
            sys_unmap((void *)image.data, image.length);
    }
}
