// A reading takes bytes as values of one size, alignment and byte order. The detector weighs every
// reading on its sample, by the bits that the differences between its values would take.
#pragma once

#include "codecs/choose/snippets.h"
#include "codecs/codec.h"

enum {
    ALIGNMENTS = 1 + 2 + 4 + 8, // each size of value, with each shorter prefix
    READINGS = 2 * ALIGNMENTS,  // little-endian, and then big-endian
};

SHARED_INLINE description reading_with_index(uint32_t index) {
    uint32_t alignment = index % ALIGNMENTS + 1, size = 1U << floor_log2(alignment);
    description reading = {DATA_UNSIGNED, size, 1, alignment - size, 0, index >= ALIGNMENTS, false};
    return reading;
}

// A bit for the index of each.
SHARED_INLINE uint32_t readings_narrower_than(uint32_t value_size) {
    uint32_t little_endian = (1U << (value_size - 1)) - 1;
    return little_endian << ALIGNMENTS | little_endian;
}

// What a sample shows about a reading. Each value is compared with the one a record before it.
typedef struct {
    uint32_t bits;       // to code the differences
    uint32_t zero_bytes; // at the low ends of the differences; `bits` leaves them out
    uint32_t zero_bits;  // just above those bytes
    uint32_t changed;    // the values that differ, and are neither zero nor fill
    uint32_t floats;     // of those, how many have an exponent that real quantities have
    uint32_t halves;     // the same for the exponent of f16
    uint32_t negative;   // of those, how many have their top bit set
    uint32_t odd;        // of those, how many have an odd index
    uint32_t dropped;    // the values that fall to zero
} evidence;

// A difference takes its significant bits, and these for its sign and its length. At that price a
// value costs as much as its two halves would, unless they are unrelated.
#define DIFFERENCE_OVERHEAD 3

// Real quantities keep to a narrow band of exponents, whereas integers and misaligned floats do
// not. `top` is a value's highest 16 bits, without the sign.
SHARED_INLINE uint32_t has_likely_exponent(uint32_t top, uint32_t value_size) {
    if (value_size == 8)
        return (top >> 4) - (1023 - 100) <= 100 + 64;
    return (top >> 7) - (127 - 48) <= 48 + (value_size == 4 ? 40U : 16U);
}

// Files mark missing floats with the usual NaN, or with a huge number such as 1e20 or -1e34.
SHARED_INLINE uint32_t is_fill(uint32_t top, uint32_t value_size) {
    if (value_size == 8)
        return (top == 0x7FF8) | ((top >> 4) - (1023 + 66) <= 127 - 66);
    return (value_size == 4) & ((top == 0x7FC0) | ((top >> 7) - (127 + 66) <= 127 - 66));
}

// `value` is below 2^31. AVX2 cannot count leading zeros, but it can convert to floats. The bit
// below the highest is cleared, so that rounding never reaches the exponent.
SHARED_INLINE uint32_t bit_length31(uint32_t value) {
#ifdef __CUDA_ARCH__
    return 32 - (uint32_t)__clz((int)value);
#else
    float converted = (float)(int32_t)(value & ~(value >> 1));
    uint32_t bits;
    memcpy(&bits, &converted, sizeof bits);
    return (uint32_t)MAX((int32_t)(bits >> 23) - 126, 0);
#endif
}

// A value beside the one a record before it. Their difference leaves out the top bit. That is a
// float's sign, and an integer only wraps sooner.
typedef struct {
    uint32_t top;           // the value's highest 16 bits
    uint32_t is_nonzero;    // apart from its top bit
    uint32_t length, zeros; // the difference's significant bits, and how many low ones are zeros
} comparison;

SHARED_INLINE comparison compare_wide(const uint8_t *here, const uint8_t *there,
                                      bool is_big_endian) {
    uint64_t value = top_value(here, is_big_endian, 8);
    uint64_t step = top_magnitude((value - top_value(there, is_big_endian, 8)) << 1) >> 1;
    comparison result = {(uint32_t)(value >> 48), value << 1 != 0, bit_length64(step),
                         trailing_zeros64(step | (step == 0))};
    return result;
}

// Like top_value(), in 32 bits, and in a form that compiles to SIMD instructions.
SHARED_INLINE uint32_t narrow_value(const uint8_t *bytes, bool is_big_endian, uint32_t value_size) {
#ifdef __CUDA_ARCH__
    return (uint32_t)(top_value(bytes, is_big_endian, value_size) >> 32);
#else
    if (value_size == 1)
        return (uint32_t)*bytes << 24;
    if (value_size == 2)
        return (uint32_t)(is_big_endian ? __builtin_bswap16(load16(bytes)) : load16(bytes)) << 16;
    return is_big_endian ? __builtin_bswap32(load32(bytes)) : load32(bytes);
#endif
}

