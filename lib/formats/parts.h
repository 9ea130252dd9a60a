// Follows the frames of an archive, to tell whether the parts among them make up their source.
#pragma once

#include "lib/formats/frame.h"

// All offsets are in the source. A frame that is no part starts at 0, and none need follow it.
typedef struct {
    bool begun;
    uint64_t first; // where the first frame starts
    uint64_t next;  // where the next frame must start
    bool broken;
    uint64_t expected, found; // at the first break
} part_chain;

// Call it with each end record.
void parts_add_frame(part_chain *chain, const frame_cursor *frame, content_kind content);

void parts_append(part_chain *chain, const part_chain *more);
