#include "support/pretend_tree.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

char tree_root[64];

const char *tree_begin(void)
{
    snprintf(tree_root, sizeof tree_root, "/tmp/tarn-unit-XXXXXX");
    assert_non_null(mkdtemp(tree_root));
    return tree_root;
}

void tree_put(const char *name, const char *format, ...)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", tree_root, name);
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

void tree_end(void)
{
    assert_int_equal(nftw(tree_root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}
