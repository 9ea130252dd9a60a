// The optimal parse of one extent on the CPU.
#pragma once

#include "codecs/match/ladder_finder.h"

enum {
    PATH_LANES = 8, // lengths that are tried at once
    PATH_ROOM = PARSE_POSITIONS + LADDER_MAX_LENGTH + PATH_LANES,
};

typedef struct {
    const ladder_finder *finder;
    const optimal_effort *effort; // of the zone
    cost_model model;
    uint32_t min_length;
    parse_prices prices;
    uint32_t length_prices[LADDER_MAX_LENGTH + PATH_LANES]; // doubled, as `costs` are

    // For each position, the cheapest match that ends there. Its cost is doubled, and is odd if the
    // match follows a literal. The match has the form of a rung.
    uint32_t costs[PATH_ROOM], arrivals[PATH_ROOM];
    parse_state states[LADDER_MAX_LENGTH + 1][2]; // of the latest positions
    struct {
        uint32_t offset;
        uint16_t length, run;
    } steps[PARSE_POSITIONS]; // the state after a match at each position, for the way back
} path_search;

// Call it after a change to the prices of the symbols.
void path_set_prices(path_search *search);

// Leaves the kept matches just before `end`, in order, and returns the first.
segment_match *path_find(path_search *search, parse_bounds bounds, segment_match *end);
