// Little-endian loads and stores at any alignment, and a test for zeros.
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

static inline bool all_zero(const uint8_t *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

typedef struct {
    uint8_t *start, *end;
} byte_run;

static inline size_t run_size(byte_run run) {
    return (size_t)(run.end - run.start);
}
