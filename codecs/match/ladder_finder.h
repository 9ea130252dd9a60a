// Builds the ladders of a block on the CPU, in the order of their positions.
#pragma once

#include "codecs/match/optimal.h"

enum {
    // The ladders at hand: those of a zone with its margins, and the neighbours of the last.
    LADDERS_KEPT = ZONE_SIZE + 2 * PARSE_MARGIN + MAX_NEIGHBOUR_DISTANCE,
    FINDER_CHUNK = 1024, // positions that go through one hash table before the next takes its turn
};

typedef struct {
    const uint8_t *plain;
    uint32_t size, window;
    const optimal_effort *effort; // that of the step, which has a table for each prefix size
    uint32_t history_size;
    const optimal_effort *zone_efforts[DIVIDE_UP(BLOCK_SIZE_MAX, ZONE_SIZE)];
    uint32_t first;    // the position of ladders[0]
    uint32_t hashed;   // the ladders below this have had step 1
    uint32_t finished; // and those below this step 2
    uint32_t *tables[MAX_PREFIXES];
    uint32_t hashes[FINDER_CHUNK], found[FINDER_CHUNK * MAX_PREFIX_DEPTH];
    ladder ladders[LADDERS_KEPT];
} ladder_finder;

static inline const optimal_effort *effort_at(const ladder_finder *finder, uint32_t at) {
    return finder->zone_efforts[(at - finder->history_size) / ZONE_SIZE];
}

size_t ladder_finder_tables_size(const optimal_effort *effort, uint32_t size);

// The caller has set the fields up to `first`. The positions before that are only hashed. The
// tables may hold any values.
void ladder_finder_start(ladder_finder *finder, void *tables);

// Makes the ladders from `first` up to `end` ready, and forgets the earlier ones.
void ladder_finder_advance(ladder_finder *finder, uint32_t first, uint32_t end);
