// Searches a damaged archive for the place where it goes on.
//
// The first valid header after the damage may be a false one, because a block whose record is lost
// can hold another archive byte for byte. So the chain of records that starts there is only a
// candidate. The search looks on for witnesses, which are later chains that start in the middle of
// a frame. If a witness's offsets show that a lost block encloses the candidate, the witness
// becomes the candidate.
#include "lib/formats/gcz/salvage.h"

#include <string.h>

#include "codecs/choose/cuts.h"
#include "lib/formats/gcz/linked.h"
#include "util/crc32c.h"

enum {
    READ_SIZE = 4 << 10,
    WITNESS_REACH = 8,     // blocks after the candidate
    FAR_INTO_FRAME = 4,    // blocks
    CHECKSUM_PASSES = 4,   // false blocks overlap, so this limits how often a byte is checksummed
    BLOCKS_CUT_OUT = 64,   // so many may be missing without leaving any bytes behind
    TINY_BLOCKS_LOST = 64, // so many may be lost from a frame that shows no others
};

// A read error only leaves less to search.
static size_t read_some(const source *from, uint64_t at, uint8_t *buffer, size_t size) {
    size_t got;
    source_read_at(from, at, buffer, size, &got);
    return got;
}

static bool is_header(const uint8_t *bytes, read_point *found) {
    found->in_frame = frame_enter_at(&found->frame, bytes);
    return found->in_frame || (frame_has_magic(bytes, FRAME_MAGIC_SIZE) &&
                               frame_read_header(&found->frame, bytes) == STATUS_OK);
}

// Finds the first frame header or record that starts from `at` up to, but not at, `limit`.
static bool find_header(const source *from, uint64_t at, uint64_t limit, read_point *found) {
    uint8_t bytes[READ_SIZE + FRAME_RECORD_SIZE - 1];
    for (; at < MIN(limit, from->size); at += READ_SIZE) {
        size_t got = read_some(from, at, bytes, sizeof bytes);
        for (size_t i = 0; i + FRAME_RECORD_SIZE <= got && at + i < limit; i++) {
            found->at = at + i;
            if (is_header(bytes + i, found))
                return true;
        }
    }
    return false;
}

static bool read_block_record(const source *from, uint64_t at, frame_record *record) {
    uint8_t bytes[FRAME_RECORD_SIZE];
    frame_cursor cursor;
    return read_some(from, at, bytes, sizeof bytes) == sizeof bytes &&
           frame_enter_at(&cursor, bytes) && !frame_read_record(&cursor, bytes, record) &&
           record_has_content(record);
}

static bool is_intact_stored_block(salvage_state *state, const source *from, uint64_t payload_at,
                                   const frame_record *record) {
    uint64_t end = payload_at + record->packed_size;
    if (record->kind != RECORD_BLOCK || record->codec != CODEC_STORED || end > from->size ||
        state->bytes_checksummed + record->packed_size > CHECKSUM_PASSES * end)
        return false;
    state->bytes_checksummed += record->packed_size;
    uint8_t bytes[READ_SIZE];
    uint32_t crc = 0;
    for (uint64_t at = payload_at; at < end; at += READ_SIZE)
        crc = crc32c(crc, bytes, read_some(from, at, bytes, MIN(READ_SIZE, end - at)));
    return crc == record->crc;
}

static read_point point_of_failure(const archive_reader *reader) {
    return (read_point){reader->in_frame ? reader->header_offset : reader->frame_end,
                        reader->in_frame, reader->frame};
}

static archive_reader reader_at(source *view, read_point start) {
    view->position = start.at;
    return (archive_reader){.from = view,
                            .frame = start.frame,
                            .in_frame = start.in_frame,
                            .frames = 1,
                            .accepted_offset = start.at};
}

// A chain's last block may be a false one that spans true records. So the next chain is looked for
// inside that block, unless its checksum holds.
static record_chain follow_chain(salvage_state *state, const source *from, read_point start,
                                 uint64_t block_size) {
    source view = *from;
    archive_reader reader = reader_at(&view, start);
    record_chain chain = {.start = start};
    frame_record record, last = {0};
    uint64_t payload_at = 0;
    while (!chain.is_outermost && !archive_next(&reader, &record).code) {
        chain.is_confirmed = payload_at > 0;
        chain.is_outermost =
            record.kind == RECORD_NONE || reader.header_offset - start.at > block_size;
        if (reader.frames == 1)
            chain.start.frame.shortest_block = reader.frame.shortest_block;
        payload_at = view.position;
        view.position += record.packed_size;
        last = record;
    }
    chain.stop = point_of_failure(&reader);
    // An outermost chain is not followed to its end, so its last record starts the next one.
    chain.search_from = reader.accepted_offset + !chain.is_outermost;
    if (!chain.is_outermost && is_intact_stored_block(state, from, payload_at, &last)) {
        chain.is_confirmed = true;
        chain.search_from = MAX(chain.search_from, payload_at + last.packed_size);
    }
    return chain;
}

