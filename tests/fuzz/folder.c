/* Loads any recordings, readings, history and stored names as one folder, and checks that the
 * account adds up. zlib reads a reading that is not compressed as it is. */
#include <fcntl.h>
#include <sys/stat.h>

#include "bundle.h"
#include "cli/load.h"
#include "format/bell.h"
#include "live/reading_file.h"
#include "no_modules.h"
#include "util/files.h"
#include "util/log.h"
#include "util/words.h"

static char *folder;
static char *readings;

/* Nearly every input would print a warning. */
void log_line(const char *format, ...)
{
    (void)format;
}

static void remove_folders(void)
{
    rmdir(readings);
    rmdir(folder);
}

static void make_folders(void)
{
    const char *parent = getenv("TMPDIR");
    folder = must_format("%s/tarn-fuzz-XXXXXX", parent != NULL ? parent : "/tmp");
    REQUIRE(mkdtemp(folder) != NULL);
    readings = must_format("%s/" READINGS_FOLDER, folder);
    REQUIRE(mkdir(readings, 0700) == 0 && atexit(remove_folders) == 0);
}

/* The name only chooses the kind of file. */
static char *path_of(const char *name, size_t number)
{
    if (ends_with(name, READING_SUFFIX))
        return must_format("%s/%zu" READING_SUFFIX, readings, number);
    if (ends_with(name, HISTORY_FILE))
        return must_format("%s/" HISTORY_FILE, folder);
    if (ends_with(name, NAMES_FILE))
        return must_format("%s/" NAMES_FILE, folder);
    return must_format("%s/%zu" RECORDING_SUFFIX, folder, number);
}

static void check_points(const struct account_point *points, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        uint64_t sum = points[index].unexplained;
        for (size_t kind = 0; kind < OWNER_KIND_COUNT; kind++)
            REQUIRE(!__builtin_add_overflow(sum, points[index].kinds[kind], &sum));
        REQUIRE(sum == points[index].total);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (folder == NULL)
        make_folders();
    struct bundle bundle = bundle_of(data, size);
    char *paths[BUNDLE_MOST_FILES];
    for (size_t index = 0; index < bundle.count; index++) {
        paths[index] = path_of(bundle.files[index].name, index);
        int file = creat(paths[index], 0600);
        bundle_write(&bundle.files[index], file);
        close(file);
    }
    struct model model = {0};
    model_load(&model, (char *[]){folder, NULL}, NULL);
    check_points(model.account.points.items, model.account.points.count);
    check_points(model.account.history.items, model.account.history.count);
    model_free(&model);
    for (size_t index = 0; index < bundle.count; index++) {
        unlink(paths[index]);
        free(paths[index]);
    }
    return 0;
}
