// The lanes of a stream as the elements of vectors, for AVX2 and AVX-512. The file that includes
// this sets VECTOR_LANES, and defines the few steps that need its own instructions.
//
// A lane's residuals are consecutive in memory, but a vector needs one from each lane. So they pass
// through a tile, whose rows are steps.
#pragma once

#include <immintrin.h>

#include "codecs/numeric/decode_page.h"
#include "codecs/numeric/encode_page.h"

typedef uint32_t vector __attribute__((vector_size(4 * VECTOR_LANES), may_alias));
typedef int32_t signed_vector __attribute__((vector_size(4 * VECTOR_LANES)));
typedef float float_vector __attribute__((vector_size(4 * VECTOR_LANES)));

enum {
    VECTORS = LANES / VECTOR_LANES,
    TILE_STEPS = LANE_LENGTH_UNIT,
};

typedef vector tile_row[VECTORS];

TEAM_LOOP vector gather_words(const uint32_t *table, vector indexes);
// It may load three bytes more than it gives.
TEAM_LOOP vector gather_bytes(const uint8_t *table, vector indexes);
// The states below STATE_MIN take the next words, in order, and their count is added to `*taken`.
TEAM_LOOP vector take_words(vector states, const uint8_t *words, uint32_t *taken);
// The states whose `high` is at least `limit` give their words, which go just before `*next`. It
// may overwrite a vector's worth of words before those.
TEAM_LOOP vector give_words(vector states, vector high, vector limit, uint16_t **next);

TEAM_LOOP vector select_where(signed_vector condition, vector if_set, vector if_clear) {
    return (if_set & (vector)condition) | (if_clear & ~(vector)condition);
}

