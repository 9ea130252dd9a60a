// Seeded columns of numbers that between them call for every step of the numeric codec.
#pragma once

#include "test/unit/engine.h"
#include "test/unit/samples.h"

typedef enum {
    COLUMN_CONSTANT,
    COLUMN_RAMP,      // with a few leaps
    COLUMN_WALK,      // small steps up and down
    COLUMN_BURSTS,    // calm stretches and wild ones
    COLUMN_MULTIPLES, // of a factor, with a few strays
    COLUMN_FEW,       // a few distinct values, far apart
    COLUMN_GRID,
    COLUMN_SIGNAL,   // noise through a resonator
    COLUMN_WIDE,     // of every magnitude
    COLUMN_DECIMALS, // with NaNs, infinities, minus zero and denormals among them
    COLUMN_WEIGHTS,  // floats around 0
    COLUMN_NOISE,
    COLUMN_KINDS,
} column_kind;

enum {
    GRID_ROW_LENGTH = 50,
};

typedef struct {
    test_block block;
    encode_params params; // with the column's true type
} test_column;

// The kinds with floats have integers of the same pattern if `value_size` is too small.
test_column make_numeric_column(column_kind kind, prng *random, uint32_t value_size, size_t count);

// The same values with their bytes in the other order.
test_column swap_column(test_column column);
