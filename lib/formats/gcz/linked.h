// The payload of a linked block, as gcz(5) specifies it.
#pragma once

#include "lib/formats/gcz/frame.h"

enum {
    LINK_FIXED_SIZE = 46,
    LINK_ENTRY_SIZE = 13,
    LINK_HEADER_MAX = LINK_FIXED_SIZE + INNER_BLOCKS_MAX * LINK_ENTRY_SIZE,
};

// A header starts with the number of inner blocks, in two bytes.
static inline size_t link_header_size(size_t inner_blocks) {
    return LINK_FIXED_SIZE + inner_blocks * LINK_ENTRY_SIZE;
}

// Joins the batch's payloads, and puts the header before them and the list after.
byte_run link_write_payload(batch *work, const link_terms *terms);

// `bytes` has the whole header. The result is in `header->damage`.
void link_read_header(const frame_record *record, const uint8_t *bytes, link_header *header);