SHARED_INLINE comparison compare_narrow(const uint8_t *here, const uint8_t *there,
                                        bool is_big_endian, uint32_t value_size) {
    uint32_t value = narrow_value(here, is_big_endian, value_size);
    uint32_t change = (value - narrow_value(there, is_big_endian, value_size)) << 1;
    uint32_t step = MIN(change, 0 - change) >> (32 - 8 * value_size + 1);
    comparison result = {value >> 16, value << 1 != 0, bit_length31(step),
                         bit_length31((step & (0 - step)) >> 1)};
    return result;
}

SHARED_INLINE evidence weigh_values(const uint8_t *first, uint32_t lag, bool is_big_endian,
                                    uint32_t value_size) {
    evidence found = {0, 0, 0, 0, 0, 0, 0, 0, 0};
    for (uint32_t i = 0; i < SNIPPET_PART / value_size; i++) {
        const uint8_t *here = first + (size_t)i * value_size;
        comparison next = value_size == 8
                              ? compare_wide(here, here - lag, is_big_endian)
                              : compare_narrow(here, here - lag, is_big_endian, value_size);
        uint32_t differs = next.length != 0, top = next.top & 0x7FFF;
        uint32_t changed = differs & next.is_nonzero & (is_fill(top, value_size) ^ 1);
        // A coder takes a zero as it is, and not as a difference.
        uint32_t kept = value_size == 1 || next.is_nonzero ? UINT32_MAX : 0;
        next.zeros &= kept;
        found.bits += (next.length & kept) + DIFFERENCE_OVERHEAD * differs;
        found.changed += changed;
        if (value_size == 1)
            continue;
        found.zero_bytes += next.zeros / 8;
        found.zero_bits += next.zeros % 8;
        found.floats += changed & has_likely_exponent(top, value_size);
        found.odd += changed & i;
        found.dropped += differs & ~kept;
        if (value_size > 2)
            continue;
        found.halves += changed & ((top >> 10) - 1 <= 14 + 7);
        found.negative += changed & next.top >> 15;
    }
    found.bits -= 8 * found.zero_bytes;
    return found;
}

// The position of a value's lowest byte, modulo its size.
SHARED_INLINE uint32_t reading_low_byte(const description *reading) {
    return (reading->prefix + (reading->is_big_endian ? reading->value_size - 1 : 0)) %
           reading->value_size;
}

SHARED_INLINE uint32_t reading_top_byte(const description *reading) {
    return (reading->prefix + (reading->is_big_endian ? 0 : reading->value_size - 1)) %
           reading->value_size;
}

// Takes the values whose lowest byte is in a part of a snippet. So two readings that agree about
// those bytes see the same values, and chance plays no part between them.
SHARED_INLINE evidence weigh_part(const uint8_t *part, const description *reading, uint32_t lag) {
    const uint8_t *first =
        part + reading_low_byte(reading) - (reading->is_big_endian ? reading->value_size - 1 : 0);
    return reading->is_big_endian
               ? WITH_CONSTANT_SIZE(reading->value_size, weigh_values, first, lag, true)
               : WITH_CONSTANT_SIZE(reading->value_size, weigh_values, first, lag, false);
}

// The kind of floats that the evidence speaks for, or DATA_UNSIGNED. Both the even and the odd
// values must show it, or they are the halves of something wider.
SHARED_INLINE data_kind float_kind(const evidence *found, uint32_t value_size) {
    uint32_t most = found->changed - found->changed / 12, few = found->changed / 8;
    if (value_size == 1 || few == 0 || MIN(found->odd, found->changed - found->odd) < few)
        return DATA_UNSIGNED;
    if (value_size > 2)
        return found->floats >= most ? DATA_FLOAT : DATA_UNSIGNED;
    // Both kinds need both signs, since too many 16-bit integers would pass for them.
    if (MIN(found->negative, found->changed - found->negative) <= few)
        return DATA_UNSIGNED;
    // An f16 near 1 has a likely exponent as bf16 too, but three more bits of fraction to change.
    if (found->floats >= most && found->bits < (9 + DIFFERENCE_OVERHEAD) * found->changed)
        return DATA_BFLOAT;
    return found->halves >= most ? DATA_FLOAT : DATA_UNSIGNED;
}

