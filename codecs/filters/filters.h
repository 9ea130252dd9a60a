// Filters on the CPU: applying one to a block, and undoing it.
#pragma once

#include "codecs/filters/branch_choice.h"

block_decoder filtered_decode, filtered2_decode;
size_t filtered_decode_scratch(size_t plain_size);

// Rearranges plain bytes into as many filtered bytes.
void filter_gather(const filter *how, const uint8_t *plain, uint32_t plain_size, uint8_t *filtered);

// Undoes that. `coded` has the first filter_coded_size() of the filtered bytes, and `raw` the rest.
void filter_scatter(const filter *how, const uint8_t *coded, const uint8_t *raw, uint8_t *plain,
                    uint32_t plain_size);

// The steps of branch_choice.h. Fills in the map, and returns the votes of the kinds in it.
branch_votes choose_branches(const uint8_t *plain, uint32_t plain_size, uint8_t *map,
                             void *scratch);
size_t choose_branches_scratch(size_t plain_size);

// Applies the branch filter in place, or undoes it.
void branches_convert(uint8_t *bytes, uint32_t size, const uint8_t *map, bool undo);
