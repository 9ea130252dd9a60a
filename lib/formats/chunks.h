// Walks a compressed input of any format from payload to payload, and checks all that lies between.
#pragma once

#include "lib/formats/archive.h"
#include "lib/formats/formats.h"
#include "lib/io/lookahead.h"

typedef enum {
    CHUNK_END,       // of the input, or of a stream
    CHUNK_FRAME_END, // of one of gcz's own
    CHUNK_BLOCK,     // a payload of known sizes, which the caller consumes
    CHUNK_STREAM,    // only decoding finds its end and its sizes; see chunks_unpack()
} chunk_kind;

struct chunk {
    chunk_kind kind;
    chunk_header header;
    uint64_t number, offset; // for messages
    bool runs_to_end;        // its packed size is only the most that it can have
    bool decodes_in_part;    // it is a whole file of raw Snappy, whose start is worth recovering
    size_t block_size;       // no block of its frame is larger, or 0 if the format does not say
    content_kind content;    // of CHUNK_FRAME_END
    size_t awaits;           // of a stream: the input bytes that its decoder needs to go on
    // Of a stream that should have been a block: like a block, it gives nothing if it is damaged.
    bool is_broken_block;
};

typedef struct {
    format_hint hint;
    bool recovers;    // all that precedes any damage is wanted; the source must be seekable
    bool takes_plain; // input that is no archive will be used as it is, and needs no explanation
} reader_options;

struct chunk_reader {
    reader_options options;
    format_id format;
    uint64_t frames, blocks; // begun so far
    bool lacks_end_mark;     // one that the format may go without

    archive_reader archive;
    uint64_t owed; // plain bytes that Hadoop's group of chunks still lacks
    struct z_stream_s *inflater;
    bool in_trailer;
    lookahead input;
};

// Finds the format. It consumes nothing if it succeeds or takes plain input. Close the reader even
// if it fails.
failure chunks_open(chunk_reader *reader, source *from, reader_options options);
void chunks_close(chunk_reader *reader);

// No block has a plain size of 0.
failure chunks_next(chunk_reader *reader, chunk *next);

// Ends a block, of whose payload the caller has consumed `got` bytes from the reader's input.
failure chunks_end_block(chunk_reader *reader, chunk *current, uint64_t got);
// Passes over a block, without reading its payload where it can.
failure chunks_skip_block(chunk_reader *reader, chunk *current);

// A stream is decoded by calling these two in turn, until it fails or becomes CHUNK_END. Only the
// first waits for input. The second writes the next plain bytes, which may be none, to the start of
// `room`, and adds them to the stream's sizes. They count even if it then fails.
failure chunks_await(chunk_reader *reader, const chunk *stream, view *packed);
failure chunks_unpack(chunk_reader *reader, chunk *stream, view packed, byte_run room, size_t *got);

static inline failure chunk_fault(const chunk *current, status code) {
    return (failure){.code = code, .block = current->number, .offset = current->offset};
}

// For the table of formats. They get a chunk that has its number and offset.
failure chunks_next_in_gcz(chunk_reader *reader, chunk *next);
failure chunks_next_in_gzip(chunk_reader *reader, chunk *next);
failure chunks_inflate_member(chunk_reader *reader, chunk *member, view packed, byte_run *room);
failure chunks_next_in_sz(chunk_reader *reader, chunk *next);
failure chunks_next_in_snappy_raw(chunk_reader *reader, chunk *next);
failure chunks_next_in_snappy_hadoop(chunk_reader *reader, chunk *next);
failure chunks_next_in_snappy_java(chunk_reader *reader, chunk *next);

// chunks_gzip.c
void chunks_free_inflater(chunk_reader *reader);
