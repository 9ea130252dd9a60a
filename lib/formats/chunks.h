// Reads a compressed input of any format chunk by chunk. A chunk is a payload with its header.
// The reader checks all that lies between the payloads, and leaves the blocks to its caller.
#pragma once

#include "lib/formats/links.h"
#include "lib/formats/parts.h"
#include "lib/io/lookahead.h"
#include "util/bytes.h"

typedef enum {
    CHUNK_END,    // of the input, or of a stream
    CHUNK_BLOCK,  // a payload of known sizes, which any thread can decode by itself
    CHUNK_STREAM, // a payload that only the reader can decode, and so find the end of
    CHUNK_PASSED, // only from a format's `next`: it has consumed bytes that hold no content
} chunk_kind;

// What a decoder needs to know of one payload, and where that lies.
typedef struct {
    size_t header_size, trailer_size;
    uint64_t packed_size, plain_size;
    codec_id codec;
    uint32_t crc;
    bool opens_frame;
} chunk_header;

typedef struct {
    chunk_kind kind;
    chunk_header header;
    uint64_t number, offset; // for messages
    bool lacks_checksum;     // though its format may have one

    // Of a block.
    // Only decoding proves its plain size, so it must not be passed over. Unless the reader needs
    // exact sizes, the size may be only a bound.
    bool size_is_unproven;
    size_t block_size;       // a size that is likely to hold the following blocks too, or 0
    bool runs_to_end;        // it ends with the input, and its packed size is only an upper bound
    bool decodes_in_part;    // it is a whole file of raw Snappy, whose start is worth recovering
    const link_header *link; // if it is a linked block; valid until the next chunk

    // Of a stream.
    size_t awaits;        // the input bytes that its decoder needs to go on
    bool is_broken_block; // it should have been a block, so it too gives nothing if it is damaged
    uint64_t memory;      // what its decoder will allocate, if that is much
    uint64_t window_size; // the part of that which holds earlier plain bytes
} chunk;

// Content that a damaged archive no longer has. Zeros stand in for `size` bytes, which may be none.
typedef struct {
    uint64_t offset, size;
    bool maybe_more; // an unknown amount is missing at `offset` too, such as the end of a frame
} loss;

typedef struct chunk_reader chunk_reader;

// How one format is read. The functions below call these, and describe them.
typedef struct {
    size_t state_size;
    bool takes_prefix;
    failure (*next)(chunk_reader *reader, chunk *next); // `next` has its number and offset already
    // A format leaves out those that it does not need.
    // `unpack` consumes from `packed`, and moves the start of `room` past what it writes.
    failure (*unpack)(chunk_reader *reader, chunk *stream, view packed, byte_run *room);
    // These two compute a stream's checksum, if `unpack` only reads it into the header.
    void (*digest)(void *state, const uint8_t *plain, size_t size);
    uint32_t (*get_digest)(const void *state);
    failure (*check_end)(const chunk *current); // of a block that has run to the end of the input
    // Moves on to the next chunk that can be trusted, or to the end, and says what is lost, apart
    // from its offset. Returns `damage` if it cannot.
    failure (*resume)(chunk_reader *reader, failure damage, loss *gap);
    // For a linked block whose payload comes next: the size of its frame's content, or more.
    uint64_t (*measure_frame)(chunk_reader *reader, const chunk *current);
    void (*close)(void *state);
} format_reader;

typedef struct {
    bool recovers;    // all that precedes any damage is wanted; the source must be seekable
    bool takes_plain; // input that is no archive will be used as it is, and needs no explanation
    // For a format that can give the same chunk as a block or as a stream.
    uint64_t largest_block;
    bool needs_exact_sizes;
    uint64_t wanted_from; // the caller will pass over any proven block that ends before this
} reader_options;

struct chunk_reader {
    lookahead input;
    reader_options options;
    const format_reader *format;
    void *state; // the format's own; it starts as zeros
    view prefix; // the reference of a patch, for a format that needs all of it in memory

    uint64_t frames, blocks; // begun so far; a stream counts as a block
    part_chain parts;
    bool lacks_end_mark; // the input is valid without one, but may have been cut
};

// The reader can then look at the input. It must be closed, whatever follows.
void chunks_open(chunk_reader *reader, source *from, reader_options options);
failure chunks_set_format(chunk_reader *reader, const format_reader *format);
void chunks_close(chunk_reader *reader);

// After CHUNK_BLOCK the caller consumes the payload. No block has a plain size of 0.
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

// Decodes and checks a stream, and keeps none of it.
failure chunks_skip_stream(chunk_reader *reader, chunk *stream);

// Some formats leave a stream's checksum to these, so that another thread can compute it. If a
// stream needs it, chunks_digest() must get all its plain bytes in order, before the check.
bool chunks_need_digest(const chunk_reader *reader, const chunk *stream);
void chunks_digest(const chunk_reader *reader, const uint8_t *plain, size_t size);
failure chunks_check_digest(const chunk_reader *reader, const chunk *stream);

static inline failure chunk_fault(const chunk *current, status code) {
    return (failure){.code = code, .block = current->number, .offset = current->offset};
}
