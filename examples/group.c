/* The activations of a chain of layers share memory, under each of the three plans.
 *
 *     cc group.c $(pkg-config --cflags --libs tarn) && ./a.out */
#include <string.h>

#include "check.h"

enum {
    LAYERS = 4
};

static void run(const char *name, tarn_group_plan plan)
{
    static const int64_t sizes[LAYERS] = {1024, 2048, 512, 3072};
    tarn_tensor *outputs[LAYERS];
    tarn_group *group;
    check(tarn_group_create(plan, NULL, &group));

    /* A layer's output lives until the next layer has read it. */
    for (int layer = 0; layer < LAYERS; layer++) {
        tarn_type *type;
        check(tarn_type_create(TARN_KIND_U8, 1, &sizes[layer], &type));
        check(tarn_tensor_create(type, NULL, &outputs[layer]));
        tarn_type_destroy(type);
        check(tarn_group_begin(group, outputs[layer]));
        if (layer > 0)
            check(tarn_group_end(group, outputs[layer - 1]));
    }
    check(tarn_group_end(group, outputs[LAYERS - 1]));

    check(tarn_group_acquire(group));
    int value = 0;
    for (int layer = 0; layer < LAYERS; layer++) {
        memset(tarn_tensor_data(outputs[layer]), value + 1, tarn_tensor_size(outputs[layer]));
        value = *(const uint8_t *)tarn_tensor_data(outputs[layer]);
    }
    tarn_group_release(group);

    printf("%s: result %d, in bytes", name, value);
    for (size_t buffer = 0; tarn_group_size(group, buffer) != 0; buffer++)
        printf(" %zu", tarn_group_size(group, buffer));
    printf("\n");

    for (int layer = 0; layer < LAYERS; layer++)
        tarn_tensor_destroy(outputs[layer]);
    tarn_group_destroy(group);
}

int main(void)
{
    run("blobs", TARN_GROUP_BLOBS);
    run("offsets", TARN_GROUP_OFFSETS);
    run("packed", TARN_GROUP_PACKED);
    return 0;
}
