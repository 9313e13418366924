#include "passes/account/files.h"

#include <math.h>
#include <string.h>

#include "format/share.h"
#include "passes/account/segments.h"
#include "util/files.h"
#include "util/words.h"

/* The last is Hugging Face's cache, whose files have only a hash for a name. */
#define WEIGHTS \
    "*.safetensors *.gguf *.onnx *.onnx_data *.onnx.data *.pt *.pth *.ckpt *.tflite */models--*"

static bool is_tarns(const char *path)
{
    return patterns_match("libtarn-preload.so* *" RECORDING_SUFFIX, path_name(path));
}

static void account_static_data(struct ledger *ledger, const char *path, double bytes)
{
    if (is_tarns(path))
        ledger_add_named(ledger, OWNER_TARN, "tarn's tables", bytes);
    else
        ledger_add(ledger,
                   (struct claimant){.kind = OWNER_FILES, .name = path, .group = "variables"},
                   (struct amount){.bytes = bytes});
}

void account_plain_area(struct ledger *ledger, const struct reading *reading,
                        const struct area *area, double bytes)
{
    if (area->kind == AREA_STACK)
        ledger_add_named(ledger, OWNER_STACKS, "the stacks of threads", bytes);
    else if (area->kind == AREA_TARN)
        ledger_add_named(ledger, OWNER_TARN, "tarn's tables", bytes);
    else if (area->kind == AREA_SHARED)
        ledger_add_named(ledger, OWNER_SHARED_MEMORY, "shared mappings of no file", bytes);
    else if (area->kind == AREA_STATIC)
        account_static_data(ledger, reading->files.items[area->file].path, bytes);
}

/* A cgroup pays for the pages of a file only if it was the first to read them, and then in full,
 * and the kernel tells only their sum. So each file gets a part of that sum: `scale` of its
 * proportional size, and `extra` of what processes elsewhere share. */
struct file_charge {
    double scale, extra;
};

static double enter_file(struct ledger *ledger, const struct file_reading *file,
                         struct file_charge charge)
{
    double mapped = (double)file->mapped;
    double elsewhere = (double)excess(file->resident, file->mapped);
    struct amount amount = {mapped * charge.scale + elsewhere * charge.extra, .requested = mapped};
    double doubt = charge.scale < 1 ? fmin(amount.bytes, mapped - amount.bytes) : 0;
    amount.variance = doubt * doubt;
    struct claimant claimant = {.kind = OWNER_FILES, .name = file->path};
    claimant.group = file->kind == FILE_CODE               ? "code"
                     : patterns_match(WEIGHTS, file->path) ? "weights"
                                                           : "data";
    if (is_tarns(file->path))
        claimant = (struct claimant){.kind = OWNER_TARN, .name = "tarn's code and recording"};
    ledger_add(ledger, claimant, amount);
    if (file->kind == FILE_CODE)
        account_static_data(ledger, file->path, (double)file->written);
    else
        ledger_add(ledger, claimant,
                   (struct amount){(double)file->written, .requested = (double)file->written});
    return amount.bytes;
}

static double shared_without_file(const struct reading *reading)
{
    double bytes = 0;
    for (size_t index = 0; index < reading->processes.count; index++) {
        const struct process_reading *process = &reading->processes.items[index];
        for (size_t place = 0; place < process->areas.count; place++) {
            const struct area *area = &process->areas.items[place];
            if (area->kind == AREA_SHARED)
                bytes += charge_total(charge_of(process, area->start, area->start + area->size));
        }
    }
    return bytes;
}

/* A mapped file's other pages are as likely to be the container's as its mapped ones. */
static double unmapped_part(const struct file_reading *file, struct file_charge charge)
{
    if (file->kind == FILE_SHARED_MEMORY)
        return 0;
    return (double)excess(file->stored, file->mapped) * (file->mapped != 0 ? charge.scale : 1);
}

static void enter_page_cache(struct ledger *ledger, const struct reading *reading,
                             struct file_charge charge, double bytes)
{
    double known = 0;
    for (size_t index = 0; index < reading->files.count; index++)
        known += unmapped_part(&reading->files.items[index], charge);
    double scale = bytes < known ? fmax(bytes, 0) / known : 1;
    for (size_t index = 0; index < reading->files.count; index++) {
        const struct file_reading *file = &reading->files.items[index];
        double part = unmapped_part(file, charge) * scale;
        ledger_add(ledger, (struct claimant){.kind = OWNER_PAGE_CACHE, .name = file->path},
                   (struct amount){part, .variance = part * part / 9});
    }
    ledger_add_named(ledger, OWNER_PAGE_CACHE, "other files that were read or written",
                     bytes - known);
}

void account_files(struct ledger *ledger, const struct reading *reading)
{
    const struct container_reading *container = &reading->container;
    const struct file_reading *files = reading->files.items;
    double shared = shared_without_file(reading);
    double mapped = 0;
    double elsewhere = 0;
    double unmapped = 0; /* of shared memory's files */
    for (size_t index = 0; index < reading->files.count; index++) {
        const struct file_reading *file = &files[index];
        bool is_shared = file->kind == FILE_SHARED_MEMORY;
        *(is_shared ? &shared : &mapped) += (double)file->mapped;
        elsewhere += is_shared ? 0 : (double)excess(file->resident, file->mapped);
        unmapped += is_shared ? (double)excess(file->stored, file->mapped) : 0;
    }

    struct file_charge charge = {1, 0};
    double paid = fmax((double)container->mapped - shared, 0);
    if (container->total != 0 && paid < mapped)
        charge.scale = paid / mapped;
    else if (container->total != 0 && elsewhere > 0)
        charge.extra = fmin((paid - mapped) / elsewhere, 1);
    double cache = (double)container->cache - shared;
    for (size_t index = 0; index < reading->files.count; index++)
        if (files[index].kind != FILE_SHARED_MEMORY)
            cache -= enter_file(ledger, &files[index], charge);

    double stored = fmax(fmin((double)container->shared_memory - shared, cache), 0);
    double part = stored < unmapped ? stored / unmapped : 1;
    for (size_t index = 0; index < reading->files.count; index++) {
        const struct file_reading *file = &files[index];
        if (strcmp(file->path, SHARE_COPY_PATH) == 0) {
            ledger_add_named(ledger, OWNER_SHARED_MEMORY,
                             "one copy of the workers' buffers (--share)", (double)file->mapped);
            ledger_add_named(ledger, OWNER_BUFFERS, "written since they were shared",
                             (double)file->written);
        } else if (file->kind == FILE_SHARED_MEMORY)
            ledger_add_named(ledger, OWNER_SHARED_MEMORY, file->path,
                             (double)(file->mapped + file->written) +
                                 (double)excess(file->stored, file->mapped) * part);
    }
    ledger_add_named(ledger, OWNER_SHARED_MEMORY, "files in memory (tmpfs) that no process maps",
                     stored - unmapped);
    enter_page_cache(ledger, reading, charge, cache - stored);
}

void account_kernel(struct ledger *ledger, const struct reading *reading)
{
    uint64_t tables = 0;
    for (size_t index = 0; index < reading->processes.count; index++)
        tables += reading->processes.items[index].page_tables;
    tables = min_size(tables, reading->container.kernel);
    ledger_add_named(ledger, OWNER_KERNEL, "page tables", (double)tables);
    ledger_add_named(ledger, OWNER_KERNEL, "slabs, kernel stacks and the like",
                     (double)(reading->container.kernel - tables));
    ledger_add_named(ledger, OWNER_KERNEL, "socket buffers", (double)reading->container.sockets);
}
