// Reads gzip. BGZF's members are blocks, and every other member is a stream for zlib.
#include <errno.h>
#include <libdeflate.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "lib/formats/gzip/gzip.h"

enum {
    FIXED_FIELDS = 4, // magic number, method and flags: an extra field and nothing else
    EXTRA_SIZE = 10,  // these two are offsets in the header
    EXTRA = 12,
    SUBFIELD_HEADER_SIZE = 4,
    SIZE_SUBFIELD_SIZE = 6,

    HEADER_VIEW = 128, // a member with a longer header is read as a stream
    // These are zlib's ways to ask for a gzip member, and for DEFLATE with no header or trailer.
    GZIP_WRAPPED = MAX_WBITS + 16,
    UNWRAPPED = -MAX_WBITS,
    BEFORE_A_BLOCK = 128, // a bit of z_stream.data_type
};

typedef struct {
    z_stream inflater;
    bool in_trailer;
} gzip_state;

// Gives zlib the bytes, and consumes those that it takes. `damage` is what an error would mean.
static failure inflate_some(chunk_reader *reader, const chunk *member, view packed, int flush,
                            status damage) {
    gzip_state *state = reader->state;
    z_stream *stream = &state->inflater;
    stream->next_in = packed.bytes;
    stream->avail_in = (uInt)packed.size;
    int outcome = inflate(stream, flush);
    lookahead_consume(&reader->input, packed.size - stream->avail_in);
    state->in_trailer = outcome == Z_STREAM_END;
    if (outcome == Z_MEM_ERROR)
        return NO_RESOURCES;
    return chunk_fault(member, outcome == Z_DATA_ERROR ? damage : STATUS_OK);
}

// zlib reads the header and the data in separate steps, and the trailer is checked here. So each
// fault gets its own status, and libdeflate's much faster CRC can be used.
static failure open_stream(chunk_reader *reader, chunk *member) {
    member->kind = CHUNK_STREAM;
    member->header = (chunk_header){.codec = CODEC_DEFLATE};
    member->awaits = 1;
    gzip_state *state = reader->state;
    z_stream *stream = &state->inflater;
    if ((stream->state ? inflateReset2(stream, GZIP_WRAPPED)
                       : inflateInit2(stream, GZIP_WRAPPED)) != Z_OK)
        return NO_RESOURCES;
    uint8_t no_room;
    stream->next_out = &no_room;
    stream->avail_out = 0;
    do {
        view packed;
        TRY(chunks_await(reader, member, &packed));
        TRY(inflate_some(reader, member, packed, Z_BLOCK, STATUS_BAD_HEADER));
    } while (!(stream->data_type & BEFORE_A_BLOCK));
    return inflateReset2(stream, UNWRAPPED) == Z_OK ? (failure){0} : NO_RESOURCES;
}

// Returns 0 if no subfield of the extra field states it.
static size_t stated_member_size(const uint8_t *extra, size_t size) {
    size_t stated = 0, at = 0;
    for (; at + SUBFIELD_HEADER_SIZE <= size; at += SUBFIELD_HEADER_SIZE + load16(extra + at + 2))
        if (at + SIZE_SUBFIELD_SIZE <= size &&
            memcmp(extra + at, bgzf_end_member + EXTRA, SUBFIELD_HEADER_SIZE) == 0)
            stated = (size_t)load16(extra + at + SUBFIELD_HEADER_SIZE) + 1;
    return at == size ? stated : 0;
}

// Whether the bytes could be the start of a BGZF member, but are too few to tell. No member is
// shorter than the empty one.
static bool bgzf_header_is_cut(const uint8_t *bytes, size_t size) {
    return memcmp(bytes, bgzf_end_member, MIN(size, FIXED_FIELDS)) == 0 &&
           (size < BGZF_END_SIZE || size < EXTRA + (size_t)load16(bytes + EXTRA_SIZE));
}

// Returns false for a member that must be read as a stream.
static bool bgzf_read_header(const uint8_t *bytes, size_t size, chunk_header *member) {
    if (size < BGZF_HEADER_SIZE || memcmp(bytes, bgzf_end_member, FIXED_FIELDS) != 0)
        return false;
    size_t header_size = EXTRA + (size_t)load16(bytes + EXTRA_SIZE);
    size_t whole = header_size <= size ? stated_member_size(bytes + EXTRA, header_size - EXTRA) : 0;
    if (whole <= header_size + GZIP_TRAILER_SIZE)
        return false;
    *member = (chunk_header){.header_size = header_size,
                             .trailer_size = GZIP_TRAILER_SIZE,
                             .packed_size = whole - header_size - GZIP_TRAILER_SIZE,
                             .codec = CODEC_DEFLATE};
    return true;
}

