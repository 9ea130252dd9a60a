// The sample of a table on which its filters are compared, for both devices. It is spans of whole
// records from all over the block, joined into a small table with no prefix.
#pragma once

#include "codecs/choose/description.h"

enum {
    SAMPLE_SHARE = 32, // a sample is about this fraction of its block
    SAMPLE_BYTES_MIN = 8 << 10,
    SAMPLE_BYTES_MAX = 48 << 10,
    SAMPLE_SPANS_MAX = 16,
    SAMPLE_SPAN_MIN = 64,    // records, since each span starts with a false difference
    SAMPLE_RECORD_UNIT = 16, // so that each column and plane of the sample is aligned
};

typedef struct {
    uint32_t prefix, record_size;
    uint32_t spans, span_records;
    uint32_t share_records; // each span lies within an equal share of the block
} table_sample;

// Long records may take a sample beyond its share, but not beyond this.
SHARED_INLINE uint32_t sample_size_limit(uint32_t plain_size) {
    uint32_t limit = MAX(plain_size / 8, (uint32_t)SAMPLE_RECORD_UNIT * RECORD_SIZE_MAX);
    return MIN(MIN(limit, (uint32_t)SAMPLE_BYTES_MAX), plain_size);
}

// The sample is empty if the block has too few records.
SHARED_INLINE table_sample sample_lay_out(uint32_t plain_size, const description *table) {
    uint32_t record_size = description_record_size(table);
    uint32_t all = (plain_size - table->prefix) / record_size;
    uint32_t wanted = MAX(plain_size / SAMPLE_SHARE, (uint32_t)SAMPLE_BYTES_MIN);
    wanted = MIN(MAX(wanted, SAMPLE_SPAN_MIN * record_size), sample_size_limit(plain_size));
    uint32_t records = MIN(wanted / record_size, all);
    uint32_t spans = MIN(MAX(records / SAMPLE_SPAN_MIN, 1U), (uint32_t)SAMPLE_SPANS_MAX);
    table_sample sample = {table->prefix, record_size, spans,
                           records / spans / SAMPLE_RECORD_UNIT * SAMPLE_RECORD_UNIT, all / spans};
    return sample;
}

SHARED_INLINE uint32_t sample_span_size(const table_sample *sample) {
    return sample->span_records * sample->record_size;
}

// A multiple of 16.
SHARED_INLINE uint32_t sample_size(const table_sample *sample) {
    return sample->spans * sample_span_size(sample);
}

// Where a span starts in the block. Its place in its share varies, because evenly spaced spans
// could all fall on the same part of a page or a row.
SHARED_INLINE uint32_t sample_span_at(const table_sample *sample, uint32_t span) {
    uint64_t fraction = (uint32_t)((span + 1) * 0x9E3779B1U);
    uint32_t shift = (uint32_t)(fraction * (sample->share_records - sample->span_records) >> 32);
    return sample->prefix + (span * sample->share_records + shift) * sample->record_size;
}
