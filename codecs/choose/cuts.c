// Groups a block's tiles into stretches, and judges their descriptions.
#include "codecs/choose/cuts.h"

// Each tile is put in a state: no table, or one of the block's frequent labels of tables. The
// stretches are the cheapest sequence of states at these costs. So a table needs more than half of
// its tiles to agree, which machine code and other mixed data seldom manage. It must also have five
// tiles to pay for two cuts, or three at an end of the block.
enum {
    COST_TABLE_MISSED = 5, // of a table's tile in the state of no table
    COST_TABLE_WRONG = 10, // of a tile in the state of a table that it is not
    COST_EDGE = 11,        // of each start and each end of a table

    STATES_MAX = 32, // state 0 is no table
};

typedef struct {
    uint32_t count;
    tile_label labels[STATES_MAX];
} state_list;

// How the cheapest sequences got to one tile. Any change of state passes through state 0.
typedef struct {
    uint32_t started; // a bit for each state whose table starts at this tile
    uint8_t ended;    // the state whose table ends before this tile, if any change happens here
} arrival;

static state_list frequent_labels(const tiling *tiles) {
    state_list states = {1, {LABEL_NO_TABLE}};
    uint32_t counts[UINT8_MAX + 1] = {0};
    for (uint32_t tile = 0; tile < tiles->count && states.count < STATES_MAX; tile++) {
        tile_label label = tiles->labels[tile];
        if (++counts[label] == STRETCH_TILES_MIN && label_value_size(label) > 0)
            states.labels[states.count++] = label;
    }
    return states;
}

static uint8_t cheapest_state(const uint32_t *costs, uint32_t count, uint32_t table_surcharge) {
    uint32_t best = 0, lowest = costs[0];
    for (uint32_t state = 1; state < count; state++) {
        if (costs[state] + table_surcharge < lowest) {
            lowest = costs[state] + table_surcharge;
            best = state;
        }
    }
    return (uint8_t)best;
}

static arrival advance(uint32_t *costs, const state_list *states, tile_label label) {
    arrival how = {0, cheapest_state(costs, states->count, COST_EDGE)};
    if (how.ended)
        costs[0] = costs[how.ended] + COST_EDGE;
    for (uint32_t state = 1; state < states->count; state++) {
        if (costs[0] + COST_EDGE < costs[state]) {
            costs[state] = costs[0] + COST_EDGE;
            how.started |= 1U << state;
        }
        if (label != LABEL_BLANK && label != states->labels[state])
            costs[state] += COST_TABLE_WRONG;
    }
    costs[0] += label_value_size(label) > 0 ? COST_TABLE_MISSED : 0;
    return how;
}

static void smooth_labels(const tiling *tiles, tile_label *smooth) {
    state_list states = frequent_labels(tiles);
    uint32_t costs[STATES_MAX] = {0};
    arrival arrivals[TILES_MAX];
    for (uint32_t tile = 0; tile < tiles->count; tile++)
        arrivals[tile] = advance(costs, &states, tiles->labels[tile]);
    uint32_t state = cheapest_state(costs, states.count, 0);
    for (uint32_t tile = tiles->count; tile-- > 0;) {
        smooth[tile] = states.labels[state];
        if (state == 0 || arrivals[tile].started >> state & 1)
            state = arrivals[tile].ended;
    }
}

// Runs of tiles that are too short for a stretch are shared between their neighbours.
uint32_t cuts_propose(const tiling *tiles, stretch *stretches) {
    tile_label smooth[TILES_MAX];
    smooth_labels(tiles, smooth);
    uint32_t count = 0, last_end = 0;
    for (uint32_t first = 0, end = 0; first < tiles->count; first = end) {
        while (end < tiles->count && smooth[end] == smooth[first])
            end++;
        if (end - first < STRETCH_TILES_MIN)
            continue;
        uint32_t at = count ? (last_end + first) * (TILE_SIZE / 2) : 0;
        if (count == 0 || stretches[count - 1].label != smooth[first])
            stretches[count++] = (stretch){.at = at, .label = smooth[first]};
        last_end = end;
    }
    if (count == 0)
        stretches[count++] = (stretch){.label = LABEL_NO_TABLE};
    for (uint32_t i = 0; i < count; i++)
        stretches[i].size =
            (i + 1 < count ? stretches[i + 1].at : tiles->block_size) - stretches[i].at;
    return count;
}

static uint32_t label_lag(tile_label label) {
    return label > LABEL_BYTES ? (uint32_t)label - LABEL_BYTES : MAX(label_value_size(label), 1);
}

