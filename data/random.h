// Seeded random numbers, in integer arithmetic so that every machine draws the same ones.
#pragma once

#include <stdint.h>

#include "util/portable.h"

typedef struct {
    uint64_t state;
} random_source;

// SplitMix64's finalizer. It also derives fixed attributes, such as a user's address from an id.
static inline uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static inline uint32_t random_bits(random_source *source) {
    source->state += 0x9e3779b97f4a7c15;
    return (uint32_t)scramble(source->state);
}

static inline uint32_t random_below(random_source *source, uint32_t limit) {
    return (uint32_t)((uint64_t)random_bits(source) * limit >> 32);
}

// Favours small values, as real traffic favours a few users and pages.
static inline uint32_t random_skewed(random_source *source, uint32_t limit) {
    return random_below(source, 1 + random_below(source, 1 + random_below(source, limit)));
}

#define PICK_SKEWED(source, array) ((array)[random_skewed(source, COUNT_OF(array))])
