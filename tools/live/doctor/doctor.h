/* The checks of tarn doctor. Each looks at one thing that tarn depends on, and changes nothing. */
#pragma once

#include "util/memory.h"

enum grade {
    GRADE_OK,
    GRADE_NOTE, /* works, with something to know */
    GRADE_FIX   /* tarn loses a feature or much of its gain */
};

struct verdict {
    enum grade grade;
    char *found;
    char *advice;     /* what to change, or NULL */
    const char *name; /* of the check, which its caller sets */
};

/* `root` goes before every path under /proc, /sys and /etc. The caller frees both texts. */
typedef struct verdict doctor_check(const char *root);

/* kernel.c */
doctor_check check_huge_pages, check_overcommit, check_address_limit, check_cgroup;

/* loader.c */
doctor_check check_interposer, check_unwinder, check_preloads;

static inline struct verdict verdict_of(enum grade grade, char *found, const char *advice)
{
    return (struct verdict){grade, found, advice != NULL ? must_format("%s", advice) : NULL, NULL};
}
