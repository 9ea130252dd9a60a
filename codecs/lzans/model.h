// How the lzans encoder makes a model, on either device. None of it is part of the format.
//
// It starts from the streams of one kind that lzss has made for a block:
//   1. lzans_choose_classes() clusters the values of the previous symbol by the symbols that follow
//      them, and likewise those of the hint. The clusters are the classes.
//   2. lzans_count() makes a histogram for each context of each stream.
//   3. Those histograms are clustered, for lzans_table_goal().
//   4. lzans_make_tables() makes a table for each cluster.
// A whole team calls each of these. If the model pays, each stream is then coded backwards.
#pragma once

#include <assert.h>

#include "codecs/entropy/cluster.h"
#include "codecs/lzans/format.h"

enum {
    LZANS_SECTION_CONTEXTS = 72, // the most in all five streams together
    // A level takes less than two bytes.
    LZANS_MODEL_ROOM = (2 * LZANS_MAX_TABLES + 2) * LZANS_SYMBOLS,
    // A part costs three bytes, and a GPU takes as long for a stream as for one of its parts.
    LZANS_PART_SYMBOLS = 2048,
    LZANS_FEW_SYMBOLS = 1024,
    // About what a table takes in the payload, and what each of its symbols adds.
    LZANS_TABLE_PRICE = 200 * PRICE_BIT,
    LZANS_LEVEL_PRICE = 4 * PRICE_BIT,
};

static_assert((int)LZANS_MAX_TABLES <= (int)CLUSTER_MAX, "each table is a cluster");

typedef struct {
    uint32_t previous, hints;
} lzans_class_limits;

SHARED_INLINE lzans_class_limits lzans_class_limits_of(uint32_t stream) {
    const lzans_class_limits limits[LZSS_STREAMS] = {{6, 5}, {24, 1}, {1, 4}, {2, 2}, {1, 10}};
    return limits[stream];
}

// One section's stream.
typedef struct {
    const uint8_t *symbols, *hints;
    uint32_t count;
    uint32_t size;     // as lzss codes it
    histogram *counts; // room for one in each context that lzans_class_limits_of() allows
} lzans_source;

typedef struct {
    lzans_model model;
    lzans_range ranges[LZANS_MAX_TABLES][LZANS_SYMBOLS];
    uint8_t levels[LZANS_MAX_TABLES][LZANS_SYMBOLS];
    uint8_t table_of[CLUSTER_MAX];
    team_total price; // of all symbols

    uint32_t pairs[LZANS_SYMBOLS][LZANS_SYMBOLS]; // by a value, and the symbol that comes with it
    histogram by_value[LZANS_SYMBOLS];
    cluster_member values[LZANS_SYMBOLS];
    clustering clusters;
} lzans_workspace;

// The making of one model.
typedef struct {
    uint32_t stream, max_tables;
    uint32_t source_count;
    const lzans_source *sources;
    cluster_member *members; // room for LZANS_MAX_CONTEXTS for each source
    lzans_workspace *work;
} lzans_training;

// The others stay as lzss has them: constant, or raw because they are incompressible.
SHARED_INLINE bool lzans_is_modelled(const lzans_source *source) {
    return source->size > 1 && (source->size < source->count || source->count < LZANS_PART_SYMBOLS);
}

// Parts come in fours, for a CPU to interleave.
SHARED_INLINE uint32_t lzans_part_count(uint32_t count) {
    return count < LZANS_FEW_SYMBOLS ? 1 : 4 * DIVIDE_UP(count, 4 * LZANS_PART_SYMBOLS);
}

SHARED_INLINE uint32_t lzans_previous(const lzans_source *source, uint32_t at, bool starts_part) {
    return starts_part ? 0 : source->symbols[at - 1];
}

// Tokens have no hints of their own.
SHARED_INLINE uint32_t lzans_context_at(const lzans_model *model, const lzans_source *source,
                                        uint32_t at, bool starts_part) {
    return lzans_context(model, lzans_previous(source, at, starts_part),
                         source->hints ? source->hints[at] : 0);
}