// Whether the frame has a block below that size that is not its last.
static bool has_short_blocks(read_point point, uint32_t block_size) {
    return point.frame.shortest_block > 0 && point.frame.shortest_block < block_size;
}

// Only --flush-timeout and the cuts at a small array's margins make these.
static bool has_tiny_blocks(read_point point) {
    return has_short_blocks(point, STRETCH_SIZE_MIN);
}

// Only headers make an archive larger than its content. The point is one of the frame's.
static uint64_t most_bytes_for(uint64_t content, uint64_t tiny_blocks, read_point point) {
    size_t headers = FRAME_RECORD_SIZE;
    if (point.frame.block_kind == RECORD_LINKED)
        headers += link_header_size(1);
    return content + (DIVIDE_UP(content, STRETCH_SIZE_MIN) + tiny_blocks) * headers;
}

// This keeps a forged offset from calling for zeros without end.
static bool could_hold(uint64_t bytes, uint64_t content) {
    return content / BLOCK_SIZE_MAX <= bytes / FRAME_RECORD_SIZE + BLOCKS_CUT_OUT;
}

// Whether lost blocks of one frame, with at most so many tiny ones among them, could lead from the
// one point to the other.
static bool leads_to(read_point from, read_point to, uint64_t tiny_blocks) {
    if (!from.in_frame || !to.in_frame || to.at < from.at ||
        to.frame.plain_offset < from.frame.plain_offset)
        return false;
    uint64_t bytes = to.at - from.at, content = to.frame.plain_offset - from.frame.plain_offset;
    return could_hold(bytes, content) && bytes <= most_bytes_for(content, MIN(tiny_blocks, content),
                                                                 from.frame.block_kind ? from : to);
}

// Tiny blocks make leads_to() a weak test. So a frame that shows none is allowed only a few, and
// none near its start, where the end of another small frame would pass the test too.
static uint64_t tiny_blocks_allowed(read_point before, read_point after) {
    if (has_tiny_blocks(before) || has_tiny_blocks(after))
        return UINT64_MAX;
    return before.frame.plain_offset < STRETCH_SIZE_MIN ? 0 : TINY_BLOCKS_LOST;
}

// Whether the witness follows stored blocks of a frame that begins after the damage and before the
// candidate.
static bool frame_begins_between(read_point damage, read_point candidate, read_point witness) {
    uint64_t content = witness.frame.plain_offset;
    return witness.in_frame && content <= witness.at - damage.at &&
           most_bytes_for(content, 0, witness) > witness.at - candidate.at;
}

// Whether the witness shows that the candidate lies inside a lost block. Tiny blocks are assumed
// only where they make one frame of the damage, the candidate and the witness.
static bool encloses(read_point damage, const record_chain *candidate, read_point witness) {
    uint64_t tiny_blocks =
        MAX(tiny_blocks_allowed(damage, candidate->start), tiny_blocks_allowed(damage, witness));
    bool precedes_witness = leads_to(candidate->stop, witness, tiny_blocks);
    bool follows_damage = leads_to(damage, candidate->start, precedes_witness ? tiny_blocks : 0);
    if (!leads_to(damage, witness, 0))
        return !precedes_witness && frame_begins_between(damage, candidate->start, witness);
    uint64_t content = witness.frame.plain_offset - damage.frame.plain_offset;
    bool all_stored = witness.at - damage.at >= content;
    return !follows_damage || (!precedes_witness && (all_stored || !candidate->is_confirmed));
}

static void forget_witnesses_before(salvage_state *state, uint64_t at) {
    size_t passed = 0;
    while (passed < state->witness_count && state->witnesses[passed].start.at < at)
        passed++;
    state->witness_count -= passed;
    memmove(state->witnesses, state->witnesses + passed,
            state->witness_count * sizeof *state->witnesses);
    state->searched_to = MAX(state->searched_to, at);
}

