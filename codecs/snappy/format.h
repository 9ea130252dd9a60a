// The layout of a snappy block and of Snappy's elements, for both devices.
//
// A block is cut into pieces of SNAPPY_PIECE plain bytes, the last one shorter. Its payload is a
// 32-bit size for each piece and then the pieces, each a whole raw Snappy stream.
#pragma once

#include <stdint.h>

#include "util/portable.h"

enum {
    SNAPPY_PIECE = 64 << 10,
    // The room that encoding a piece takes. A literal and the copy after it grow by at most one
    // byte in 65; the rest is for the preamble, the last literal and stores that overshoot.
    SNAPPY_PIECE_BOUND = SNAPPY_PIECE + SNAPPY_PIECE / 64 + 64,
    SNAPPY_SIZE_BYTES = 4,
    SNAPPY_MAX_PREAMBLE = 5, // the plain size, seven bits to a byte

    SNAPPY_MIN_MATCH = 4,
    SNAPPY_MAX_COPY = 64,
    SNAPPY_MAX_SHORT_COPY = 11,
    SNAPPY_SHORT_COPY_REACH = 2048,
    SNAPPY_MAX_SHORT_LITERAL = 60, // longer ones have 1 to 4 length bytes after the tag
};

// The low two bits of an element's tag.
typedef enum {
    SNAPPY_LITERAL,
    SNAPPY_COPY_1, // named for the offset bytes after the tag
    SNAPPY_COPY_2,
    SNAPPY_COPY_4,
} snappy_element;

SHARED_INLINE uint32_t snappy_piece_count(uint32_t plain_size) {
    return DIVIDE_UP(plain_size, SNAPPY_PIECE);
}
