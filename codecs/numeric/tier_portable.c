// The numeric codec for any CPU. The lanes take turns, one residual at a time.
#include "codecs/numeric/decode_page.h"
#include "codecs/numeric/encode_page.h"
#include "codecs/numeric/tiers.h"

// The lanes that have a residual at this step. Only the last lane is short.
static inline uint32_t active_lanes(uint32_t count, uint32_t step) {
    return step < count ? DIVIDE_UP(count - step, lane_length(count)) : 0;
}

// Words are written backwards. The word before `*next` is overwritten even if the state keeps it.
ALWAYS_INLINE uint32_t give_word_if(bool is_full, uint32_t state, uint16_t **next) {
    (*next)[-1] = (uint16_t)state;
    *next -= is_full;
    return is_full ? state >> WORD_BITS : state;
}

ALWAYS_INLINE uint32_t state_with_field(uint32_t state, uint32_t field, uint32_t width,
                                        uint16_t **next) {
    return give_word_if(state_is_full_for_bits(state, width), state, next) << width |
           low_bits(field, width);
}

TEAM_STEP uint32_t encode_lanes(const page_encoder *self, const uint32_t *numbers, uint32_t count,
                                uint32_t center) {
    const stream_model *model = &self->tables->model;
    uint16_t *end = self->buffers->words + COUNT_OF(self->buffers->words), *next = end;
    uint32_t *states = self->tables->states, length = lane_length(count);
    uint32_t widest = model_widest_bin(model), entries[LANES], residuals[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++)
        states[lane] = STATE_MIN;
    for (uint32_t step = length; step-- > 0;) {
        uint32_t lanes = active_lanes(count, step);
        for (uint32_t lane = 0; lane < lanes; lane++) {
            uint32_t code = self->buffers->codes[lane * length + step];
            entries[lane] = model->entries[entry_index(model->table_map, code)];
            residuals[lane] = numbers[lane * length + step] - center;
        }
        for (uint32_t lane = lanes; widest > WORD_BITS && lane-- > 0;) {
            uint32_t width = entry_width(entries[lane]);
            states[lane] = state_with_field(states[lane], residuals[lane] >> WORD_BITS,
                                            width - low_field_width(width), &next);
        }
        for (uint32_t lane = lanes; widest > 0 && lane-- > 0;)
            states[lane] = state_with_field(states[lane], residuals[lane],
                                            low_field_width(entry_width(entries[lane])), &next);
        for (uint32_t lane = lanes; lane-- > 0;) {
            bool is_full = state_is_full_for_bin(states[lane], entries[lane]);
            states[lane] =
                state_with_bin(give_word_if(is_full, states[lane], &next), entries[lane]);
        }
    }
    return (uint32_t)(end - next);
}

typedef struct {
    const uint8_t *words;
    uint32_t taken, count;
} word_reader;

// Past the last word it reads the slack, and the count of words then shows the fault.
ALWAYS_INLINE uint32_t refill(uint32_t state, word_reader *from) {
    uint32_t word = load16(from->words + 2 * (size_t)MIN(from->taken, from->count));
    from->taken += state < STATE_MIN;
    return state < STATE_MIN ? state << WORD_BITS | word : state;
}

ALWAYS_INLINE uint32_t take_offset_field(uint32_t *state, uint32_t width, word_reader *from) {
    uint32_t field = low_bits(*state, width);
    *state = refill(*state >> width, from);
    return field;
}

static void undo_lpc(const coded_stream *stream, uint32_t *numbers) {
    const stream_header *header = &stream->header;
    for (uint32_t lane = 0; lane < lane_count(header->count); lane++) {
        int16_t coefficients[LPC_ORDER];
        memcpy(coefficients, stream->coefficients + lane * sizeof coefficients,
               sizeof coefficients);
        uint32_t *here = numbers + (size_t)lane * lane_length(header->count);
        for (uint32_t step = 0; step < lane_size(header->count, lane); step++, here++)
            *here += lpc_prediction_at(here, step, header->center, coefficients, header->lpc_shift);
    }
}

TEAM_STEP bool decode_lanes(const coded_stream *stream, const decoder_tables *tables,
                            uint32_t *numbers) {
    const stream_model *model = &tables->model;
    uint32_t count = stream->header.count, length = lane_length(count);
    uint32_t widest = model_widest_bin(model), states[LANES], widths[LANES], residuals[LANES];
    int32_t averages[LANES];
    word_reader from = {stream->words, 0, stream->word_count};
    for (uint32_t lane = 0; lane < LANES; lane++) {
        states[lane] = lane_first_state(stream, lane);
        averages[lane] = AVERAGE_START;
    }
    for (uint32_t step = 0; step < length; step++) {
        uint32_t lanes = active_lanes(count, step);
        for (uint32_t lane = 0; lane < lanes; lane++) {
            uint32_t table =
                table_of_context(model->table_map, (uint32_t)averages[lane] >> CONTEXT_SHIFT);
            uint32_t bin = tables->bin_of_slot[table * SLOTS + states[lane] % SLOTS];
            uint32_t entry = model->entries[table * BINS_MAX + bin];
            states[lane] = refill(state_without_bin(states[lane], entry), &from);
            averages[lane] = next_average(averages[lane], entry_magnitude(entry), model->rate);
            widths[lane] = entry_width(entry);
            residuals[lane] = model->bases[bin];
        }
        for (uint32_t lane = 0; lane < lanes && widest > 0; lane++)
            residuals[lane] +=
                take_offset_field(&states[lane], low_field_width(widths[lane]), &from);
        for (uint32_t lane = 0; lane < lanes && widest > WORD_BITS; lane++) {
            uint32_t width = widths[lane] - low_field_width(widths[lane]);
            residuals[lane] += take_offset_field(&states[lane], width, &from) << WORD_BITS;
        }
        for (uint32_t lane = 0; lane < lanes; lane++)
            numbers[lane * length + step] = residuals[lane] + stream->header.center;
    }
    if (stream->header.steps & STREAM_LPC)
        undo_lpc(stream, numbers);
    bool is_valid = from.taken == from.count;
    for (uint32_t lane = 0; lane < LANES; lane++)
        is_valid &= states[lane] == STATE_MIN;
    return is_valid;
}

TEAM_STEP void sum_numbers(uint32_t *numbers, uint32_t count) {
    for (uint32_t i = 0, sum = 0; i < count; i++)
        numbers[i] = sum += numbers[i];
}

const page_coder numeric_portable = {encode_page, decode_page};