// Counts a sample of the pairs, and returns the step between them.
SHARED_INLINE uint32_t lzans_count_pairs(const lzans_training *training, bool by_hint) {
    lzans_workspace *work = training->work;
    uint32_t total = 0;
    for (uint32_t i = 0; i < training->source_count; i++)
        total += lzans_is_modelled(&training->sources[i]) ? training->sources[i].count : 0;
    // The step is odd, because hints and data often repeat at a power of two.
    uint32_t step = DIVIDE_UP(total, CLUSTER_MAX_TOTAL / 2) | 1;
    TEAM_FOR (i, LZANS_SYMBOLS * LZANS_SYMBOLS)
        work->pairs[i / LZANS_SYMBOLS][i % LZANS_SYMBOLS] = 0;
    team_wait();
    for (uint32_t i = 0; i < training->source_count; i++) {
        lzans_source source = training->sources[i];
        TEAM_FOR (sample, lzans_is_modelled(&source) ? source.count / step : 0) {
            uint32_t at = sample * step;
            uint32_t value = by_hint ? source.hints[at] : lzans_previous(&source, at, at == 0);
            team_add(&work->pairs[value][source.symbols[at]], 1U);
        }
    }
    team_wait();
    TEAM_FOR (i, LZANS_SYMBOLS * LZANS_SYMBOLS / 2) {
        uint32_t value = i / (LZANS_SYMBOLS / 2), pair = i % (LZANS_SYMBOLS / 2);
        const uint32_t *counts = &work->pairs[value][(size_t)2 * pair];
        work->by_value[value].pairs[pair] = MIN(counts[0], 0xFFFF) | MIN(counts[1], 0xFFFF) << 16;
        if (pair == 0)
            work->values[value].counts = &work->by_value[value];
    }
    team_wait();
    return step;
}

SHARED_INLINE void lzans_classify(const lzans_training *training, bool by_hint, uint32_t most,
                                  lzans_classes *classes) {
    lzans_workspace *work = training->work;
    if (most > 1) {
        uint32_t step = lzans_count_pairs(training, by_hint);
        // A class adds to each stream's header, and needs about one more table.
        cluster_goal goal = {most,
                             LZANS_TABLE_PRICE + 32 * PRICE_BIT * training->source_count / step,
                             LZANS_LEVEL_PRICE};
        cluster_histograms(&work->clusters, work->values, LZANS_SYMBOLS, goal);
    }
    if (team_leads()) {
        classes->count = most > 1 ? MAX(cluster_number(&work->clusters, CLUSTER_MAX), 1) : 1;
        // A value that was not seen takes the class of the one before, which is the cheapest.
        for (uint32_t value = 0, current = 0; value < LZANS_SYMBOLS; value++) {
            if (most > 1 && !work->values[value].is_empty)
                current = cluster_number(&work->clusters, work->values[value].cluster);
            classes->of[value] = (uint8_t)current;
        }
    }
    team_wait();
}

SHARED_INLINE void lzans_choose_classes(const lzans_training *training) {
    lzans_class_limits limits = lzans_class_limits_of(training->stream);
    lzans_model *model = &training->work->model;
    lzans_classify(training, false, MIN(limits.previous, training->max_tables), &model->previous);
    lzans_classify(training, true, MIN(limits.hints, training->max_tables), &model->hints);
}

SHARED_INLINE void lzans_count(const lzans_training *training, uint32_t index) {
    const lzans_model *model = &training->work->model;
    lzans_source source = training->sources[index];
    uint32_t contexts = lzans_context_count(model);
    TEAM_FOR (i, contexts * CLUSTER_SYMBOLS / 2)
        source.counts[i / (CLUSTER_SYMBOLS / 2)].pairs[i % (CLUSTER_SYMBOLS / 2)] = 0;
    TEAM_FOR (context, contexts)
        training->members[index * contexts + context].counts = &source.counts[context];
    team_wait();
    if (!lzans_is_modelled(&source))
        return;
    uint32_t length = lzans_part_length(source.count, lzans_part_count(source.count));
    for (uint32_t first = 0; first < source.count; first += length)
        TEAM_FOR (i, MIN(length, source.count - first))
            histogram_add(&source.counts[lzans_context_at(model, &source, first + i, i == 0)],
                          source.symbols[first + i], 1);
}

