/* The call stacks, each with its figures, that pprof and folded stacks draw on. */
#pragma once

#include "model/model.h"

/* Beside the figures of a usage: the bytes in the account at its peak. */
enum {
    STACK_ACCOUNT_BYTES = FIGURE_COUNT,
    STACK_FIGURE_COUNT
};

#define KIND_BIT(kind) (1U << (kind))

/* No byte is in two of these kinds. Any of them may lie in a mapping, and an arena's tensors lie in
 * a buffer or a mapping, so those are never added to them. */
#define HEAP_KINDS \
    (KIND_BIT(DOMAIN_BUFFERS) | KIND_BIT(DOMAIN_SMALL_BLOCKS) | KIND_BIT(DOMAIN_PYTHON_OBJECTS))

struct stack_choice {
    unsigned kinds; /* of domains, a bit each */
    unsigned figure;
};

struct stack_row {
    const char *roots[2]; /* frames above the outermost one, each of which may be NULL */
    const struct site *site;
    uint64_t of[STACK_FIGURE_COUNT];
};

typedef void stack_row_visitor(void *context, const struct stack_row *row);

/* Visits the sites of those kinds of domain, and then the account's owners. An owner has no figure
 * but its own, and its site is a single frame, since it may be the sum of many stacks. */
void stack_rows_visit(const struct model *model, unsigned kinds, stack_row_visitor *visit,
                      void *context);
