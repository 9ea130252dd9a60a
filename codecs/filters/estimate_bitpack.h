// Estimates the size that fl or pafl would give a block's columns, from a sample. Both devices run
// this code.
#pragma once

#include "codecs/bitpack/choice.h"
#include "codecs/filters/sample.h"
#include "util/bits.h"

enum {
    PACKED_VALUES_MAX = 256, // values that are measured for one column of a snippet
    PACKED_STEP_SAMPLE = 32, // differences in which a common factor is sought
};

// The bits that `count` residuals take at the best width. `lengths` is a histogram of their bit
// lengths, up to `top`.
SHARED_INLINE uint32_t packed_bits_at_best_width(const uint16_t *lengths, uint32_t top,
                                                 uint32_t count, bool patched) {
    while (top > 0 && lengths[top] == 0)
        top--;
    uint32_t lowest = top * count, outliers = 0;
    for (uint32_t width = top; patched && width-- > 0;) {
        outliers += lengths[width + 1];
        uint32_t bits =
            width * count + outliers * (top - width) + MIN(outliers * BITPACK_POSITION_BITS, count);
        lowest = MIN(lowest, bits);
    }
    return lowest;
}

SHARED_INLINE uint64_t packed_difference(const filter_sample *sample, uint32_t position) {
    return sample_value(sample, position + filter_stride(&sample->how)) -
           sample_value(sample, position);
}

SHARED_INLINE uint64_t packed_magnitude(const filter_sample *sample, uint64_t change) {
    return (change >> 63 ? 0 - change : change) >> (64 - 8 * sample->how.value_size);
}

// The common factor of some of the block's differences, or 0 if those are all 0.
SHARED_INLINE uint64_t packed_step(const filter_sample *sample) {
    uint64_t step = 0;
    for (uint32_t i = 0; i < PACKED_STEP_SAMPLE && step != 1; i++) {
        uint32_t record = sample_snippet_record(sample, i % sample->snippets) +
                          i / sample->snippets % (sample->snippet_records - 1);
        uint64_t change =
            packed_difference(sample, sample_position(sample, record, i % sample->how.columns));
        step = greatest_common_divisor(packed_magnitude(sample, change), step);
    }
    return step;
}

// The bits for one column of a snippet, in the cheapest of the codec's three modes. A short snippet
// is measured on past its end, because the codec fits one width to many more values.
SHARED_INLINE uint32_t packed_column_bits(const filter_sample *sample, uint32_t snippet,
                                          uint32_t column, delta_choice delta) {
    uint32_t size = sample->how.value_size, spare = 64 - 8 * size;
    uint32_t stride = filter_stride(&sample->how);
    uint32_t first = sample_snippet_record(sample, snippet),
             start = sample_position(sample, first, column);
    uint32_t count = MAX(sample->snippet_records, PACKED_VALUES_MAX / sample->how.columns);
    count = MIN(MIN(count, (uint32_t)PACKED_VALUES_MAX),
                filter_record_count(&sample->how, sample->plain_size) - first - 1);
    uint64_t origin = sample_value(sample, start);
    uint64_t step = packed_step(sample);
    int64_t lowest_value = 0, lowest_change = INT64_MAX;
    for (uint32_t position = start; position < start + count * stride; position += stride) {
        lowest_value = MIN(lowest_value, (int64_t)(sample_value(sample, position) - origin));
        uint64_t change = packed_difference(sample, position);
        lowest_change = MIN(lowest_change, (int64_t)change);
        if (step > 1 && packed_magnitude(sample, change) % step != 0)
            step = 1;
    }
    origin += (uint64_t)lowest_value;

    uint32_t unit = spare + bit_length64(step >> 1);
    uint16_t lengths[3][64 + 1] = {{0}};
    for (uint32_t position = start; position < start + count * stride; position += stride) {
        uint64_t change = packed_difference(sample, position);
        lengths[0][bit_length64((sample_value(sample, position) - origin) >> unit)]++;
        lengths[1][bit_length64((change - (uint64_t)lowest_change) >> unit)]++;
        lengths[2][bit_length64(sample_zigzag(change, size) >> (unit - spare))]++;
    }
    uint32_t bits = UINT32_MAX;
    for (uint32_t mode = delta == DELTA_ON; mode < (delta == DELTA_OFF ? 1U : 3U); mode++) {
        uint32_t in_mode = packed_bits_at_best_width(lengths[mode], 8 * size, count,
                                                     sample->how.inner == CODEC_PAFL);
        bits = MIN(bits, in_mode);
    }
    return bits * sample->snippet_records / count;
}

// The block's payload size, if the sample's second half takes `bits`.
SHARED_INLINE uint32_t packed_block_size(const filter_sample *sample, uint32_t bits) {
    uint32_t size = sample->how.value_size,
             vectors = bitpack_vector_count(sample->plain_size, size);
    return bitpack_words_at(vectors, size) +
           (uint32_t)((uint64_t)bits * vectors * size * BITPACK_BYTES_PER_BIT / sample->half_size);
}
