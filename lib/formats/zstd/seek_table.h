// Uses a zstd file's seek table to pass over the frames before a place in the content.
#pragma once

#include "lib/io/source.h"

// Frames at the start of a file.
typedef struct {
    uint64_t count; // without the skippable ones
    uint64_t packed_size, plain_size;
} leading_frames;

// Returns the frames that end at or before `plain_offset`, or none if the source, which must be
// seekable, has no table that can be trusted.
leading_frames seek_table_find(const source *from, uint64_t plain_offset);
