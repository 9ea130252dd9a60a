// Groups a block's tiles into stretches, and judges their descriptions.
#include "codecs/choose/cuts.h"

// Each tile is put in a state: no table, or one of the block's frequent labels of tables. The
// stretches are the cheapest sequence of states at these costs. So a table needs more than half of
// its tiles to agree, which machine code and other mixed data seldom manage. It must also have four
// tiles to pay for two edges.
enum {
    COST_TABLE_MISSED = 5, // of a table's tile in the state of no table
    COST_TABLE_WRONG = 10, // of a tile in the state of a table that it is not
    COST_MISREAD = 4,      // of other numbers among doubles, since one snippet has few of those
    COST_EDGE = 9,

    STATES_MAX = 32, // state 0 is no table
    STATE_TILES_MIN = 3,
};

typedef struct {
    uint32_t count;
    tile_label labels[STATES_MAX];
} state_list;

// How the cheapest sequences got to one tile.
typedef struct {
    uint32_t entered;              // a bit for each state that begins at this tile
    uint8_t left;                  // the state before those
} __attribute__((packed)) arrival; // there is one for each tile, and a stack may have only 64 KiB

static state_list frequent_labels(const tiling *tiles) {
    state_list states = {1, {LABEL_NO_TABLE}};
    uint32_t counts[UINT8_MAX + 1] = {0};
    for (uint32_t tile = 0; tile < tiles->count && states.count < STATES_MAX; tile++) {
        tile_label label = tiles->labels[tile];
        if (++counts[label] == STATE_TILES_MIN && label_value_size(label) > 0)
            states.labels[states.count++] = label;
    }
    return states;
}

static uint8_t cheapest_state(const uint32_t *costs, uint32_t count) {
    uint32_t best = 0;
    for (uint32_t state = 1; state < count; state++)
        best = costs[state] < costs[best] ? state : best;
    return (uint8_t)best;
}

static uint32_t tile_cost(tile_label label, tile_label state) {
    if (label == LABEL_BLANK || label == state)
        return 0;
    if (state == LABEL_NO_TABLE)
        return COST_TABLE_MISSED;
    bool has_doubles = label_is_floats(state) && label_value_size(state) == 8;
    return has_doubles && label_value_size(label) >= 4 ? COST_MISREAD : COST_TABLE_WRONG;
}

static arrival advance(uint32_t *costs, const state_list *states, tile_label label) {
    arrival how = {0, cheapest_state(costs, states->count)};
    uint32_t after_edge = costs[how.left] + COST_EDGE;
    for (uint32_t state = 0; state < states->count; state++) {
        how.entered |= (uint32_t)(after_edge < costs[state]) << state;
        costs[state] = MIN(costs[state], after_edge) + tile_cost(label, states->labels[state]);
    }
    return how;
}

static void smooth_labels(const tiling *tiles, tile_label *smooth) {
    state_list states = frequent_labels(tiles);
    uint32_t costs[STATES_MAX] = {0};
    arrival arrivals[TILES_MAX];
    for (uint32_t tile = 0; tile < tiles->count; tile++)
        arrivals[tile] = advance(costs, &states, tiles->labels[tile]);
    uint32_t state = cheapest_state(costs, states.count);
    for (uint32_t tile = tiles->count; tile-- > 0;) {
        smooth[tile] = states.labels[state];
        if (arrivals[tile].entered >> state & 1)
            state = arrivals[tile].left;
    }
}

// The tiles of tables, by how well they fit their state.
typedef struct {
    uint32_t arrays, records, strays;
} tile_tally;

static tile_tally tally_tiles(const tiling *tiles, const tile_label *smooth) {
    tile_tally tally = {0};
    for (uint32_t tile = 0; tile < tiles->count; tile++) {
        tile_label label = tiles->labels[tile];
        if (label_value_size(label) == 0)
            continue;
        if (tile_cost(label, smooth[tile]) > COST_MISREAD)
            tally.strays++;
        else if (label >= LABEL_RECORDS)
            tally.records++;
        else
            tally.arrays++;
    }
    return tally;
}