// An outermost chain is kept among the witnesses too, because it ends every search that meets it.
static bool add_witness(salvage_state *state, const source *from, uint64_t limit,
                        uint64_t block_size) {
    if (state->witness_count == SALVAGE_WITNESSES)
        return false;
    read_point start;
    while (find_header(from, state->searched_to, limit, &start)) {
        record_chain chain = follow_chain(state, from, start, block_size);
        state->searched_to = chain.search_from;
        if (start.in_frame || chain.is_outermost) {
            state->witnesses[state->witness_count++] = chain;
            return true;
        }
    }
    state->searched_to = MAX(state->searched_to, limit);
    return false;
}

// NULL if no witness encloses the candidate.
static const record_chain *find_enclosing(salvage_state *state, const source *from,
                                          read_point damage, const record_chain *candidate) {
    uint64_t block_size = damage.frame.block_size;
    uint64_t limit = candidate->start.at + WITNESS_REACH * block_size;
    forget_witnesses_before(state, candidate->search_from);
    bool goes_on = !candidate->is_outermost;
    for (size_t i = 0; goes_on; i++) {
        if (i == state->witness_count && !add_witness(state, from, limit, block_size))
            break;
        const record_chain *witness = &state->witnesses[i];
        if (witness->start.at < limit && encloses(damage, candidate, witness->start))
            return witness;
        goes_on = !witness->is_outermost;
    }
    return NULL;
}

static bool find_resumption(salvage_state *state, const source *from, uint64_t at,
                            read_point damage, read_point *found) {
    if (!find_header(from, at, UINT64_MAX, found))
        return false;
    if (found->at == at)
        return true;
    record_chain candidate = follow_chain(state, from, *found, damage.frame.block_size);
    for (const record_chain *outer; (outer = find_enclosing(state, from, damage, &candidate));)
        candidate = *outer;
    *found = candidate.start;
    return true;
}

// Whether the reader's chain leads across `mark`, or up to the end of the source. A chain inside a
// block does not, because the next record of the outer archive breaks it.
static bool chain_crosses(archive_reader *reader, uint64_t mark) {
    source *view = reader->from;
    frame_record record;
    for (bool crossed = false; !archive_next(reader, &record).code;) {
        if (crossed || record.kind == RECORD_NONE)
            return crossed || reader->frame_end == view->size;
        if (reader->header_offset > mark + FRAME_HEADER_SIZE)
            return false; // the reader took the damage for padding
        view->position += record.packed_size;
        crossed = view->position > mark;
    }
    return false;
}

// If an archive was cut inside a block and more frames were appended, then that block seems to
// cover their start. Its record is at `cut_record`, and it seems to end at `mark`.
static bool find_appended(const source *from, uint64_t cut_record, uint64_t mark,
                          read_point *found) {
    for (uint64_t at = cut_record + 1; find_header(from, at, mark, found);) {
        source view = *from;
        archive_reader reader = reader_at(&view, *found);
        if (chain_crosses(&reader, mark) && !found->in_frame)
            return true;
        at = reader.accepted_offset + 1;
    }
    return false;
}

// Most frames have only one short block, their last. So if the damage comes right after a frame's
// only short block, and the offsets go on at a multiple of the block size, they may be those of
// the next frame.
static bool may_span_frames(read_point damage, read_point found) {
    uint32_t block_size = damage.frame.block_size;
    return !damage.frame.has_gap && !has_short_blocks(damage, block_size) &&
           !has_short_blocks(found, block_size) && damage.frame.plain_offset % block_size != 0 &&
           found.frame.plain_offset % block_size == 0;
}

// For the offsets to be another frame's, that frame must have lost as much from its start as this
// one holds. Far into a frame, that is unlikely to put the two offsets near each other.
static bool offsets_are_near(read_point damage, read_point found) {
    uint64_t reached = damage.frame.plain_offset;
    return reached / damage.frame.block_size >= FAR_INTO_FRAME &&
           found.frame.plain_offset - reached <= reached / 2;
}

static bool in_same_frame(read_point damage, read_point found) {
    return leads_to(damage, found, tiny_blocks_allowed(damage, found)) &&
           (offsets_are_near(damage, found) || !may_span_frames(damage, found));
}

// Whether what is left of the damaged record says that its block alone fills the gap.
static bool is_one_lost_block(const source *from, read_point damage, read_point found) {
    uint8_t bytes[FRAME_RECORD_SIZE];
    if (read_some(from, damage.at, bytes, sizeof bytes) < sizeof bytes)
        return false;
    frame_record record = frame_peek_record(bytes);
    return record.packed_size == found.at - damage.at - FRAME_RECORD_SIZE ||
           record.plain_size == found.frame.plain_offset - damage.frame.plain_offset;
}

