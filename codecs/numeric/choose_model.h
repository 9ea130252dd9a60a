// Chooses a stream's model from all its residuals: first the bins, and then the contexts.
#pragma once

#include "codecs/numeric/encoder.h"

enum {
    BIN_COST = 40 * COST_BIT, // about what it takes to describe a bin, with its frequencies
    FREQUENCY_COST = 7 * COST_BIT,
    NOISE_COST = 8 * COST_BIT,
    TRIAL_LANE_LENGTH = 512, // rates are compared on so much of each lane
    NO_BIN = 0xFF,
};

// For a core. Equal codes are frequent, and each increment would wait for the last, so every other
// code goes to a second set of counts.
TEAM_STEP void count_codes(encoder_tables *tables, const uint16_t *codes, uint32_t count) {
    uint32_t *others = tables->odd_cells;
    memset(others, 0, sizeof tables->odd_cells);
    for (uint32_t i = 0; i + 1 < count; i += 2) {
        tables->cells[codes[i]]++;
        others[codes[i + 1]]++;
    }
    others[codes[count - 1]] += count % 2;
    for (uint32_t cell = 0; cell < CELLS; cell++)
        tables->cells[cell] += others[cell];
}

// Sets each residual's code to its cell, and counts the cells.
TEAM_STEP void count_cells(const page_encoder *self, const uint32_t *numbers, uint32_t count,
                           const residual_summary *summary) {
    uint32_t *cells = tables_of(self)->cells, center = summary->center, spike = summary->spike;
    uint16_t *__restrict__ codes = buffers_of(self)->codes;
    TEAM_FOR (cell, CELLS)
        cells[cell] = 0;
    team_wait();
    // A GPU counts at once. A core does so afterwards, because that loop cannot use vectors.
    TEAM_FOR_BURSTS (count) {
        uint32_t loaded[BURST_SIZE];
        FOR_LOADS (k, i)
            loaded[k] = numbers[i];
        FOR_STORES (k, i) {
            uint32_t cell = cell_or_spike(loaded[k] - center, CELL_BITS, spike, SPIKE_CELL);
            codes[i] = (uint16_t)cell;
            if (BURST_SIZE > 1)
                team_add(&cells[cell], 1U);
        }
    }
    if (BURST_SIZE == 1)
        count_codes(tables_of(self), codes, count);
    team_wait();
}

// The cost of a bin with `count` of `total` residuals. However rare it is, it takes a whole slot
// from the others.
SHARED_INLINE uint64_t bin_cost(uint32_t count, uint32_t width, uint32_t total, uint32_t overhead) {
    if (count == 0)
        return 0;
    uint32_t share = MAX(count, total / SLOTS);
    return (uint64_t)count * (width * COST_BIT + cost_log2(total) - cost_log2(share)) +
           (uint64_t)(share - count) * COST_BIT * 3 / 2 + overhead;
}

// Joins the cells of a group in pairs, and those in pairs again, wherever one bin is cheaper than
// the best for its halves. The first cell of each bin gets the number of those steps, in place of
// its bin, and the others get NO_BIN. Returns the number of bins that have residuals.
SHARED_INLINE uint32_t join_cells(encoder_tables *tables, uint32_t group, uint32_t total,
                                  uint32_t overhead) {
    uint32_t first = group * GROUP_CELLS, width = cell_width(first, CELL_BITS);
    uint32_t counts[CELL_BITS + 1], bins = 0; // of the first halves that wait for their second
    uint64_t costs[CELL_BITS + 1];
    uint8_t *joins = tables->bin_of_cell + first;
    uint32_t in_group = 0;
    for (uint32_t i = 0; i < GROUP_CELLS; i++)
        in_group |= tables->cells[first + i];
    if (in_group == 0) { // as most groups are
        memset(joins, NO_BIN, GROUP_CELLS);
        return 0;
    }
    for (uint32_t i = 0; i < GROUP_CELLS; i++) {
        uint32_t count = tables->cells[first + i], steps = 0;
        uint64_t cost = bin_cost(count, width, total, overhead);
        joins[i] = count > 0 ? 0 : NO_BIN;
        while (i >> steps & 1) {
            count += counts[steps];
            cost += costs[steps++];
            uint64_t joined = bin_cost(count, width + steps, total, overhead);
            if (joined >= cost)
                continue;
            cost = joined;
            uint8_t *start = joins + i + 1 - (1U << steps);
            memset(start, NO_BIN, (size_t)1 << steps);
            *start = (uint8_t)steps;
        }
        counts[steps] = count;
        costs[steps] = cost;
    }
    for (uint32_t i = 0; i < GROUP_CELLS; i++)
        bins += joins[i] != NO_BIN;
    return bins;
}