SHARED_INLINE uint32_t lzans_member_count(const lzans_training *training) {
    return training->source_count * lzans_context_count(&training->work->model);
}

SHARED_INLINE cluster_goal lzans_table_goal(const lzans_training *training) {
    cluster_goal goal = {training->max_tables, LZANS_TABLE_PRICE, LZANS_LEVEL_PRICE};
    return goal;
}

// The level whose square is nearest to the symbol's share. A table for few symbols gets lower
// levels, which are less exact but cheaper to write.
SHARED_INLINE uint32_t lzans_level_of(uint32_t count, uint32_t total, uint32_t scale) {
    uint32_t level = count > 0;
    while ((uint64_t)(level * level + level) * total < (uint64_t)count * scale)
        level++;
    return level;
}

SHARED_INLINE void lzans_make_table(lzans_workspace *work, uint32_t cluster) {
    const uint32_t *counts = work->clusters.sums[cluster];
    uint32_t total = work->clusters.totals[cluster];
    uint32_t table = cluster_number(&work->clusters, cluster);
    uint32_t scale = MIN(total / 2, (uint32_t)LZANS_SLOTS);
    for (uint32_t symbol = 0; symbol < LZANS_SYMBOLS; symbol++)
        work->levels[table][symbol] = (uint8_t)lzans_level_of(counts[symbol], total, scale);
    lzans_share_out(work->levels[table], work->ranges[table]);
    team_total price = 0;
    for (uint32_t symbol = 0; symbol < LZANS_SYMBOLS; symbol++)
        if (counts[symbol] > 0)
            price += (team_total)counts[symbol] *
                     (LZANS_SLOT_BITS * PRICE_BIT - price_log2(work->ranges[table][symbol].share));
    team_add(&work->price, price);
    work->table_of[cluster] = (uint8_t)table;
}

SHARED_INLINE void lzans_write_classes(field_writer *writer, const lzans_classes *classes) {
    field_put(writer, classes->count - 1, LZANS_COUNT_BITS);
    for (uint32_t value = 0, current = 0; value < LZANS_SYMBOLS && classes->count > 1; value++) {
        field_put(writer, classes->of[value] != current, 1);
        if (classes->of[value] != current)
            field_put(writer, classes->of[value], lzans_index_bits(classes->count));
        current = classes->of[value];
    }
}

SHARED_INLINE void lzans_write_level(field_writer *writer, uint32_t level, uint32_t predicted) {
    uint32_t zigzag = level < predicted ? 2 * (predicted - level) - 1 : 2 * (level - predicted);
    uint32_t low = lzans_level_bits(predicted), number = zigzag + (1U << low);
    uint32_t width = floor_log2(number);
    huffman_put_number(writer, width - low, low_bits(number, width), width);
}

// Returns its size.
SHARED_INLINE uint32_t lzans_write_list(const lzans_workspace *work, uint32_t list,
                                        uint8_t *bytes) {
    field_writer writer = field_writer_to(bytes);
    uint32_t tables = work->model.table_count, predicted = 0;
    for (uint32_t symbol = list; symbol < LZANS_SYMBOLS; symbol += lzans_list_count(tables)) {
        bool is_used = work->clusters.overall[symbol] > 0;
        field_put(&writer, is_used, 1);
        for (uint32_t table = 0; table < tables && is_used; table++) {
            lzans_write_level(&writer, work->levels[table][symbol], predicted);
            predicted = work->levels[table][symbol];
        }
    }
    return field_finish(&writer);
}

