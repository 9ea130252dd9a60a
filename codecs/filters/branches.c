// The branch filter on the CPU: choosing a block's map, applying the filter, and undoing it.
#include "codecs/filters/filters.h"

size_t choose_branches_scratch(size_t plain_size) {
    return branch_table_words((uint32_t)plain_size) * sizeof(uint32_t);
}

branch_votes choose_branches(const uint8_t *plain, uint32_t plain_size, uint8_t *map,
                             void *scratch) {
    uint32_t *table = memset(scratch, 0, choose_branches_scratch(plain_size));
    for (uint32_t start = 0; start < plain_size; start += BRANCH_TILE) {
        branch_note_tile(plain, plain_size, start, BRANCHES_X86, table);
        branch_note_tile(plain, plain_size, start, BRANCHES_ANY_ARM, table);
    }
    branch_votes total = {0};
    for (uint32_t region = 0; region < branch_map_size(plain_size); region++) {
        branch_votes votes[BRANCH_KINDS] = {0};
        uint32_t end = MIN((region + 1) * BRANCH_REGION, plain_size);
        for (uint32_t start = region * BRANCH_REGION; start < end; start += BRANCH_TILE) {
            branch_vote_tile(plain, plain_size, start, BRANCHES_X86, table, votes);
            branch_vote_tile(plain, plain_size, start, BRANCHES_ANY_ARM, table, votes);
        }
        map[region] = (uint8_t)branch_best_kind(votes);
        total.branches += votes[map[region]].branches;
        total.gain += votes[map[region]].gain;
        total.as_they_are += votes[map[region]].as_they_are;
    }
    return total;
}

void branches_convert(uint8_t *bytes, uint32_t size, const uint8_t *map, bool undo) {
    for (uint32_t start = 0; start < size; start += BRANCH_TILE)
        branch_convert_tile(bytes, size, start, map[start / BRANCH_REGION], undo);
}
