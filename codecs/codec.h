// The table of codecs, and what each must do on the CPU.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/portable.h"
#include "util/status.h"

// The numbers below CODEC_COUNT are written into archives.
typedef enum {
    CODEC_STORED = 0,
    CODEC_SNAPPY = 1,
    CODEC_LZSS = 2,
    CODEC_FL = 3,
    CODEC_PAFL = 4,
    CODEC_FILTERED = 5, // a filter around one of the others
    CODEC_COUNT,
    // For other tools' formats. Their encoders take at most BLOCK_SIZE_MIN bytes and never give up.
    CODEC_RAW_SNAPPY = CODEC_COUNT, // one Snappy stream, with its preamble
    CODEC_DEFLATE,                  // one DEFLATE stream; its block has a CRC-32, not a CRC-32C
    CODEC_TABLE_SIZE,
} codec_id;

#define CODEC_DEFAULT CODEC_LZSS

enum {
    LEVEL_MIN = 1,
    LEVEL_DEFAULT = 6,
    LEVEL_MAX = 9,

    BLOCK_SIZE_MIN = 64 << 10,
    BLOCK_SIZE_DEFAULT = 8 << 20,
    BLOCK_SIZE_MAX = 16 << 20,

    // Readable bytes that follow every input. Their values never reach a result.
    CODEC_READ_SLACK = 64,
    // Room past the plain size in an encoder's output, so that it need not check at every step.
    CODEC_WRITE_SLACK = 128 << 10,
};

typedef enum {
    DELTA_AUTO,
    DELTA_ON,
    DELTA_OFF,
} delta_choice;

typedef struct {
    codec_id codec;
    int level;
    unsigned value_size; // of the numbers in the input: 1, 2, 4 or 8 bytes, or 0 to find out
    delta_choice delta;
    unsigned columns; // interleaved ones, or 0 if not given
    bool automatic;   // each block may get a filter, and pafl in place of `codec`, which is lzss
    // The bytes just before the block that its matches may refer to. In a task this is the most
    // that is wanted. An encoder is given the number that its block really has.
    uint32_t history_size;
} encode_params;

SHARED_INLINE bool codec_has_levels(codec_id id) {
    return id == CODEC_LZSS || id == CODEC_DEFLATE;
}

SHARED_INLINE bool is_value_size(uint32_t size) {
    return size == 1 || size == 2 || size == 4 || size == 8;
}

// Sizes are 1 to BLOCK_SIZE_MAX. Scratch is aligned to 64 bytes and holds any values.
typedef struct {
    const char *name;
    // Returns the packed size, or any value from `plain_size` up if the block does not shrink.
    size_t (*encode)(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                     const encode_params *params, void *scratch);
    // Writes nothing outside `plain_size` bytes, and returns STATUS_OK only if it filled them.
    status (*decode)(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                     void *scratch);
    size_t (*encode_scratch)(size_t plain_size, const encode_params *params);
    size_t decode_scratch;
} codec;

BEGIN_C_API

// Indexed by codec_id. Users choose among those between CODEC_STORED and CODEC_FILTERED, which are
// the ones with an encoder.
extern const codec codecs[CODEC_TABLE_SIZE];

END_C_API
