// Decides where a block is cut into shorter ones. The host does this for both devices, from what
// either has measured:
//
// 1. Describe the whole block (describe.h), and label each of its tiles (labels.h). If it is a
//    small array, find its margins (margins.h).
// 2. Group the tiles into stretches, or else cut off the margins, with cuts_propose(). If there is
//    only one stretch, that is all.
// 3. Find the exact edge at the start of each later stretch (edges.h). Margins have theirs already.
// 4. Describe each stretch, and join those that turn out alike, with cuts_settle().
//
// Matches do not cross blocks, so a cut can lose more than it gains. The engine therefore encodes
// the whole block as well as its stretches, and keeps whichever is smaller.
//
// At the slow levels that costs too much, unless a table is large. So smaller tables get a
// rehearsal first: each is encoded at a fast level, with its description and without. The cuts are
// tried only if the descriptions save a good part of the whole block's payload.
#pragma once

#include "codecs/choose/margins.h"

enum {
    // --recover takes shorter blocks as a sign of --flush-timeout. Only cuts at margins make them.
    STRETCH_SIZE_MIN = 32 << 10,
    STRETCH_TILES_MIN = STRETCH_SIZE_MIN / (int)TILE_SIZE,
    STRETCHES_MAX = 512,
    TILES_MIN = 8, // fewer say too little
    TILES_MAX = BLOCK_SIZE_MAX / (int)TILE_SIZE,
    REHEARSAL_LEVEL = 6,
    EAGER_CUTS_LEVEL = 12, // from here on, cuts are tried around the tables of programs too
};

typedef struct {
    uint32_t at, size; // in the block
    tile_label label;
    description content;
} stretch;

// The most stretches that a block can have. An array with its margins has three.
static inline size_t stretch_limit(size_t block_size) {
    return MIN(MAX(block_size / STRETCH_SIZE_MIN, 3), (size_t)STRETCHES_MAX);
}

// Whether the encoders need descriptions at all.
static inline bool detection_is_wanted(const encode_params *params) {
    return codecs[params->codec].needs_description ||
           (codecs[params->codec].in_filter && (params->automatic || params->columns > 0));
}

// What the user gave, with zeros for the rest.
static inline description given_description(const encode_params *params) {
    description given = {params->kind,
                         params->value_size,
                         params->columns,
                         0,
                         params->row_length,
                         params->is_big_endian,
                         false};
    return given;
}

static inline bool description_is_given(const encode_params *params) {
    return params->value_size || params->columns || params->row_length;
}

// The number of tiles to label. If the user describes the input, then all of it is one table.
static inline uint32_t tiles_to_label(const encode_params *params, uint32_t block_size) {
    bool is_given = description_is_given(params);
    return is_given || tile_count(block_size) < TILES_MIN ? 0 : tile_count(block_size);
}

static inline bool margins_are_wanted(const encode_params *params, uint32_t block_size) {
    return !description_is_given(params) && may_have_margins(block_size);
}

static inline bool cuts_are_at_margins(const stretch *stretches) {
    return stretches[0].label == LABEL_MARGIN;
}

static inline encode_params rehearsal_params(const encode_params *params) {
    encode_params fast = *params;
    fast.codec = CODEC_LZSS;
    fast.level = REHEARSAL_LEVEL;
    fast.monitor = NULL;
    return fast;
}

// A rehearsal has room for tables of up to a quarter of the block, which also fit the fast levels.
static inline bool cuts_need_rehearsal(const encode_params *params, const stretch *stretches,
                                       uint32_t count, uint32_t block_size) {
    for (uint32_t i = 0; i < count; i++)
        if (description_is_table(&stretches[i].content) && stretches[i].size > block_size / 4)
            return false;
    return count > 1 && encoding_is_slow(params);
}

// What the descriptions of a block's tables saved in their rehearsal, and their plain size.
typedef struct {
    int64_t saved;
    uint32_t table_size;
} rehearsal;

// A rehearsal overstates the saving, since lzans's contexts find much of what a filter does. With
// the high bar, a slow level gives up about as much as it gains over a fast one that makes the
// cuts. It gains far less on a block that barely compresses, or that has many tables.
static inline bool rehearsal_is_promising(rehearsal result, uint32_t whole_payload_size,
                                          uint32_t block_size) {
    bool has_low_bar = whole_payload_size > block_size / 2 || result.table_size > block_size / 4;
    return result.saved > whole_payload_size / (has_low_bar ? 64 : 16);
}

// A block's labels, as many as tiles_to_label() says.
typedef struct {
    const tile_label *labels;
    uint32_t count;
    uint32_t block_size;
    int level;
    margins around; // all zeros unless they were looked for
} tiling;

BEGIN_C_API

// Withdraws the description of a table if most of the stretch's tiles speak against it.
description cuts_confirm(const tiling *tiles, const stretch *part);

// Sets all but the descriptions of up to stretch_limit() stretches, and returns their number. If
// that is 1, `stretches` is void.
uint32_t cuts_propose(const tiling *tiles, const description *whole, stretch *stretches);

// Where to look for the edge between a proposed stretch and the one before it. All windows must be
// taken before any edge is moved.
edge_window cuts_window(const stretch *second);
void cuts_move_edge(stretch *second, uint32_t edge);

// Returns the new number of stretches. If that is 1, the block stays whole, and `stretches` is
// void. Otherwise the whole block's description is withdrawn, unless it suits most stretches, since
// its contest could not beat theirs. It stays if lower levels would not cut the block, if tiles
// cannot see its records, or if only margins are cut off.
uint32_t cuts_settle(const tiling *tiles, stretch *stretches, uint32_t count, description *whole);

END_C_API
