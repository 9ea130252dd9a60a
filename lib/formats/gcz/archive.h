// Reads a .gcz archive from record to record, and checks everything but the payloads.
#pragma once

#include "lib/formats/gcz/frame.h"
#include "lib/io/source.h"

// It starts as zeros, apart from its source.
typedef struct {
    source *from;
    frame_cursor frame;
    bool in_frame;
    uint64_t frames, blocks;  // begun so far
    uint64_t header_offset;   // of the header read last
    uint64_t accepted_offset; // of the last header that was valid
    uint64_t frame_end;       // the offset after the last end record
    // A frame's header. The caller reads the first one, since it must know the format by then.
    uint8_t head[FRAME_HEADER_SIZE];
    size_t head_size;
} archive_reader;

typedef enum {
    ARCHIVE_BLOCK, // the caller now consumes `packed_size` bytes of the source
    ARCHIVE_FRAME_END,
    ARCHIVE_END,
} archive_event;

// For ARCHIVE_BLOCK, `header` has the block's codec, plain_offset, plain_size, packed_size and crc.
failure archive_next(archive_reader *reader, archive_event *event, frame_record *header);
