/* Writes Python's pickle format, with only the opcodes that PyTorch's memory viewer reads. A value
 * is pushed by writing it, and then goes into the list or the dict that was pushed before it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "util/intern.h"

struct pickle {
    FILE *out;
    struct intern memo; /* starts zeroed */
};

void pickle_begin(FILE *out);
void pickle_end(FILE *out);

void pickle_number(struct pickle *pickle, uint64_t number);
void pickle_text(struct pickle *pickle, const char *text);
void pickle_dict(struct pickle *pickle);
void pickle_list(struct pickle *pickle);

/* Pushes the list that was first made under this key, or else a new one, and then returns true. */
bool pickle_shared_list(struct pickle *pickle, uint64_t key);

/* These end an item of a list, and a key and its value. */
void pickle_append(struct pickle *pickle);
void pickle_set(struct pickle *pickle);

void pickle_set_number(struct pickle *pickle, const char *key, uint64_t number);
void pickle_set_text(struct pickle *pickle, const char *key, const char *text);
