/* What the fuzzers share. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "not true: %s\n", #condition), abort()))

/* An error is one line with something in it, and fits its buffer. */
#define REQUIRE_ONE_LINE(error) \
    REQUIRE((error).length != 0 && !(error).cut && strcspn((error).data, "\r\n") == (error).length)
