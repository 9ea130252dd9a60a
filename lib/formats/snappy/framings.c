// The steps of reading that Snappy's framings share.
#include "lib/formats/snappy/framings.h"

#include "codecs/snappy/snappy.h"

enum {
    SHORTEST_PADDING = 4, // fewer zeros may be the start of a header that was cut
};

// What is no valid header may be the zeros with which tapes and tar pad their end.
static failure padding_or(failure damage, chunk_reader *reader, view head) {
    const snappy_state *state = reader->state;
    if (!status_is_damage(damage.code) || state->owed || head.size < SHORTEST_PADDING ||
        !all_zero(head.bytes, head.size))
        return damage;
    bool ended;
    failure result = lookahead_skip_zeros(&reader->input, &ended);
    return result.code || ended ? result : damage;
}

// Waits for no more bytes than the header needs. Zeros could be padding, so those need a full view.
failure snappy_next_chunk(chunk_reader *reader, chunk *next, snappy_header_reader *read_header) {
    snappy_state *state = reader->state;
    uint64_t owed = 0;
    status code = state->owed ? STATUS_TRUNCATED : STATUS_OK;
    view head = {0};
    failure result;
    while (lookahead_extend(&reader->input, SNAPPY_HEADER_VIEW, &head, &result)) {
        owed = state->owed;
        code = read_header(head.bytes, head.size, &owed, &next->header);
        if (code != STATUS_TRUNCATED && !all_zero(head.bytes, head.size))
            break;
    }
    TRY(result);
    if (code || head.size == 0)
        return padding_or(chunk_fault(next, code), reader, head);
    state->owed = owed;
    reader->frames += next->header.opens_frame || reader->frames == 0;
    lookahead_consume(&reader->input, next->header.header_size);
    next->kind = next->header.plain_size > 0 ? CHUNK_BLOCK : CHUNK_PASSED;
    return next->kind == CHUNK_BLOCK ? result : chunks_skip_block(reader, next);
}

status snappy_raw_read_size(const uint8_t *bytes, size_t size, chunk_header *header) {
    size_t wanted = MIN(header->packed_size, SNAPPY_MAX_PREAMBLE);
    if (size < header->header_size + wanted)
        return STATUS_TRUNCATED;
    header->codec = CODEC_RAW_SNAPPY;
    size_t used = snappy_read_preamble(bytes + header->header_size, wanted, &header->plain_size);
    return used && snappy_sizes_agree(header->packed_size - used, header->plain_size)
               ? STATUS_OK
               : STATUS_BAD_LENGTH;
}
