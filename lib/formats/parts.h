// Tells whether the parts in an archive make up their source. A part is a frame that was compressed
// from a range of the source, with --range.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// What an end record says of its frame's content.
typedef enum {
    CONTENT_WHOLE = 0,
    CONTENT_PART = 1,      // a range of a source that goes on after it
    CONTENT_LAST_PART = 2, // a range that reaches the source's end
} content_kind;

// A sequence of frames. Offsets are in the source. A frame that is no part starts at 0, and so must
// the frame after it.
typedef struct {
    bool begun;
    uint64_t first; // where the first frame starts
    uint64_t next;  // where the next frame must start
    bool broken;
    uint64_t expected, found; // at the first break
} part_chain;

void parts_add_frame(part_chain *chain, content_kind content, uint64_t source_offset,
                     uint64_t size);

void parts_append(part_chain *chain, const part_chain *more);

// Whether the chain runs from the start of a source to its end. `*whole` tells where it does not.
bool parts_are_whole(const part_chain *chain, part_chain *whole);
