// The names of files.
#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

// Whether a file's name has this suffix, in any letter case, and something before it.
static inline bool name_ends_in(const char *name, const char *suffix) {
    const char *base = basename(name);
    size_t length = strlen(base), suffix_length = strlen(suffix);
    return length > suffix_length && strcasecmp(base + length - suffix_length, suffix) == 0;
}
