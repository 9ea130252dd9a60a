// The steps that map a page's values to small integers, and back, for both devices.
//
// A value becomes a number and a remainder, from which it can be computed exactly:
//
//     value = base + factor * number + remainder             with PAGE_LINEAR
//     value = bits((base + factor * number) / 10^exponent) + remainder      with PAGE_DECIMAL too
//
// The remainder makes up for any error, so every bit comes back whatever number the encoder takes.
// Floating point is used only in single multiplications and divisions. IEEE 754 fixes their
// results, and with no addition beside them a compiler has nothing to fuse.
#pragma once

#include "codecs/numeric/format.h"

enum {
    DECIMAL_EXPONENT_MAX = 22, // higher powers of ten are not exact in a double
    SIGN_LOW_DEPTH = 11,       // the bits that PAGE_SIGN_LOW moves above the sign
};

// Values in memory, at any alignment.
typedef struct {
    const uint8_t *bytes;
    uint32_t count, size;
    bool is_big_endian;
} value_array;

typedef struct {
    uint32_t steps, exponent;
    uint64_t base, factor;
    uint64_t fill_number, fill; // with PAGE_FILL, this number stands for this value, such as a NaN
} value_map;

// Numbers and remainders of 8 bytes are each cut into two streams. The low half counts as signed,
// so that the high half is 0 for all small ones.
typedef struct {
    uint32_t *numbers, *high_numbers, *remainders, *high_remainders;
} value_streams;

// Calls an inline loop with a valid map's steps and a value's size as its last arguments. The steps
// are then a constant, without PAGE_DICTIONARY and PAGE_FILL. `size` is a constant already.
#define WITH_CONSTANT_STEPS(steps, size, loop, ...)                                                \
    ((size) >= 4 && (steps)&PAGE_DECIMAL ? loop(__VA_ARGS__, PAGE_LINEAR | PAGE_DECIMAL, size)     \
     : (size) >= 4 && (steps)&PAGE_LINEAR                                                          \
         ? WITH_FLOAT_STEP(steps, PAGE_LINEAR, size, loop, __VA_ARGS__)                            \
         : WITH_FLOAT_STEP(steps, 0, size, loop, __VA_ARGS__))

#define WITH_FLOAT_STEP(steps, others, size, loop, ...)                                            \
    ((size) > 1 && (steps)&PAGE_ORDERED    ? loop(__VA_ARGS__, (others) | PAGE_ORDERED, size)      \
     : (size) > 1 && (steps)&PAGE_SIGN_LOW ? loop(__VA_ARGS__, (others) | PAGE_SIGN_LOW, size)     \
                                           : loop(__VA_ARGS__, others, size))

SHARED_INLINE uint32_t map_stream_count(const value_map *map, uint32_t size) {
    return (size == 8 ? 2U : 1U) * (map->steps & PAGE_LINEAR ? 2 : 1);
}

// The streams stand one after another, in the order of the format.
SHARED_INLINE value_streams streams_in(uint32_t (*buffers)[NUMERIC_PAGE], uint32_t size) {
    value_streams streams = {buffers[0], buffers[size == 8 ? 1 : 2], buffers[size == 8 ? 2 : 1],
                             buffers[3]};
    return streams;
}

SHARED_INLINE uint32_t high_half(uint64_t value) {
    return (uint32_t)((value + (1U << 31)) >> 32);
}

SHARED_INLINE uint64_t join_halves(uint32_t low, uint32_t high) {
    return ((uint64_t)high << 32) + (uint64_t)(int64_t)(int32_t)low;
}

SHARED_INLINE uint64_t sign_bit(uint32_t size) {
    return (uint64_t)1 << (8 * size - 1);
}

SHARED_INLINE uint64_t cut_to_size(uint64_t value, uint32_t size) {
    return value & (2 * sign_bit(size) - 1);
}

