// Gives an archive's blocks as chunks, and goes on after damage.
#include <stdlib.h>

#include "lib/formats/gcz/linked.h"
#include "lib/formats/gcz/salvage.h"
#include "util/clock.h"

// How long the search for a record waits for a pipe, in seconds. It serves only a message.
#define SEARCH_PATIENCE 0.1

typedef struct {
    archive_reader archive;
    salvage_state salvage;
    link_header *link; // it is large, so only the first linked block makes it
    bool has_terms;    // of the frame, from an earlier block
    link_terms terms;
} gcz_state;

static archive_reader *archive_of(chunk_reader *reader) {
    archive_reader *archive = &((gcz_state *)reader->state)->archive;
    archive->from = reader->input.from;
    return archive;
}

// The rest of the payload is left as the chunk's.
static failure read_link_header(gcz_state *state, const frame_record *record, chunk *next) {
    if (!state->link)
        state->link = calloc(1, sizeof *state->link);
    if (!state->link)
        return NO_RESOURCES;
    uint8_t bytes[LINK_HEADER_MAX];
    size_t got, more = 0;
    TRY(source_read(state->archive.from, bytes, LINK_FIXED_SIZE, &got));
    size_t size = got < LINK_FIXED_SIZE ? LINK_FIXED_SIZE : link_header_size(load16(bytes));
    bool fits = size <= MIN(record->packed_size, LINK_HEADER_MAX);
    if (fits)
        TRY(source_read(state->archive.from, bytes + got, size - got, &more));
    got += more;
    link_header *header = state->link;
    header->damage = fits ? STATUS_TRUNCATED : STATUS_BAD_HEADER;
    if (got == size)
        link_read_header(record, bytes, header);
    if (!header->damage && (!state->has_terms || record->plain_offset == 0)) {
        state->terms = header->terms;
        state->has_terms = true;
    }
    if (!header->damage && !link_terms_equal(&state->terms, &header->terms))
        header->damage = STATUS_BAD_HEADER;
    next->link = header;
    // The slots should not grow while the frame's history is in use.
    if (!state->archive.frame.has_gap)
        next->block_size = state->archive.frame.block_size;
    next->header.header_size = got;
    next->header.packed_size -= got;
    return (failure){0};
}

static failure next_block(chunk_reader *reader, chunk *next) {
    archive_reader *archive = archive_of(reader);
    if (archive->frames == 0)
        TRY(lookahead_take(&reader->input, archive->head, FRAME_HEADER_SIZE, &archive->head_size));
    frame_record record;
    TRY(archive_next(archive, &record));
    while (record.kind == RECORD_END) {
        parts_add_frame(&reader->parts, record.content, archive->frame.source_offset,
                        archive->frame.plain_offset);
        ((gcz_state *)reader->state)->has_terms = false;
        TRY(archive_next(archive, &record));
    }
    reader->frames = archive->frames;
    next->kind = record_has_content(&record) ? CHUNK_BLOCK : CHUNK_END;
    next->header = (chunk_header){.packed_size = record.packed_size,
                                  .plain_size = record.plain_size,
                                  .codec = record.codec,
                                  .crc = record.crc};
    next->offset = archive->header_offset;
    // Slots grow to this size. After damage the frame's is only a bound, so they take the memory
    // for version 2 only once a block needs it.
    next->block_size = archive->frame.block_size;
    if (record.plain_size <= VERSION_1_BLOCK_SIZE_MAX)
        next->block_size = MIN(next->block_size, VERSION_1_BLOCK_SIZE_MAX);
    return record.kind == RECORD_LINKED ? read_link_header(reader->state, &record, next)
                                        : (failure){0};
}

// Without recovery, reading ends at the first damage too.
static uint64_t measure_frame(chunk_reader *reader, const chunk *current) {
    source view = *reader->input.from;
    archive_reader ahead = *archive_of(reader);
    ahead.from = &view;
    frame_record record = {.packed_size = (uint32_t)current->header.packed_size};
    failure result = {0};
    while (view.seekable && !result.code && ahead.in_frame) {
        view.position += record.packed_size;
        result = archive_next(&ahead, &record);
    }
    bool is_known = view.seekable && !(result.code && reader->options.recovers);
    return is_known ? ahead.frame.plain_offset : UINT64_MAX;
}

static failure resume(chunk_reader *reader, failure damage, loss *gap) {
    gcz_state *state = reader->state;
    state->has_terms = false;
    return salvage_resume(&state->salvage, archive_of(reader), damage, gap);
}

static void close_reader(void *state) {
    free(((gcz_state *)state)->link);
}

const format_reader gcz_reader = {.state_size = sizeof(gcz_state),
                                  .next = next_block,
                                  .resume = resume,
                                  .measure_frame = measure_frame,
                                  .close = close_reader};

bool gcz_find_record(lookahead *input) {
    uint64_t limit = FRAME_HEADER_SIZE + FRAME_RECORD_SIZE + BLOCK_SIZE_MAX;
    double deadline = clock_seconds() + SEARCH_PATIENCE;
    view seen;
    while (!lookahead_peek_some(input, 0, FRAME_RECORD_SIZE, LOOKAHEAD_STEP, &seen).code &&
           seen.size >= FRAME_RECORD_SIZE) {
        size_t places = seen.size - FRAME_RECORD_SIZE + 1, at = 0;
        frame_cursor cursor;
        while (at < places && !frame_enter_at(&cursor, seen.bytes + at))
            at++;
        lookahead_consume(input, at);
        if (at < places)
            return true;
        if (lookahead_position(input) > limit || !source_await(input->from, deadline))
            break;
    }
    return false;
}
