// Real quantities keep to a narrow band of exponents, which integers and misread floats do not.
#include "cmd/modes/analyze/floats.h"

#include "cmd/modes/analyze/statistics.h"
#include "cmd/modes/analyze/values.h"

typedef struct {
    const char *type;
    uint32_t size, exponent_bits;
    int lowest, highest; // likely exponents
    double most_entropy; // of the exponent, in bits
    bool needs_both_signs;
} float_format;

// Narrow ones go first, since two of them also pass for a wide one. f16 goes last: nearly any
// 16-bit number is a likely f16, so only the symmetry of sign and magnitude gives it away.
static const float_format float_formats[] = {
    {"bf16", 2, 8, -32, 16, 4.2, false},
    {"f32", 4, 8, -48, 48, 6.5, false},
    {"f64", 8, 11, -100, 100, 7.5, false},
    {"f16", 2, 5, -14, 12, 4.2, true},
};

enum {
    EXPONENTS_MAX = 1 << 11,
    LEAST_EVIDENCE = 16, // values
};

typedef struct {
    uint64_t seen, likely, negative; // zeros and NaNs say nothing, and are not seen
    uint64_t exponents[EXPONENTS_MAX];
} exponent_census;

static void add_value(exponent_census *census, const float_format *format, uint64_t value) {
    uint32_t sign_at = 8 * format->size - 1, fraction_bits = sign_at - format->exponent_bits;
    uint64_t magnitude = value & ~((uint64_t)1 << sign_at), field = magnitude >> fraction_bits;
    uint64_t highest_field = (1U << format->exponent_bits) - 1;
    // Small negative integers have the exponent of a NaN too, but not the usual NaN's fraction.
    bool is_usual_nan = field == highest_field && magnitude << (65 - fraction_bits) == 0;
    if (magnitude == 0 || is_usual_nan)
        return;
    int exponent = (int)field - (int)(highest_field / 2);
    census->seen++;
    census->likely += exponent >= format->lowest && exponent <= format->highest;
    census->negative += value >> sign_at;
    census->exponents[field]++;
}

static bool values_fit(excerpt_block block, const float_format *format, uint32_t start) {
    exponent_census census = {0};
    uint32_t hop = 2 * value_hop(block.size, format->size), count = 0;
    for (uint32_t at = start; at + format->size <= block.size; at += hop, count++)
        add_value(&census, format, value_at(block.bytes + at, format->size));
    uint64_t rarer_sign = MIN(census.negative, census.seen - census.negative);
    return census.seen >= MAX(count / 64, LEAST_EVIDENCE) &&
           census.likely >= census.seen - census.seen / 12 &&
           statistics_entropy_of(census.exponents, EXPONENTS_MAX) <= format->most_entropy &&
           (!format->needs_both_signs || rarer_sign > census.seen / 8);
}

// Even and odd values must each fit, or they are the halves of something wider.
bool floats_recognise(excerpt_block block, content_guess *guess) {
    for (size_t i = 0; i < COUNT_OF(float_formats); i++) {
        const float_format *format = &float_formats[i];
        for (uint32_t prefix = 0; prefix < format->size; prefix++) {
            if (values_fit(block, format, prefix) &&
                values_fit(block, format, prefix + format->size)) {
                *guess =
                    (content_guess){KIND_NUMBERS, format->type, false, format->size, 1, prefix};
                return true;
            }
        }
    }
    return false;
}
