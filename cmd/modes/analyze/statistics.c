// Counts an excerpt's bytes and the widths of its values.
#include "cmd/modes/analyze/analysis.h"

#include <math.h>

double statistics_entropy_of(const uint64_t *counts, size_t symbols) {
    double total = 0, bits = 0;
    for (size_t i = 0; i < symbols; i++)
        total += (double)counts[i];
    for (size_t i = 0; i < symbols; i++)
        if (counts[i] > 0)
            bits += (double)counts[i] / total * log2(total / (double)counts[i]);
    return bits;
}

double statistics_entropy(const uint8_t *bytes, size_t size) {
    uint64_t counts[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < size; i++)
        counts[bytes[i]]++;
    return statistics_entropy_of(counts, COUNT_OF(counts));
}

// The joints between an excerpt's pieces add too few wrong differences to show.
void statistics_count_widths(const excerpt *taken, const content_guess *content,
                             width_counts *counts) {
    uint32_t size = content->value_size, stride = size * content->columns;
    for (size_t at = content->prefix; at + size <= taken->size; at += size) {
        uint64_t value = value_at(taken->bytes + at, size);
        counts->values[bit_length64(content->is_signed ? value_zigzag(value, size) : value)]++;
        if (at >= stride)
            counts->differences[bit_length64(value_change_at(taken->bytes + at, size, stride))]++;
    }
}