// The window takes at most a third of a stretch. The next third trains the model.
edge_window cuts_window(const stretch *second) {
    const stretch *first = second - 1;
    uint32_t back = MIN(first->size / 3 / EDGE_STEP * EDGE_STEP, EDGE_WINDOW_MAX / 2);
    uint32_t on = MIN(second->size / 3 / EDGE_STEP * EDGE_STEP, EDGE_WINDOW_MAX / 2);
    return (edge_window){second->at - 2 * back,
                         second->at - back,
                         second->at + on,
                         second->at + 2 * on,
                         {label_lag(first->label), label_lag(second->label)}};
}

void cuts_move_edge(stretch *second, uint32_t edge) {
    second[-1].size = edge - second[-1].at;
    second->size = second->at + second->size - edge;
    second->at = edge;
}

// Tiles cannot see long records. For wide floats they need only show some table, since the
// exponents are strong evidence.
description cuts_confirm(const tiling *tiles, const stretch *part) {
    const description *content = &part->content;
    uint32_t record_size = description_record_size(content);
    bool has_wide_floats = description_is_floats(content) && content->value_size > 2;
    if (record_size == 0 || record_size > TILE_MAX_LAG)
        return *content;
    uint32_t seen = 0, agreeing = 0, end = MIN((part->at + part->size) / TILE_SIZE, tiles->count);
    for (uint32_t tile = part->at / TILE_SIZE; tile < end; tile++) {
        tile_label label = tiles->labels[tile];
        seen += label != LABEL_BLANK;
        if (content->kind == DATA_TEXT)
            agreeing += label == LABEL_LINES;
        else if (has_wide_floats)
            agreeing += label > LABEL_LINES;
        else if (content->value_size == 1)
            agreeing += label > LABEL_BYTES && label_lag(label) <= record_size;
        else
            agreeing += label_value_size(label) == content->value_size;
    }
    if (2 * agreeing >= seen)
        return *content;
    return (description){.kind = content->kind == DATA_TEXT ? DATA_TEXT : DATA_BYTES};
}

// Text and other bytes go to the same codec, so they are alike.
static bool are_alike(const description *a, const description *b) {
    return a->value_size == b->value_size && a->columns == b->columns && a->prefix == b->prefix &&
           a->is_big_endian == b->is_big_endian &&
           description_is_floats(a) == description_is_floats(b) &&
           (a->row_length == b->row_length || !a->row_length || !b->row_length);
}

// Recovery from damage counts on blocks being no shorter than the least block size.
static bool belong_together(const stretch *a, const stretch *b) {
    return MIN(a->size, b->size) < BLOCK_SIZE_MIN || are_alike(&a->content, &b->content);
}

// Machine code and the pages of databases look like records of many integers, but filters seldom
// help them. Such a stretch keeps its description only if it is large and its tiles agree.
static bool is_doubtful(const stretch *part, uint32_t block_size) {
    const description *content = &part->content;
    if (description_is_floats(content) || !description_is_numbers(content))
        return false;
    if (content->value_size == 1)
        return content->columns > 4;
    return description_record_size(content) > TILE_MAX_LAG &&
           (part->size < block_size / 4 || label_value_size(part->label) != content->value_size);
}

// A cut doubles the time for a block. That is too much for the small tables of records in programs.
static bool justifies_cuts(const stretch *part, uint32_t block_size) {
    const description *content = &part->content;
    bool is_records = description_is_numbers(content) && !description_is_floats(content) &&
                      description_record_size(content) > 4 && content->columns > 1;
    return description_is_table(content) && (!is_records || part->size >= block_size / 12);
}

uint32_t cuts_settle(const tiling *tiles, stretch *stretches, uint32_t count) {
    uint32_t kept = 0;
    bool is_justified = false;
    for (uint32_t i = 0; i < count; i++) {
        stretch next = stretches[i];
        next.content =
            is_doubtful(&next, tiles->block_size) ? (description){0} : cuts_confirm(tiles, &next);
        if (kept > 0 && belong_together(&stretches[kept - 1], &next)) {
            stretch *joined = &stretches[kept - 1];
            joined->content = next.size > joined->size ? next.content : joined->content;
            joined->size += next.size;
        } else {
            stretches[kept++] = next;
        }
        is_justified |= justifies_cuts(&stretches[kept - 1], tiles->block_size);
    }
    return is_justified ? kept : 1;
}
