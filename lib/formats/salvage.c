// Searches a damaged archive for the place where it goes on.
//
// A sound header is not proof enough: a block whose record is lost may hold another archive, byte
// for byte. So the search takes runs of headers that follow from one another, and rejects a run if
// a later record shows that it lies inside a lost block.
#include "lib/formats/salvage.h"

#include "util/crc32c.h"

#define WINDOW KIB(64)
enum {
    BLOCKS_AHEAD = 8,    // how far to look for that later record
    BLOCKS_CUT_OUT = 64, // that may be missing without leaving any bytes
};

// A place in the archive where a header or a record is due.
typedef struct {
    uint64_t at;
    bool in_frame;
    frame_cursor frame;
} spot;

typedef struct {
    spot start, stop;
    uint64_t search_on; // nothing before this can start another run
    bool proven;        // it is more than a lone record
    bool outermost;     // no block could hold it
} run;

static size_t read_some(const source *from, uint64_t at, uint8_t *buffer, size_t size) {
    size_t got;
    source_read_at(from, at, buffer, size, &got); // an error leaves less to search
    return got;
}

static bool opens_header(const uint8_t *bytes, spot *found) {
    found->in_frame = frame_enter_at(&found->frame, bytes);
    return found->in_frame || (frame_has_magic(bytes, FRAME_MAGIC_SIZE) &&
                               frame_read_header(&found->frame, bytes) == STATUS_OK);
}

static bool find_header(const source *from, uint64_t at, uint64_t limit, spot *found) {
    uint8_t window[WINDOW + FRAME_RECORD_SIZE - 1];
    for (; at < MIN(limit, from->size); at += WINDOW) {
        size_t got = read_some(from, at, window, sizeof window);
        for (size_t i = 0; i + FRAME_RECORD_SIZE <= got; i++) {
            found->at = at + i;
            if (opens_header(window + i, found))
                return true;
        }
    }
    return false;
}

static bool is_intact_stored_block(const source *from, uint64_t at, const frame_record *block) {
    if (block->codec != CODEC_STORED)
        return false;
    uint8_t window[WINDOW];
    uint32_t crc = 0;
    for (size_t done = 0; done < block->packed_size; done += WINDOW) {
        size_t got = read_some(from, at + done, window, MIN(WINDOW, block->packed_size - done));
        crc = crc32c(crc, window, got);
    }
    return crc == block->crc;
}

static spot spot_of_failure(const archive_reader *reader) {
    return (spot){reader->in_frame ? reader->header_offset : reader->frame_end, reader->in_frame,
                  reader->frame};
}

static archive_reader reader_at(source *view, spot start) {
    view->position = start.at;
    return (archive_reader){
        .from = view, .frame = start.frame, .in_frame = start.in_frame, .frames = 1};
}

// A run's last block may be a false one that spans true records, so its payload is searched too.
static run follow(const source *from, spot start, uint64_t block_size) {
    source view = *from;
    archive_reader reader = reader_at(&view, start);
    run found = {.start = start, .search_on = start.at + 1};
    frame_record record, last = {0};
    archive_event event;
    for (bool first = true; !archive_next(&reader, &event, &record).code; first = false) {
        found.proven = !first;
        found.outermost = event == ARCHIVE_END || reader.header_offset - start.at > block_size;
        if (found.outermost)
            return found;
        found.search_on = view.position;
        view.position += record.packed_size;
        last = record;
    }
    found.stop = spot_of_failure(&reader);
    if (last.kind == RECORD_BLOCK && is_intact_stored_block(from, found.search_on, &last)) {
        found.proven = true;
        found.search_on += last.packed_size;
    }
    return found;
}

// No block grows, so this bounds the bytes that hold so much content.
static uint64_t most_bytes_for(uint64_t content) {
    return content + DIVIDE_UP(content, BLOCK_SIZE_MIN) * FRAME_RECORD_SIZE;
}

// This keeps a forged offset from calling for zeros without end.
static bool could_hold(uint64_t bytes, uint64_t content) {
    return content / BLOCK_SIZE_MAX <= bytes / FRAME_RECORD_SIZE + BLOCKS_CUT_OUT;
}

// Whether lost blocks of one frame could lead from the one spot to the other.
static bool leads_to(spot from, spot to) {
    if (!from.in_frame || !to.in_frame || to.at < from.at ||
        to.frame.plain_offset < from.frame.plain_offset)
        return false;
    uint64_t bytes = to.at - from.at, content = to.frame.plain_offset - from.frame.plain_offset;
    return could_hold(bytes, content) && bytes <= most_bytes_for(content);
}

// Whether `later` follows stored blocks that open a frame between the damage and the suspect.
static bool opens_around(spot damage, const run *suspect, spot later) {
    uint64_t content = later.frame.plain_offset;
    return later.in_frame && content <= later.at - damage.at &&
           most_bytes_for(content) > later.at - suspect->start.at;
}

static bool encloses(spot damage, const run *suspect, spot later) {
    bool leads_in = leads_to(damage, suspect->start), leads_out = leads_to(suspect->stop, later);
    if (!leads_to(damage, later))
        return !leads_out && opens_around(damage, suspect, later);
    bool all_stored = later.at - damage.at >= later.frame.plain_offset - damage.frame.plain_offset;
    return !leads_in || (!leads_out && (all_stored || !suspect->proven));
}

