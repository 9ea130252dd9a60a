// Prices: what a symbol costs to code, in fractions of a bit. They are integers, so that both
// devices make the same choices.
#pragma once

#include "util/bits.h"

enum {
    PRICE_BIT = 256, // the price of one bit
};

// The binary logarithm as a price. Between two powers of two it is approximated by a parabola,
// whose bulge is 89/256. That is right to within a hundredth of a bit. `value` is not 0.
SHARED_INLINE uint32_t price_log2(uint32_t value) {
    uint32_t whole = floor_log2(value), part = value << (31 - whole) >> 23 & 0xFF;
    return whole * PRICE_BIT + part + (part * (PRICE_BIT - part) * 89 >> 16);
}
