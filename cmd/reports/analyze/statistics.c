// Counts an excerpt's bytes and the widths of its values.
#include "cmd/reports/analyze/analysis.h"

#include <math.h>

#include "lib/private.h"

double statistics_entropy(const uint8_t *bytes, size_t size) {
    uint64_t counts[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < size; i++)
        counts[bytes[i]]++;
    double bits = 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > 0)
            bits += (double)counts[i] / (double)size * log2((double)size / (double)counts[i]);
    return bits;
}

// The bits that a number needs, which stands in the top bytes. A signed one takes them as a zigzag.
static uint32_t width_of(uint64_t number, bool is_signed, uint32_t size) {
    if (is_signed)
        number = number << 1 ^ (0 - (number >> 63));
    return bit_length64(number >> (64 - 8 * size));
}

// The joints between an excerpt's pieces add too few wrong differences to show.
void statistics_count_widths(const excerpt *taken, const description *content,
                             width_counts *counts) {
    uint32_t size = content->value_size, stride = description_record_size(content);
    for (size_t at = content->prefix; at + size <= taken->size; at += size) {
        uint64_t value = top_value(taken->bytes + at, content->is_big_endian, size);
        counts->values[width_of(value, content->kind == DATA_SIGNED, size)]++;
        if (at < stride)
            continue;
        uint64_t before = top_value(taken->bytes + at - stride, content->is_big_endian, size);
        counts->differences[width_of(value - before, true, size)]++;
    }
}