// Makes the bins that join_cells() chose for a group, and gives its cells their numbers.
SHARED_INLINE void make_bins(encoder_tables *tables, uint32_t group, uint32_t bin) {
    for (uint32_t cell = group * GROUP_CELLS; cell < (group + 1) * GROUP_CELLS;) {
        uint32_t joins = tables->bin_of_cell[cell];
        if (joins == NO_BIN) {
            cell++;
            continue;
        }
        tables->model.bases[bin] = cell_base(cell);
        tables->model.widths[bin] = (uint8_t)(cell_width(cell, CELL_BITS) + joins);
        tables->bin_counts[bin] = 0;
        for (uint32_t end = cell + (1U << joins); cell < end; cell++) {
            tables->bin_counts[bin] += tables->cells[cell];
            tables->bin_of_cell[cell] = (uint8_t)bin;
        }
        bin++;
    }
}

TEAM_STEP void choose_bins(encoder_tables *tables, uint32_t count, uint32_t spike) {
    ASSUME_SHARED(tables);
    uint32_t *group_bins = tables->picks, bins = BINS_MAX;
    // The last bin is kept for the spike. One bin for each group always fits.
    for (uint32_t overhead = BIN_COST; bins >= BINS_MAX; overhead += overhead / 2) {
        bins = 0;
        TEAM_FOR (group, GROUPS) {
            group_bins[group] = join_cells(tables, group, count, overhead);
            bins += group_bins[group];
        }
        bins = (uint32_t)team_sum(bins);
    }
    TEAM_FOR (group, GROUPS) {
        uint32_t first = 0;
        if (group_bins[group] == 0)
            continue;
        for (uint32_t before = 0; before < group; before++)
            first += group_bins[before];
        make_bins(tables, group, first);
    }
    if (team_leads()) {
        tables->bin_of_cell[SPIKE_CELL] = (uint8_t)bins;
        tables->model.bases[bins] = spike;
        tables->model.widths[bins] = tables->model.magnitudes[bins] = 0;
        tables->bin_counts[bins] = tables->cells[SPIKE_CELL];
        tables->model.bin_count = bins + (tables->cells[SPIKE_CELL] > 0);
    }
    team_wait();
}

// What orders the bins by magnitude. After a prediction, large residuals tend to follow large ones
// of either sign. Without one, high numbers tend to follow high ones.
SHARED_INLINE int64_t magnitude_key(const stream_model *model, uint32_t bin, bool is_predicted) {
    int64_t middle = 2 * (int64_t)(int32_t)model->bases[bin] + (1U << model->widths[bin]) - 1;
    return is_predicted ? MAX(middle, -middle) : middle;
}

// Gives each magnitude an equal share of the residuals, as nearly as the bins allow.
TEAM_STEP void assign_magnitudes(encoder_tables *tables, uint32_t count, bool is_predicted) {
    ASSUME_SHARED(tables);
    stream_model *model = &tables->model;
    TEAM_FOR (bin, model->bin_count) {
        int64_t key = magnitude_key(model, bin, is_predicted);
        uint32_t twice_below = 0;
        for (uint32_t other = 0; other < model->bin_count; other++) {
            int64_t other_key = magnitude_key(model, other, is_predicted);
            twice_below +=
                tables->bin_counts[other] * (uint32_t)((other_key < key) + (other_key <= key));
        }
        model->magnitudes[bin] = (uint8_t)(twice_below * (MAGNITUDES / 2) / count);
    }
    team_wait();
}

