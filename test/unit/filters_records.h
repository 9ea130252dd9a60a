// Seeded arrays of records, as plain blocks.
#pragma once

#include "test/unit/bitpack_columns.h"

// How each column goes on, from a start of its own.
typedef enum {
    RECORDS_WANDERING,  // by small steps either way
    RECORDS_SMOOTH,     // by a step that itself changes slowly
    RECORDS_UNIFORM,    // within a narrow range
    RECORDS_RANDOM_LOW, // the top byte is one of a few, and the others are random
    RECORDS_FEW,        // one of a few unrelated values
    RECORDS_NANS,       // NaNs with payloads, infinities and zeros, of either sign
    RECORDS_KINDS,
} records_kind;

typedef struct {
    records_kind kind;
    uint32_t value_size, columns;
    size_t prefix, size; // the size includes the prefix, and the last record may be cut
} records;

test_block make_records(prng *random, records how);
