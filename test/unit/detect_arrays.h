// Seeded arrays whose true descriptions are known, for the tests of the detector and of cuts.
#pragma once

#include "codecs/choose/detect.h"
#include "test/unit/engine.h"
#include "test/unit/samples.h"

static const encode_params automatic = {.codec = CODEC_LZSS, .level = 2, .automatic = true};

typedef enum {
    ARRAY_SOUND,
    ARRAY_SORTED,
    ARRAY_COUNTS, // nearly all fit a byte
    ARRAY_WEIGHTS,
    ARRAY_WIDENED, // weights that were bf16
    ARRAY_DECIMALS,
    ARRAY_RECTIFIED, // half of them are zeros
    ARRAY_WHOLE,
} array_kind;

typedef struct {
    const char *name;
    array_kind kind;
    description truth;
} array_type;

enum {
    ARRAY_TYPES = 13,
    GRIDS = 4,
    REPORT_COLUMNS = 20,
};

extern const array_type array_types[ARRAY_TYPES];
extern const description grids[GRIDS];

// Roughly normal, with a deviation of 1.
double bell(prng *random);
uint64_t float_bits(double value, uint32_t size);
void put_value(uint8_t *to, uint64_t bits, uint32_t size, bool is_big_endian);

void fill_array(const array_type *type, bool is_big_endian, prng *random, uint8_t *bytes,
                size_t size);
void fill_grid(const description *truth, prng *random, uint8_t *bytes, size_t size);
// Records of big-endian floats, in which each column has its own range and decimals, or is a name.
void fill_reports(prng *random, uint8_t *bytes, size_t size);
void fill_even_lines(prng *random, uint8_t *bytes, size_t size);

// Both are from test_alloc(), and suit the detector.
uint8_t *new_block(size_t size);
void *new_scratch(void);
