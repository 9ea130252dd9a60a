// Decodes one page with a team of threads, on either device. The file that includes this defines
// the two steps that are written for its hardware.
#pragma once

#include "codecs/numeric/decoder.h"

// The fields of a stream that is not sparse. All start at even offsets in the payload.
typedef struct {
    stream_header header;
    const uint8_t *coefficients, *states, *words;
    uint32_t word_count;
} coded_stream;

// These two take any lane, also one that the stream does not use.
SHARED_INLINE uint32_t lane_first_state(const coded_stream *stream, uint32_t lane) {
    return lane < lane_count(stream->header.count) ? load32(stream->states + 4 * (size_t)lane)
                                                   : (uint32_t)STATE_MIN;
}

// The coefficient for the number `back` + 1 before.
SHARED_INLINE int16_t lane_coefficient(const coded_stream *stream, uint32_t lane, uint32_t back) {
    if (!(stream->header.steps & STREAM_LPC) || lane >= lane_count(stream->header.count))
        return 0;
    return (int16_t)load16(stream->coefficients + 2 * (size_t)(lane * LPC_ORDER + back));
}

// Gives the residuals with linear prediction undone, plus the center. It may fill all LANES lanes
// to their full length. Returns false if the words or the last states are wrong.
TEAM_STEP bool decode_lanes(const coded_stream *stream, const decoder_tables *tables,
                            uint32_t *numbers);

// Adds to each number all those before it. It may change numbers up to the next multiple of 32.
TEAM_STEP void sum_numbers(uint32_t *numbers, uint32_t count);

TEAM_STEP void decode_sparse(cursor *from, const stream_header *header, uint32_t *numbers) {
    uint32_t count = (uint32_t)cursor_field(from, 2), center = header->center, size = header->count;
    const uint8_t *exceptions = cursor_take(from, (uint64_t)count * EXCEPTION_SIZE);
    if (from->result != STATUS_OK)
        return;
    TEAM_FOR (i, size)
        numbers[i] = center;
    team_wait();
    uint32_t faults = 0;
    TEAM_FOR (i, count) {
        const uint8_t *exception = exceptions + (size_t)i * EXCEPTION_SIZE;
        uint32_t position = load16(exception);
        if (position >= size || (i > 0 && position <= load16(exception - EXCEPTION_SIZE)))
            faults++;
        else
            numbers[position] = center + load32(exception + 2);
    }
    cursor_require(from, team_sum(faults) == 0);
}

TEAM_STEP void fill_slots(decoder_tables *tables) {
    ASSUME_SHARED(tables);
    stream_model *model = &tables->model;
    TEAM_FOR (table, model->table_count)
        model_fill_entries(model, table);
    uint8_t *slots = tables->bin_of_slot;
    for (uint32_t table = 0; table < model->table_count; table++) {
        for (uint32_t bin = 0; bin < model->bin_count; bin++) {
            uint32_t frequency = model->frequencies[table][bin];
            team_fill(slots, (uint8_t)bin, frequency);
            slots += frequency;
        }
    }
    team_wait();
}

TEAM_STEP void decode_coded(cursor *from, const stream_header *header, decoder_tables *tables,
                            uint32_t *numbers) {
    coded_stream stream = {*header, NULL, NULL, NULL, 0};
    uint32_t lanes = lane_count(header->count);
    if (header->steps & STREAM_LPC) {
        stream.header.lpc_shift = (uint32_t)cursor_field(from, 2);
        cursor_require(from, stream.header.lpc_shift <= LPC_SHIFT_MAX);
        stream.coefficients = cursor_take(from, (uint64_t)lanes * LPC_ORDER * 2);
    }
    uint32_t model_size = (uint32_t)cursor_field(from, 2);
    const uint8_t *model = cursor_take(from, model_size);
    stream.word_count = (uint32_t)cursor_field(from, 4);
    stream.states = cursor_take(from, (uint64_t)lanes * 4);
    stream.words = cursor_take(from, (uint64_t)stream.word_count * 2);
    if (from->result != STATUS_OK)
        return;
    uint32_t faults = team_leads() && !model_read(&tables->model, model, model_size);
    TEAM_FOR (lane, lanes)
        faults += lane_first_state(&stream, lane) < STATE_MIN;
    cursor_require(from, team_sum(faults) == 0);
    if (from->result != STATUS_OK)
        return;
    fill_slots(tables);
    cursor_require(from, decode_lanes(&stream, tables, numbers));
}

