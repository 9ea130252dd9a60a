// What the detector says about the bytes of a block, for both devices.
//
// A block may be a table: some prefix bytes, and then records of one value for each column. The
// records may in turn form a grid, row after row. A description only proposes such a reading. It
// may be wrong, which must cost ratio and nothing else.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/portable.h"

enum {
    RECORD_SIZE_MAX = 1024,
    ROW_LENGTH_MAX = 1 << 20,
    // Below this size, choosing how to encode a block would take longer than encoding it.
    QUICK_BLOCK_LIMIT = 32 << 10,
    // Up to this level, such a block is hurried: it skips the steps that seldom gain much.
    HURRIED_LEVEL_MAX = 5,
};

typedef enum {
    DATA_BYTES, // none of the others
    DATA_TEXT,  // it has columns of single bytes if its lines are of one length
    DATA_UNSIGNED,
    DATA_SIGNED,
    DATA_FLOAT,  // IEEE 754, in 2, 4 or 8 bytes
    DATA_BFLOAT, // the upper 2 bytes of a 4-byte float
} data_kind;

// All zeros describes bytes with no known structure. A table holds at least one whole record.
typedef struct {
    data_kind kind;
    uint32_t value_size; // 1, 2, 4 or 8 bytes, or 0 if the block is no table
    uint32_t columns;    // 0 if the block is no table
    uint32_t prefix;     // the bytes before the first whole value, so less than `value_size`
    uint32_t row_length; // the records in a row, fewer than the block has; 0 if it is no grid
    bool is_big_endian;  // never for single bytes
    bool columns_differ; // they are several, and hold different values, so each needs its own model
} description;

SHARED_INLINE bool description_is_table(const description *content) {
    return content->columns > 0;
}

SHARED_INLINE bool description_is_numbers(const description *content) {
    return content->kind >= DATA_UNSIGNED;
}

SHARED_INLINE bool description_is_floats(const description *content) {
    return content->kind >= DATA_FLOAT;
}

// At most RECORD_SIZE_MAX.
SHARED_INLINE uint32_t description_record_size(const description *content) {
    return content->columns * content->value_size;
}
