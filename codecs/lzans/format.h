// The layout of an lzans block, for both devices. gcz(5) is the specification.
//
// lzans is lzss with a stronger entropy coder. Each of the five kinds of stream may have a model,
// which is a set of tables that all sections share. A stream of such a kind is coded with rANS, the
// range variant of asymmetric numeral systems, in place of a Huffman code.
//
// A symbol's context chooses its table. It comes from the symbol before, and from a hint: a byte
// that is known from streams that are decoded earlier. No context needs plain bytes, so sections
// still decode side by side.
#pragma once

#include "codecs/entropy/huffman.h"
#include "codecs/lzss/format.h"
#include "util/status.h"

enum {
    LZANS_SYMBOLS = 256,
    LZANS_MODEL_SIZE_BYTES = 2,
    LZANS_MAX_TABLES = 32,
    LZANS_BYTES_PER_TABLE = 32 << 10, // a model has at most one table for so many plain bytes
    LZANS_MAX_CONTEXTS = 32,
    LZANS_MAX_PARTS = 32,
    LZANS_COUNT_BITS = 5, // of a count of tables, classes or parts, less 1
    LZANS_MAX_LEVEL = 64, // a symbol's share of a table is about the square of its level
    LZANS_TABLES_PER_LIST = 4,

    LZANS_SLOT_BITS = 12,
    LZANS_SLOTS = 1 << LZANS_SLOT_BITS,
    LZANS_WORD_BITS = 16,
    LZANS_WORD_SIZE = 2,
    LZANS_STATE_SIZE = 4,
    LZANS_LOW_STATE = 1 << LZANS_WORD_BITS, // a part ends in this state, and reads a word below it
};

SHARED_INLINE uint32_t lzans_max_tables(uint32_t plain_size) {
    return MIN(plain_size / LZANS_BYTES_PER_TABLE, (uint32_t)LZANS_MAX_TABLES);
}

// The bits of a field that tells `count` things apart.
SHARED_INLINE uint32_t lzans_index_bits(uint32_t count) {
    return bit_length64(count - 1);
}

// Where the parts of a payload lie. A kind of stream without a model has a size of 0.
typedef struct {
    uint32_t model_at[LZSS_STREAMS], model_sizes[LZSS_STREAMS];
    uint32_t directory_at;
    uint32_t modelled; // a bit for each kind that has a model
} lzans_header;

SHARED_INLINE status lzans_read_header(const uint8_t *packed, uint32_t packed_size,
                                       lzans_header *header) {
    if (packed_size == 0)
        return STATUS_BAD_PAYLOAD;
    if (packed[0] >> LZSS_STREAMS)
        return STATUS_NEWER;
    uint32_t at = 1;
    for (uint32_t i = 0; i < LZSS_STREAMS; i++) {
        header->model_at[i] = header->model_sizes[i] = 0;
        if (!(packed[0] >> i & 1))
            continue;
        if (at + LZANS_MODEL_SIZE_BYTES > packed_size || load16(packed + at) == 0)
            return STATUS_BAD_PAYLOAD;
        header->model_at[i] = at + LZANS_MODEL_SIZE_BYTES;
        header->model_sizes[i] = load16(packed + at);
        at = header->model_at[i] + header->model_sizes[i];
    }
    header->directory_at = at;
    header->modelled = packed[0];
    return at < packed_size ? STATUS_OK : STATUS_BAD_PAYLOAD;
}

// Whether a section's stream is coded with rANS.
SHARED_INLINE bool lzans_is_coded(uint32_t modelled, const lzss_entry *entry, uint32_t stream) {
    return modelled >> stream & 1 &&
           stream_form_of(entry->counts[stream], entry->sizes[stream]) == STREAM_HUFFMAN;
}

// Sorts the 256 values of a byte into classes.
typedef struct {
    uint32_t count;
    uint8_t of[LZANS_SYMBOLS];
} lzans_classes;

typedef struct {
    uint32_t table_count;
    lzans_classes previous, hints;
} lzans_model;

SHARED_INLINE uint32_t lzans_context_count(const lzans_model *model) {
    return model->previous.count * model->hints.count;
}

SHARED_INLINE uint32_t lzans_context(const lzans_model *model, uint32_t previous, uint32_t hint) {
    return model->hints.of[hint] * model->previous.count + model->previous.of[previous];
}

