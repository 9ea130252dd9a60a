// Reads zstd. A frame that fits a slot is a block, so that many can be decoded at once. Any other
// frame is a stream, which libzstd decodes here.
// The blocks of which zstd makes a frame are called its sections here, to keep the two apart.
#include <zstd.h>

#include "codecs/zstd/blocks.h"
#include "codecs/zstd/format.h"
#include "lib/formats/zstd/checksum.h"
#include "lib/formats/zstd/zstd.h"
#include "util/clock.h"

// A pipe must hold a whole frame before that can be a block. If it stalls meanwhile, or is slow,
// the frame becomes a stream, which gives its bytes as they come. These are seconds.
#define STALL_PATIENCE 0.02
#define FRAME_PATIENCE 0.2

enum {
    FRAMING_ALLOWANCE = 4 << 10, // what an incompressible frame may have beyond its plain size
    BLOCK_SIZE_STEP = 4 << 20,
    DECODER_OVERHEAD = 1 << 20, // libzstd's tables and buffers, apart from the window
};

// All of it belongs to the stream that is being read.
typedef struct {
    uint8_t header[ZSTD_HEADER_MAX];
    size_t header_size;
    ZSTD_DCtx *decoder; // from the first call of unpack_frame() to the last section
    size_t wanted;      // what libzstd last returned: the size of the input that it wants next
    bool is_flushing;   // the room ran out, so libzstd may hold more output
    bool in_trailer;
    zstd_checksum digest;
} zstd_state;

// Shows bytes of the frame, or none if they are not there or not in time.
static const uint8_t *peek_ahead(lookahead *input, size_t distance, size_t size, double deadline) {
    size_t end = distance + size;
    view seen = lookahead_leftover(input);
    failure result;
    while (!input->from->seekable && seen.size < end)
        if (!source_await(input->from, MIN(deadline, clock_seconds() + STALL_PATIENCE)) ||
            !lookahead_extend(input, end, &seen, &result))
            return NULL;
    result = lookahead_peek(input, distance, size, &seen);
    return !result.code && seen.size == size ? seen.bytes : NULL;
}

// Follows the headers of the frame's sections to find its packed size, and its plain size or a
// bound on that. Returns false if the frame cannot be a block; it is the decoder's job to name any
// fault.
static bool measure_frame(chunk_reader *reader, const zstd_header *frame, chunk_header *sizes) {
    uint64_t limit = reader->options.largest_block, packed_size = frame->size, bound = 0;
    uint64_t largest_section = MIN(frame->window_size, ZSTD_BLOCK_MAX);
    if (frame->has_content_size ? frame->content_size > limit : reader->options.needs_exact_sizes)
        return false;
    double deadline = clock_seconds() + FRAME_PATIENCE;
    for (bool is_last = false; !is_last;) {
        const uint8_t *bytes =
            peek_ahead(&reader->input, packed_size, ZSTD_BLOCK_HEADER_SIZE, deadline);
        if (!bytes)
            return false;
        uint32_t bits = load16(bytes) | (uint32_t)bytes[2] << 16;
        uint32_t type = bits >> 1 & 3, size = bits >> 3;
        is_last = bits & 1;
        packed_size += ZSTD_BLOCK_HEADER_SIZE + (type == ZSTD_BLOCK_RLE ? 1 : size);
        bound += type == ZSTD_BLOCK_COMPRESSED ? largest_section : size;
        if (type > ZSTD_BLOCK_COMPRESSED || size > largest_section ||
            packed_size > limit + FRAMING_ALLOWANCE || (!frame->has_content_size && bound > limit))
            return false;
    }
    size_t trailer_size = frame->has_checksum ? ZSTD_CHECKSUM_SIZE : 0;
    const uint8_t *trailer =
        peek_ahead(&reader->input, packed_size - 1, trailer_size + 1, deadline);
    sizes->crc = trailer && frame->has_checksum ? load32(trailer + 1) : 0;
    sizes->packed_size = packed_size + trailer_size;
    sizes->plain_size = frame->has_content_size ? frame->content_size : bound;
    return trailer && sizes->plain_size > 0 && sizes->plain_size <= bound;
}

static int largest_window_log(void) {
    return ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;
}

// libzstd is told that the frame has no checksum, so that another thread can compute it.
static failure open_stream(chunk_reader *reader, const zstd_header *frame, chunk *next) {
    if (frame->window_size > UINT64_C(1) << largest_window_log())
        return (failure){.code = STATUS_WINDOW_TOO_LARGE, .stated = frame->window_size};
    zstd_state *state = reader->state;
    failure result =
        lookahead_take(&reader->input, state->header, frame->size, &state->header_size);
    state->header[ZSTD_MAGIC_SIZE] &= (uint8_t)~HAS_CHECKSUM;
    state->in_trailer = false;
    zstd_checksum_begin(&state->digest);
    next->kind = CHUNK_STREAM;
    next->header = (chunk_header){.codec = CODEC_ZSTD_FRAME};
    next->awaits = 1;
    next->window_size =
        frame->has_content_size ? MIN(frame->window_size, frame->content_size) : frame->window_size;
    next->memory = next->window_size + DECODER_OVERHEAD + reader->prefix.size;
    return result;
}

static failure open_frame(chunk_reader *reader, const zstd_header *frame, chunk *next) {
    reader->frames++;
    if (frame->dictionary)
        return (failure){.code = STATUS_NEEDS_DICTIONARY, .stated = frame->dictionary};
    next->lacks_checksum = !frame->has_checksum;
    next->header.codec = CODEC_ZSTD_FRAME;
    // A block gives all of its bytes or none, but recovery wants those before the damage. Only
    // this reader has the prefix.
    if (reader->options.recovers || reader->prefix.size > 0 ||
        !measure_frame(reader, frame, &next->header))
        return open_stream(reader, frame, next);
    const chunk_header *sizes = &next->header;
    uint64_t packed_size =
        sizes->packed_size - MIN(sizes->packed_size, FRAMING_ALLOWANCE + ZSTD_CHECKSUM_SIZE);
    next->kind = CHUNK_BLOCK;
    next->block_size = ROUND_UP(MAX(sizes->plain_size, packed_size), BLOCK_SIZE_STEP);
    next->size_is_unproven = true;
    return (failure){0};
}

