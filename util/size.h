// Parses and formats counts and sizes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Accepts decimal digits and nothing else.
bool count_parse(const char *text, uint64_t *count);

// Accepts digits and an optional K, M, G or T for a power of 1024. The unit may end in iB or B, and
// its letter case does not matter.
bool size_parse(const char *text, uint64_t *size);

typedef struct {
    char text[16];
} size_text;

// The text looks like "512 B", "64 KiB" or "1.5 GiB".
size_text size_format(uint64_t size);