// A symbol owns `share` of a table's slots, from `first` on.
typedef struct __attribute__((aligned(4))) {
    uint16_t first, share;
} lzans_range;

// Each symbol with a level gets one slot, and the rest go by weight. A weight is the square of the
// level in eighths, less about what that one slot is worth. Returns false if no symbol has a level.
SHARED_INLINE bool lzans_share_out(const uint8_t *levels, lzans_range *ranges) {
    uint32_t used = 0, squares = 0;
    for (uint32_t symbol = 0; symbol < LZANS_SYMBOLS; symbol++) {
        used += levels[symbol] > 0;
        squares += (uint32_t)levels[symbol] * levels[symbol];
    }
    if (used == 0)
        return false;
    uint32_t discount = MIN(8 * squares / LZANS_SLOTS, 8), all = 8 * squares - used * discount;
    uint64_t weight = 0;
    for (uint32_t symbol = 0, first = 0, seen = 0; symbol < LZANS_SYMBOLS; symbol++) {
        uint32_t level = levels[symbol], end = first;
        if (level > 0) {
            weight += 8 * level * level - discount;
            end = ++seen + (uint32_t)(weight * (LZANS_SLOTS - used) / all);
        }
        ranges[symbol].first = (uint16_t)first;
        ranges[symbol].share = (uint16_t)(end - first);
        first = end;
    }
    return true;
}

// A level is written as its change from a prediction. The higher that is, the more of the change's
// low bits are written as they are.
SHARED_INLINE uint32_t lzans_level_bits(uint32_t predicted) {
    return predicted < 3 ? 0 : predicted < 8 ? 1 : 2;
}

SHARED_INLINE bool lzans_read_classes(field_reader *reader, lzans_classes *classes) {
    classes->count = 1 + huffman_take_field(reader, LZANS_COUNT_BITS);
    for (uint32_t value = 0, current = 0; value < LZANS_SYMBOLS; value++) {
        if (classes->count > 1 && huffman_take_field(reader, 1))
            current = huffman_take_field(reader, lzans_index_bits(classes->count));
        if (current >= classes->count)
            return false;
        classes->of[value] = (uint8_t)current;
    }
    return true;
}

// A model's levels stand in several lists, which a GPU reads side by side. They take the symbols in
// turn.
SHARED_INLINE uint32_t lzans_list_count(uint32_t table_count) {
    return DIVIDE_UP(table_count, LZANS_TABLES_PER_LIST);
}

// Reads what stands before the lists in a model of `size` bytes. Returns how many bytes that takes,
// or 0 if it is corrupt.
SHARED_INLINE uint32_t lzans_read_model(const uint8_t *bytes, uint32_t size, uint32_t max_tables,
                                        lzans_model *model) {
    field_reader reader = {bytes, size, 0};
    model->table_count = 1 + huffman_take_field(&reader, LZANS_COUNT_BITS);
    bool is_valid = model->table_count <= max_tables &&
                    lzans_read_classes(&reader, &model->previous) &&
                    lzans_read_classes(&reader, &model->hints) &&
                    lzans_context_count(model) <= LZANS_MAX_CONTEXTS && reader.position <= 8 * size;
    return is_valid ? DIVIDE_UP(reader.position, 8) : 0;
}

// Returns more than LZANS_MAX_LEVEL if the level is corrupt. Eight zeros are enough to show that.
SHARED_INLINE uint32_t lzans_read_level(field_reader *reader, uint32_t predicted) {
    uint32_t bits = field_peek(reader), ended = bits | 1U << 8;
    uint32_t zeros = floor_log2(ended & (0 - ended));
    uint32_t low = lzans_level_bits(predicted), width = zeros + low;
    uint32_t zigzag = (1U << width) + low_bits(bits >> (zeros + 1), width) - (1U << low);
    reader->position += zeros + 1 + width;
    return zigzag % 2 ? predicted - (zigzag + 1) / 2 : predicted + zigzag / 2;
}