// The frames before the wanted content become one block, which the caller passes over.
static bool skip_by_seek_table(chunk_reader *reader, chunk *next) {
    const source *from = reader->input.from;
    if (next->offset > 0 || !from->seekable || reader->options.wanted_from == 0)
        return false;
    leading_frames unwanted = seek_table_find(from, reader->options.wanted_from);
    if (unwanted.plain_size == 0)
        return false;
    next->kind = CHUNK_BLOCK;
    next->header =
        (chunk_header){.packed_size = unwanted.packed_size, .plain_size = unwanted.plain_size};
    reader->frames = unwanted.count;
    reader->blocks = unwanted.count - 1;
    return true;
}

static failure next_frame(chunk_reader *reader, chunk *next) {
    lookahead *input = &reader->input;
    if (skip_by_seek_table(reader, next))
        return (failure){0};
    view head = {0};
    zstd_header frame = {0};
    failure result;
    status code = STATUS_TRUNCATED;
    while (code == STATUS_TRUNCATED && lookahead_extend(input, ZSTD_HEADER_MAX, &head, &result))
        code = zstd_read_header(head.bytes, head.size, &frame);
    if (result.code || head.size == 0)
        return result;
    next->kind = CHUNK_PASSED;
    if (head.bytes[0] == 0) // tapes and tar pad with zeros
        return lookahead_skip_zeros(input, &(bool){false});
    TRY(chunk_fault(next, code));
    if (!frame.is_skippable)
        return open_frame(reader, &frame, next);
    next->header.packed_size = frame.size + frame.skipped_size;
    return chunks_skip_block(reader, next);
}

static void free_decoder(void *opaque) {
    zstd_state *state = opaque;
    ZSTD_freeDCtx(state->decoder);
    state->decoder = NULL;
}

// libzstd allocates the window when it gets the header, so this waits until the caller has found
// the memory.
static status start_decoder(zstd_state *state, view prefix) {
    state->decoder = ZSTD_createDCtx();
    if (!state->decoder || (prefix.size > 0 && ZSTD_isError(ZSTD_DCtx_refPrefix(
                                                   state->decoder, prefix.bytes, prefix.size))))
        return STATUS_NO_RESOURCES;
    ZSTD_DCtx_setParameter(state->decoder, ZSTD_d_windowLogMax, largest_window_log());
    ZSTD_inBuffer header = {state->header, state->header_size, 0};
    ZSTD_outBuffer no_room = {&(uint8_t){0}, 0, 0};
    state->wanted = ZSTD_decompressStream(state->decoder, &no_room, &header);
    state->is_flushing = false;
    return zstd_status_of(state->wanted);
}

// A call that fails does not report what it wrote, so each call gets no more than one section, and
// a damaged one takes no earlier one with it. libzstd asks for a section with the next one's
// header.
static void decode_sections(zstd_state *state, ZSTD_outBuffer *out, ZSTD_inBuffer *in) {
    size_t available = in->size;
    do {
        size_t step = state->wanted;
        step -= step > ZSTD_BLOCK_HEADER_SIZE ? ZSTD_BLOCK_HEADER_SIZE : 0;
        in->size = in->pos + MIN(available - in->pos, state->is_flushing ? 0 : step);
        state->wanted = ZSTD_decompressStream(state->decoder, out, in);
        state->is_flushing = out->pos == out->size;
    } while (state->wanted > 0 && !ZSTD_isError(state->wanted) && !state->is_flushing &&
             in->pos < available);
}

static failure unpack_frame(chunk_reader *reader, chunk *frame, view packed, byte_run *room) {
    zstd_state *state = reader->state;
    if (state->in_trailer) {
        frame->header.crc = load32(packed.bytes);
        lookahead_consume(&reader->input, ZSTD_CHECKSUM_SIZE);
        frame->kind = CHUNK_END;
        return (failure){0};
    }
    status code = state->decoder ? STATUS_OK : start_decoder(state, reader->prefix);
    if (code)
        return chunk_fault(frame, code);
    ZSTD_inBuffer in = {packed.bytes, packed.size, 0};
    ZSTD_outBuffer out = {room->start, (size_t)(room->end - room->start), 0};
    decode_sections(state, &out, &in);
    lookahead_consume(&reader->input, in.pos);
    room->start += out.pos;
    frame->awaits = !state->is_flushing;
    if (state->wanted == 0) {
        free_decoder(state);
        state->in_trailer = true;
        frame->awaits = ZSTD_CHECKSUM_SIZE;
        frame->kind = frame->lacks_checksum ? CHUNK_END : CHUNK_STREAM;
    }
    return chunk_fault(frame, zstd_status_of(state->wanted));
}

static void add_to_digest(void *opaque, const uint8_t *plain, size_t size) {
    zstd_checksum_add(&((zstd_state *)opaque)->digest, plain, size);
}

static uint32_t get_digest(const void *opaque) {
    return zstd_checksum_value(&((const zstd_state *)opaque)->digest);
}

const format_reader zstd_reader = {.state_size = sizeof(zstd_state),
                                   .takes_prefix = true,
                                   .next = next_frame,
                                   .unpack = unpack_frame,
                                   .digest = add_to_digest,
                                   .get_digest = get_digest,
                                   .close = free_decoder};