// The trailer comes with any bytes that have arrived after it. gzip itself ignores the stated size,
// so that is trusted only if it does not lead to something other than a member.
static bool bgzf_read_trailer(const uint8_t *bytes, size_t size, chunk_header *member) {
    if (size < GZIP_TRAILER_SIZE)
        return false;
    member->crc = load32(bytes);
    member->plain_size = load32(bytes + 4);
    size_t following = MIN(size - GZIP_TRAILER_SIZE, GZIP_MAGIC_SIZE);
    return member->plain_size > 0 && member->plain_size <= BGZF_MEMBER_MAX &&
           memcmp(bytes + GZIP_TRAILER_SIZE, GZIP_MAGIC, following) == 0;
}

// The read that fetches the trailer brings the next header with it, if that has arrived.
static failure open_member(chunk_reader *reader, view head, chunk *next) {
    chunk_header *member = &next->header;
    if (!bgzf_read_header(head.bytes, head.size, member))
        return open_stream(reader, next);
    view tail;
    TRY(lookahead_peek_some(&reader->input, member->header_size + member->packed_size,
                            GZIP_TRAILER_SIZE, GZIP_TRAILER_SIZE + HEADER_VIEW, &tail));
    next->is_broken_block = !bgzf_read_trailer(tail.bytes, tail.size, member);
    if (next->is_broken_block)
        return open_stream(reader, next);
    lookahead_consume(&reader->input, member->header_size);
    next->kind = CHUNK_BLOCK;
    reader->lacks_end_mark = true;
    return (failure){0};
}

static failure next_member(chunk_reader *reader, chunk *next) {
    lookahead *input = &reader->input;
    view head = {0};
    failure result;
    while (lookahead_extend(input, HEADER_VIEW, &head, &result) &&
           bgzf_header_is_cut(head.bytes, head.size))
        continue;
    if (result.code || head.size == 0)
        return result;
    next->kind = CHUNK_PASSED;
    if (head.bytes[0] == 0) // tapes and tar pad with zeros
        return lookahead_skip_zeros(input, &(bool){false});
    if (memcmp(head.bytes, GZIP_MAGIC, MIN(head.size, GZIP_MAGIC_SIZE)) != 0)
        return chunk_fault(next, STATUS_TRAILING_GARBAGE);
    reader->frames++;
    reader->lacks_end_mark = false;
    if (head.size < BGZF_END_SIZE || memcmp(head.bytes, bgzf_end_member, BGZF_END_SIZE) != 0)
        return open_member(reader, head, next);
    lookahead_consume(input, BGZF_END_SIZE);
    return result;
}

static failure check_trailer(chunk_reader *reader, chunk *member, const uint8_t *trailer) {
    lookahead_consume(&reader->input, GZIP_TRAILER_SIZE);
    member->kind = CHUNK_END;
    if (load32(trailer) != member->header.crc)
        return chunk_fault(member, STATUS_BAD_CHECKSUM);
    bool length_fits = load32(trailer + 4) == (uint32_t)member->header.plain_size;
    return chunk_fault(member, length_fits ? STATUS_OK : STATUS_BAD_LENGTH);
}

static failure unpack_member(chunk_reader *reader, chunk *member, view packed, byte_run *room) {
    gzip_state *state = reader->state;
    if (state->in_trailer)
        return check_trailer(reader, member, packed.bytes);
    z_stream *stream = &state->inflater;
    stream->next_out = room->start;
    stream->avail_out = (uInt)(room->end - room->start);
    failure result = inflate_some(reader, member, packed, Z_NO_FLUSH, STATUS_BAD_PAYLOAD);
    member->header.crc =
        libdeflate_crc32(member->header.crc, room->start, (size_t)(stream->next_out - room->start));
    room->start = stream->next_out;
    // With the room full, zlib may hold more output for the input that it already has.
    member->awaits = state->in_trailer ? GZIP_TRAILER_SIZE : stream->avail_out > 0;
    return result;
}

// zlib ignores a stream that was never set up.
static void close_state(void *state) {
    inflateEnd(&((gzip_state *)state)->inflater);
}

const format_reader gzip_reader = {.state_size = sizeof(gzip_state),
                                   .next = next_member,
                                   .unpack = unpack_member,
                                   .close = close_state};
