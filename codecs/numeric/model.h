// A stream's model, which says how its residuals are coded, and a lane's rANS steps, for both
// devices.
//
// A bin is a range of 2^width residuals. rANS codes the bin with the frequencies of one of a few
// tables, and then the residual's offset in the bin as raw bits. Each bin has a magnitude. A lane's
// context is a moving average of the magnitudes of its last bins, and it chooses the table.
#pragma once

#include "codecs/numeric/format.h"

enum {
    BINS_MAX = 128,
    BIN_WIDTH_MAX = 31,
    TABLES_MAX = 4,
    SLOT_BITS = 12, // a table's frequencies add up to 2^SLOT_BITS
    SLOTS = 1 << SLOT_BITS,

    MAGNITUDES = 8,
    CONTEXTS = 16,
    CONTEXT_SHIFT = 8, // the bits of the moving average below the context
    AVERAGE_START = CONTEXTS / 2 << CONTEXT_SHIFT,

    WORD_BITS = 16,             // a state takes and gives words of this size
    STATE_MIN = 1 << WORD_BITS, // also a lane's last state

    MODEL_SIZE_MAX = 4096, // of those that gcz writes, in bytes
};

// An entry has all that a lane needs to know about one bin in one table, but for the bin's base.
enum {
    ENTRY_FREQUENCY_AT = SLOT_BITS, // less 1; below it is the bin's first slot
    ENTRY_WIDTH_AT = 2 * SLOT_BITS,
    ENTRY_MAGNITUDE_AT = ENTRY_WIDTH_AT + 5,
    IDLE_ENTRY = (SLOTS - 1) << ENTRY_FREQUENCY_AT, // it leaves a state as it is
};

typedef struct {
    uint32_t bin_count, table_count;
    uint32_t rate;      // each magnitude moves the average by 2^-rate of their difference
    uint32_t table_map; // two bits for each context
    uint32_t bases[BINS_MAX];
    uint8_t widths[BINS_MAX], magnitudes[BINS_MAX];
    uint16_t frequencies[TABLES_MAX][BINS_MAX];
    uint32_t entries[TABLES_MAX * BINS_MAX]; // set by model_fill_entries()
} stream_model;

SHARED_INLINE uint32_t entry_first_slot(uint32_t entry) {
    return entry % SLOTS;
}

SHARED_INLINE uint32_t entry_frequency(uint32_t entry) {
    return (entry >> ENTRY_FREQUENCY_AT) % SLOTS + 1;
}

SHARED_INLINE uint32_t entry_width(uint32_t entry) {
    return entry >> ENTRY_WIDTH_AT & BIN_WIDTH_MAX;
}

SHARED_INLINE uint32_t entry_magnitude(uint32_t entry) {
    return entry >> ENTRY_MAGNITUDE_AT;
}

SHARED_INLINE void model_fill_entries(stream_model *model, uint32_t table) {
    uint32_t slot = 0;
    for (uint32_t bin = 0; bin < model->bin_count; bin++) {
        uint32_t frequency = model->frequencies[table][bin];
        model->entries[table * BINS_MAX + bin] =
            slot % SLOTS | (frequency - 1) % SLOTS << ENTRY_FREQUENCY_AT |
            (uint32_t)model->widths[bin] << ENTRY_WIDTH_AT |
            (uint32_t)model->magnitudes[bin] << ENTRY_MAGNITUDE_AT;
        slot += frequency;
    }
}

// A magnitude pulls the average towards the middle of its two contexts.
SHARED_INLINE int32_t next_average(int32_t average, uint32_t magnitude, uint32_t rate) {
    return average + (((int32_t)((2 * magnitude + 1) << CONTEXT_SHIFT) - average) >> rate);
}

SHARED_INLINE uint32_t table_of_context(uint32_t table_map, uint32_t context) {
    return table_map >> 2 * context & 3;
}

// The decoder's step for a bin. A state below STATE_MIN must take a word afterwards.
SHARED_INLINE uint32_t state_without_bin(uint32_t state, uint32_t entry) {
    return entry_frequency(entry) * (state >> SLOT_BITS) + state % SLOTS - entry_first_slot(entry);
}

// The encoder's steps. Before each, a full state must give up its low word.
SHARED_INLINE bool state_is_full_for_bin(uint32_t state, uint32_t entry) {
    return state >> (32 - SLOT_BITS) >= entry_frequency(entry);
}

SHARED_INLINE uint32_t state_with_bin(uint32_t state, uint32_t entry) {
    uint32_t frequency = entry_frequency(entry);
    return state + state / frequency * (SLOTS - frequency) + entry_first_slot(entry);
}

SHARED_INLINE bool state_is_full_for_bits(uint32_t state, uint32_t count) {
    return state >> 1 >> (31 - count) != 0;
}

// An offset goes through the state in two fields, since one may not be wider than a word.
SHARED_INLINE uint32_t low_field_width(uint32_t width) {
    return MIN(width, (uint32_t)WORD_BITS);
}

SHARED_INLINE uint32_t model_widest_bin(const stream_model *model) {
    uint32_t widest = 0;
    for (uint32_t bin = 0; bin < model->bin_count; bin++)
        widest = MAX(widest, (uint32_t)model->widths[bin]);
    return widest;
}

// The model is written as a bit string of fields and Exp-Golomb codes.

SHARED_INLINE uint32_t take_field(field_reader *reader, uint32_t count) {
    uint32_t field = low_bits(field_peek(reader), count);
    reader->position += count;
    return field;
}

