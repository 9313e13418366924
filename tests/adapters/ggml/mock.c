/* With OLD it lacks a function, and with MOVED_FIELDS its tensors have another layout. */
#include "mock.h"

#include <stdlib.h>

#ifdef LLAMA
char llama_batch_get_one;
#endif

const char *ggml_get_name(const struct tensor *tensor)
{
    return tensor->name;
}
void *ggml_get_data(const struct tensor *tensor)
{
    return tensor->data;
}
int64_t ggml_nelements(const struct tensor *tensor)
{
    return tensor->dims[0] * tensor->dims[1];
}
size_t ggml_nbytes(const struct tensor *tensor)
{
    return ggml_nelements(tensor) / 32 * (tensor->type == F32 ? 128 : 34);
}
int ggml_n_dims(const struct tensor *tensor)
{
    return tensor->dims[1] == 1 ? 1 : 2;
}
const char *ggml_type_name(int type)
{
    return type == F32 ? "f32" : "q8_0";
}
struct tensor *ggml_get_first_tensor(struct tensor *list)
{
    return list;
}
struct tensor *ggml_get_next_tensor(struct tensor *list, struct tensor *tensor)
{
    return list != NULL ? tensor->next : NULL;
}
int ggml_graph_n_nodes(struct tensor *list)
{
    int count = 0;
    for (; list != NULL; list = list->next)
        count++;
    return count;
}
struct tensor *ggml_graph_node(struct tensor *list, int index)
{
    while (index-- != 0)
        list = list->next;
    return list;
}
const char *ggml_backend_buffer_name(struct buffer *buffer)
{
    return buffer->place == DEVICE ? "GPU" : "CPU";
}
void *ggml_backend_buffer_get_base(struct buffer *buffer)
{
    return buffer->base;
}
size_t ggml_backend_buffer_get_size(struct buffer *buffer)
{
    return buffer->size;
}
void *ggml_backend_buffer_get_type(struct buffer *buffer)
{
    return buffer;
}
bool ggml_backend_buffer_is_host(struct buffer *buffer)
{
    return buffer->place == HOST;
}
void *ggml_backend_buft_get_device(struct buffer *buffer)
{
    return buffer->place == HOST ? NULL : buffer;
}

#ifndef OLD
int ggml_backend_dev_type(struct buffer *buffer)
{
    return buffer->place == DEVICE;
}
#endif

static struct buffer *make_buffer(struct tensor *list, enum place place)
{
    struct buffer *buffer = calloc(1, sizeof *buffer);
    for (struct tensor *tensor = list; tensor != NULL; tensor = tensor->next)
        buffer->size += tensor->view_of == NULL ? ggml_nbytes(tensor) : 0;
    buffer->place = place;
    buffer->base = malloc(buffer->size);
    return buffer;
}

struct buffer *ggml_backend_alloc_ctx_tensors_from_buft(struct tensor *list, enum place place)
{
    struct buffer *buffer = make_buffer(list, place);
    char *next = buffer->base;
    for (struct tensor *tensor = list; tensor != NULL; tensor = tensor->next) {
        ggml_backend_tensor_alloc(buffer, tensor, tensor->view_of ? tensor->view_of->data : next);
        next += tensor->view_of == NULL ? ggml_nbytes(tensor) : 0;
    }
    return buffer;
}

int ggml_backend_tensor_alloc(struct buffer *buffer, struct tensor *tensor, void *data)
{
    tensor->buffer = buffer;
    tensor->data = data;
    return 0;
}

void ggml_backend_buffer_set_usage(struct buffer *buffer, int usage)
{
    (void)buffer, (void)usage;
}

void ggml_backend_buffer_free(struct buffer *buffer)
{
    if (buffer != NULL)
        free(buffer->base);
    free(buffer);
}

bool ggml_gallocr_reserve_n(struct buffer **buffer, struct tensor *list, int *nodes, int *leaves)
{
    *buffer = make_buffer(list, HOST);
    ggml_backend_buffer_set_usage(*buffer, COMPUTE);
    return *nodes == 3 && *leaves == 4;
}