// Cuts double the time for a block, and hold up a whole launch on the GPU. Programs are full of
// tables that gain little, but theirs are mostly records, and have many strays among them. So below
// EAGER_CUTS_LEVEL, plain arrays must outnumber both of those, or there must be next to no strays.
static bool every_level_cuts(const tiling *tiles, tile_tally tally) {
    uint32_t tables = tally.arrays + tally.records;
    bool is_clear = 2 * tally.arrays >= 3 * (tally.records + tally.strays) ||
                    (32 * tally.strays <= tables && tables > tiles->count / 8);
    return is_clear && tables > tiles->count / 32;
}

static bool cuts_are_promising(const tiling *tiles, tile_tally tally) {
    return every_level_cuts(tiles, tally) ||
           (tiles->level >= EAGER_CUTS_LEVEL && tally.arrays + tally.records > tiles->count / 8);
}

// Runs of tiles that are too short for a stretch are shared between their neighbours.
static uint32_t group_tiles(const tiling *tiles, stretch *stretches) {
    tile_label smooth[TILES_MAX];
    smooth_labels(tiles, smooth);
    tile_tally tally = tally_tiles(tiles, smooth);
    if (!cuts_are_promising(tiles, tally))
        return 1;
    // The shortest stretches are believed only in a block that is mostly arrays.
    uint32_t least = STRETCH_TILES_MIN * (2 * tally.arrays > tiles->count ? 1U : 2U);
    uint32_t count = 0, last_end = 0;
    for (uint32_t first = 0, end = 0; first < tiles->count; first = end) {
        while (end < tiles->count && smooth[end] == smooth[first])
            end++;
        if (end - first < least || count == STRETCHES_MAX)
            continue;
        uint32_t at = count ? (last_end + first) * (TILE_SIZE / 2) : 0;
        if (count == 0 || stretches[count - 1].label != smooth[first])
            stretches[count++] = (stretch){.at = at, .label = smooth[first]};
        last_end = end;
    }
    for (uint32_t i = 0; i < count; i++)
        stretches[i].size =
            (i + 1 < count ? stretches[i + 1].at : tiles->block_size) - stretches[i].at;
    return MAX(count, 1);
}

// Each tile shows only a few fields of such records, so their labels vary for no reason.
static bool has_long_mixed_records(const description *content) {
    return description_is_floats(content) && content->columns_differ &&
           description_record_size(content) > SHORT_LAG_MAX;
}

static uint32_t propose_margins(const tiling *tiles, stretch *stretches) {
    uint32_t start = tiles->around.header_size,
             end = tiles->block_size - tiles->around.trailer_size;
    stretches[0] = (stretch){.size = start, .label = LABEL_MARGIN};
    stretches[1] = (stretch){.at = start, .size = end - start};
    stretches[2] = (stretch){.at = end, .size = tiles->block_size - end, .label = LABEL_MARGIN};
    return stretches[2].size > 0 ? 3 : 2;
}

uint32_t cuts_propose(const tiling *tiles, const description *whole, stretch *stretches) {
    bool has_margins = tiles->around.header_size > 0 && description_is_numbers(whole);
    bool trusts_tiles = tiles->count > 0 && !(has_margins && has_long_mixed_records(whole));
    uint32_t count = trusts_tiles ? group_tiles(tiles, stretches) : 1;
    return count == 1 && has_margins ? propose_margins(tiles, stretches) : count;
}

