// Filters on the CPU: choosing one for a block, applying it, and undoing it.
#pragma once

#include "codecs/filters/choice.h"

block_decoder filtered_decode, filtered2_decode;
size_t filtered_decode_scratch(size_t plain_size);

// Encodes as a codec does, but with a filter if choice_is_wanted() and one pays. Sets `*used` to
// the codec that will decode the block.
size_t choosing_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                       const encode_params *params, void *scratch, codec_id *used);
size_t choosing_encode_scratch(size_t plain_size, const encode_params *params);

// Step 1 of choice.h. If the block is not to be filtered, every shape's `columns` is 0.
survey_shapes choose_shapes(const uint8_t *plain, uint32_t plain_size, const encode_params *params);

// Steps 1 and 2, and the pick of step 3. The map is that of the branch filter, if it is picked.
filter choose_filter(const uint8_t *plain, uint32_t plain_size, const encode_params *params,
                     uint8_t map[BRANCH_MAP_MAX], void *scratch);
size_t choose_filter_scratch(size_t plain_size);

// Rearranges plain bytes into as many filtered bytes.
void filter_gather(const filter *how, const uint8_t *plain, uint32_t plain_size, uint8_t *filtered);

// Undoes that. `coded` has the first filter_coded_size() of the filtered bytes, and `raw` the rest.
void filter_scatter(const filter *how, const uint8_t *coded, const uint8_t *raw, uint8_t *plain,
                    uint32_t plain_size);

// The steps of branch_choice.h. Fills in the map, and returns the bytes that it would save.
uint32_t choose_branches(const uint8_t *plain, uint32_t plain_size, uint8_t *map, void *scratch);
size_t choose_branches_scratch(size_t plain_size);

// Applies the branch filter in place, or undoes it.
void branches_convert(uint8_t *bytes, uint32_t size, const uint8_t *map, bool undo);
