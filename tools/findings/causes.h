/* The known causes of growing memory, as one table: the evidence in a stack, the cause in words,
 * and its cure. tests/full/verdicts.bats runs every cure, on the versions that a row names. */
#pragma once

#include "model/model.h"

enum cause_name {
    /* The caches of libraries, which their stacks give away. */
    CAUSE_PRIMITIVE_CACHE,
    CAUSE_OPENVINO_CACHE,
    CAUSE_MKL_BUFFERS,
    CAUSE_TOKENIZER_CACHE,
    CAUSE_STRING_STORE,
    CAUSE_CACHE_COUNT,

    /* The rules have more evidence for these. */
    CAUSE_AUTOGRAD = CAUSE_CACHE_COUNT,
    CAUSE_TORCH_VIEW,
    CAUSE_NUMPY_VIEW,
    CAUSE_REFERENCE_CYCLE,
    CAUSE_REFERENCE_COUNTS,
    CAUSE_THREAD_ARENAS,
    CAUSE_LOADING,
    CAUSE_COUNT
};

/* The patterns are shell patterns between spaces. */
struct cause {
    const char *functions; /* the short name of a frame; NULL for any */
    const char *modules;   /* the file of that same frame; NULL for any */
    const char *unless;    /* the short name of a frame that rules it out, or NULL */
    bool spares_buffers;   /* big buffers from such a stack are something else */

    bool needs_both;      /* neither the settings nor the cure below is enough alone */
    bool takes_zero;      /* 0 is the least of its settings, and does not turn them off */
    const char *holder;   /* what has the memory */
    const char *reason;   /* a sentence */
    const char *settings; /* NAME=NUMBER between spaces, where less is as good; or NULL */
    const char *cure;     /* what the program can do, also if those are set already */
    const char *versions;
};

extern const struct cause CAUSES[CAUSE_COUNT];

bool cause_matches(const struct cause *cause, const struct sites *sites, const struct site *site);

/* The library's cache to which such an allocation belongs, or NULL. */
const struct cause *cause_of_cache(const struct sites *sites, const struct site *site,
                                   enum domain_kind kind);

/* Whether a process began with this NAME=NUMBER, or with a lower number. 0 counts only
 * with `takes_zero`: it is the least of a capacity or a time, but it turns a switch or glibc's
 * bound off. */
bool setting_is_in_effect(const struct model *model, const char *setting, bool takes_zero);

/* The cure, with those of its settings that were not in effect. To be freed. */
char *cause_advice(const struct cause *cause, const struct model *model);
