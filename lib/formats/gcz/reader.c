// Gives an archive's blocks as chunks, and goes on after damage.
#include "lib/formats/gcz/salvage.h"
#include "util/clock.h"

// How long the search for a record waits for a pipe, in seconds. It serves only a message.
#define SEARCH_PATIENCE 0.1

typedef struct {
    archive_reader archive;
    salvage_state salvage;
} gcz_state;

static archive_reader *archive_of(chunk_reader *reader) {
    archive_reader *archive = &((gcz_state *)reader->state)->archive;
    archive->from = reader->input.from;
    return archive;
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
        TRY(archive_next(archive, &record));
    }
    reader->frames = archive->frames;
    next->kind = record.kind == RECORD_BLOCK ? CHUNK_BLOCK : CHUNK_END;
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
    return (failure){0};
}

static failure resume(chunk_reader *reader, failure damage, loss *gap) {
    gcz_state *state = reader->state;
    return salvage_resume(&state->salvage, archive_of(reader), damage, gap);
}

const format_reader gcz_reader = {
    .state_size = sizeof(gcz_state), .next = next_block, .resume = resume};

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