// Counts the bins in each context, over the first `limit` residuals of each lane. If `is_final`,
// the codes change from cells to contexts and bins.
TEAM_LOOP void count_contexts(const page_encoder *self, uint32_t count, uint32_t rate,
                              uint32_t limit, bool is_final) {
    encoder_tables *tables = tables_of(self);
    uint32_t *counts = tables->context_counts[0];
    TEAM_FOR (i, CONTEXTS * BINS_MAX)
        counts[i] = 0;
    team_wait();
    TEAM_FOR (lane, lane_count(count)) {
        code_group *groups =
            buffers_of(self)->code_groups + lane * lane_length(count) / LANE_LENGTH_UNIT;
        int32_t average = AVERAGE_START;
        for (uint32_t left = MIN(lane_size(count, lane), limit); left > 0; groups++) {
            code_group group = *groups;
            PREFETCH_ON_GPU(groups + 2);
            uint32_t size = MIN(left, (uint32_t)LANE_LENGTH_UNIT);
            // The counting comes last, because no compiler would move a look-up above it.
            FULLY_UNROLLED
            for (uint32_t i = 0; i < LANE_LENGTH_UNIT; i++) {
                uint32_t bin = tables->bin_of_cell[i < size ? group.of[i] : (uint32_t)SPIKE_CELL];
                group.of[i] = (uint16_t)((uint32_t)(average >> CONTEXT_SHIFT) * BINS_MAX + bin);
                average = next_average(average, tables->model.magnitudes[bin], rate);
            }
            FULLY_UNROLLED
            for (uint32_t i = 0; i < LANE_LENGTH_UNIT; i++)
                team_add(&counts[group.of[i]], (uint32_t)(i < size));
            if (is_final)
                *groups = group;
            left -= size;
        }
    }
    team_wait();
}

// Makes each context's counts include those of the contexts before it.
TEAM_STEP void accumulate_contexts(encoder_tables *tables) {
    ASSUME_SHARED(tables);
    TEAM_FOR (bin, tables->model.bin_count)
        for (uint32_t context = 1; context < CONTEXTS; context++)
            tables->context_counts[context][bin] += tables->context_counts[context - 1][bin];
    team_wait();
}

// These two take the contexts from `first` to just before `end` together.
SHARED_INLINE uint32_t bin_count_in(const encoder_tables *tables, uint32_t first, uint32_t end,
                                    uint32_t bin) {
    return tables->context_counts[end - 1][bin] -
           (first > 0 ? tables->context_counts[first - 1][bin] : 0);
}

SHARED_INLINE uint64_t table_cost(const encoder_tables *tables, uint32_t first, uint32_t end) {
    uint64_t cost = 0;
    uint32_t total = 0;
    for (uint32_t bin = 0; bin < tables->model.bin_count; bin++) {
        uint32_t count = bin_count_in(tables, first, end, bin);
        cost += (count > 0 ? (uint32_t)FREQUENCY_COST : (uint32_t)COST_BIT) - count_log2(count);
        total += count;
    }
    return cost + count_log2(total);
}

// Residuals that are mostly raw bits gain too little from contexts for a trial to pay. What they do
// gain comes from slow changes of scale, as between the rows of a model's weights.
TEAM_STEP uint32_t choose_rate(const page_encoder *self, uint32_t count, bool is_noise) {
    uint32_t rates = self->task.rates, best = floor_log2(rates);
    if (is_noise)
        return best;
    uint64_t lowest = UINT64_MAX;
    for (uint32_t rate = 0; rates >> rate != 0 && set_bit_count(rates) > 1; rate++) {
        if (!(rates >> rate & 1))
            continue;
        count_contexts(self, count, rate, TRIAL_LANE_LENGTH, false);
        uint64_t cost = 0;
        TEAM_FOR (context, CONTEXTS) {
            uint32_t total = 0;
            for (uint32_t bin = 0; bin < tables_of(self)->model.bin_count; bin++) {
                uint32_t seen = tables_of(self)->context_counts[context][bin];
                cost += (seen > 0 ? COST_BIT : 0) - count_log2(seen);
                total += seen;
            }
            cost += count_log2(total);
        }
        cost = team_sum(cost);
        if (cost < lowest) {
            lowest = cost;
            best = rate;
        }
    }
    return best;
}

