// The plain size that opens a raw Snappy stream, seven bits to a byte.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "codecs/snappy/format.h"

// Returns the end of what it wrote.
ALWAYS_INLINE uint8_t *snappy_put_preamble(uint8_t *out, size_t plain_size) {
    for (; plain_size >= 0x80; plain_size >>= 7)
        *out++ = (uint8_t)(plain_size | 0x80);
    *out++ = (uint8_t)plain_size;
    return out;
}

// Returns the preamble's own size, or 0 if it is cut or states more than 32 bits.
ALWAYS_INLINE size_t snappy_read_preamble(const uint8_t *bytes, size_t size, uint64_t *plain_size) {
    *plain_size = 0;
    for (size_t i = 0; i < MIN(size, SNAPPY_MAX_PREAMBLE); i++) {
        *plain_size |= (uint64_t)(bytes[i] & 0x7F) << (7 * i);
        if (bytes[i] < 0x80)
            return *plain_size <= UINT32_MAX ? i + 1 : 0;
    }
    return 0;
}

// A literal of one byte may have a tag and four length bytes.
ALWAYS_INLINE uint64_t snappy_most_element_bytes(uint64_t plain_size) {
    return 6 * plain_size;
}

// Whether elements of so many bytes could give the plain size. The longest copy takes three.
ALWAYS_INLINE bool snappy_sizes_agree(uint64_t element_bytes, uint64_t plain_size) {
    return element_bytes <= snappy_most_element_bytes(plain_size) &&
           3 * plain_size <= SNAPPY_MAX_COPY * element_bytes;
}
