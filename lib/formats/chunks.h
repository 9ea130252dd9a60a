// Walks a compressed input of any format from payload to payload, and checks all that lies between.
#pragma once

#include "lib/formats/archive.h"
#include "lib/formats/formats.h"
#include "lib/io/lookahead.h"

typedef enum {
    CHUNK_END,       // of the input, or of an open-ended chunk
    CHUNK_FRAME_END, // of one of gcz's own
    CHUNK_BLOCK,     // a payload of known sizes, for chunks_take_payload()
    // Only decoding finds its end. The format's `unpack` gives its next plain bytes, adds to its
    // sizes, and fills the room unless it fails or makes the chunk CHUNK_END.
    CHUNK_OPEN_ENDED,
} chunk_kind;

struct chunk {
    chunk_kind kind;
    chunk_header header;
    uint64_t number, offset; // for messages
    bool runs_to_end;        // its packed size is only the most that it can have
    size_t block_size;       // no block of its frame is larger, or 0 if the format does not say
    content_kind content;    // of CHUNK_FRAME_END
};

struct chunk_reader {
    format_id format;
    uint64_t frames, blocks; // begun so far
    bool lacks_end_mark;     // one that the format may go without

    archive_reader archive;
    uint64_t owed; // plain bytes that Hadoop's group of chunks still lacks
    struct z_stream_s *inflater;
    lookahead input;
};

// Finds the format, and consumes nothing. Close the reader even if that fails.
failure chunks_open(chunk_reader *reader, source *from, format_hint hint);
void chunks_close(chunk_reader *reader);

// No block has a plain size of 0.
failure chunks_next(chunk_reader *reader, chunk *next);

// Consumes the block's payload, into `payload`, or unread if that is NULL.
failure chunks_take_payload(chunk_reader *reader, chunk *current, uint8_t *payload);

// For a block whose payload was read by other means, and came to `got` bytes.
failure chunk_check_arrival(chunk *current, uint64_t got);

static inline failure chunk_fault(const chunk *current, status code) {
    return (failure){.code = code, .block = current->number, .offset = current->offset};
}

// For the table of formats. They get a chunk that has its number and offset.
failure chunks_next_in_gcz(chunk_reader *reader, chunk *next);
failure chunks_next_in_gzip(chunk_reader *reader, chunk *next);
failure chunks_inflate_member(chunk_reader *reader, chunk *member, uint8_t *plain, size_t room,
                              size_t *got);
failure chunks_next_in_sz(chunk_reader *reader, chunk *next);
failure chunks_next_in_snappy_raw(chunk_reader *reader, chunk *next);
failure chunks_next_in_snappy_hadoop(chunk_reader *reader, chunk *next);
failure chunks_next_in_snappy_java(chunk_reader *reader, chunk *next);

// chunks_gzip.c
void chunks_free_inflater(chunk_reader *reader);
