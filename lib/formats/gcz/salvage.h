// Finds the place where a damaged gcz archive goes on.
#pragma once

#include "lib/formats/gcz/archive.h"

enum {
    SALVAGE_WITNESSES = 32,
};

// An offset in the archive where a frame header or a record is expected, with the state that a
// reader has there.
typedef struct {
    uint64_t at;
    bool in_frame; // a record is expected, not a frame header
    frame_cursor frame;
} read_point;

// Frame headers and records that a reader accepts one after another.
typedef struct {
    read_point start, stop;
    uint64_t search_from; // where to look for the next chain
    bool is_confirmed;    // by a second record, or by the checksum of a stored block
    bool is_outermost;    // it is too long to lie inside a block, or it ends the archive
} record_chain;

// What the search remembers from one damaged place to the next, so that it need not read the same
// bytes again. It starts as zeros. salvage.c explains the witnesses.
typedef struct {
    record_chain witnesses[SALVAGE_WITNESSES]; // in the order of the archive
    size_t witness_count;
    uint64_t searched_to; // for witnesses
    uint64_t bytes_checksummed;
} salvage_state;

// Call it after archive_next() has failed with `damage`. It moves the reader to the next header
// that can be trusted, or to the end, and returns `damage` if there is no way past that.
// The source must be seekable. All calls together take time in proportion to the source's size.
failure salvage_resume(salvage_state *state, archive_reader *reader, failure damage, loss *gap);
