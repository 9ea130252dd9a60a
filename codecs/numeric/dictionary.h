// Makes a page's dictionary: its distinct values in ascending order. Where the values are few and
// far apart, their indexes are much smaller numbers, and are still as easy to predict.
#pragma once

#include "codecs/numeric/sample.h"

// Each thread of a sort has its own counts, so a team must take fewer bits at once.
#ifdef __CUDA_ARCH__
#define SORT_DIGIT_BITS 4U
#else
#define SORT_DIGIT_BITS 11U
#endif

// The bits of a slot's number in a hash table for so many values, which is at most half full.
SHARED_INLINE uint32_t hash_table_bits(uint32_t count) {
    return floor_log2(MIN(MAX(count, 2U), (uint32_t)DICTIONARY_MAX) - 1) + 2;
}

SHARED_INLINE uint32_t first_slot(uint64_t value, uint32_t bits) {
    return (uint32_t)((value ^ value >> 32) * 0x9E3779B97F4A7C15U >> (64 - bits));
}

// A key's unsigned order is the value's own. Equal keys mean equal bits.
SHARED_INLINE uint64_t sort_key(uint64_t value, data_kind kind, uint32_t size) {
    if (kind < DATA_SIGNED)
        return value;
    return (kind == DATA_SIGNED ? value : order_float(value, size)) ^ sign_bit(size);
}

SHARED_INLINE uint64_t value_of_key(uint64_t key, data_kind kind, uint32_t size) {
    if (kind < DATA_SIGNED)
        return key;
    return kind == DATA_SIGNED ? key ^ sign_bit(size) : order_float(key ^ sign_bit(size), size);
}

// Returns the slot that has this value, or claims one for it. A slot holds 1 plus the position of a
// value, or 0. `*is_new` tells whether the slot was claimed. Narrow values are their own slots.
TEAM_LOOP uint32_t find_slot(uint32_t *table, uint32_t bits, const value_array *values,
                             uint64_t value, uint32_t position, bool *is_new) {
    bool is_direct = 8 * values->size <= bits;
    for (uint32_t slot = is_direct ? (uint32_t)value : first_slot(value, bits);;
         slot = low_bits(slot + 1, bits)) {
        uint32_t holder = *(volatile uint32_t *)&table[slot];
        if (holder == 0)
            holder = team_claim(&table[slot], position + 1);
        *is_new = holder == 0;
        if (holder == 0 || is_direct || value_at(values, holder - 1) == value)
            return slot;
    }
}

TEAM_LOOP void insert_values(const page_encoder *self, value_array values, uint32_t *table,
                             uint32_t size) {
    encoder_buffers *buffers = buffers_of(self);
    uint32_t bits = hash_table_bits(values.count);
    values.size = size;
    TEAM_FOR_BURSTS (values.count) {
        uint64_t loaded[BURST_SIZE];
        load_burst(&values, burst_start, loaded);
        FOR_STORES (k, i) {
            bool is_new;
            buffers->indexes[i] = find_slot(table, bits, &values, loaded[k], i, &is_new);
            if (!is_new)
                continue;
            uint32_t taken = team_take(&tables_of(self)->taken);
            if (taken >= DICTIONARY_MAX)
                return;
            buffers->sort_keys[0][taken] = sort_key(loaded[k], self->task.kind, size);
        }
    }
}

// Returns the number of distinct values, or any above DICTIONARY_MAX if there are more. It leaves
// their keys in any order, and each value's slot in place of its index.
TEAM_STEP uint32_t collect_distinct(const page_encoder *self, const value_array *values,
                                    uint32_t *table) {
    TEAM_FOR (slot, 1U << hash_table_bits(values->count))
        table[slot] = 0;
    if (team_leads())
        tables_of(self)->taken = 0;
    team_wait();
    WITH_CONSTANT_SIZE(values->size, insert_values, self, *values, table);
    team_wait();
    return (uint32_t)team_largest(tables_of(self)->taken);
}

// Counts each key under its digit. With `sorted`, the count before that is the key's place there.
TEAM_LOOP void move_keys(const uint64_t *keys, uint32_t count, uint64_t lowest, uint32_t shift,
                         uint16_t *counts, uint64_t *sorted) {
    for (uint32_t first = 0; first < count; first += BURST_SIZE) {
        uint64_t loaded[BURST_SIZE];
        FULLY_UNROLLED
        for (uint32_t k = 0; k < BURST_SIZE; k++)
            loaded[k] = keys[MIN(first + k, count - 1)];
        FULLY_UNROLLED
        for (uint32_t k = 0; k < BURST_SIZE; k++) {
            size_t digit = ((loaded[k] - lowest) >> shift) % (1U << SORT_DIGIT_BITS);
            if (first + k >= count)
                break;
            uint32_t place = counts[digit * TEAM_SIZE]++;
            if (sorted)
                sorted[place] = loaded[k];
        }
    }
}

