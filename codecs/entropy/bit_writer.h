// Writes long strings of bits a word at a time, lowest bit first.
#pragma once

#include "util/bytes.h"

// Overwrites up to eight bytes past its end. The last byte is always in place, padded with zeros.
typedef struct {
    uint8_t *next;
    uint64_t pending;
    uint64_t pending_count;
} bit_writer;

ALWAYS_INLINE bit_writer bits_start(uint8_t *bytes) {
    return (bit_writer){.next = bytes};
}

// Up to 56 bits may be added between flushes.
ALWAYS_INLINE void bits_add(bit_writer *writer, uint64_t value, uint64_t count) {
    writer->pending |= value << writer->pending_count;
    writer->pending_count += count;
}

ALWAYS_INLINE void bits_flush(bit_writer *writer) {
    store64(writer->next, writer->pending);
    writer->next += writer->pending_count / 8;
    writer->pending >>= writer->pending_count & 56;
    writer->pending_count %= 8;
}

ALWAYS_INLINE void bits_put(bit_writer *writer, uint64_t value, uint64_t count) {
    bits_add(writer, value, count);
    bits_flush(writer);
}

ALWAYS_INLINE uint8_t *bits_end(const bit_writer *writer) {
    return writer->next + (writer->pending_count > 0);
}
