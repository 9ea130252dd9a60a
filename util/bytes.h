// Little-endian loads and stores at any alignment, and other small operations on bytes.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "util/portable.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "gcz needs a little-endian machine"
#endif

#define DEFINE_LOAD_AND_STORE(bits)                                                                \
    SHARED_INLINE uint##bits##_t load##bits(const void *from) {                                    \
        uint##bits##_t value;                                                                      \
        memcpy(&value, from, sizeof value);                                                        \
        return value;                                                                              \
    }                                                                                              \
    SHARED_INLINE void store##bits(void *to, uint##bits##_t value) {                               \
        memcpy(to, &value, sizeof value);                                                          \
    }

DEFINE_LOAD_AND_STORE(16)
DEFINE_LOAD_AND_STORE(32)
DEFINE_LOAD_AND_STORE(64)

// These two take a value of 1, 2, 4 or 8 bytes.
SHARED_INLINE uint64_t load_unaligned(const uint8_t *from, size_t size) {
    return size == 1 ? *from : size == 2 ? load16(from) : size == 4 ? load32(from) : load64(from);
}

SHARED_INLINE void store_unaligned(uint8_t *to, uint64_t value, size_t size) {
    if (size == 1)
        *to = (uint8_t)value;
    else if (size == 2)
        store16(to, (uint16_t)value);
    else if (size == 4)
        store32(to, (uint32_t)value);
    else
        store64(to, value);
}

static inline bool all_zero(const uint8_t *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

// Copies a match whose offset is 1 to 7, a word at a time, and may write 7 bytes past it. Each
// store moves on by the most whole periods that a word holds.
ALWAYS_INLINE void repeat_short_period(uint8_t *out, size_t offset, size_t length) {
    static const uint8_t whole_periods[8] = {0, 8, 8, 6, 8, 5, 6, 7};
    uint64_t pattern = load64(out - offset) & ((UINT64_C(1) << (8 * offset)) - 1);
    for (size_t filled = offset; filled < 8; filled *= 2)
        pattern |= pattern << (8 * filled);
    for (size_t i = 0; i < length; i += whole_periods[offset])
        store64(out + i, pattern);
}

typedef struct {
    uint8_t *start, *end;
} byte_run;

static inline size_t run_size(byte_run run) {
    return (size_t)(run.end - run.start);
}