// One pass of a radix sort. Each thread moves one stretch of the keys, in order.
TEAM_STEP void sort_by_digit(encoder_tables *tables, const uint64_t *keys, uint64_t *sorted,
                             uint32_t count, uint64_t lowest, uint32_t shift) {
    ASSUME_SHARED(tables);
    uint32_t digits = 1U << SORT_DIGIT_BITS, share = DIVIDE_UP(count, TEAM_SIZE);
    uint32_t start = MIN(TEAM_RANK * share, count), end = MIN(start + share, count);
    uint16_t *mine = tables->digit_counts + TEAM_RANK; // every TEAM_SIZE-th
    for (uint32_t digit = 0; digit < digits; digit++)
        mine[(size_t)digit * TEAM_SIZE] = 0;
    move_keys(keys + start, end - start, lowest, shift, mine, NULL);
    team_wait();
    uint16_t *stretch = tables->digit_counts + (size_t)TEAM_RANK * digits;
    uint32_t sum = 0;
    for (uint32_t i = 0; i < digits; i++)
        sum += stretch[i];
    tables->picks[TEAM_RANK] = sum;
    team_wait();
    sum = 0;
    for (uint32_t rank = 0; rank != TEAM_RANK; rank++)
        sum += tables->picks[rank];
    for (uint32_t i = 0; i < digits; i++) {
        sum += stretch[i];
        stretch[i] = (uint16_t)(sum - stretch[i]);
    }
    team_wait();
    move_keys(keys + start, end - start, lowest, shift, mine, sorted);
    team_wait();
}

TEAM_STEP const uint64_t *sort_keys(const page_encoder *self, uint32_t count) {
    uint64_t(*keys)[DICTIONARY_MAX] = buffers_of(self)->sort_keys, highest = 0, lowest = UINT64_MAX;
    TEAM_FOR (i, count) {
        highest = MAX(highest, keys[0][i]);
        lowest = MIN(lowest, keys[0][i]);
    }
    lowest = ~team_largest(~lowest);
    uint32_t bits = bit_length64(team_largest(highest) - lowest), side = 0;
    for (uint32_t shift = 0; shift < bits; shift += SORT_DIGIT_BITS, side ^= 1)
        sort_by_digit(tables_of(self), keys[side], keys[side ^ 1], count, lowest, shift);
    return keys[side];
}

// Whether the sample in the buffers repeats its values more often than the cost of a value would
// explain. Such values are few and far apart. If they take several streams, any clear number of
// repeats is enough, because each stream then pays again for which value it is.
TEAM_STEP bool dictionary_is_promising(const page_encoder *self, const value_array *values,
                                       uint32_t unpredicted_cost, bool has_several_streams) {
    uint32_t size = sample_size(&self->task, values->count);
    uint32_t bits = MIN(unpredicted_cost, 30U * COST_BIT);
    uint64_t choices = ((uint64_t)(COST_BIT + bits % COST_BIT) << bits / COST_BIT) / COST_BIT;
    value_array sample = {(const uint8_t *)buffers_of(self)->sample.values, size, values->size,
                          false};
    uint64_t repeats_by_chance = (uint64_t)size * size / 2 / DICTIONARY_MAX;
    uint64_t expected =
        MAX(size * choices / (size + choices), has_several_streams ? size - size / 8 : 0);
    bool is_small = 1U << hash_table_bits(size) <= COUNT_OF(tables_of(self)->small_hash_table);
    uint32_t *table = is_small ? tables_of(self)->small_hash_table : buffers_of(self)->hash_table;
    return collect_distinct(self, &sample, table) + repeats_by_chance + 1 < expected;
}

// Sets the buffers' dictionary and indexes. The result is empty if the values are too many.
TEAM_STEP value_array make_dictionary(const page_encoder *self, const value_array *values) {
    encoder_buffers *buffers = buffers_of(self);
    uint8_t *bytes = (uint8_t *)buffers->dictionary;
    value_array dictionary = {bytes, collect_distinct(self, values, buffers->hash_table),
                              values->size, false};
    if (dictionary.count > DICTIONARY_MAX) {
        dictionary.count = 0;
        return dictionary;
    }
    const uint64_t *keys = sort_keys(self, dictionary.count);
    uint32_t bits = hash_table_bits(values->count);
    TEAM_FOR (rank, dictionary.count) {
        uint64_t value = value_of_key(keys[rank], self->task.kind, values->size);
        bool is_new;
        buffers->ranks[find_slot(buffers->hash_table, bits, values, value, 0, &is_new)] =
            (uint16_t)rank;
        store_value(bytes + (size_t)rank * values->size, value, values->size);
    }
    team_wait();
    TEAM_FOR_BURSTS (values->count) {
        uint32_t loaded[BURST_SIZE];
        FOR_LOADS (k, i)
            loaded[k] = buffers->indexes[i];
        FOR_LOADS (k, i)
            loaded[k] = buffers->ranks[loaded[k]];
        FOR_STORES (k, i)
            buffers->indexes[i] = loaded[k];
    }
    team_wait();
    return dictionary;
}
