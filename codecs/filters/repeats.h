// Finds where a sample repeats bytes from anywhere earlier in its block. Both devices run this
// code.
//
// The index holds, for each slot, the lowest of the block's indexed places that has it, or
// REPEAT_NONE. Few places are indexed: enough to meet long repeats, and values that come often.
#pragma once

#include "codecs/filters/sample.h"

#define REPEAT_NONE UINT32_MAX

enum {
    REPEAT_KEY = 8,      // bytes hashed
    REPEAT_SPACING = 64, // bytes for each indexed place
};

SHARED_INLINE uint32_t repeat_place_count(uint32_t plain_size) {
    return (plain_size - REPEAT_KEY) / REPEAT_SPACING;
}

SHARED_INLINE uint32_t repeat_slot_count(uint32_t plain_size) {
    return plain_size / (REPEAT_SPACING / 2);
}

// On a value of any size, if `lead` is below REPEAT_KEY, and at random so as to meet every column.
SHARED_INLINE uint32_t repeat_place(uint32_t index, uint32_t lead) {
    return lead + index * REPEAT_SPACING + (index * 0x9E3779B1U >> 29) * REPEAT_KEY;
}

SHARED_INLINE uint32_t repeat_slot(const uint8_t *bytes, uint32_t plain_size) {
    uint64_t hash = load64(bytes) * 0x9E3779B185EBCA87U >> 32;
    return (uint32_t)(hash * repeat_slot_count(plain_size) >> 32);
}

// Positions in the sample.
typedef struct {
    uint32_t start, end;
} repeat;

// The repeat that has the key at `at` of an unfiltered sample's second half, within `start` and
// `end`. It is empty if there is none.
SHARED_INLINE repeat repeat_around(const filter_sample *sample, const uint32_t *index,
                                   uint32_t start, uint32_t at, uint32_t end) {
    uint32_t span_size = 2 * sample->half_size / sample->spans, nth = at / span_size;
    uint32_t span = 2 * nth - sample->spans + 1;
    start = MAX(start, nth * span_size);
    end = MIN(end, (nth + 1) * span_size);
    repeat found = {at, at};
    if (at + REPEAT_KEY > end)
        return found;
    uint32_t place = sample_place(sample, sample_span_record(sample, span), 0) + at % span_size;
    const uint8_t *plain = sample->plain;
    uint32_t source = index[repeat_slot(plain + place, sample->plain_size)];
    if (source >= place || load64(plain + source) != load64(plain + place))
        return found;
    uint32_t ahead = REPEAT_KEY, back = 0;
    while (at + ahead < end && plain[source + ahead] == plain[place + ahead])
        ahead++;
    while (back < MIN(at - start, source) && plain[source - back - 1] == plain[place - back - 1])
        back++;
    found.start = at - back;
    found.end = at + ahead;
    return found;
}
