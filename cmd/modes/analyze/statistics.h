// Entropy, and how many bits an excerpt's values need.
#pragma once

#include "cmd/modes/analyze/guess.h"

// How many values need 0, 1, 2... bits, as they are and as differences within their columns. The
// sign of a signed integer, or of a difference, takes a bit.
typedef struct {
    uint64_t values[64 + 1], differences[64 + 1];
} width_counts;

// In bits for each symbol, taken alone.
double statistics_entropy_of(const uint64_t *counts, size_t symbols);
double statistics_entropy(const uint8_t *bytes, size_t size);

// Adds to `counts`.
void statistics_count_widths(const excerpt *taken, const content_guess *content,
                             width_counts *counts);