// Adds to each number the one `lag` before it, from the first on.
TEAM_STEP void sum_at_lag(uint32_t *numbers, uint32_t count, uint32_t lag) {
#ifndef __CUDA_ARCH__
    for (uint32_t row = lag; row < count; row += lag) {
        uint32_t *below = numbers + row;
        const uint32_t *above = below - lag;
        for (uint32_t column = 0, end = MIN(lag, count - row); column < end; column++)
            below[column] += above[column];
    }
#else
    // A thread takes a column, and loads several rows before it needs them.
    TEAM_FOR (column, lag) {
        uint32_t sum = 0, loaded[8];
        for (uint32_t at = column; at < count; at += 8 * lag) {
#pragma unroll
            for (uint32_t i = 0; i < 8; i++)
                loaded[i] = at + i * lag < count ? numbers[at + i * lag] : 0;
#pragma unroll
            for (uint32_t i = 0; i < 8; i++)
                if (at + i * lag < count)
                    numbers[at + i * lag] = sum += loaded[i];
        }
    }
    team_wait();
#endif
}

TEAM_STEP void decode_stream(cursor *from, uint32_t count, decoder_tables *tables,
                             uint32_t *numbers) {
    stream_header header = {cursor_steps(from, STREAM_STEPS), count, 0, 0, 0};
    header.center = (uint32_t)cursor_field(from, 4);
    if (header.steps & STREAM_LAG) {
        header.lag = (uint32_t)cursor_field(from, 2);
        cursor_require(from, header.lag > 0 && header.lag < count);
    }
    cursor_require(from, !(header.steps & STREAM_SPARSE && header.steps & STREAM_LPC));
    if (header.steps & STREAM_SPARSE)
        decode_sparse(from, &header, numbers);
    else
        decode_coded(from, &header, tables, numbers);
    if (from->result != STATUS_OK)
        return;
    if (header.lag > 1)
        sum_at_lag(numbers, count, header.lag);
    for (uint32_t i = (header.lag == 1 ? 1U : 0U) + (header.steps & STREAM_DELTA); i > 0; i--)
        sum_numbers(numbers, count);
}

// In these two, `steps` are the map's own, but for PAGE_FILL, as a constant.
SHARED_INLINE uint64_t unmap_value(uint64_t number, uint64_t remainder, const value_map *map,
                                   double power, uint32_t steps, uint32_t size) {
    uint64_t value = number, has_fill = map->steps & PAGE_FILL ? UINT64_MAX : 0;
    if (steps & PAGE_LINEAR)
        value = size == 8 ? map->base + map->factor * number
                          : (uint32_t)map->base + (uint32_t)map->factor * (uint32_t)number;
    if (steps & PAGE_DECIMAL)
        value = decimal_bits(value, power, size);
    value += remainder;
    if (steps & PAGE_DECIMAL)
        value ^= (value ^ map->fill) & (number == map->fill_number ? has_fill : 0);
    if (steps & PAGE_ORDERED)
        return order_float(value, size);
    return steps & PAGE_SIGN_LOW ? raise_sign(value, size) : value;
}