// A code for more than 33 bits makes the reader run past its end.
SHARED_INLINE uint64_t take_golomb(field_reader *reader, uint32_t order) {
    uint32_t next = field_peek(reader), zeros = trailing_zeros64(next | 1U << 16);
    uint32_t count = order + zeros;
    if (zeros + 1 + count <= 16) { // as nearly all are
        reader->position += zeros + 1 + count;
        return (1U << count) + low_bits(next >> (zeros + 1), count) - (1U << order);
    }
    count = order;
    while (count <= 32 && take_field(reader, 1) == 0)
        count++;
    if (count > 32) {
        reader->position = 8 * reader->size + 1;
        return 0;
    }
    uint64_t low = take_field(reader, MIN(count, 16U));
    uint64_t high = take_field(reader, count - MIN(count, 16U));
    return ((uint64_t)1 << count) + (high << 16) + low - (1U << order);
}

SHARED_INLINE void put_golomb(field_writer *writer, uint32_t value, uint32_t order) {
    uint64_t shifted = (uint64_t)value + (1U << order);
    uint32_t count = bit_length64(shifted >> 1), zeros = count - order;
    field_put(writer, 0, zeros / 2);
    field_put(writer, 1U << (zeros - zeros / 2), zeros - zeros / 2 + 1);
    field_put(writer, low_bits((uint32_t)shifted, MIN(count, 16U)), MIN(count, 16U));
    field_put(writer, low_bits((uint32_t)(shifted >> 16), count - MIN(count, 16U)),
              count - MIN(count, 16U));
}

// Returns `before` plus a signed change, which is above any limit if it would be negative.
SHARED_INLINE uint64_t take_change(field_reader *reader, uint32_t before) {
    uint64_t code = take_golomb(reader, 0);
    return before + (code % 2 ? ~(code / 2) : code / 2);
}

SHARED_INLINE void put_change(field_writer *writer, uint32_t value, uint32_t before) {
    put_golomb(writer, value >= before ? 2 * (value - before) : 2 * (before - value) - 1, 0);
}

// A bin starts at a multiple of its size. This is the first such from `end` on, in those units.
SHARED_INLINE uint32_t first_bin_index(uint32_t end, uint32_t width) {
    return (end + (1U << width) - 1) >> width;
}

// A frequency is likely to have about as many bits as the one before.
SHARED_INLINE uint32_t frequency_order(uint32_t before) {
    return floor_log2(before | 1);
}

// Returns false if the model breaks a rule.
SHARED_INLINE bool model_read(stream_model *model, const uint8_t *bytes, uint32_t size) {
    field_reader reader = {bytes, size, 0};
    model->bin_count = take_field(&reader, 7) + 1;
    model->table_count = take_field(&reader, 2) + 1;
    bool has_contexts = model->table_count > 1, is_valid = true;
    model->rate = has_contexts ? take_field(&reader, 3) : 0;
    model->table_map = 0;
    for (uint32_t context = 0; context < CONTEXTS && has_contexts; context++) {
        uint32_t table = take_field(&reader, 2);
        is_valid &= table < model->table_count;
        model->table_map |= table << 2 * context;
    }
    uint32_t end = 0;
    uint64_t width = 0, magnitude = 0;
    for (uint32_t bin = 0; bin < model->bin_count; bin++) {
        width = take_change(&reader, (uint32_t)width);
        uint64_t gap = take_golomb(&reader, 0);
        magnitude = has_contexts ? take_change(&reader, (uint32_t)magnitude) : 0;
        if (width > BIN_WIDTH_MAX || magnitude >= MAGNITUDES)
            return false;
        model->widths[bin] = (uint8_t)width;
        model->magnitudes[bin] = (uint8_t)magnitude;
        model->bases[bin] = (first_bin_index(end, (uint32_t)width) + (uint32_t)gap) << width;
        end = model->bases[bin] + (1U << width);
    }
    for (uint32_t table = 0; table < model->table_count; table++) {
        uint64_t frequency = 0, sum = 0;
        for (uint32_t bin = 0; bin < model->bin_count; bin++) {
            frequency = take_golomb(&reader, frequency_order((uint32_t)frequency));
            sum += frequency;
            if (sum > SLOTS)
                return false;
            model->frequencies[table][bin] = (uint16_t)frequency;
        }
        is_valid &= sum == SLOTS;
    }
    return is_valid && DIVIDE_UP(reader.position, 16) * 2 == size;
}

// Returns the size in bytes, which is even.
SHARED_INLINE uint32_t model_write(const stream_model *model, uint8_t *bytes) {
    field_writer writer = field_writer_to(bytes);
    field_put(&writer, model->bin_count - 1, 7);
    field_put(&writer, model->table_count - 1, 2);
    if (model->table_count > 1) {
        field_put(&writer, model->rate, 3);
        field_put(&writer, model->table_map & 0xFFFF, 16);
        field_put(&writer, model->table_map >> 16, 16);
    }
    uint32_t end = 0;
    for (uint32_t bin = 0; bin < model->bin_count; bin++) {
        uint32_t width = model->widths[bin];
        put_change(&writer, width, bin > 0 ? model->widths[bin - 1] : 0);
        put_golomb(&writer, (model->bases[bin] - (first_bin_index(end, width) << width)) >> width,
                   0);
        if (model->table_count > 1)
            put_change(&writer, model->magnitudes[bin], bin > 0 ? model->magnitudes[bin - 1] : 0);
        end = model->bases[bin] + (1U << width);
    }
    for (uint32_t table = 0; table < model->table_count; table++) {
        const uint16_t *frequencies = model->frequencies[table];
        for (uint32_t bin = 0; bin < model->bin_count; bin++)
            put_golomb(&writer, frequencies[bin],
                       frequency_order(bin > 0 ? frequencies[bin - 1] : 0));
    }
    if (field_finish(&writer) % 2)
        bytes[writer.size++] = 0;
    return writer.size;
}