// Replaces the suspect with a later run that encloses it, if there is one.
static bool step_outwards(const source *from, spot damage, run *suspect) {
    uint64_t block_size = damage.frame.block_size;
    uint64_t limit = suspect->start.at + BLOCKS_AHEAD * block_size;
    spot next;
    for (run later = *suspect;
         !later.outermost && find_header(from, later.search_on, limit, &next);) {
        later = follow(from, next, block_size);
        if (encloses(damage, suspect, next)) {
            *suspect = later;
            return true;
        }
    }
    return false;
}

static bool find_resumption(const source *from, uint64_t at, spot damage, spot *found) {
    if (!find_header(from, at, UINT64_MAX, found))
        return false;
    if (found->at == at)
        return true;
    run best = follow(from, *found, damage.frame.block_size);
    while (step_outwards(from, damage, &best))
        continue;
    *found = best.start;
    return true;
}

// Whether the run from `start` leads across `mark`, or up to the end of the source. One inside a
// block does not: the next outer record breaks it.
static bool runs_across(const source *from, spot start, uint64_t mark, uint64_t *search_on) {
    source view = *from;
    archive_reader reader = reader_at(&view, start);
    frame_record record;
    archive_event event;
    *search_on = start.at + 1;
    for (bool crossed = false; !archive_next(&reader, &event, &record).code;) {
        if (crossed || event == ARCHIVE_END)
            return crossed || reader.frame_end == from->size;
        if (reader.header_offset > mark + FRAME_HEADER_SIZE)
            return false; // it took the damage for padding
        *search_on = view.position;
        view.position += record.packed_size;
        crossed = view.position > mark;
    }
    return false;
}

// Where frames were appended to an archive that had been cut, the cut block seems to cover their
// start, up to `mark`.
static bool find_appended(const source *from, spot damage, uint64_t mark, spot *found) {
    uint64_t at = damage.at - MIN(damage.at, damage.frame.block_size);
    while (damage.in_frame && find_header(from, at, mark, found) && found->at < mark)
        if (runs_across(from, *found, mark, &at) && !found->in_frame)
            return true;
    return false;
}

// gcz writes a short block only at the end of a frame.
static bool in_same_frame(spot damage, spot found) {
    uint32_t block_size = damage.frame.block_size;
    bool restarts = !damage.frame.has_gap && damage.frame.plain_offset % block_size != 0 &&
                    found.frame.plain_offset % block_size == 0;
    return leads_to(damage, found) && !restarts;
}

static salvage_gap measure_gap(spot damage, spot found) {
    uint64_t bytes = found.at - MIN(damage.at, found.at);
    if (in_same_frame(damage, found))
        return (salvage_gap){.size = found.frame.plain_offset - damage.frame.plain_offset};
    // A part's header says how much came before it.
    uint64_t reached = damage.frame.source_offset + damage.frame.plain_offset;
    uint64_t resumed = found.frame.source_offset;
    if (resumed > 0 && resumed >= reached && !damage.frame.has_gap &&
        could_hold(bytes, resumed - reached))
        return (salvage_gap){.size = resumed - reached};
    uint64_t lead = found.frame.plain_offset;
    bool only_the_end = !found.in_frame && bytes == FRAME_RECORD_SIZE;
    return (salvage_gap){.size = could_hold(bytes, lead) ? lead : 0, .maybe_more = !only_the_end};
}

// Where a frame header is lost, the frame is taken to begin there.
static spot as_within_frame(spot damage) {
    if (damage.in_frame)
        return damage;
    return (spot){.at = damage.at + FRAME_HEADER_SIZE,
                  .in_frame = true,
                  .frame = {.block_size = BLOCK_SIZE_MAX, .has_gap = damage.at > 0}};
}

// Passes over blocks that come again, or too late.
static uint64_t skip_repeats(const source *from, spot damage) {
    uint8_t bytes[FRAME_RECORD_SIZE];
    frame_cursor cursor;
    frame_record record;
    while (read_some(from, damage.at, bytes, sizeof bytes) == sizeof bytes &&
           frame_enter_at(&cursor, bytes) && cursor.plain_offset < damage.frame.plain_offset &&
           !frame_read_record(&cursor, bytes, &record) && record.kind == RECORD_BLOCK)
        damage.at += sizeof bytes + record.packed_size;
    return damage.at;
}

static bool is_damage(status code) {
    return code == STATUS_NOT_ARCHIVE || code == STATUS_TRAILING_GARBAGE ||
           code == STATUS_TRUNCATED || code == STATUS_BAD_HEADER || code == STATUS_MISPLACED;
}

failure salvage_resume(archive_reader *reader, failure damage, salvage_gap *gap) {
    if (!is_damage(damage.code))
        return damage;
    source *from = reader->from;
    spot lost = spot_of_failure(reader), found;
    if (damage.code == STATUS_MISPLACED)
        lost.at = skip_repeats(from, lost);
    spot within = as_within_frame(lost);
    // What failed must not be found again, as a skippable record with a cut payload would be.
    uint64_t search_from = damage.code == STATUS_TRUNCATED ? from->size : lost.at;
    if (!find_appended(from, lost, search_from, &found) &&
        !find_resumption(from, search_from, within, &found)) {
        if (damage.code == STATUS_NOT_ARCHIVE)
            return damage;
        found = (spot){.at = from->size};
    }
    *gap = measure_gap(within, found);
    // An end record that is in its place has failed its check: some block is from elsewhere.
    gap->maybe_more |= damage.code == STATUS_MISPLACED && found.at == damage.offset && !gap->size;
    if (found.at > lost.at && in_same_frame(within, found))
        found.frame.block_size = within.frame.block_size;
    from->position = reader->frame_end = found.at;
    reader->frame = found.frame;
    reader->in_frame = found.in_frame;
    reader->frames = MAX(reader->frames, 1);
    return (failure){0};
}
