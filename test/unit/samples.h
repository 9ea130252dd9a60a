// Seeded random numbers and sample data, the same on every machine.
#pragma once

#include "test/unit/harness.h"

// Any seed will do: `prng random = {1};`
typedef struct {
    uint64_t state;
} prng;

uint64_t prng_next(prng *random);
size_t prng_below(prng *random, size_t limit);
size_t prng_between(prng *random, size_t lowest, size_t highest);
// From 1 to `highest`, with each order of magnitude about as likely as the next.
size_t prng_skewed(prng *random, size_t highest);

typedef enum {
    SAMPLE_TEXT,
    SAMPLE_ZEROS,
    SAMPLE_PERIODS, // runs that repeat every few bytes
    SAMPLE_REPEATS, // long copies from far back, between random bytes
    SAMPLE_RANDOM,
    SAMPLE_MIXED,
    SAMPLE_TABLE, // lines of decimal numbers
    SAMPLE_KINDS,
} sample_kind;

const char *sample_name(sample_kind kind);
void sample_fill(sample_kind kind, prng *random, uint8_t *data, size_t size);
// The same in memory from test_alloc().
uint8_t *sample_make(sample_kind kind, prng *random, size_t size);
