// Reads and writes bit fields in a stream of bytes, lowest bit first, on the CPU and the GPU.
#pragma once

#include "util/bytes.h"

// Returns the index of the highest set bit. `value` must not be 0.
SHARED_INLINE uint32_t floor_log2(uint32_t value) {
#ifdef __CUDA_ARCH__
    return 31 - (uint32_t)__clz((int)value);
#else
    return 31 - (uint32_t)__builtin_clz(value);
#endif
}

SHARED_INLINE uint32_t bit_length64(uint64_t value) {
#ifdef __CUDA_ARCH__
    return 64 - (uint32_t)__clzll((long long)value);
#else
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
#endif
}

// Returns the index of the lowest set bit. `value` must not be 0.
SHARED_INLINE uint32_t trailing_zeros64(uint64_t value) {
#ifdef __CUDA_ARCH__
    return (uint32_t)__ffsll((long long)value) - 1;
#else
    return (uint32_t)__builtin_ctzll(value);
#endif
}

SHARED_INLINE uint64_t swap_bytes64(uint64_t value) {
#ifdef __CUDA_ARCH__
    return (uint64_t)__byte_perm((uint32_t)value, 0, 0x0123) << 32 |
           __byte_perm((uint32_t)(value >> 32), 0, 0x0123);
#else
    return __builtin_bswap64(value);
#endif
}

// The same for a value of 1, 2, 4 or 8 bytes.
SHARED_INLINE uint64_t swap_bytes(uint64_t value, size_t size) {
#ifdef __CUDA_ARCH__
    return swap_bytes64(value) >> (64 - 8 * size);
#else
    if (size == 8)
        return __builtin_bswap64(value);
    if (size == 4)
        return __builtin_bswap32((uint32_t)value);
    return size == 2 ? __builtin_bswap16((uint16_t)value) : value;
#endif
}

SHARED_INLINE uint32_t set_bit_count(uint32_t value) {
#ifdef __CUDA_ARCH__
    return (uint32_t)__popc(value);
#else
    return (uint32_t)__builtin_popcount(value);
#endif
}

SHARED_INLINE uint64_t greatest_common_divisor(uint64_t a, uint64_t b) {
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// `count` must be below 32.
SHARED_INLINE uint32_t low_bits(uint32_t value, uint32_t count) {
    return value & ((1U << count) - 1);
}

// Bits past the end read as zeros, so the caller need only check `position` once, at the end.
typedef struct {
    const uint8_t *bytes;
    uint32_t size;
    uint32_t position; // in bits
} field_reader;

// Returns at least the next 17 bits, without consuming them.
SHARED_INLINE uint32_t field_peek(const field_reader *reader) {
    uint32_t at = reader->position / 8, word = 0;
    if (at + 4 <= reader->size)
        word = load32(reader->bytes + at);
    else
        for (uint32_t i = 0; at + i < reader->size; i++)
            word |= (uint32_t)reader->bytes[at + i] << 8 * i;
    return word >> reader->position % 8;
}

typedef struct {
    uint8_t *bytes;
    uint32_t size; // whole bytes so far
    uint32_t pending, pending_count;
} field_writer;

SHARED_INLINE field_writer field_writer_to(uint8_t *bytes) {
    field_writer writer = {NULL, 0, 0, 0};
    writer.bytes = bytes;
    return writer;
}

// `count` must be at most 24.
SHARED_INLINE void field_put(field_writer *writer, uint32_t value, uint32_t count) {
    writer->pending |= value << writer->pending_count;
    for (writer->pending_count += count; writer->pending_count >= 8; writer->pending_count -= 8) {
        writer->bytes[writer->size++] = (uint8_t)writer->pending;
        writer->pending >>= 8;
    }
}

// Pads the last byte with zeros, and returns the size in bytes.
SHARED_INLINE uint32_t field_finish(field_writer *writer) {
    field_put(writer, 0, 7);
    return writer->size;
}
