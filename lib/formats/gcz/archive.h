// Reads a .gcz archive, and checks everything but the payloads.
//
// An archive is a series of frames. A frame is a header, a record before each block's payload, and
// an end record.
#pragma once

#include "lib/formats/chunks.h"
#include "lib/formats/gcz/frame.h"

// A place in an archive. It starts as zeros, apart from `from` and `head`. Offsets are in the
// source.
typedef struct {
    source *from;
    frame_cursor frame;
    bool in_frame;            // a record comes next, not a frame's header
    uint64_t frames, blocks;  // how many have begun
    uint64_t header_offset;   // of the frame header or record that was read last
    uint64_t accepted_offset; // of the last one that was valid
    uint64_t frame_end;       // the offset after the last end record
    // The bytes of a frame's header. The caller puts the first frame's here, because it has taken
    // them from the source to find the format.
    uint8_t head[FRAME_HEADER_SIZE];
    size_t head_size;
} archive_reader;

// Reads up to the next block's record or end record. After a block's, the caller consumes the
// payload from the source. The kind is RECORD_NONE at the end of the archive.
failure archive_next(archive_reader *reader, frame_record *record);

// reader.c gives the blocks as chunks.
extern const format_reader gcz_reader;

// For an input that does not start as an archive: consumes bytes up to a valid record, and returns
// whether it found one. It gives up after the length of the largest block, or if a pipe stalls.
bool gcz_find_record(lookahead *input);
