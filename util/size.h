// Counts and sizes, as people type and read them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Decimal digits and nothing else.
bool count_parse(const char *text, uint64_t *count);

// Digits, then K, M, G or T for a power of 1024, with or without iB or B, in either letter case.
bool size_parse(const char *text, uint64_t *size);

typedef struct {
    char text[16];
} size_words;

// As "512 B", "64 KiB" or "1.5 GiB".
size_words size_format(uint64_t size);