static uint32_t label_lag(tile_label label) {
    return label >= LABEL_BYTES ? label % SHORT_LAG_MAX + 1U : MAX(label_value_size(label), 1);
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

static bool has_records(const description *content) {
    return description_is_numbers(content) && !description_is_floats(content) &&
           is_record(description_record_size(content), content->value_size);
}

// For wide floats a tile need only show some table, since the exponents are strong evidence.
static bool label_agrees(tile_label label, const description *content) {
    uint32_t record_size = MAX(description_record_size(content), 1), lag = label_lag(label);
    if (content->kind == DATA_TEXT)
        return label == LABEL_LINES;
    if (description_is_floats(content) && content->value_size > 2)
        return label > LABEL_LINES;
    if (label >= LABEL_RECORDS && content->columns > 1)
        return lag % record_size == 0 || record_size % lag == 0;
    if (has_records(content))
        return label_is_floats(label) || (label > LABEL_LINES && lag > 2 && record_size % lag == 0);
    if (content->value_size == 1)
        return label >= LABEL_BYTES && lag <= record_size;
    // In one snippet, small integers may pass for bytes, or come closest at a longer lag.
    if (label >= LABEL_BYTES && content->columns == 1 && !description_is_floats(content))
        return lag == 1 || lag % record_size == 0;
    return label_value_size(label) == content->value_size;
}

// Tiles cannot see long records. About shorter ones, nearly all must agree at the fast levels,
// or programs would have many contests.
description cuts_confirm(const tiling *tiles, const stretch *part) {
    const description *content = &part->content;
    if (!description_is_table(content) || description_record_size(content) > SHORT_LAG_MAX ||
        tiles->count == 0)
        return *content;
    uint32_t first = part->at / TILE_SIZE, seen = 0, agreeing = 0;
    uint32_t end = MIN((part->at + part->size) / TILE_SIZE, tiles->count);
    for (uint32_t tile = first; tile < end; tile++) {
        seen += tiles->labels[tile] != LABEL_BLANK;
        agreeing += label_agrees(tiles->labels[tile], content);
    }
    uint32_t eighths = has_records(content) && !is_slow_level(tiles->level) ? 7 : 4;
    if (8 * agreeing >= eighths * seen || seen < (end - first) / 8)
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

static bool belong_together(const stretch *a, const stretch *b) {
    return MIN(a->size, b->size) < STRETCH_SIZE_MIN || are_alike(&a->content, &b->content);
}

// Machine code and the pages of databases look like records of many integers, but filters seldom
// help them. Such a stretch keeps its description only if it is large and its tiles agree.
static bool is_doubtful(const stretch *part, uint32_t block_size) {
    const description *content = &part->content;
    if (description_is_floats(content) || !description_is_numbers(content))
        return false;
    if (content->value_size == 1)
        return content->columns > 4;
    return description_record_size(content) > SHORT_LAG_MAX &&
           (part->size < block_size / 4 || label_value_size(part->label) != content->value_size);
}

// A long array has odd patches, where the labels and the description go astray together.
static bool is_odd_patch(const stretch *part) {
    const description *own = &part->content, *around = &part[-1].content;
    if (!description_is_numbers(around) || !are_alike(around, &part[1].content) ||
        part->size > (part[-1].size + part[1].size) / 8)
        return false;
    if (!description_is_table(own))
        return part->label != LABEL_NO_TABLE;
    return description_record_size(own) == description_record_size(around) &&
           description_is_floats(own) == description_is_floats(around);
}

static bool describes_most(const description *whole, const stretch *parts, uint32_t count) {
    uint32_t alike = 0, total = 0;
    for (const stretch *part = parts; part < parts + count; part++) {
        alike += are_alike(whole, &part->content) ? part->size : 0;
        total += part->size;
    }
    return alike > total / 4 * 3;
}

// Such a block keeps its description, or more effort could give a larger payload.
static bool is_whole_at_lower_levels(const tiling *tiles) {
    tile_label smooth[TILES_MAX];
    smooth_labels(tiles, smooth);
    return !every_level_cuts(tiles, tally_tiles(tiles, smooth));
}

uint32_t cuts_settle(const tiling *tiles, stretch *stretches, uint32_t count, description *whole) {
    if (cuts_are_at_margins(stretches)) {
        stretches[1].content = cuts_confirm(tiles, &stretches[1]);
        return description_is_numbers(&stretches[1].content) ? count : 1;
    }
    for (stretch *next = stretches; next < stretches + count; next++)
        next->content =
            is_doubtful(next, tiles->block_size) ? (description){0} : cuts_confirm(tiles, next);
    for (uint32_t i = 1; i + 1 < count; i++)
        if (is_odd_patch(&stretches[i]))
            stretches[i].content = stretches[i - 1].content;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        stretch next = stretches[i];
        if (kept > 0 && belong_together(&stretches[kept - 1], &next)) {
            stretch *joined = &stretches[kept - 1];
            joined->content = next.size > joined->size ? next.content : joined->content;
            joined->size += next.size;
        } else {
            stretches[kept++] = next;
        }
    }
    if (kept > 1 && !has_long_mixed_records(whole) && !describes_most(whole, stretches, kept) &&
        !is_whole_at_lower_levels(tiles))
        *whole = (description){0};
    return kept;
}
