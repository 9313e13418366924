/* A quick 64-bit digest, for tables whose keys are strings of bytes. */
#pragma once

#include <string.h>

#include "base/parse.h"

/* Adds two words to a digest. */
static inline uint64_t digest_words(uint64_t digest, uint64_t first, uint64_t second)
{
    /* The constants keep likely words, such as 0, from wiping out the other factor. */
    __uint128_t product = (__uint128_t)(first ^ UINT64_C(0x9e3779b97f4a7c15)) *
                          (second ^ digest ^ UINT64_C(0xd6e8feb86659fd93));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t digest_bytes(uint64_t digest, struct slice bytes)
{
    uint64_t words[2] = {0};
    if (bytes.length < sizeof *words) {
        for (size_t at = 0; at < bytes.length; at++)
            words[0] = words[0] << 8 | (uint8_t)bytes.data[at];
    } else if (bytes.length < sizeof words) {
        memcpy(&words[0], bytes.data, sizeof *words);
        memcpy(&words[1], bytes.data + bytes.length - sizeof *words, sizeof *words);
    } else {
        const char *last = bytes.data + bytes.length - sizeof words;
        for (const char *at = bytes.data; at < last; at += sizeof words) {
            memcpy(words, at, sizeof words);
            digest = digest_words(digest, words[0], words[1]);
        }
        memcpy(words, last, sizeof words);
    }
    return digest_words(digest_words(digest, words[0], words[1]), bytes.length, 0);
}