TEAM_LOOP void transpose_eight(__m256 rows[8]) {
    __m256 pairs[8], quads[8];
    UNROLLED
    for (int i = 0; i < 8; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
    UNROLLED
    for (int i = 0; i < 8; i += 2) {
        quads[i] =
            _mm256_shuffle_ps(pairs[i / 4 * 4 + i / 2 % 2], pairs[i / 4 * 4 + i / 2 % 2 + 2], 0x44);
        quads[i + 1] =
            _mm256_shuffle_ps(pairs[i / 4 * 4 + i / 2 % 2], pairs[i / 4 * 4 + i / 2 % 2 + 2], 0xEE);
    }
    UNROLLED
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

// Transposes a square of LANES rows. The source's elements have `size` bytes, 2 or 4, and the
// strides count elements. Each outer round finishes whole cache lines on the side whose rows are
// far apart, because those rows compete for one set of the cache.
TEAM_LOOP void transpose_tile(const void *from, size_t from_stride, size_t size, uint32_t *to,
                              size_t to_stride) {
    for (size_t outer = 0; outer < LANES; outer += 8) {
        for (size_t inner = 0; inner < LANES; inner += 8) {
            size_t row = from_stride > LANES ? outer : inner, column = outer + inner - row;
            __m256 rows[8];
            UNROLLED
            for (size_t i = 0; i < 8; i++) {
                const void *at = (const uint8_t *)from + ((row + i) * from_stride + column) * size;
                rows[i] = size == 4 ? _mm256_loadu_ps(at)
                                    : (__m256)_mm256_cvtepu16_epi32(_mm_loadu_si128(at));
            }
            transpose_eight(rows);
            UNROLLED
            for (size_t i = 0; i < 8; i++)
                _mm256_storeu_ps((float *)to + (column + i) * to_stride + row, rows[i]);
        }
    }
}

TEAM_LOOP void fill_lane_sizes(uint32_t count, tile_row sizes) {
    for (uint32_t lane = 0; lane < LANES; lane++)
        sizes[lane / VECTOR_LANES][lane % VECTOR_LANES] = lane_size(count, lane);
}

// A lane that has no residual at this step gets the entry that leaves its state as it is.
TEAM_LOOP vector entries_at(const stream_model *model, vector indexes, vector sizes,
                            uint32_t step) {
    return select_where((signed_vector)sizes > (int32_t)step, gather_words(model->entries, indexes),
                        (vector){0} + IDLE_ENTRY);
}

TEAM_LOOP vector tables_of_contexts(const stream_model *model, vector contexts) {
    return ((vector){0} + model->table_map) >> (contexts + contexts) & 3;
}

TEAM_LOOP vector frequencies_of(vector entries) {
    return (entries >> ENTRY_FREQUENCY_AT) % SLOTS + 1;
}

// The width of an offset's low field, or else of its high one.
TEAM_LOOP vector field_widths(vector entries, bool is_low) {
    vector widths = entries >> ENTRY_WIDTH_AT & BIN_WIDTH_MAX;
    vector high = (widths - WORD_BITS) & (vector)((signed_vector)widths > WORD_BITS);
    if (is_low)
        return widths - high;
    return high;
}

TEAM_LOOP vector states_with_fields(vector states, vector fields, vector widths, uint16_t **next) {
    vector one = (vector){0} + 1;
    states = give_words(states, states >> 1 >> (31 - widths), one, next);
    return states << widths | (fields & ((one << widths) - 1));
}

// There is no vector division of integers. A quotient has at most 20 bits, so that of floats is off
// by at most one, which the remainder shows.
TEAM_LOOP vector states_with_bins(vector states, vector entries, uint16_t **next) {
    vector frequencies = frequencies_of(entries);
    float_vector factors = 2 / __builtin_convertvector((signed_vector)frequencies, float_vector);
    states = give_words(states, states >> (32 - SLOT_BITS), frequencies, next);
    float_vector halves = __builtin_convertvector((signed_vector)(states >> 1), float_vector);
    vector quotients = (vector) __builtin_convertvector(halves * factors, signed_vector);
    signed_vector rests = (signed_vector)(states - quotients * frequencies);
    quotients += (vector)((rests < 0) - (rests >= (signed_vector)frequencies));
    return states + quotients * (SLOTS - frequencies) + entries % SLOTS;
}

// A short stream leaves half of the lanes idle, and a single lane may end early.
TEAM_LOOP bool fits_half_of_lanes(uint32_t count) {
    return lane_count(count) <= LANES / 2;
}

TEAM_LOOP uint32_t step_count(uint32_t count) {
    return MIN(lane_length(count), ROUND_UP(count, (uint32_t)TILE_STEPS));
}

// Here and below, `vectors` is the number that are not idle, as a constant.
TEAM_LOOP uint32_t encode_vectors(const page_encoder *self, const uint32_t *numbers, uint32_t count,
                                  uint32_t center, int vectors) {
    const stream_model *model = &self->tables->model;
    uint16_t *end = self->buffers->words + COUNT_OF(self->buffers->words), *next = end;
    uint32_t length = lane_length(count), widest = model_widest_bin(model);
    tile_row states, sizes, entries, residuals[TILE_STEPS], codes[TILE_STEPS];
    fill_lane_sizes(count, sizes);
    for (int i = 0; i < VECTORS; i++)
        states[i] = (vector){0} + STATE_MIN;
    for (uint32_t step = step_count(count); step-- > 0;) {
        uint32_t row = step % TILE_STEPS;
        if (row == TILE_STEPS - 1) {
            transpose_tile(self->buffers->codes + step - row, length, 2, (uint32_t *)codes, LANES);
            if (widest > 0)
                transpose_tile(numbers + step - row, length, 4, (uint32_t *)residuals, LANES);
        }
        UNROLLED
        for (int i = 0; i < vectors; i++) {
            vector tables = tables_of_contexts(model, codes[row][i] / BINS_MAX % CONTEXTS);
            entries[i] =
                entries_at(model, tables * BINS_MAX + codes[row][i] % BINS_MAX, sizes[i], step);
        }
        UNROLLED
        for (int i = vectors - 1; i >= 0; i--)
            if (widest > WORD_BITS)
                states[i] = states_with_fields(states[i], (residuals[row][i] - center) >> WORD_BITS,
                                               field_widths(entries[i], false), &next);
        UNROLLED
        for (int i = vectors - 1; i >= 0; i--)
            if (widest > 0)
                states[i] = states_with_fields(states[i], residuals[row][i] - center,
                                               field_widths(entries[i], true), &next);
        UNROLLED
        for (int i = vectors - 1; i >= 0; i--)
            states[i] = states_with_bins(states[i], entries[i], &next);
    }
    memcpy(self->tables->states, states, sizeof states);
    return (uint32_t)(end - next);
}

TEAM_STEP uint32_t encode_lanes(const page_encoder *self, const uint32_t *numbers, uint32_t count,
                                uint32_t center) {
    return fits_half_of_lanes(count) ? encode_vectors(self, numbers, count, center, VECTORS / 2)
                                     : encode_vectors(self, numbers, count, center, VECTORS);
}

typedef struct {
    tile_row states, averages, sizes;
    uint32_t taken; // words
} vector_decoder;

// Past the last word it reads the slack, and the count of words then shows the fault.
TEAM_LOOP vector refill(vector states, const coded_stream *stream, uint32_t *taken) {
    return take_words(states, stream->words + 2 * (size_t)MIN(*taken, stream->word_count), taken);
}

// `fields` is the most that an offset has in this stream, as a constant.
TEAM_LOOP void decode_tile(vector_decoder *decoder, const coded_stream *shared_stream,
                           const decoder_tables *tables, uint32_t first_step,
                           tile_row *__restrict__ residuals, uint32_t fields, int vectors) {
    const stream_model *model = &tables->model;
    vector_decoder self = *decoder;
    coded_stream stream = *shared_stream;
    for (uint32_t row = 0; row < TILE_STEPS; row++) {
        tile_row entries;
        UNROLLED
        for (int i = 0; i < vectors; i++) {
            vector table = tables_of_contexts(model, self.averages[i] >> CONTEXT_SHIFT);
            vector slots = self.states[i] % SLOTS;
            vector bins = gather_bytes(tables->bin_of_slot, table * SLOTS + slots);
            entries[i] =
                entries_at(model, table * BINS_MAX + bins, self.sizes[i], first_step + row);
            residuals[row][i] = bins;
            self.states[i] = refill(frequencies_of(entries[i]) * (self.states[i] >> SLOT_BITS) +
                                        slots - entries[i] % SLOTS,
                                    &stream, &self.taken);
            vector targets = (2 * (entries[i] >> ENTRY_MAGNITUDE_AT) + 1) << CONTEXT_SHIFT;
            self.averages[i] +=
                (vector)((signed_vector)(targets - self.averages[i]) >> model->rate);
        }
        UNROLLED
        for (int i = 0; i < vectors; i++)
            residuals[row][i] = gather_words(model->bases, residuals[row][i]);
        UNROLLED
        for (uint32_t field = 0; field < fields; field++) {
            UNROLLED
            for (int i = 0; i < vectors; i++) {
                vector widths = field_widths(entries[i], field == 0), one = (vector){0} + 1;
                residuals[row][i] += (self.states[i] & ((one << widths) - 1)) << field * WORD_BITS;
                self.states[i] = refill(self.states[i] >> widths, &stream, &self.taken);
            }
        }
    }
    *decoder = self;
}

// The LPC_ORDER rows before `rows` have the end of the tile before.
TEAM_LOOP void undo_lpc(tile_row *rows, tile_row *coefficients, uint32_t shift, int vectors) {
    for (tile_row *row = rows; row < rows + TILE_STEPS; row++) {
        UNROLLED
        for (int i = 0; i < vectors; i++) {
            vector sum = (vector){0} + (1U << shift >> 1);
            FULLY_UNROLLED
            for (int back = LPC_ORDER; back > 0; back--)
                sum += coefficients[back - 1][i] * row[-back][i];
            (*row)[i] += (vector)((signed_vector)sum >> shift);
        }
    }
    memcpy(rows - LPC_ORDER, rows + TILE_STEPS - LPC_ORDER, LPC_ORDER * sizeof *rows);
}

TEAM_LOOP bool decode_vectors(const coded_stream *stream, const decoder_tables *tables,
                              uint32_t *numbers, int vectors) {
    const stream_header *header = &stream->header;
    uint32_t length = lane_length(header->count), widest = model_widest_bin(&tables->model);
    tile_row coefficients[LPC_ORDER], history[LPC_ORDER + TILE_STEPS], *rows = history + LPC_ORDER;
    memset(history, 0, sizeof history);
    vector_decoder self = {.taken = 0};
    fill_lane_sizes(header->count, self.sizes);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        uint32_t i = lane / VECTOR_LANES, element = lane % VECTOR_LANES;
        self.states[i][element] = lane_first_state(stream, lane);
        self.averages[i][element] = AVERAGE_START;
        for (uint32_t back = 0; back < LPC_ORDER; back++)
            coefficients[back][i][element] = (uint32_t)lane_coefficient(stream, lane, back);
    }
    for (uint32_t step = 0, steps = step_count(header->count); step < steps; step += TILE_STEPS) {
        if (widest > WORD_BITS)
            decode_tile(&self, stream, tables, step, rows, 2, vectors);
        else
            decode_tile(&self, stream, tables, step, rows, 1, vectors);
        if (header->steps & STREAM_LPC)
            undo_lpc(rows, coefficients, header->lpc_shift, vectors);
        for (uint32_t row = 0; row < TILE_STEPS; row++)
            for (int i = 0; i < vectors; i++)
                rows[row][i] += header->center;
        transpose_tile(rows, LANES, 4, numbers + step, length);
    }
    bool is_valid = self.taken == stream->word_count;
    for (uint32_t lane = 0; lane < LANES; lane++)
        is_valid &= self.states[lane / VECTOR_LANES][lane % VECTOR_LANES] == STATE_MIN;
    return is_valid;
}

TEAM_STEP bool decode_lanes(const coded_stream *stream, const decoder_tables *tables,
                            uint32_t *numbers) {
    return fits_half_of_lanes(stream->header.count)
               ? decode_vectors(stream, tables, numbers, VECTORS / 2)
               : decode_vectors(stream, tables, numbers, VECTORS);
}

// Within each half of a vector by shifts, then from the lower half to the upper. Only one addition
// waits for the vector before.
TEAM_STEP void sum_numbers(uint32_t *numbers, uint32_t count) {
    __m256i before = _mm256_setzero_si256();
    for (uint32_t at = 0; at < count; at += 8) {
        __m256i sums = _mm256_loadu_si256((const __m256i *)(numbers + at));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 4));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
        __m256i halves = _mm256_shuffle_epi32(sums, 0xFF);
        sums = _mm256_add_epi32(sums, _mm256_permute2x128_si256(halves, halves, 0x08));
        _mm256_storeu_si256((__m256i *)(numbers + at), _mm256_add_epi32(sums, before));
        before = _mm256_add_epi32(before, _mm256_permutevar8x32_epi32(sums, _mm256_set1_epi32(7)));
    }
}
