// A small sample of a block, on which a filter is tried. Both devices run this code.
//
// The sample is snippets of records from all over the block. The even snippets make its first half
// and the odd snippets its second, and each half is laid out like a filtered block. Only the second
// half is measured. The first is history for it to match, as most of a real block has plenty of
// history.
#pragma once

#include "codecs/filters/format.h"

enum {
    SAMPLE_BYTES = 16 << 10, // this and its tables fit a thread block's shared memory
    SAMPLE_SNIPPETS_MAX = 8, // in each half
    SAMPLE_SNIPPET_MIN = 32, // records, unless a half has only one snippet
};

typedef struct {
    const uint8_t *plain;
    uint32_t plain_size;
    filter how;
    uint32_t snippets, snippet_records;
    uint32_t first_record, spacing; // of the snippets, in records
    uint32_t half_size;
} filter_sample;

// The block must have records of this shape. Each snippet lies in the middle of its share of the
// block.
SHARED_INLINE filter_sample sample_lay_out(const uint8_t *plain, uint32_t plain_size, filter how) {
    uint32_t stride = filter_stride(&how), all = filter_record_count(&how, plain_size);
    uint32_t records = MIN(SAMPLE_BYTES / stride, all) / 2;
    uint32_t pairs = MIN(MAX(records / SAMPLE_SNIPPET_MIN, 1U), (uint32_t)SAMPLE_SNIPPETS_MAX);
    uint32_t each = records / pairs, spacing = all / (2 * pairs);
    filter_sample sample = {plain, plain_size,           how,     2 * pairs,
                            each,  (spacing - each) / 2, spacing, pairs * each * stride};
    return sample;
}

SHARED_INLINE uint32_t sample_snippet_record(const filter_sample *sample, uint32_t snippet) {
    return sample->first_record + snippet * sample->spacing;
}

SHARED_INLINE uint32_t sample_position(const filter_sample *sample, uint32_t record,
                                       uint32_t column) {
    return sample->how.prefix + (record * sample->how.columns + column) * sample->how.value_size;
}

// Loads a value into the top bytes of the result, where it wraps and shows its sign as at its own
// size.
SHARED_INLINE uint64_t sample_value(const filter_sample *sample, uint32_t position) {
    return load64(sample->plain + position) << (64 - 8 * sample->how.value_size);
}

// Takes a number in the top bytes, and gives its zigzag in the low bytes.
SHARED_INLINE uint64_t sample_zigzag(uint64_t number, uint32_t value_size) {
    return (number << 1 ^ (0 - (number >> 63))) >> (64 - 8 * value_size);
}

// A strip is a column, or one plane of a column. Each strip is contiguous in the filtered bytes.
SHARED_INLINE uint32_t sample_strip_count(const filter *how) {
    return how->columns * (how->flags & FILTER_PLANES ? how->value_size : 1);
}

// Filters one column of one snippet, taking the records `first`, `first + step` and so on.
// Differences are from the record before in the block, so the joints between snippets add no false
// jumps.
SHARED_INLINE void sample_filter_column(const filter_sample *sample, uint32_t snippet,
                                        uint32_t column, uint32_t first, uint32_t step,
                                        uint8_t *filtered) {
    const filter_sample own = *sample; // a copy, which the stores below cannot alias
    uint32_t size = own.how.value_size, stride = filter_stride(&own.how);
    bool planes = own.how.flags & FILTER_PLANES;
    uint32_t start = sample_position(&own, sample_snippet_record(&own, snippet), column);
    uint32_t value_step = planes ? 1 : size, plane_size = own.half_size / size;
    filtered += snippet % 2 * own.half_size +
                (column * own.snippets + snippet) / 2 * own.snippet_records * value_step;
    for (uint32_t i = first; i < own.snippet_records; i += step) {
        uint32_t position = start + i * stride;
        uint64_t value = sample_value(&own, position), code = value >> (64 - 8 * size);
        if (own.how.flags & FILTER_DELTA)
            code = sample_zigzag(
                position < stride ? 0 : value - sample_value(&own, position - stride), size);
        uint8_t *to = filtered + (i * value_step + (planes ? (size - 1) * plane_size : 0));
        ptrdiff_t byte_step = planes ? -(ptrdiff_t)plane_size : 1;
        EACH_BYTE_UNROLLED
        for (uint32_t byte = 0; byte < size; byte++)
            to[byte * byte_step] = (uint8_t)(code >> 8 * byte);
    }
}