// Readings that only move zero bytes from one end of a value to the other have the same bits. Such
// zeros belong at the top, so low ones cost a bit each. But if the top byte is then noise, its
// differences wrap, which seems to save more than that bit.
SHARED_INLINE uint32_t reading_cost(const evidence *found, uint32_t value_size) {
    uint32_t noise_bits = 8 * value_size - 4 + DIFFERENCE_OVERHEAD;
    bool wraps = found->bits + 8 * found->zero_bytes >= noise_bits * found->changed;
    return found->bits + found->zero_bytes + (wraps ? MIN(found->zero_bytes, found->changed) : 0);
}

// What floats may cost more than integers: for being further from zero than random bits are, and
// for being round. Any difference has one low zero bit on average. Small integers easily pass for
// unaligned floats, but their zeros are whole bytes. So narrow floats must then have more bits too.
SHARED_INLINE uint32_t float_allowance(const description *reading, const evidence *found) {
    uint32_t roundness = found->zero_bytes + MAX(found->zero_bits, found->changed) - found->changed;
    bool is_credible = reading->prefix == 0 || reading->value_size == 8 ||
                       (reading->value_size == 4 && 2 * found->zero_bits > 3 * found->changed);
    return 2 * found->dropped + (is_credible ? roundness : 0);
}

SHARED_INLINE uint32_t rough_square_root(uint32_t value) {
    return 1U << bit_length64(value) / 2;
}

// Files mostly align their values, so an unaligned reading must win by more than chance. A header
// of odd length is rarer still.
SHARED_INLINE uint32_t reading_handicap(const description *reading, const evidence *found) {
    uint32_t chance = MIN(2 * rough_square_root(found->changed), found->bits / 256);
    return (reading->prefix > 0 ? (2 + chance) << reading->prefix % 2 : 0) + reading->is_big_endian;
}

enum {
    NOT_WEIGHED = 1 << 30,
};

typedef struct {
    description reading;
    uint32_t index;
    uint32_t cost; // or NOT_WEIGHED
} weighed_reading;

// The readings that were weighed have their bit set in `weighed`. Floats win a tie with integers.
// Unaligned integers must do better still, since they can gain by wrapping below a float's
// exponent.
SHARED_INLINE weighed_reading best_of_size(const evidence *all, uint32_t weighed, uint32_t size) {
    weighed_reading integers = {reading_with_index(0), 0, NOT_WEIGHED}, floats = integers;
    uint32_t margin = 0;
    for (uint32_t i = 0; i < 2 * size; i++) {
        uint32_t index = i / size * ALIGNMENTS + size - 1 + i % size;
        if (!(weighed >> index & 1))
            continue;
        weighed_reading next = {reading_with_index(index), index, 0};
        next.reading.kind = float_kind(&all[index], size);
        next.cost = reading_cost(&all[index], size) + reading_handicap(&next.reading, &all[index]);
        uint32_t allowance = float_allowance(&next.reading, &all[index]);
        if (!description_is_floats(&next.reading)) {
            integers = next.cost < integers.cost ? next : integers;
        } else if (next.cost + margin < floats.cost + allowance) {
            floats = next;
            margin = allowance;
        }
    }
    if (integers.reading.prefix > 0 && size > 2)
        margin += all[integers.index].changed * 3 * size / 16;
    return floats.cost < NOT_WEIGHED && floats.cost <= integers.cost + margin ? floats : integers;
}

// Floats win on the strength of their exponents, since decimals and round numbers have patterns in
// their low bytes that make narrow values look cheap. But narrower values must not explain those
// exponents too. Otherwise a wide value wins a tie with its halves, if it fits the stride.
SHARED_INLINE description best_reading(const evidence *all, uint32_t weighed, uint32_t stride) {
    weighed_reading best = {reading_with_index(0), 0, NOT_WEIGHED};
    for (uint32_t size = 1; size <= 8; size *= 2) {
        weighed_reading next = best_of_size(all, weighed, size);
        if (next.cost == NOT_WEIGHED)
            continue;
        uint32_t other_half = next.index - next.reading.prefix + (next.reading.prefix ^ size / 2);
        if (size > 2 && next.reading.kind == DATA_FLOAT && best.reading.kind != DATA_BFLOAT &&
            float_kind(&all[other_half], size) != DATA_FLOAT)
            return next.reading;
        next.cost -= reading_handicap(&next.reading, &all[next.index]);
        next.cost += all[next.index].changed * (stride % size == 0 ? 8 - size : 24) / 8;
        if (next.cost <= best.cost)
            best = next;
    }
    return best.reading;
}
