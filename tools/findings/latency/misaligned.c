/* Weights that are used where they lie in a mapped safetensors file, and are not aligned there. */
#include <stdlib.h>

#include "findings/rules.h"
#include "util/files.h"
#include "util/words.h"

#define LEAST_BYTES (4 * MIB)

/* A copy takes at least this fraction of the weights: from 32 bits to 8, less some slack. */
#define COPY_SHARE 5

#define GPU_DRIVERS "libcuda.so* libamdhip64.so* libze_intel_gpu.so*"

struct misaligned {
    uint64_t bytes; /* that are resident */
    size_t file_count;
    const struct file_reading *largest;
    bool has_gpu;
};

static struct misaligned misaligned_at(const struct account_point *point)
{
    struct misaligned sum = {0};
    for (size_t index = 0; index < point->reading->files.count; index++) {
        const struct file_reading *file = &point->reading->files.items[index];
        sum.has_gpu |= patterns_match(GPU_DRIVERS, path_name(file->path));
        /* Where either is the far smaller, the pages in use may well be other ones. */
        if (file->misaligned == 0 ||
            file->misaligned < file->resident / 4 / max_size(point->process_count, 1) ||
            file->resident < file->misaligned / 4)
            continue;
        sum.bytes += min_size(file->misaligned, file->resident);
        sum.file_count++;
        if (sum.largest == NULL || file->misaligned > sum.largest->misaligned)
            sum.largest = file;
    }
    return sum;
}

/* A mapping that was only copied from stays resident, and the kernel does not tell that it is no
 * longer read. But the copy must be somewhere: so there has to be a reading without room for one,
 * and late enough that the copy is not still to come. */
static bool is_used_in_place(const struct account *account, uint64_t bytes)
{
    const struct account_point *points = account->points.items;
    size_t first = account->end;
    while (first != 0 && misaligned_at(&points[first - 1]).bytes >= bytes / 2)
        first--;
    for (size_t index = first + 1 + (account->end - first) / 2; index <= account->end; index++) {
        const uint64_t *kinds = points[index].kinds;
        if (kinds[OWNER_BUFFERS] + kinds[OWNER_MAPPINGS] + points[index].unexplained <
            bytes / COPY_SHARE)
            return true;
    }
    return false;
}

void find_misaligned(struct rule_context *context)
{
    const struct account *account = &context->model->account;
    if (account->scope <= ACCOUNT_SAMPLE)
        return;
    struct misaligned sum = misaligned_at(&account->points.items[account->end]);
    if (sum.bytes < LEAST_BYTES || sum.has_gpu || !is_used_in_place(account, sum.bytes))
        return;
    char *others = sum.file_count > 1 ? must_format(" and %zu more", sum.file_count - 1) : NULL;
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_MISALIGNED,
            .is_problem = true,
            .bytes = sum.bytes,
            .summary = must_format("Misaligned weights: %s are used in place in a safetensors file",
                                   SIZE(sum.bytes)),
            .evidence =
                must_format("Its tensors start at no multiple of their element's size, which "
                            "can slow matrix products: %s%s",
                            sum.largest->path, others != NULL ? others : ""),
            .next =
                must_format("save the model again with save_pretrained or safetensors' save_file, "
                            "which align it; or after loading, for p in model.parameters(): "
                            "p.data = p.data.clone()"),
        });
    free(others);
}