// A gap that passes for part of one frame may still hide that frame's end and the start of another.
// That is unlikely far into a frame, or after nothing but whole blocks. Linked blocks need no such
// doubt, because their terms tell frames apart.
static bool same_frame_is_guess(const source *from, read_point damage, read_point found) {
    uint32_t block_size = damage.frame.block_size;
    bool has_room = found.at - damage.at > FRAME_HEADER_SIZE + 2 * FRAME_RECORD_SIZE;
    bool follows_whole_blocks =
        damage.frame.last_block == block_size && !has_short_blocks(damage, block_size);
    bool is_linked =
        damage.frame.block_kind == RECORD_LINKED || found.frame.block_kind == RECORD_LINKED;
    return may_span_frames(damage, found) ||
           (has_room && !offsets_are_near(damage, found) && !follows_whole_blocks && !is_linked &&
            !is_one_lost_block(from, damage, found));
}

static loss gap_between_frames(read_point damage, read_point found) {
    uint64_t bytes = found.at - MIN(damage.at, found.at);
    // The header of a frame from --range says how much content comes before it.
    uint64_t reached = damage.frame.source_offset + damage.frame.plain_offset;
    uint64_t resumed = found.frame.source_offset;
    if (resumed > 0 && resumed >= reached && !damage.frame.has_gap &&
        could_hold(bytes, resumed - reached))
        return (loss){.size = resumed - reached};
    uint64_t lost_start = found.frame.plain_offset;
    bool lacks_only_end_record = !found.in_frame && bytes == FRAME_RECORD_SIZE;
    return (loss){.size = could_hold(bytes, lost_start) ? lost_start : 0,
                  .maybe_more = !lacks_only_end_record};
}

// If the damage is between frames, assume that it took a frame's header.
static read_point as_within_frame(read_point damage) {
    if (damage.in_frame)
        return damage;
    return (read_point){.at = damage.at + FRAME_HEADER_SIZE,
                        .in_frame = true,
                        .frame = {.block_size = BLOCK_SIZE_MAX, .has_gap = damage.at > 0}};
}

// Passes over blocks that come a second time, or too late.
static uint64_t skip_repeats(const source *from, read_point damage) {
    frame_record record;
    while (read_block_record(from, damage.at, &record) &&
           record.plain_offset < damage.frame.plain_offset)
        damage.at += FRAME_RECORD_SIZE + record.packed_size;
    return damage.at;
}

static bool is_damage(status code) {
    return code == STATUS_NOT_ARCHIVE || code == STATUS_TRAILING_GARBAGE ||
           code == STATUS_TRUNCATED || code == STATUS_BAD_HEADER || code == STATUS_MISPLACED;
}

failure salvage_resume(salvage_state *state, archive_reader *reader, failure damage, loss *gap) {
    if (!is_damage(damage.code))
        return damage;
    source *from = reader->from;
    read_point lost = point_of_failure(reader), found;
    if (damage.code == STATUS_MISPLACED)
        lost.at = skip_repeats(from, lost);
    read_point within = as_within_frame(lost);
    // A skippable record whose payload is cut must not be found again.
    uint64_t search_from = damage.code == STATUS_TRUNCATED ? from->size : lost.at;
    if (!(lost.in_frame && find_appended(from, reader->accepted_offset, search_from, &found)) &&
        !find_resumption(state, from, search_from, within, &found)) {
        if (damage.code == STATUS_NOT_ARCHIVE)
            return damage;
        found = (read_point){.at = from->size};
    }
    if (in_same_frame(within, found)) {
        *gap = (loss){.size = found.frame.plain_offset - within.frame.plain_offset,
                      .maybe_more = same_frame_is_guess(from, within, found)};
        if (found.at > lost.at)
            found.frame.block_size = within.frame.block_size;
        if (has_tiny_blocks(within))
            found.frame.shortest_block = within.frame.shortest_block;
    } else {
        *gap = gap_between_frames(within, found);
    }
    // If an end record is in its place and fails its check, some block is from another archive.
    gap->maybe_more |= damage.code == STATUS_MISPLACED && found.at == damage.offset && !gap->size;
    from->position = reader->frame_end = reader->accepted_offset = found.at;
    reader->frame = found.frame;
    reader->in_frame = found.in_frame;
    reader->frames = MAX(reader->frames, 1);
    return (failure){0};
}