// Cuts the contexts into ranges that each get a table, one cut at a time while that pays. The
// result has a bit for the first context of each range, and one for CONTEXTS.
TEAM_STEP uint32_t cut_contexts(const encoder_tables *tables) {
    ASSUME_SHARED(tables);
    uint32_t cuts = 1U | 1U << CONTEXTS;
    for (uint32_t table_count = 1; table_count < TABLES_MAX; table_count++) {
        // The first cut also brings the magnitudes and the map into the model.
        uint64_t overhead = table_count == 1 ? (40 + 2 * tables->model.bin_count) * COST_BIT : 0;
        uint64_t best = 0;
        TEAM_FOR (cut, CONTEXTS) {
            if (cuts >> cut & 1)
                continue;
            uint32_t first = floor_log2(low_bits(cuts, cut)),
                     end = cut + trailing_zeros64(cuts >> cut);
            uint64_t whole = table_cost(tables, first, end);
            uint64_t apart =
                table_cost(tables, first, cut) + table_cost(tables, cut, end) + overhead;
            if (apart < whole)
                best = MAX(best, (whole - apart) * CONTEXTS + cut);
        }
        best = team_largest(best);
        if (best == 0)
            break;
        cuts |= 1U << best % CONTEXTS;
    }
    return cuts;
}

// A rare bin gets one slot. The others share the rest by their counts, and each gets at least one,
// since rare bins take too few to halve a share.
SHARED_INLINE void normalize_table(encoder_tables *tables, uint32_t table, uint32_t first,
                                   uint32_t end) {
    uint32_t bins = tables->model.bin_count, total = 0, slots = SLOTS;
    for (uint32_t bin = 0; bin < bins; bin++)
        total += bin_count_in(tables, first, end, bin);
    uint32_t rare = 3 * total / (2 * SLOTS), common_total = total, sum = 0, used = 0;
    for (uint32_t bin = 0; bin < bins; bin++) {
        uint32_t count = bin_count_in(tables, first, end, bin);
        slots -= count > 0 && count <= rare;
        common_total -= count <= rare ? count : 0;
    }
    for (uint32_t bin = 0; bin < bins; bin++) {
        uint32_t count = bin_count_in(tables, first, end, bin), frequency = count > 0;
        if (count > rare) {
            sum += count;
            frequency = (sum * slots + common_total / 2) / common_total - used;
            used += frequency;
        }
        tables->model.frequencies[table][bin] = (uint16_t)frequency;
    }
}

// Stands for the steps above where all residuals share the first context.
TEAM_STEP void take_one_context(const page_encoder *self, uint32_t count) {
    encoder_tables *tables = tables_of(self);
    uint16_t *codes = buffers_of(self)->codes;
    TEAM_FOR (i, ROUND_UP(count, (uint32_t)LANE_LENGTH_UNIT))
        codes[i] = i < count ? tables->bin_of_cell[codes[i]] : 0;
    TEAM_FOR (bin, tables->model.bin_count)
        tables->context_counts[CONTEXTS - 1][bin] = tables->bin_counts[bin];
    team_wait();
}

// Sets the tables' model, and each residual's code. The residuals are the numbers less the center.
TEAM_STEP void choose_model(const page_encoder *self, const uint32_t *numbers, uint32_t count,
                            const residual_summary *summary, bool is_predicted) {
    encoder_tables *tables = tables_of(self);
    count_cells(self, numbers, count, summary);
    choose_bins(tables, count, summary->spike);
    assign_magnitudes(tables, count, is_predicted);
    uint32_t rate = choose_rate(
        self, count, !is_predicted && summary->cost > NOISE_COST && self->task.kind >= DATA_FLOAT);
    uint32_t cuts = 1U | 1U << CONTEXTS, table_map = 0;
    if (self->task.is_hurried) {
        take_one_context(self, count);
    } else {
        count_contexts(self, count, rate, UINT32_MAX, true);
        accumulate_contexts(tables);
        cuts = cut_contexts(tables);
    }
    for (uint32_t context = 0; context < CONTEXTS; context++)
        table_map |= (set_bit_count(low_bits(cuts, context + 1)) - 1) << 2 * context;
    TEAM_FOR (first, CONTEXTS) {
        if (!(cuts >> first & 1))
            continue;
        uint32_t table = table_of_context(table_map, first);
        normalize_table(tables, table, first, first + 1 + trailing_zeros64(cuts >> (first + 1)));
        model_fill_entries(&tables->model, table);
    }
    if (team_leads()) {
        tables->model.table_count = set_bit_count(cuts) - 1;
        tables->model.table_map = table_map;
        tables->model.rate = rate;
    }
    team_wait();
}