TEAM_LOOP void unmap_with(value_map map, value_streams streams, uint32_t count,
                          uint8_t *__restrict__ values, uint32_t steps, uint32_t size) {
    double power = power_of_ten(map.exponent);
    TEAM_FOR_BURSTS (count) {
        uint32_t numbers[2][BURST_SIZE], remainders[2][BURST_SIZE];
        FOR_LOADS (k, i) {
            numbers[0][k] = streams.numbers[i];
            numbers[1][k] = size == 8 ? streams.high_numbers[i] : 0;
            remainders[0][k] = steps & PAGE_LINEAR ? streams.remainders[i] : 0;
            remainders[1][k] = steps & PAGE_LINEAR && size == 8 ? streams.high_remainders[i] : 0;
        }
        FOR_STORES (k, i) {
            uint64_t number = size == 8 ? join_halves(numbers[0][k], numbers[1][k]) : numbers[0][k];
            uint64_t remainder =
                size == 8 ? join_halves(remainders[0][k], remainders[1][k]) : remainders[0][k];
            store_value(values + (size_t)i * size,
                        unmap_value(number, remainder, &map, power, steps, size), size);
        }
    }
}

TEAM_LOOP void swap_values(uint8_t *values, uint32_t count, uint32_t size) {
    value_array swapped = {values, count, size, true};
    TEAM_FOR_BURSTS (count) {
        uint64_t loaded[BURST_SIZE];
        load_burst(&swapped, burst_start, loaded);
        FOR_STORES (k, i)
            store_value(values + (size_t)i * size, loaded[k], size);
    }
}

TEAM_LOOP void unmap_values(const value_map *map, decoder_buffers *buffers, uint32_t count,
                            uint8_t *values, bool is_big_endian, uint32_t size) {
    WITH_CONSTANT_STEPS(map->steps, size, unmap_with, *map, streams_in(buffers->streams, size),
                        count, values);
    if (is_big_endian && size > 1)
        swap_values(values, count, size); // each thread takes the values that it wrote itself
}

// Returns false if an index is past the dictionary.
TEAM_LOOP bool look_up_values(const decoder_buffers *buffers, uint32_t dictionary_size,
                              uint32_t count, uint8_t *__restrict__ values, uint32_t size) {
    const uint8_t *dictionary = (const uint8_t *)buffers->dictionary;
    uint32_t highest = 0;
    TEAM_FOR_BURSTS (count) {
        uint32_t indexes[BURST_SIZE];
        uint64_t entries[BURST_SIZE];
        FOR_LOADS (k, i)
            indexes[k] = buffers->streams[0][i];
        FOR_LOADS (k, i) {
            highest = MAX(highest, indexes[k]);
            entries[k] = load_aligned(
                dictionary + (size_t)MIN(indexes[k], dictionary_size - 1) * size, size);
        }
        FOR_STORES (k, i)
            store_value(values + (size_t)i * size, entries[k], size);
    }
    return team_largest(highest) < dictionary_size;
}

// `values` is where the page's plain bytes go.
TEAM_STEP status decode_page(const uint8_t *packed, uint32_t packed_size,
                             const column_layout *layout, uint32_t count, uint8_t *values,
                             decoder_tables *tables, decoder_buffers *buffers) {
    uint32_t size = layout->value_size, dictionary_size;
    if (packed_size == count * size) {
        team_copy(values, packed, packed_size);
        return STATUS_OK;
    }
    cursor from = {packed, packed_size, STATUS_OK};
    value_map map = read_page_header(&from, count, size, &dictionary_size);
    uint32_t map_streams = map_stream_count(&map, size);
    uint32_t mapped = dictionary_size > 0 ? dictionary_size : count;
    // The indexes come last, when the dictionary's streams have been used.
    for (uint32_t i = 0; i < map_streams + (dictionary_size > 0); i++) {
        decode_stream(&from, i < map_streams ? mapped : count, tables,
                      buffers->streams[i % map_streams]);
        if (from.result != STATUS_OK)
            return from.result;
        if (i + 1 == map_streams) {
            WITH_CONSTANT_SIZE(size, unmap_values, &map, buffers, mapped,
                               dictionary_size > 0 ? (uint8_t *)buffers->dictionary : values,
                               layout->is_big_endian);
            team_wait();
        }
    }
    if (dictionary_size > 0)
        cursor_require(&from, WITH_CONSTANT_SIZE(size, look_up_values, buffers, dictionary_size,
                                                 count, values));
    cursor_require(&from, from.left == 0);
    return from.result;
}
