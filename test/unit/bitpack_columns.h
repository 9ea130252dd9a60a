// Seeded columns of numbers, as plain blocks.
#pragma once

#include "test/unit/engine.h"
#include "test/unit/samples.h"

// The format's numbers are restated here, so that a mistake in the codec's header is caught.
enum {
    VECTOR = 1024,
    BYTES_FOR_A_BIT = VECTOR / 8,
    MOST_LISTED = 102,
};

#define FOR_EACH_VALUE_SIZE(size) for (uint32_t size = 1; (size) <= 8; (size) *= 2)

// Each draws numbers of `width` bits.
typedef enum {
    COLUMN_UNIFORM,   // start + the number
    COLUMN_SORTED,    // the value before + the number
    COLUMN_WANDERING, // the same, with the number centred on 0
    COLUMN_EXTREMES,  // the lowest or highest value, signed or unsigned, moved in by the number
    COLUMN_PATTERNS,
} column_pattern;

typedef struct {
    column_pattern pattern;
    unsigned value_size, width;
    uint64_t start;
    uint64_t slope;                   // added to each value's difference from the one before
    uint64_t factor;                  // of each number and outlier; 0 is taken as 1
    unsigned outliers, outlier_width; // so many numbers of each vector are wider, and signed
    size_t ballast;                   // constant vectors in front, so that the block shrinks
    size_t count, tail;               // values after those, and bytes after the values
} column;

// Its label spells out the column.
test_block make_column(prng *random, column how);

// The header and descriptors of a block, with their padding.
size_t size_before_words(size_t plain_size, unsigned value_size);

// In memory from test_alloc().
__attribute__((format(printf, 1, 2))) const char *make_label(const char *format, ...);
void name_encoding(const engine *on, encode_params params, const test_block *block);