// Writes the model after its size, and returns the bytes of both.
SHARED_INLINE uint32_t lzans_write_model(const lzans_workspace *work, uint8_t *bytes) {
    field_writer writer = field_writer_to(bytes + LZANS_MODEL_SIZE_BYTES);
    field_put(&writer, work->model.table_count - 1, LZANS_COUNT_BITS);
    lzans_write_classes(&writer, &work->model.previous);
    lzans_write_classes(&writer, &work->model.hints);
    uint32_t end = LZANS_MODEL_SIZE_BYTES + field_finish(&writer);
    uint32_t last = lzans_list_count(work->model.table_count) - 1;
    for (uint32_t list = 0; list < last; list++) {
        uint32_t size = lzans_write_list(work, list, bytes + end + LZANS_MODEL_SIZE_BYTES);
        store16(bytes + end, (uint16_t)size);
        end += LZANS_MODEL_SIZE_BYTES + size;
    }
    end += lzans_write_list(work, last, bytes + end);
    store16(bytes, (uint16_t)(end - LZANS_MODEL_SIZE_BYTES));
    return end;
}

// rANS decodes more slowly than a Huffman code, so it must save a little for each symbol.
// Literals must save more, because they can be many and their hints take longer to find.
SHARED_INLINE bool lzans_model_pays(const lzans_training *training, uint32_t model_size) {
    uint64_t size = model_size + training->work->price / PRICE_BIT / 8, count = 0, size_without = 0;
    for (const lzans_source *source = training->sources;
         source < training->sources + training->source_count; source++) {
        if (!lzans_is_modelled(source))
            continue;
        size += lzans_stream_header_size(&training->work->model) +
                lzans_part_count(source->count) * (LZANS_STATE_SIZE - 1);
        size_without += source->size;
        count += source->count;
    }
    return size + count / (training->stream == LZSS_LITERALS ? 128 : 1024) < size_without;
}

// `bytes` has LZANS_MODEL_ROOM. To the leader it returns how many of them are to go into the
// payload, which is 0 if the model does not pay.
SHARED_INLINE uint32_t lzans_make_tables(const lzans_training *training, uint8_t *bytes) {
    lzans_workspace *work = training->work;
    if (team_leads())
        work->price = 0;
    team_wait();
    TEAM_FOR (cluster, CLUSTER_MAX)
        if (work->clusters.totals[cluster] > 0)
            lzans_make_table(work, cluster);
    team_wait();
    if (!team_leads())
        return 0;
    work->model.table_count = cluster_number(&work->clusters, CLUSTER_MAX);
    uint32_t size = work->model.table_count > 0 ? lzans_write_model(work, bytes) : 0;
    return size > 0 && lzans_model_pays(training, size) ? size : 0;
}

SHARED_INLINE lzans_stream_header lzans_header_of(const lzans_training *training, uint32_t index) {
    uint32_t contexts = lzans_context_count(&training->work->model);
    lzans_stream_header header = {lzans_part_count(training->sources[index].count),
                                  lzans_stream_header_size(&training->work->model),
                                  {0}};
    for (uint32_t context = 0; context < contexts; context++) {
        const cluster_member *member = &training->members[index * contexts + context];
        header.tables[context] = member->is_empty ? 0 : training->work->table_of[member->cluster];
    }
    return header;
}

SHARED_INLINE void lzans_write_stream_header(const lzans_model *model,
                                             const lzans_stream_header *header, uint8_t *bytes) {
    field_writer writer = field_writer_to(bytes);
    field_put(&writer, header->part_count - 1, LZANS_COUNT_BITS);
    for (uint32_t context = 0; context < lzans_context_count(model); context++)
        field_put(&writer, header->tables[context], lzans_index_bits(model->table_count));
    field_finish(&writer);
}

// The most words that a stream may have. With more, it stays raw.
SHARED_INLINE int32_t lzans_word_limit(const lzans_stream_header *header, uint32_t count) {
    int32_t room = (int32_t)(count - count / 128) - 1 - (int32_t)lzans_words_at(header);
    return room < 0 ? -1 : room / LZANS_WORD_SIZE;
}

// Whether a word must leave the state before a symbol with this range goes in.
SHARED_INLINE bool lzans_state_is_full(uint32_t state, lzans_range range) {
    return state >> (32 - LZANS_SLOT_BITS) >= range.share;
}

SHARED_INLINE uint32_t lzans_put_symbol(uint32_t state, lzans_range range) {
    return (state / range.share << LZANS_SLOT_BITS) + state % range.share + range.first;
}
