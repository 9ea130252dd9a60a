// The first step in building a code for byte symbols on the CPU.
#pragma once

#include <stdint.h>

// Counts fewer than 2^23 symbols. Leaves the prefix_key() of each value that occurs in `keys`,
// which has room for 256, in ascending order. Returns the number of those values.
uint32_t symbols_sort_by_frequency(const uint8_t *symbols, uint32_t count, uint32_t *keys);