// Reads one of the lists, which together take `size` bytes. `levels` comes as zeros, and receives
// those of each table. Returns false if it is corrupt; lzans_share_out() makes the last check.
SHARED_INLINE bool lzans_read_list(const uint8_t *bytes, uint32_t size, uint32_t table_count,
                                   uint32_t list, uint8_t (*levels)[LZANS_SYMBOLS]) {
    uint32_t lists = lzans_list_count(table_count), start = 0, end = 0;
    for (uint32_t i = 0; i <= list; i++) {
        bool is_last = i + 1 == lists; // which needs no size
        start = end + (is_last ? 0 : (uint32_t)LZANS_MODEL_SIZE_BYTES);
        if (start > size)
            return false;
        end = is_last ? size : start + load16(bytes + end);
    }
    if (end > size)
        return false;
    field_reader reader = {bytes + start, end - start, 0};
    for (uint32_t symbol = list, predicted = 0; symbol < LZANS_SYMBOLS; symbol += lists) {
        bool is_used = huffman_take_field(&reader, 1);
        for (uint32_t table = 0; is_used && table < table_count; table++) {
            predicted = lzans_read_level(&reader, predicted);
            if (predicted > LZANS_MAX_LEVEL)
                return false;
            levels[table][symbol] = (uint8_t)predicted;
        }
    }
    return DIVIDE_UP(reader.position, 8) == reader.size;
}

// A stream that is neither raw nor constant opens with this, and goes on with the first state of
// each part and then the words.
typedef struct {
    uint32_t part_count, size;
    uint8_t tables[LZANS_MAX_CONTEXTS]; // for each context
} lzans_stream_header;

SHARED_INLINE uint32_t lzans_stream_header_size(const lzans_model *model) {
    return DIVIDE_UP(
        LZANS_COUNT_BITS + lzans_context_count(model) * lzans_index_bits(model->table_count), 8);
}

SHARED_INLINE uint32_t lzans_words_at(const lzans_stream_header *header) {
    return header->size + header->part_count * LZANS_STATE_SIZE;
}

SHARED_INLINE uint32_t lzans_word_count(const lzans_stream_header *header, uint32_t size) {
    return (size - lzans_words_at(header)) / LZANS_WORD_SIZE;
}

// Returns false if it is corrupt, or if the stream's `size` is not that of the states and some
// words.
SHARED_INLINE bool lzans_read_stream_header(const lzans_model *model, const uint8_t *bytes,
                                            uint32_t size, lzans_stream_header *header) {
    field_reader reader = {bytes, size, 0};
    header->part_count = 1 + huffman_take_field(&reader, LZANS_COUNT_BITS);
    header->size = lzans_stream_header_size(model);
    for (uint32_t context = 0; context < lzans_context_count(model); context++) {
        uint32_t table = huffman_take_field(&reader, lzans_index_bits(model->table_count));
        if (table >= model->table_count)
            return false;
        header->tables[context] = (uint8_t)table;
    }
    return lzans_words_at(header) <= size && (size - lzans_words_at(header)) % LZANS_WORD_SIZE == 0;
}

// The symbols in each part. The last parts may have fewer, or none.
SHARED_INLINE uint32_t lzans_part_length(uint32_t count, uint32_t part_count) {
    return DIVIDE_UP(count, part_count);
}

// Takes out of a state the symbol that owns its slot. If that leaves it below LZANS_LOW_STATE, a
// word must follow.
SHARED_INLINE uint32_t lzans_take_symbol(uint32_t state, uint32_t first, uint32_t share) {
    return share * (state >> LZANS_SLOT_BITS) + (state % LZANS_SLOTS - first);
}

// The hint of a run, length or offset is the token that takes it, which has all of these bits.
SHARED_INLINE uint32_t lzans_taker_bits(uint32_t stream) {
    return stream == LZSS_RUNS      ? (uint32_t)LZSS_LONG_RUN
           : stream == LZSS_LENGTHS ? (uint32_t)LZSS_LONG_MATCH << 2
                                    : (uint32_t)LZSS_NEW_OFFSET;
}

SHARED_INLINE bool lzans_token_takes(uint32_t token, uint32_t stream) {
    return (token & lzans_taker_bits(stream)) == lzans_taker_bits(stream);
}

// The hint of the literal at `index` in a run of `run` that starts at `start` in the block.
SHARED_INLINE uint32_t lzans_literal_hint(uint32_t start, uint32_t run, uint32_t index) {
    return (start + index) % 8 | MIN(index, 3) << 3 | (MIN(run, 8) - 1) << 5;
}
