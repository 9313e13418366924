/* What tarn uses of ggml, as mock.c imitates it. A context and a graph are both a list. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum place {
    HOST,
    REPACKED, /* the CPU's, but not called the host's */
    DEVICE
};

enum {
    F32,
    Q8_0
};

enum {
    WEIGHTS = 1,
    COMPUTE
};

struct buffer {
    enum place place;
    char *base;
    size_t size;
};

struct tensor {
    int type;
    struct buffer *buffer;
#ifdef MOVED_FIELDS
    int64_t unknown;
#endif
    int64_t dims[4];
    struct tensor *next;
    struct tensor *view_of;
    size_t view_offset;
    void *data;
    char name[64];
};

struct buffer *ggml_backend_alloc_ctx_tensors_from_buft(struct tensor *list, enum place place);
int ggml_backend_tensor_alloc(struct buffer *buffer, struct tensor *tensor, void *data);
void ggml_backend_buffer_set_usage(struct buffer *buffer, int usage);
void ggml_backend_buffer_free(struct buffer *buffer);
bool ggml_gallocr_reserve_n(struct buffer **buffer, struct tensor *list, int *nodes, int *leaves);
