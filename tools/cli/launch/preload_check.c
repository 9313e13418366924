/* Tells whether preloading can reach a command, from its file and its script's interpreter. */
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/launch/launch.h"
#include "util/files.h"
#include "util/log.h"
#include "util/memory.h"
#include "util/words.h"

/* The kernel's limits on a #! line and on scripts that interpret scripts. */
#define SCRIPT_LINE_SIZE 256
#define SCRIPT_DEPTH 5

/* Returns the file that execvp would run, or NULL. */
static char *find_program(const char *name)
{
    if (strchr(name, '/') != NULL)
        return must_format("%s", name);
    const char *search = getenv("PATH");
    struct slice folders = slice_of(search != NULL ? search : "/bin:/usr/bin");
    do {
        struct slice folder = slice_split(&folders, ":");
        char *path = must_format("%.*s%s%s", (int)folder.length, folder.data,
                                 folder.length != 0 ? "/" : "", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
        free(path);
    } while (folders.length != 0);
    return NULL;
}

/* Returns the program that a script's first line names, also through env, or NULL. */
static char *find_interpreter(int fd)
{
    char line[SCRIPT_LINE_SIZE + 1] = {0};
    if (pread(fd, line, SCRIPT_LINE_SIZE, 0) < 0 || !starts_with(line, "#!"))
        return NULL;
    *strchrnul(line, '\n') = '\0';
    char *rest;
    const char *word = strtok_r(line + 2, " \t", &rest);
    if (word != NULL && strcmp(path_name(word), "env") == 0) {
        do
            word = strtok_r(NULL, " \t", &rest);
        while (word != NULL && (word[0] == '-' || strchr(word, '=') != NULL));
    }
    return word != NULL ? find_program(word) : NULL;
}

static bool names_a_loader(Elf *elf)
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf, index, &segment) != NULL; index++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

static const char *elf_obstacle(int fd, const char *path)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const char *obstacle = NULL;
    if (elf_kind(elf) == ELF_K_ELF) {
        /* The loader names no loader either, but preloads into the program that it is given. */
        bool is_loader = starts_with(path_name(path), "ld-linux") || ends_with(path, "/ld.so");
        if (gelf_getclass(elf) != ELFCLASS64)
            obstacle = "is a 32-bit program, so preloading cannot reach it";
        else if (!names_a_loader(elf) && !is_loader)
            obstacle = "is statically linked, so preloading cannot reach it";
    }
    elf_end(elf);
    return obstacle;
}

static const char *privilege_obstacle(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    if ((status.st_mode & S_ISUID) != 0)
        return "is setuid, so preloading cannot reach it when it changes user";
    if ((status.st_mode & S_ISGID) != 0 && (status.st_mode & S_IXGRP) != 0)
        return "is setgid, so preloading cannot reach it when it changes group";
    if (getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities, so preloading cannot reach it when it gains them";
    return NULL;
}

void preload_check(const char *command)
{
    char *path = find_program(command);
    for (int depth = 0; path != NULL && depth < SCRIPT_DEPTH && access(path, X_OK) == 0; depth++) {
        int fd = open_regular(path, O_RDONLY);
        char *interpreter = fd >= 0 ? find_interpreter(fd) : NULL;
        /* The kernel ignores a script's own privileges. */
        const char *obstacle = interpreter == NULL ? privilege_obstacle(path) : NULL;
        if (fd >= 0) {
            if (obstacle == NULL)
                obstacle = elf_obstacle(fd, path);
            close(fd);
        }
        if (obstacle != NULL && depth == 0)
            log_line("%s %s", command, obstacle);
        else if (obstacle != NULL)
            log_line("%s, the interpreter of %s, %s", path, command, obstacle);
        free(path);
        path = interpreter;
    }
    free(path);
}