SHARED_INLINE int64_t extend_sign(uint64_t value, uint32_t size) {
    return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

// A GPU faults on a word that is not aligned, so memcpy() would always take single bytes there.
SHARED_INLINE uint64_t load_aligned(const uint8_t *from, uint32_t size) {
#ifdef __CUDA_ARCH__
    if (size > 1)
        return size == 2   ? *(const uint16_t *)from
               : size == 4 ? *(const uint32_t *)from
                           : *(const uint64_t *)from;
#endif
    return load_unaligned(from, size);
}

SHARED_INLINE uint64_t load_value(const uint8_t *from, uint32_t size) {
#ifdef __CUDA_ARCH__
    if (((uintptr_t)from & (size - 1)) == 0)
        return load_aligned(from, size);
#endif
    return load_unaligned(from, size);
}

SHARED_INLINE void store_value(uint8_t *to, uint64_t value, uint32_t size) {
#ifdef __CUDA_ARCH__
    if (size > 1 && ((uintptr_t)to & (size - 1)) == 0) {
        if (size == 2)
            *(uint16_t *)to = (uint16_t)value;
        else if (size == 4)
            *(uint32_t *)to = (uint32_t)value;
        else
            *(uint64_t *)to = value;
        return;
    }
#endif
    store_unaligned(to, value, size);
}

SHARED_INLINE uint64_t value_at(const value_array *values, uint32_t index) {
    uint64_t value = load_value(values->bytes + (size_t)index * values->size, values->size);
    return values->is_big_endian ? swap_bytes(value, values->size) : value;
}

// Loads the values of a burst of TEAM_FOR_BURSTS. Each case has its own loop, so that no load waits
// for the one before.
SHARED_INLINE void load_burst(const value_array *values, uint32_t burst_start,
                              uint64_t loaded[BURST_SIZE]) {
#ifdef __CUDA_ARCH__
    uint32_t bursts_end = values->count, size = values->size;
    const uint8_t *bytes = values->bytes;
    if ((uintptr_t)bytes % size == 0) {
        FOR_LOADS (k, i)
            loaded[k] = load_aligned(bytes + (size_t)i * size, size);
    } else {
        FOR_LOADS (k, i)
            loaded[k] = load_unaligned(bytes + (size_t)i * size, size);
    }
    if (values->is_big_endian)
        FOR_LOADS (k, i)
            loaded[k] = swap_bytes(loaded[k], size);
#else
    loaded[0] = value_at(values, burst_start);
#endif
}

// PAGE_ORDERED: makes a float a signed integer of the same order. It is its own inverse. Negating
// keeps the low zero bits of a float that was widened. Minus zero becomes the lowest integer.
SHARED_INLINE uint64_t order_float(uint64_t value, uint32_t size) {
    uint64_t sign = sign_bit(size);
    return cut_to_size(value & sign ? (0 - value) | sign : value, size);
}

// PAGE_SIGN_LOW: moves a float's sign below its exponent. Values that are as often negative as
// positive then have one peak in place of two. `size` is at least 2.
SHARED_INLINE uint64_t lower_sign(uint64_t value, uint32_t size) {
    uint64_t place = sign_bit(size) >> SIGN_LOW_DEPTH, low = place - 1;
    return cut_to_size((value & ~low) << 1, size) | (value >> SIGN_LOW_DEPTH & place) |
           (value & low);
}

SHARED_INLINE uint64_t raise_sign(uint64_t value, uint32_t size) {
    uint64_t place = sign_bit(size) >> SIGN_LOW_DEPTH, low = place - 1;
    return (value >> 1 & (sign_bit(size) - place)) | (value & place) << SIGN_LOW_DEPTH |
           (value & low);
}

SHARED_INLINE double power_of_ten(uint32_t exponent) {
    double power = 1;
    for (uint32_t i = 0; i < exponent; i++)
        power *= 10;
    return power;
}

// `size` is 4 or 8 in these three.
SHARED_INLINE double float_from_bits(uint64_t value, uint32_t size) {
    uint32_t narrow = (uint32_t)value;
    float single;
    double whole;
    memcpy(&single, &narrow, sizeof single);
    memcpy(&whole, &value, sizeof whole);
    return size == 4 ? (double)single : whole;
}

SHARED_INLINE double to_double(uint64_t integer, uint32_t size) {
    return size == 4 ? (double)(int32_t)integer : (double)(int64_t)integer;
}

SHARED_INLINE uint64_t decimal_bits(uint64_t digits, double power, uint32_t size) {
    double whole = to_double(digits, size) / power;
    float single = (float)whole;
    return size == 4 ? load32(&single) : load64(&whole);
}

// Checks and reads the steps and their fields. `*dictionary_size` is 0 if the page has none.
SHARED_INLINE value_map read_page_header(cursor *from, uint32_t count, uint32_t size,
                                         uint32_t *dictionary_size) {
    value_map map = {cursor_steps(from, PAGE_STEPS), 0, 0, 1, 0, 0};
    *dictionary_size = map.steps & PAGE_DICTIONARY ? (uint32_t)cursor_field(from, 2) + 1 : 0;
    if (map.steps & PAGE_LINEAR) {
        map.base = cursor_field(from, size);
        map.factor = cursor_field(from, size);
    }
    if (map.steps & PAGE_DECIMAL)
        map.exponent = (uint32_t)cursor_field(from, 2);
    if (map.steps & PAGE_FILL) {
        map.fill_number = cursor_field(from, size);
        map.fill = cursor_field(from, size);
    }
    uint32_t float_steps = map.steps & (PAGE_DECIMAL | PAGE_ORDERED | PAGE_SIGN_LOW);
    cursor_require(from, *dictionary_size <= MIN(count, (uint32_t)DICTIONARY_MAX) &&
                             map.exponent <= DECIMAL_EXPONENT_MAX &&
                             set_bit_count(float_steps) <= (size > 1) &&
                             (size >= 4 || !(map.steps & PAGE_LINEAR)) &&
                             (map.steps & PAGE_LINEAR || !(map.steps & PAGE_DECIMAL)) &&
                             (map.steps & PAGE_DECIMAL || !(map.steps & PAGE_FILL)));
    return map;
}

SHARED_INLINE uint8_t *put_page_header(uint8_t *to, const value_map *map, uint32_t size,
                                       uint32_t dictionary_size) {
    to = put_field(to, steps_field(map->steps | (dictionary_size > 0 ? PAGE_DICTIONARY : 0)), 2);
    if (dictionary_size > 0)
        to = put_field(to, dictionary_size - 1, 2);
    if (map->steps & PAGE_LINEAR)
        to = put_field(put_field(to, map->base, size), map->factor, size);
    if (map->steps & PAGE_DECIMAL)
        to = put_field(to, map->exponent, 2);
    if (map->steps & PAGE_FILL)
        to = put_field(put_field(to, map->fill_number, size), map->fill, size);
    return to;
}
