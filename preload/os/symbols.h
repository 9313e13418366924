/* Looks symbols up in the loaded objects' own tables. Unlike dlsym it allocates nothing, leaves
 * dlerror alone, works before the constructors, and sees libraries that were opened RTLD_LOCAL.
 *
 * It takes no lock. The objects that the process started with stay for good; to go past them, walk
 * inside symbols_with_loader_lock. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* The program, then the other objects in the order of the search, through l_next. */
const struct link_map *symbols_first_object(void);
const struct link_map *symbols_own_object(void);

/* The object that dl_iterate_phdr describes, or NULL. */
const struct link_map *symbols_object_of(const struct dl_phdr_info *info);

/* The loaded segment that holds an address, under the loader's lock. All zero if none does. */
struct segment {
    uintptr_t start, end;
    const struct link_map *object;
};
struct segment symbols_segment_at(uintptr_t address);

/* The object's own definition of a symbol, in its default version, or NULL. */
const ElfW(Sym) * symbols_entry(const struct link_map *object, const char *name);
void *symbols_find(const struct link_map *object, const char *name);

/* The first object that defines the symbol, starting at `object`, or NULL. */
const struct link_map *symbols_definer(const struct link_map *object, const char *name);

/* Whether the object needs the symbol from another, weakly or not. */
bool symbols_imports(const struct link_map *object, const char *name);

/* The version of one of the object's definitions, or NULL if it has none. */
const char *symbols_version_of(const struct link_map *object, const ElfW(Sym) * entry);

/* The first version that the object needs of others and that starts with `prefix`, or NULL. */
const char *symbols_needed_version(const struct link_map *object, const char *prefix);

/* The first definition behind tarn's, or NULL. */
void *symbols_find_next(const char *name);

/* Whether the object reaches its own definition through the loader, where tarn's can replace it. */
bool symbols_is_replaceable(const struct link_map *object, const char *name);

/* Returns false past the object's last dependency. `needed` is NULL if that one is not loaded. */
bool symbols_needed(const struct link_map *object, size_t index, const struct link_map **needed);

/* Makes the object's calls of an imported function go to `target`. Before there are threads. */
void symbols_redirect(const struct link_map *object, const char *name, void *target);

/* Makes each later lookup of the object's own function, by the loader or dlsym, find `target`.
 * Before there are threads. */
void symbols_override(const struct link_map *object, const char *name, void *target);

/* Whether the object's file name, without its folders, starts with `prefix`. */
bool symbols_object_is(const struct link_map *object, const char *prefix);

/* Runs `work` while no object can be added to the list or taken off it. */
void symbols_with_loader_lock(void (*work)(void *context), void *context);
