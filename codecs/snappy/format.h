// The layout of a snappy block and of Snappy's elements, for both devices.
//
// A block is cut into pieces of SNAPPY_PIECE plain bytes, the last one shorter. Its payload is a
// 32-bit size for each piece and then the pieces, each a whole raw Snappy stream.
#pragma once

#include "util/bytes.h"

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

// The preamble opens a raw stream with its plain size, seven bits to a byte. This returns its end.
SHARED_INLINE uint8_t *snappy_put_preamble(uint8_t *out, size_t plain_size) {
    for (; plain_size >= 0x80; plain_size >>= 7)
        *out++ = (uint8_t)(plain_size | 0x80);
    *out++ = (uint8_t)plain_size;
    return out;
}

// Returns the preamble's own size, or 0 if it is cut or states more than 32 bits.
SHARED_INLINE size_t snappy_read_preamble(const uint8_t *bytes, size_t size, uint64_t *plain_size) {
    *plain_size = 0;
    for (size_t i = 0; i < size && i < SNAPPY_MAX_PREAMBLE; i++) {
        *plain_size |= (uint64_t)(bytes[i] & 0x7F) << (7 * i);
        if (bytes[i] < 0x80)
            return *plain_size <= UINT32_MAX ? i + 1 : 0;
    }
    return 0;
}
